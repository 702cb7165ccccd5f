//! A real MCP client of a real server process.

#![expect(deprecated, reason = "MCP has deprecated logging, but the server still offers it")]

use std::process::Stdio;
use std::sync::{Arc, Mutex};

use rmcp::model::{
    CallToolRequestParams, ContentBlock, LoggingMessageNotificationParam, ProgressNotificationParam, ProtocolVersion,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, NotificationContext, RunningService};
use rmcp::{ClientHandler, RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::task::JoinHandle;

use crate::PATIENCE;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Era {
    /// 2025-11-25, with `initialize`.
    Old,
    /// 2026-07-28.
    New,
}

impl Era {
    pub const BOTH: [Self; 2] = [Self::Old, Self::New];

    pub fn lifecycle(self) -> ClientLifecycleMode {
        match self {
            Self::Old => ClientLifecycleMode::Initialize,
            Self::New => ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] },
        }
    }
}

/// Something that the server sent unasked.
#[derive(Clone, Debug)]
pub enum Notice {
    Progress(ProgressNotificationParam),
    Log(LoggingMessageNotificationParam),
    ToolsChanged,
}

/// A handler that keeps every notice.
#[derive(Clone, Default)]
pub struct Listener(Arc<Mutex<Vec<Notice>>>);

impl ClientHandler for Listener {
    async fn on_progress(&self, progress: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        self.0.lock().unwrap().push(Notice::Progress(progress));
    }

    async fn on_logging_message(&self, log: LoggingMessageNotificationParam, _: NotificationContext<RoleClient>) {
        self.0.lock().unwrap().push(Notice::Log(log));
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.lock().unwrap().push(Notice::ToolsChanged);
    }
}

/// A server on stdio is killed when this is dropped. Over HTTP, `S` is `()`.
pub struct Client<H: ClientHandler = Listener, S = Child> {
    pub mcp: RunningService<RoleClient, H>,
    pub server: S,
    pub(crate) stderr: Arc<Mutex<String>>,
}

/// A tool's result.
#[derive(Debug)]
pub struct Reply {
    pub is_error: bool,
    /// Its text blocks, joined.
    pub text: String,
    pub structured: Option<Value>,
    pub content: Vec<ContentBlock>,
}

impl Client {
    pub async fn start(server: std::process::Command, era: Era) -> Self {
        Self::start_with(server, era, Listener::default()).await
    }
}

impl<S> Client<Listener, S> {
    pub fn notices(&self) -> Vec<Notice> {
        self.mcp.service().0.lock().unwrap().clone()
    }
}

impl<H: ClientHandler> Client<H> {
    pub async fn start_with(server: std::process::Command, era: Era, handler: H) -> Self {
        let mut command = Command::from(server);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut server = command.spawn().unwrap();

        let (stderr, reading) = keep_stderr(&mut server);
        let pipes = (server.stdout.take().unwrap(), server.stdin.take().unwrap());
        match handler.serve_with_lifecycle(pipes, era.lifecycle()).await {
            Ok(mcp) => Self { mcp, server, stderr },
            Err(error) => {
                let _ = reading.await;
                panic!("the server did not start: {error}")
            }
        }
    }
}

impl<H: ClientHandler, S> Client<H, S> {
    /// What the server has logged so far.
    pub fn stderr(&self) -> String {
        self.stderr.lock().unwrap().clone()
    }

    /// The `result` of a Python script that must succeed.
    pub async fn python(&self, code: &str) -> Value {
        self.ok("run_python", json!({"code": code})).await["result"].take()
    }

    /// The error of a Python script that must fail.
    pub async fn python_error(&self, code: &str) -> String {
        self.error("run_python", json!({"code": code})).await
    }

    pub async fn tool_names(&self) -> Vec<String> {
        self.mcp.list_all_tools().await.unwrap().into_iter().map(|tool| tool.name.into_owned()).collect()
    }

    pub async fn try_call(&self, tool: &str, arguments: Value) -> Result<Reply, ServiceError> {
        let call =
            CallToolRequestParams::new(tool.to_owned()).with_arguments(serde_json::from_value(arguments).unwrap());
        let result = tokio::time::timeout(PATIENCE, self.mcp.call_tool(call)).await.expect("the server replies")?;
        let texts: Vec<_> = result.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())).collect();
        let (is_error, text) = (result.is_error == Some(true), texts.join("\n"));
        Ok(Reply { is_error, text, structured: result.structured_content, content: result.content })
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Reply {
        self.try_call(tool, arguments).await.unwrap_or_else(|error| panic!("{tool}: {error}"))
    }

    /// The structured content of a call that must succeed, or its text if it has none.
    pub async fn ok(&self, tool: &str, arguments: Value) -> Value {
        let reply = self.call(tool, arguments).await;
        assert!(!reply.is_error, "{tool} failed: {}", reply.text);
        reply.structured.unwrap_or(Value::String(reply.text))
    }

    /// The text of a call that must fail.
    pub async fn error(&self, tool: &str, arguments: Value) -> String {
        let reply = self.call(tool, arguments).await;
        assert!(reply.is_error, "{tool} succeeded: {}", reply.text);
        assert!(reply.structured.is_none(), "an error is text only");
        reply.text
    }
}

/// Collects what a server logs. The task ends when the server does.
pub(crate) fn keep_stderr(server: &mut Child) -> (Arc<Mutex<String>>, JoinHandle<()>) {
    let stderr = Arc::<Mutex<String>>::default();
    let (mut lines, log) = (BufReader::new(server.stderr.take().unwrap()).lines(), Arc::clone(&stderr));
    let reading = tokio::spawn(async move {
        while let Ok(Some(line)) = lines.next_line().await {
            eprintln!("server: {line}");
            log.lock().unwrap().push_str(&(line + "\n"));
        }
    });
    (stderr, reading)
}

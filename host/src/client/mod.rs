//! An MCP client, of this program's server or of any other. Its callers never see rmcp.

#![expect(deprecated, reason = "MCP has deprecated logging, but servers of both versions still warn through it")]

pub mod arguments;
mod handler;
mod model;
mod process;
mod transport;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use rmcp::model::{
    CallToolRequestParams, LoggingLevel, ProtocolVersion, ReadResourceRequestParams, ReadResourceResponse,
    RequestMetaObject, SetLevelRequestParams,
};
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use toolcrib_model::Object;

use self::handler::Handler;
pub use self::handler::{Answer, Audience, Notice};
pub use self::model::{Reply, Resource, Tool, ToolList};
use self::process::Process;
pub use self::transport::{Address, http_client};

/// Exit a session is a courtesy, and no command should hang on it.
const CLOSING_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Client {
    mcp: RunningService<RoleClient, Handler>,
    process: Option<Process>,
}

impl Client {
    /// Starts or reaches the server, in whichever version of the protocol it speaks.
    pub async fn connect(address: &Address, audience: Arc<dyn Audience>) -> Result<Self> {
        let client = transport::connect(address, &Handler(audience)).await?;
        if client.mcp.peer_info().is_some_and(|info| {
            info.capabilities.logging.is_some() && info.protocol_version < ProtocolVersion::V_2026_07_28
        }) {
            // Warnings are an extra: a server that refuses to send them can still be used.
            let _ = client.mcp.set_level(SetLevelRequestParams::new(LoggingLevel::Warning)).await;
        }
        Ok(client)
    }

    /// What the server wants a model to know about it.
    pub fn instructions(&self) -> Option<String> {
        self.mcp.peer_info()?.instructions.clone()
    }

    pub async fn tools(&self) -> Result<ToolList> {
        if self.mcp.peer_info().is_some_and(|info| info.capabilities.tools.is_none()) {
            return Ok(ToolList::default());
        }
        let first = self.checked(self.mcp.list_tools(None).await).await?;
        let pending = first.meta.and_then(|meta| convert(meta.0.get("toolcrib/pending")?).ok()).unwrap_or_default();
        let tools = match first.next_cursor {
            Some(_) => self.checked(self.mcp.list_all_tools().await).await?,
            None => first.tools,
        };
        Ok(ToolList { tools: convert(&tools)?, pending })
    }

    /// A tool's failure is a reply. An error means that the server refused the request, or has gone.
    pub async fn call(&self, tool: &str, arguments: Object) -> Result<Reply> {
        let mut call = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        call.meta.insert(RequestMetaObject::new()).set_log_level(LoggingLevel::Warning);
        Ok(Reply(convert(&self.checked(self.mcp.call_tool(call).await).await?)?))
    }

    /// The first page of resources, which is all that a prompt has room for.
    pub async fn resources(&self) -> Result<Vec<Resource>> {
        if self.mcp.peer_info().is_none_or(|info| info.capabilities.resources.is_none()) {
            return Ok(Vec::new());
        }
        convert(&self.checked(self.mcp.list_resources(None).await).await?.resources)
    }

    /// The parts of a resource that are text. One that wants input first is not worth a question.
    pub async fn read(&self, uri: &str) -> Result<String> {
        let read = self.checked(self.mcp.read_resource_once(ReadResourceRequestParams::new(uri)).await).await?;
        let ReadResourceResponse::Complete(read) = read else { bail!("{uri} cannot be read without input") };
        let contents: Vec<Value> = convert(&read.contents)?;
        Ok(contents.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n"))
    }

    pub fn is_closed(&self) -> bool {
        self.mcp.is_transport_closed()
    }

    /// Ends the session, and hears the last of what the server logged.
    pub async fn close(mut self) {
        let _ = self.mcp.close_with_timeout(CLOSING_TIMEOUT).await;
        if let Some(process) = &self.process {
            process.end().await;
        }
    }

    async fn checked<T>(&self, outcome: Result<T, ServiceError>) -> Result<T> {
        match (outcome, &self.process) {
            (Ok(value), _) => Ok(value),
            (Err(ServiceError::McpError(refusal)), _) => bail!("{}", refusal.message),
            (Err(ServiceError::TransportClosed | ServiceError::TransportSend(_)), Some(process)) => {
                bail!("the server stopped before it answered{}", process.end().await)
            }
            (Err(error), _) => Err(anyhow!("the server did not answer: {}", transport::root_cause(&error))),
        }
    }
}

/// From rmcp's types to ours, by way of the JSON that both stand for.
fn convert<T: DeserializeOwned>(value: &impl Serialize) -> Result<T> {
    Ok(serde_json::from_value(serde_json::to_value(value)?)?)
}

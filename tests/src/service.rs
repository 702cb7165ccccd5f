//! A server on HTTP, at a free port of loopback.

use std::process::Stdio;
use std::sync::{Arc, Mutex};

use reqwest::RequestBuilder;
use rmcp::service::ClientServiceExt;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde_json::{Value, json};
use tokio::process::{Child, Command};
use tokio::task::JoinHandle;

use crate::client::{Listener, keep_stderr};
use crate::{Client, Era, Home, PATIENCE, eventually};

/// The server is killed when this is dropped.
pub struct Service {
    /// The MCP endpoint, as the server logged it.
    pub url: String,
    /// `127.0.0.1:PORT`
    pub address: String,
    /// It keeps no idle connection.
    pub http: reqwest::Client,
    server: Child,
    stderr: Arc<Mutex<String>>,
    reading: JoinHandle<()>,
}

impl Service {
    pub async fn start(home: &Home) -> Self {
        Self::start_with(home, &[]).await
    }

    pub async fn start_with(home: &Home, environment: &[(&str, &str)]) -> Self {
        let mut command = Command::from(home.command(&["serve", "--http", "0"]));
        command.envs(environment.iter().copied()).stdin(Stdio::null()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut server = command.spawn().unwrap();
        let (stderr, reading) = keep_stderr(&mut server);
        let announced = || {
            let log = stderr.lock().unwrap();
            Some(log.split_once("listening on ")?.1.split(['\n', '"']).next()?.to_owned())
        };
        eventually("the server listens", async || announced().is_some() || reading.is_finished()).await;
        let url = announced().expect("the server starts");

        #[expect(deprecated, reason = "the host uses this provider too")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0).timeout(PATIENCE);
        let address = url.split('/').nth(2).unwrap().to_owned();
        Self { url, address, http: http.build().unwrap(), server, stderr, reading }
    }

    /// A real MCP client.
    pub async fn connect(&self, era: Era, token: Option<&str>) -> Client<Listener, ()> {
        let mut config = StreamableHttpClientTransportConfig::with_uri(&*self.url);
        config.auth_header = token.map(Into::into);
        let transport = StreamableHttpClientTransport::with_client(self.http.clone(), config);
        let mcp = Listener::default().serve_with_lifecycle(transport, era.lifecycle()).await.unwrap();
        Client { mcp, server: (), stderr: Arc::clone(&self.stderr) }
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.http.get(format!("http://{}{path}", self.address))
    }

    /// A POST to the endpoint that lacks only its body.
    pub fn post(&self) -> RequestBuilder {
        let post = self.http.post(&self.url).header("content-type", "application/json");
        post.header("accept", "application/json, text/event-stream")
    }

    /// A new-era request.
    pub fn request(&self, method: &str, mut params: Value) -> RequestBuilder {
        params["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!("2026-07-28");
        params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
        let post = self.post().header("mcp-protocol-version", "2026-07-28").header("mcp-method", method);
        post.json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
    }

    /// A new-era call.
    pub fn call(&self, tool: &str, arguments: Value) -> RequestBuilder {
        self.request("tools/call", json!({"name": tool, "arguments": arguments})).header("mcp-name", tool)
    }

    pub fn pid(&self) -> u32 {
        self.server.id().expect("it is running")
    }

    /// What the server has logged so far.
    pub fn stderr(&self) -> String {
        self.stderr.lock().unwrap().clone()
    }

    /// Waits for a line of the log that holds `piece`.
    pub async fn logged(&self, piece: &str) -> String {
        eventually(&format!("the server logs {piece:?}"), async || self.stderr().contains(piece)).await;
        self.stderr().lines().find(|line| line.contains(piece)).unwrap().to_owned()
    }

    /// Sends SIGTERM.
    #[cfg(unix)]
    pub fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.pid());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Waits for the server to exit with status 0.
    pub async fn exited(&mut self) {
        let status = tokio::time::timeout(PATIENCE, self.server.wait()).await.expect("the server exits").unwrap();
        assert!(status.success(), "{status}");
        eventually("its log ends", async || self.reading.is_finished()).await;
    }
}

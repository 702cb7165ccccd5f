//! An unsandboxed server on rmcp's stock transports: stdio, or HTTP if it is given a port. Its `calculate` only adds.

use axum::serve::ListenerExt;
use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{Json, ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, JsonSchema)]
struct Question {
    expression: String,
}

#[derive(Serialize, JsonSchema)]
struct Answer {
    result: String,
    value: i64,
    exact: bool,
}

struct Adder {
    /// Kept, since the macro's default builds it again for every call.
    tools: ToolRouter<Self>,
}

#[tool_router]
impl Adder {
    #[tool(description = "Adds whole numbers")]
    fn calculate(&self, Parameters(question): Parameters<Question>) -> Json<Answer> {
        let value: i64 = question.expression.split('+').filter_map(|term| term.trim().parse::<i64>().ok()).sum();
        Json(Answer { result: value.to_string(), value, exact: true })
    }
}

#[tool_handler(router = self.tools)]
impl ServerHandler for Adder {}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    if let Some(port) = std::env::args().nth(1) {
        let (tools, options) = (Adder::tool_router(), StreamableHttpServerConfig::default().with_json_response(true));
        let sessions = std::sync::Arc::new(LocalSessionManager::default());
        let service = StreamableHttpService::new(move || Ok(Adder { tools: tools.clone() }), sessions, options);
        let socket = tokio::net::TcpListener::bind(("127.0.0.1", port.parse()?)).await?;
        let socket = socket.tap_io(|stream| drop(stream.set_nodelay(true)));
        return Ok(axum::serve(socket, axum::Router::new().nest_service("/mcp", service)).await?);
    }
    Adder { tools: Adder::tool_router() }.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

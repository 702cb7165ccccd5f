//! An unsandboxed server on rmcp's stock stdio transport. Its `calculate` only adds.

use rmcp::handler::server::router::tool::ToolRouter;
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
    Adder { tools: Adder::tool_router() }.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

//! MCP over stdin and stdout.

use serde_json::json;
use toolcrib_tests::{Era, Home};

#[tokio::test]
async fn a_tool_answers_in_both_eras() {
    let home = Home::new();
    home.drop_in("hello");
    for era in Era::BOTH {
        let client = home.serve_in(era).await;
        assert_eq!(client.ok("hello__greet", json!({"name": "Ada"})).await, json!({"result": "Hello, Ada!"}));
    }
}

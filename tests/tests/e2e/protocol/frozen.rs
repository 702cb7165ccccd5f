//! A component built once against WIT 1.0.0. If this fails, the host has broken its users' components:
//! fix the host, and leave `tests/frozen/` and what is expected here as they are.

use serde_json::json;
use toolcrib_tests::{Era, Home, assert_has, repository};

use super::session::Session;

const GRANTS: &str = r#"
[components.frozen]
sha256 = "fd0cfd490060a93b724f0490288b27e056858798bab5e9e9b6c731047366dfb1"
database = true
write = ["$workspace"]
calls = ["frozen__blocks"]
client = ["input"]
"#;

fn with_frozen() -> Home {
    let home = Home::new();
    home.drop_in_as("frozen", &std::fs::read(repository().join("tests/frozen/wit-1.0.0.wasm")).unwrap());
    home
}

#[tokio::test]
async fn every_export_and_import_of_the_first_wit_still_works() {
    for era in Era::BOTH {
        let home = with_frozen();
        home.configure(GRANTS);
        let session = Session::open(&home, era).await;
        let client = &session.client;

        let blocks = json!([
            {"type": "text", "text": "text"},
            {"type": "image", "data": "AQ==", "mimeType": "image/png"},
            {"type": "audio", "data": "Ag==", "mimeType": "audio/wav"},
            {"type": "resource_link", "uri": "frozen://fixed", "name": "fixed"},
        ]);
        assert_eq!(json!(client.call("frozen__blocks", json!({})).await.content), blocks);
        let reached =
            json!({"rows": 1, "value": 7, "refused": 2, "names": 0, "tools": 1, "blocks": 4, "hasTime": true});
        assert_eq!(client.ok("frozen__reach", json!({})).await, reached);
        assert_eq!(home.read("moved.txt"), "frozen");
        session.hears("progress", 1).await;
        assert_eq!(client.ok("frozen__ask", json!({})).await, json!({"name": "Ada", "state": "kept"}));

        assert!(session.uris().await.windows(2).any(|pair| pair == ["frozen://fixed", "frozen://item/1"]));
        assert_eq!(session.read("frozen://item/1").await["text"], "frozen://item/1");
        session.refused("resources/read", json!({"uri": "frozen://absent"})).await;
        let prompt = session.ok("prompts/get", json!({"name": "frozen__echo", "arguments": {"word": "ice"}})).await;
        assert_eq!(prompt["messages"][0]["content"]["text"], "ice");
        assert_eq!(client.mcp.complete_prompt_simple("frozen__echo", "word", "ice").await.unwrap(), ["iceberg"]);
    }
}

#[tokio::test]
async fn without_grants_it_is_denied_like_any_other() {
    let home = with_frozen();
    let client = home.serve().await;
    assert_has!(client.error("frozen__reach", json!({})).await, "has no `database` grant");
    assert_has!(client.error("frozen__ask", json!({})).await, "has no `client` grant for input");
}

//! Updates and deletions of stored documents.

use super::*;

#[tokio::test]
async fn an_update_and_a_deletion_come_back_whole_and_searchable() {
    let home = Home::new();
    let client = home.serve().await;
    let added = json!({"title": "Boiler", "content": "Bleed the \"radiators\" in März.", "tags": ["Home", "Étage"]});
    let id = client.ok("add_document", added).await["id"].take();
    let get = async || client.call("get_document", json!({"document_id": id})).await.structured;
    let found = async |query: &str| {
        client.call("search_documents", json!({"query": query, "tags": ["étage"]})).await.text.contains("Boiler")
    };
    let original = get().await;
    client.ok("update_document", json!({"document_id": id, "content": "Call the plumber.", "tags": []})).await;
    let updated = get().await;
    client.ok("delete_document", json!({"document_id": id})).await;
    assert_has!(home.run(&["changes", "1"]).ok(), "Boiler", "-Bleed the", "+Call the plumber.");

    undo(&home, &[]);
    assert_eq!(get().await, updated);
    undo(&home, &[]);
    assert_eq!(get().await, original);
    assert!(found("radiators").await && !found("plumber").await);
    undo(&home, &["4"]);
    assert_eq!(get().await, updated);
    assert!(!found("radiators").await);

    // The system's SQLite is older than ours, as a user's is.
    let open = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('SELECT count(*) FROM documents')";
    let store = home.root().join("data/documents.db");
    toolcrib_tests::Run::of(std::process::Command::new("python3").args(["-c", open]).arg(store), "").ok();
}

#[tokio::test]
async fn a_later_update_is_not_overwritten_and_an_imports_changes_come_back() {
    let home = Home::new();
    let client = home.serve().await;
    for text in ["# Plan\n\nfirst", "# Plan\n\nsecond one", "# Plan\n\nand a third"] {
        home.write("notes/plan.md", text);
        client.ok("import_documents", json!({"path": "notes"})).await;
    }
    assert_has!(refused_undo(&home, &["1"]), "Plan", "changed since");
    undo(&home, &["--since", "1h"]);
    let exported = home.run(&["export"]).ok();
    assert!(exported.contains("first") && !exported.contains("a third"), "{exported}");
}

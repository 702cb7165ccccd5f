//! Imports that are killed, or that run at the same time.

use futures::future::join_all;
use toolcrib_tests::{Raw, assert_has};

use super::*;

#[tokio::test]
async fn files_added_and_changed_after_a_kill_are_imported() {
    let home = Home::new();
    for number in 0..40 {
        home.write(format!("notes/m{number:02}.txt"), format!("note{number}"));
    }
    home.write("notes/z.jsonl", records(5000));
    let mut raw = Raw::start(home.command(&["serve"])).await;
    let params = json!({"name": "import_documents", "arguments": {"path": "notes"}, "_meta": {"progressToken": 1}});
    raw.send(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})).await;
    raw.next().await.unwrap();
    raw.server.kill().await.unwrap();

    home.write("notes/a.txt", "latecomer");
    home.write("notes/m01.txt", "rewritten");
    let client = home.configure("[components.documents]\ntimeout = '5m'").serve().await;
    let report = import(&client, "notes").await;
    assert_has!(text(&report["note"]), "is complete", "began where an earlier one stopped");
    assert_eq!((&counts(&report)[1..], stored(&client).await), (&[1, 0][..], 5041));
    assert_eq!(found(&client, "latecomer rewritten").await.len(), 2);
}

#[tokio::test]
async fn imports_at_the_same_time_call_no_healthy_file_crashed() {
    let home = Home::new();
    for number in 0..12 {
        home.write(format!("pages/{number:02}.html"), "<p>A paragraph of a <b>long</b> page.</p>".repeat(8000));
    }
    let client = home.configure("[components.documents]\ntimeout = '5m'").serve().await;
    for report in join_all((0..4).map(|_| import(&client, "pages"))).await {
        assert_eq!((&report["skipped"], &report["complete"]), (&json!([]), &json!(true)));
    }
    assert_eq!(stored(&client).await, 12);
}

#[tokio::test]
async fn a_file_that_ends_two_calls_is_skipped_by_the_next() {
    let home = Home::new();
    home.write("pages/huge.html", "<p>a".repeat(1_000_000));
    home.write("pages/small.txt", "Fine");
    let client = home.configure("[components.documents]\nmemory = '24MiB'\ntimeout = '4s'").serve().await;
    let mut report = Value::Null;
    toolcrib_tests::eventually("the import got past the file", async || {
        report = client.call("import_documents", json!({"path": "pages"})).await.structured.unwrap_or_default();
        report["complete"] == true
    })
    .await;
    assert_eq!(stored(&client).await, 1);
    assert_has!(import(&client, "pages").await["skipped"].to_string(), "huge.html", "twice");
}

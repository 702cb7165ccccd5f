use std::io::{BufRead, BufReader};
use std::process::Stdio;

use toolcrib_tests::assert_has;

use super::*;

#[tokio::test]
async fn an_export_imports_elsewhere_with_ids_tags_and_dates_intact() {
    let (home, other) = (Home::new(), Home::new());
    home.write("all.jsonl", records(250));
    let client = home.serve().await;
    import(&client, "all.jsonl").await;
    let long = "語 \u{1b}[2J\u{9b}\u{2028}\0\"\\😀\r\n".repeat(9000);
    let id = add(&client, &long).await;
    client.ok("update_document", json!({"document_id": id, "tags": ["a, b", "Ünï"]})).await;

    let exported = home.run(&["export"]).ok();
    let lines: Vec<Value> = exported.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.len(), 251 + STARTERS);
    assert!(lines.iter().all(|line| line["format"] == 1));
    assert!(lines[0]["content"] == long && !exported.contains(['\u{1b}', '\u{9b}']));
    let original = get(&client, &id).await;
    for field in ["id", "title", "tags", "created_at", "updated_at"] {
        assert_eq!(lines[0][field], original[field], "{field}");
    }

    other.write("backup.jsonl", &exported);
    let restored = other.serve().await;
    assert_eq!(counts(&import(&restored, "backup.jsonl").await), [251, 0, STARTERS]);
    assert!(other.run(&["export", "--json"]).ok() == exported);

    home.write("backup", &exported);
    assert_eq!(counts(&import(&client, "backup").await), [0, 0, lines.len()]);
}

#[tokio::test]
async fn an_export_from_a_newer_release_is_refused() {
    let home = Home::new();
    home.write("backup.jsonl", r#"{"format": 2, "id": "a", "content": "x"}"#);
    let error = home.serve().await.error("import_documents", json!({"path": "backup.jsonl"})).await;
    assert_has!(error, "format 2", "Upgrade toolcrib");
}

#[tokio::test]
async fn a_closed_pipe_ends_an_export_quietly() {
    let home = Home::new();
    home.write("all.jsonl", records(600));
    import(&home.serve().await, "all.jsonl").await;
    let mut export = home.command(&["export"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert_has!(BufReader::new(export.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "Record");
    let ended = export.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), &*String::from_utf8_lossy(&ended.stderr)), (Some(0), ""));
}

#[test]
fn an_export_that_cannot_read_the_store_fails_and_prints_nothing() {
    let home = Home::new();
    home.configure("[components.documents]\nenabled = false");
    let run = home.run(&["export"]);
    assert_eq!(run.stdout, "");
    assert_has!(run.failed(1), "cannot read the document store", "list_documents");
}

//! `write_file`, `move_file` and `delete_file`.

use serde_json::json;
use toolcrib_tests::{Raw, assert_has, eventually};

use super::serve_with;

#[tokio::test]
async fn text_is_written_exactly_and_folders_are_made() {
    let (home, client) = serve_with(&[]).await;
    let written = client.ok("write_file", json!({"path": "a/b/c.txt", "content": "é\r\n"})).await;
    assert_eq!(written, json!({"path": home.workspace().join("a/b/c.txt"), "bytes": 4, "created": true}));
    client.ok("write_file", json!({"path": "a/b/c.txt", "content": "more\n", "append": true})).await;
    assert_eq!(home.read("a/b/c.txt"), "é\r\nmore\r\n");
    client.ok("write_file", json!({"path": "x/y/"})).await;
    assert!(home.workspace().join("x/y").is_dir());
    assert_has!(client.error("write_file", json!({"path": "a", "content": ""})).await, "It is a folder");
    assert_has!(client.error("write_file", json!({"path": "a/b/c.txt"})).await, "Give `content` or `data`");
}

#[tokio::test]
async fn data_reads_back_the_same_from_every_format() {
    let (home, client) = serve_with(&[]).await;
    let data = json!([{"zip": "007", "ok": "no", "text": "+1 555"}, {"zip": "@x", "ok": "a,\"b\"", "text": "é\nb"}]);
    for path in ["a.json", "a.jsonl", "a.yaml", "a.csv", "a.tsv"] {
        client.ok("write_file", json!({"path": path, "data": data})).await;
        assert_eq!(client.ok("read_file", json!({"path": path, "parse": true})).await["data"], data, "{path}");
    }
    assert_eq!(home.read("a.csv"), "zip,ok,text\n007,no,'+1 555\n'@x,\"a,\"\"b\"\"\",\"é\nb\"\n");

    client.ok("write_file", json!({"path": "n.yaml", "data": r#"{"n": 123456789012345678901234567890}"#})).await;
    assert_eq!(home.read("n.yaml"), "\"n\": 123456789012345678901234567890\n");
}

#[tokio::test]
async fn a_file_is_whole_while_it_is_written_and_after_a_kill() {
    let versions = ["a".repeat(300_000), "b".repeat(200_000), "c".repeat(100_000)];
    let (home, client) = serve_with(&[("a.txt", &versions[0])]).await;
    let mut doomed = Raw::start(home.command(&["serve"])).await;
    for id in 1..20 {
        doomed.call(id, "write_file", json!({"path": "a.txt", "content": versions[1 + id as usize % 2]})).await;
        assert!(versions.contains(&home.read("a.txt")));
    }
    eventually("a write lands", async || home.read("a.txt") != versions[0]).await;
    doomed.server.kill().await.unwrap();
    assert!(versions.contains(&home.read("a.txt")));

    client.ok("write_file", json!({"path": "a.txt", "content": ""})).await;
    assert_eq!(client.ok("list_directory", json!({})).await["entries"], json!([{"name": "a.txt", "type": "file"}]));
}

#[tokio::test]
async fn a_move_never_overwrites() {
    let (home, client) = serve_with(&[("a.txt", "a"), ("b.txt", "b"), ("d/c.txt", "c")]).await;
    let moving = |source, destination| json!({"source": source, "destination": destination});
    assert_has!(client.error("move_file", moving("a.txt", "b.txt")).await, "already exists", "delete_file");
    assert_has!(client.error("move_file", moving("a.txt", "d")).await, "end `destination` with /");
    assert_has!(client.error("move_file", moving("d", "d/e")).await, "inside it");
    client.ok("move_file", moving("a.txt", "d/")).await;
    client.ok("move_file", moving("d", "new/place")).await;
    assert_eq!(["new/place/a.txt", "b.txt", "new/place/c.txt"].map(|path| home.read(path)), ["a", "b", "c"]);
    assert!(!home.workspace().join("a.txt").exists());
}

#[tokio::test]
async fn a_folder_with_files_is_deleted_only_on_request_and_the_workspace_never() {
    let (home, client) = serve_with(&[("a.txt", ""), ("d/e/f.txt", ""), ("kept/g.txt", "g")]).await;
    #[cfg(unix)]
    std::os::unix::fs::symlink("../kept", home.workspace().join("d/link")).unwrap();
    assert_has!(client.error("delete_file", json!({"path": "d"})).await, "not empty", "`recursive`");
    assert_has!(client.error("delete_file", json!({"path": ".", "recursive": true})).await, "workspace");
    client.ok("delete_file", json!({"path": "a.txt"})).await;
    client.ok("delete_file", json!({"path": "d", "recursive": true})).await;
    assert_eq!(client.ok("list_directory", json!({})).await["entries"], json!([{"name": "kept", "type": "directory"}]));
    assert_eq!(home.read("kept/g.txt"), "g");
}

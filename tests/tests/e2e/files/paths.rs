//! The spellings of a path, and paths that are not granted.

use serde_json::json;
use toolcrib_tests::{Home, assert_has};

use super::serve_with;

#[cfg(unix)]
#[tokio::test]
async fn a_linked_workspace_with_a_space_opens_by_every_spelling() {
    let home = Home::new();
    let real = home.write(home.user().join("my files/a.txt"), "text");
    std::os::unix::fs::symlink(real.parent().unwrap(), home.user().join("the link")).unwrap();
    let client = home.configure("workspace = ['~/the link']").serve().await;
    let (linked, url) = (home.user().join("the link/a.txt"), format!("file://{}", real.display()).replace(' ', "%20"));
    let spellings = json!(["a.txt", "./x/../a.txt", "~/the link/a.txt", "~/my files/a.txt", real, linked, url]);
    for (number, path) in spellings.as_array().unwrap().iter().enumerate() {
        client.ok("write_file", json!({"path": path, "content": number.to_string()})).await;
        assert_eq!(home.read(&real), number.to_string());
        assert_eq!(client.ok("read_file", json!({"path": path})).await["text"], number.to_string());
    }
}

#[tokio::test]
async fn every_workspace_folder_is_named_and_searched() {
    let home = Home::new();
    home.write(home.user().join("one/a.txt"), "needle");
    let second = home.write(home.user().join("two/b.txt"), "needle");
    let client = home.configure("workspace = ['~/one', '~/two']").serve().await;
    let folders = ["one", "two"].map(|name| home.user().join(name));
    assert_eq!(client.ok("list_directory", json!({})).await["workspace"], json!(folders));
    let matches = &client.ok("search_files", json!({"text": "needle"})).await["matches"];
    assert_eq!((&matches[0]["path"], &matches[1]["path"]), (&json!("a.txt"), &json!(second)));
}

#[tokio::test]
async fn a_name_from_a_mac_opens_as_it_is_typed() {
    let stored = "cafe\u{301}/Shot 9.41\u{202f}AM.txt";
    let (home, client) = serve_with(&[(stored, "old")]).await;
    let typed = "café/Shot 9.41 AM.txt";
    client.ok("edit_file", json!({"path": typed, "old_text": "old", "new_text": "new"})).await;
    assert_eq!(home.read(stored), "new");
    assert_eq!(client.ok("search_files", json!({"glob": "café/* AM.txt"})).await["matches"][0]["path"], stored);
}

#[tokio::test]
async fn a_slip_in_a_name_gets_the_real_one() {
    let (_home, client) = serve_with(&[("notes/Budget 2026.txt", "")]).await;
    let error = client.error("read_file", json!({"path": "notes/budget-2026.txt"})).await;
    assert_has!(error, "Did you mean notes/Budget 2026.txt?");
}

#[tokio::test]
async fn every_tool_is_denied_outside_the_workspace_with_the_one_grant_that_is_missing() {
    let (home, client) = serve_with(&[("a.txt", "")]).await;
    let outside = home.write(home.user().join("private/b.txt"), "kept");
    for (tool, arguments, grant) in [
        ("read_file", json!({"path": outside}), "--read"),
        ("list_directory", json!({"path": outside.parent()}), "--read"),
        ("search_files", json!({"path": outside.parent(), "text": "k"}), "--read"),
        ("write_file", json!({"path": outside, "content": ""}), "--write"),
        ("write_file", json!({"path": outside, "content": "x", "append": true}), "--write"),
        ("edit_file", json!({"path": outside, "old_text": "kept", "new_text": ""}), "--write"),
        ("delete_file", json!({"path": outside}), "--write"),
        ("move_file", json!({"source": outside, "destination": "b.txt"}), "--write"),
        ("move_file", json!({"source": "a.txt", "destination": outside.with_file_name("c.txt")}), "--write"),
    ] {
        let error = client.error(tool, arguments).await;
        assert_has!(error, "outside the workspace", &format!("toolcrib grant files {grant}"));
        assert_eq!(error.matches("Denied").count(), 1, "{error}");
    }
    assert_eq!(home.read(&outside), "kept");
}

#[tokio::test]
async fn the_operator_can_make_the_workspace_read_only() {
    let home = Home::new();
    home.write("a.txt", "kept");
    let client = home.configure("[components.files]\nwrite = []\nread = ['$workspace']").serve().await;
    assert_has!(client.error("write_file", json!({"path": "a.txt", "content": ""})).await, "no `write` grant");
    assert_has!(client.error("delete_file", json!({"path": "a.txt"})).await, "no `write` grant");
    assert_eq!(client.ok("read_file", json!({"path": "a.txt"})).await["text"], "kept");
}

//! `search_files` and `list_directory`.

use serde_json::{Value, json};
use toolcrib_tests::{Client, assert_has};

use super::{serve_with, utf16};

fn each(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

async fn found(client: &Client, arguments: Value) -> Vec<String> {
    each(&client.ok("search_files", arguments).await["matches"], "path")
}

#[tokio::test]
async fn a_glob_matches_at_any_depth_unless_it_has_a_slash() {
    let (_home, client) = serve_with(&[("top.csv", ""), ("q1/low.csv", ""), ("q1/low.txt", "")]).await;
    assert_eq!(found(&client, json!({"glob": "*.csv"})).await, ["q1/low.csv", "top.csv"]);
    assert_eq!(found(&client, json!({"glob": "q1/*.{CSV,md}"})).await, ["q1/low.csv"]);
    assert_eq!(found(&client, json!({"glob": "*.csv", "exclude": ["q1"]})).await, ["top.csv"]);
    assert_has!(client.call("search_files", json!({"glob": "low"})).await.text, "use *low*");
    assert_has!(client.error("search_files", json!({"glob": "[a"})).await, "not valid");
}

#[tokio::test]
async fn five_thousand_dependencies_are_skipped_with_a_note() {
    let (home, client) = serve_with(&[("app.js", "// start\nconst needle = 1;\n")]).await;
    for number in 0..5000 {
        home.write(format!("node_modules/p{}/{number}.js", number % 10), "needle");
    }
    let result = client.ok("search_files", json!({"text": "needle"})).await;
    let lines = json!([{"line": 2, "text": "const needle = 1;"}]);
    assert_eq!(result["matches"], json!([{"path": "app.js", "type": "file", "count": 1, "lines": lines}]));
    assert_has!(result["note"].as_str().unwrap(), "node_modules", "include_ignored");

    let first = client.ok("search_files", json!({"text": "needle", "include_ignored": true})).await;
    assert_eq!(first["next_start"], first["matches"].as_array().unwrap().len() + 1);
    assert!(first.to_string().len() < 51_000);
}

#[tokio::test]
async fn gitignore_files_apply_at_every_level() {
    let rules = [(".gitignore", "*.log\n/out/\n"), ("src/.gitignore", "!keep.log\n")];
    let files = ["a.log", "out/a.txt", "src/b.log", "src/keep.log", "src/out/a.txt"].map(|path| (path, "needle"));
    let (_home, client) = serve_with(&[&rules[..], &files].concat()).await;
    for path in [".", "src"] {
        assert_eq!(found(&client, json!({"text": "needle", "path": path})).await, ["src/keep.log", "src/out/a.txt"]);
    }
    assert_eq!(found(&client, json!({"text": "needle", "path": "out"})).await, ["out/a.txt"]);
    assert_eq!(found(&client, json!({"text": "needle", "include_ignored": true})).await.len(), 5);
}

#[tokio::test]
async fn content_is_found_in_any_case_and_encoding_or_by_pattern() {
    let (home, client) = serve_with(&[("plain.txt", "CAFÉ 12\n"), ("z.bin", "\0\x01\0\0\0\0\x02\0café")]).await;
    home.write("wide.txt", utf16("café 3\r\n"));
    home.write("legacy.txt", b"caf\xe9\n");
    assert_eq!(found(&client, json!({"text": "café"})).await, ["legacy.txt", "plain.txt", "wide.txt"]);
    assert_eq!(found(&client, json!({"text": "CAFÉ", "case_sensitive": true})).await, ["plain.txt"]);
    assert_eq!(found(&client, json!({"text": r"^\w+é \d+$", "regex": true})).await, ["plain.txt", "wide.txt"]);
    assert_has!(client.call("search_files", json!({"text": "café"})).await.text, "binary or unreadable: z.bin");
    assert_has!(client.error("search_files", json!({"text": "(", "regex": true})).await, "unclosed group");
}

#[tokio::test]
async fn a_listing_shows_a_tree_and_details_on_request() {
    let (_home, client) = serve_with(&[(".hidden", ""), ("d/a.txt", "12345"), ("z.txt", "")]).await;
    assert_eq!(each(&client.ok("list_directory", json!({})).await["entries"], "name"), [".hidden", "d", "z.txt"]);
    let tree = client.ok("list_directory", json!({"depth": 2, "details": true})).await;
    assert_eq!(each(&tree["entries"], "name"), [".hidden", "d", "d/a.txt", "z.txt"]);
    assert_eq!(tree["entries"][2]["size"], 5);
}

/// Other systems refuse a name that is not Unicode.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn links_sockets_and_broken_names_are_told_apart_and_do_not_stop_a_search() {
    use std::os::unix::ffi::OsStrExt;

    let (home, client) = serve_with(&[("z.txt", "needle")]).await;
    home.write(std::ffi::OsStr::from_bytes(b"caf\xe9"), "");
    std::os::unix::fs::symlink(".", home.workspace().join("loop")).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(home.workspace().join("socket")).unwrap();
    let listing = client.ok("list_directory", json!({})).await;
    assert_eq!(each(&listing["entries"], "type"), ["link", "other", "file"]);
    assert_has!(listing["note"].as_str().unwrap(), "not Unicode");
    assert_eq!(found(&client, json!({"text": "needle"})).await, ["z.txt"]);
}

#[tokio::test]
async fn the_pieces_of_a_long_listing_hold_every_name_once() {
    let names: Vec<_> = (0..400).map(|number| format!("{number:0>200}")).collect();
    let (_home, client) = serve_with(&names.iter().map(|name| (&**name, "")).collect::<Vec<_>>()).await;
    let first = client.ok("list_directory", json!({})).await;
    let second = client.ok("list_directory", json!({"start": first["next_start"]})).await;
    assert_eq!([each(&first["entries"], "name"), each(&second["entries"], "name")].concat(), names);
}

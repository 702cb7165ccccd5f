//! What reading code needs: line numbers, context lines, and several files at once.

use serde_json::json;
use toolcrib_tests::assert_has;

use super::serve_with;

#[tokio::test]
async fn lines_are_numbered_on_request_and_still_fit_a_piece() {
    let (_home, client) = serve_with(&[("a.rs", "one\r\n\r\nthree"), ("blank.txt", &"\n".repeat(90_000))]).await;
    let numbered = client.ok("read_file", json!({"path": "a.rs", "start": 2, "line_numbers": true})).await;
    assert_eq!(numbered["text"], "2\t\r\n3\tthree");
    let piece = client.ok("read_file", json!({"path": "blank.txt", "line_numbers": true})).await;
    let text = piece["text"].as_str().unwrap();
    assert!(text.len() <= 50_000);
    assert_eq!(piece["next_start"], text.lines().count() + 1);
}

#[tokio::test]
async fn context_lines_come_once_and_are_not_counted() {
    let (_home, client) = serve_with(&[("a.rs", "1\n2\nfn a\n4\nfn b\n6\n7\n")]).await;
    let found = client.ok("search_files", json!({"text": "fn", "context": 1})).await;
    let near = |line: u64| json!({"line": line, "text": line.to_string(), "context": true});
    let lines = json!([near(2), {"line": 3, "text": "fn a"}, near(4), {"line": 5, "text": "fn b"}, near(6)]);
    assert_eq!(found["matches"], json!([{"path": "a.rs", "type": "file", "count": 2, "lines": lines}]));
}

#[tokio::test]
async fn several_files_share_one_result_and_one_that_fails_spoils_no_other() {
    let (home, client) = serve_with(&[("a.rs", "alpha\n"), ("long.txt", &"line\n".repeat(20_000))]).await;
    let secret = home.root().join("secret.txt");
    std::fs::write(&secret, "swordfish").unwrap();
    let arguments = json!({"path": "a.rs", "more_paths": ["b.rs", secret, "long.txt", "long.txt"]});
    let reply = client.call("read_file", arguments).await;
    assert_has!(reply.text, "a.rs <==", "alpha", "does not exist", "outside the workspace");
    assert!(!reply.text.contains("swordfish") && (45_000..52_000).contains(&reply.text.len()));
    let files = &reply.structured.unwrap()["files"];
    assert_eq!((&files[0]["text"], &files[1]["path"]), (&json!("alpha\n"), &json!("b.rs")));
    assert!(files[3]["next_start"].is_u64() && files[4]["next_start"].is_u64());

    assert_has!(client.error("read_file", json!({"path": "x", "more_paths": ["y"]})).await, "/x.", "/y.");
}

#[tokio::test]
async fn a_search_finds_an_accent_however_it_is_stored() {
    let (_home, client) = serve_with(&[("a.txt", "Zo\u{eb} (1)\nZOE\u{308} (1)\nZoe (1)\n")]).await;
    for (text, case_sensitive, count) in [("zo\u{eb} (1)", false, 2), ("zoe\u{308}", false, 2), ("ZO\u{cb}", true, 1)] {
        let found = client.ok("search_files", json!({"text": text, "case_sensitive": case_sensitive})).await;
        assert_eq!(found["matches"][0]["count"], count, "{text}");
    }
}

//! `edit_file`.

use futures::future::join_all;
use serde_json::{Value, json};
use toolcrib_tests::assert_has;

use super::{serve_with, utf16};

fn edit(old: &str, new: &str) -> Value {
    json!({"path": "a.txt", "old_text": old, "new_text": new})
}

#[tokio::test]
async fn the_new_text_is_literal_and_the_result_has_a_diff() {
    let (home, client) = serve_with(&[("a.txt", "rate=1\nfee=X\n")]).await;
    let edited = client.ok("edit_file", edit("X", "$$7 $& $1")).await;
    assert_eq!(home.read("a.txt"), "rate=1\nfee=$$7 $& $1\n");
    assert_eq!(edited["diff"], "--- a.txt\n+++ a.txt\n@@ -1,2 +1,2 @@\n rate=1\n-fee=X\n+fee=$$7 $& $1\n");
}

#[tokio::test]
async fn an_edit_keeps_the_encoding_the_mark_and_the_line_ends() {
    let (home, client) = serve_with(&[]).await;
    let formats: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| utf16(&text.replace('\n', "\r\n")),
        |text| text.chars().map(|letter| letter as u8).collect(),
    ];
    for saved in formats {
        let path = home.write("a.txt", saved("café\ntea\nend"));
        client.ok("edit_file", edit("café\ntea", "thé\nand\ntea")).await;
        assert_eq!(std::fs::read(path).unwrap(), saved("thé\nand\ntea\nend"));
    }
    assert_has!(client.error("edit_file", edit("tea", "茶")).await, "windows-1252, which has no '茶'");
}

#[tokio::test]
async fn text_that_occurs_twice_or_never_changes_nothing() {
    let text = "total = 1\nprint(sum)\ntotal = 1\n";
    let (home, client) = serve_with(&[("a.txt", text)]).await;
    assert_has!(client.error("edit_file", edit("total", "x")).await, "2 times (line 1, 3)", "replace_all");
    assert_has!(client.error("edit_file", edit("print(summ)", "x")).await, "line 2: \"print(sum)\"");

    let mut several = edit("sum", "total");
    several["more_edits"] = json!([{"old_text": "absent", "new_text": ""}]);
    assert_has!(client.error("edit_file", several).await, "more_edits[0]");
    let mut all = json!({"path": "a.txt", "old_text": "1", "new_text": "2", "replace_all": true, "dry_run": true});
    assert_eq!(client.ok("edit_file", all.clone()).await["replacements"], 2);
    assert_eq!(home.read("a.txt"), text);

    all["dry_run"] = false.into();
    client.ok("edit_file", all).await;
    assert_eq!(home.read("a.txt"), text.replace('1', "2"));
}

#[cfg(unix)]
#[tokio::test]
async fn edits_and_writes_keep_the_mode() {
    use std::fs::{Permissions, metadata, set_permissions};
    use std::os::unix::fs::PermissionsExt;

    let (home, client) = serve_with(&[]).await;
    for mode in [0o755, 0o600] {
        let path = home.write("a.txt", "old");
        set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        for (tool, arguments) in
            [("edit_file", edit("old", "new")), ("write_file", json!({"path": path, "content": "x"}))]
        {
            client.ok(tool, arguments).await;
            assert_eq!(metadata(&path).unwrap().permissions().mode() & 0o777, mode, "{tool}");
        }
    }
    set_permissions(home.workspace().join("a.txt"), Permissions::from_mode(0o444)).unwrap();
    assert_has!(client.error("edit_file", edit("x", "y")).await, "read-only");
}

#[tokio::test]
async fn none_of_twenty_edits_in_flight_on_two_servers_is_lost() {
    let lines: String = (0..20).map(|number| format!("<{number}>\n")).collect();
    let (home, first) = serve_with(&[("a.txt", &lines)]).await;
    let clients = [first, home.serve().await];
    let calls = (0..20).map(|n| clients[n % 2].call("edit_file", edit(&format!("<{n}>"), &format!("[{n}]"))));
    let replies = join_all(calls).await;
    for (number, (reply, line)) in replies.iter().zip(home.read("a.txt").lines()).enumerate() {
        assert!(!reply.is_error || reply.text.contains("conflict"), "{}", reply.text);
        assert_eq!(line, if reply.is_error { format!("<{number}>") } else { format!("[{number}]") });
    }
    assert!(replies.iter().any(|reply| !reply.is_error));
}

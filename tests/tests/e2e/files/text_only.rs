//! `write_file` writes only text, and appends in place.

use std::io::Write;

use futures::future::join_all;
use serde_json::json;
use toolcrib_tests::assert_has;

use super::{serve_with, utf16};

#[tokio::test]
async fn text_never_replaces_a_binary_file_whatever_its_name() {
    let (home, client) = serve_with(&[]).await;
    let workbook = &include_bytes!("../../../samples/orders.xlsx")[..];
    for (path, bytes) in
        [("a.docx", workbook), ("backup", workbook), ("a.txt", b"%PDF-1.7\n"), ("a.dat", b"\0\x01\0\x02")]
    {
        let file = home.write(path, bytes);
        for append in [false, true] {
            let error = client.error("write_file", json!({"path": path, "content": "x", "append": append})).await;
            assert_has!(error, "binary file", "delete_file");
        }
        client.error("write_file", json!({"path": path, "data": [1], "format": "json"})).await;
        assert_eq!(std::fs::read(file).unwrap(), bytes, "{path}");
    }
    home.write("wide.txt", utf16("old"));
    client.ok("write_file", json!({"path": "wide.txt", "content": "new"})).await;
}

#[tokio::test]
async fn text_is_not_saved_under_a_name_that_promises_another_format() {
    let (home, client) = serve_with(&[("zone.db", "$TTL 60\n")]).await;
    for path in ["b.pdf", "b.DOCX", "b.pptx", "b.png", "b.jpeg", "b.zip", "b.tar.gz", "b.sqlite", "b.mp3", "b.rtf"] {
        for append in [false, true] {
            let error = client.error("write_file", json!({"path": path, "content": "x", "append": append})).await;
            assert_has!(error, "would not be a valid", "run_python");
        }
        assert!(!home.workspace().join(path).exists());
    }
    assert_has!(client.error("write_file", json!({"path": "b.xls", "data": [[1]], "format": "csv"})).await, "workbook");
    for (path, content) in [("zone.db", "$TTL 5\n"), ("b.svg", "<svg/>"), ("b.rtf", r"{\rtf1 x}"), ("pdf", "x")] {
        client.ok("write_file", json!({"path": path, "content": content})).await;
        assert_eq!(home.read(path), content);
    }
}

#[tokio::test]
async fn a_program_that_has_the_log_open_loses_no_line() {
    let (home, client) = serve_with(&[("app.log", "first\n")]).await;
    let mut program = std::fs::OpenOptions::new().append(true).open(home.workspace().join("app.log")).unwrap();
    client.ok("write_file", json!({"path": "app.log", "content": "tool\n", "append": true})).await;
    program.write_all(b"program\n").unwrap();
    assert_eq!(home.read("app.log"), "first\ntool\nprogram\n");

    let append = |n| client.ok("write_file", json!({"path": "new/b.log", "content": format!("{n}\n"), "append": true}));
    join_all((0..20).map(append)).await;
    let mut lines: Vec<u32> = home.read("new/b.log").lines().map(|line| line.parse().unwrap()).collect();
    lines.sort_unstable();
    assert_eq!(lines, Vec::from_iter(0..20));
}

#[tokio::test]
async fn appended_text_takes_the_encoding_of_a_file_of_any_size() {
    let (home, client) = serve_with(&[]).await;
    let append = |content| json!({"path": "a.log", "content": content, "append": true});
    let path = home.write("a.log", utf16("a\r\n"));
    client.ok("write_file", append("é\n")).await;
    assert_eq!(std::fs::read(&path).unwrap(), utf16("a\r\né\r\n"));

    let large = [&b"plain line\n".repeat(3_000_000)[..], b"caf\xe9\n"].concat();
    home.write("a.log", &large);
    assert_has!(client.error("write_file", append("茶")).await, "windows-1252, which has no '茶'");
    assert_eq!(client.ok("write_file", append("thé\n")).await["bytes"], large.len() + 4);
    assert!(std::fs::read(&path).unwrap().ends_with(b"caf\xe9\nth\xe9\n"));
}

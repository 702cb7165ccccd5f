//! Large files: paging by `cursor`, and many replacements in one edit.

use serde_json::{Value, json};
use toolcrib_tests::{Client, assert_has};

use super::{serve_with, utf16};

/// Every page, following `next_cursor` alone.
async fn pages(client: &Client, mut arguments: Value) -> Vec<Value> {
    let mut pages = vec![client.ok("read_file", arguments.clone()).await];
    while let Some(last) = pages.last().filter(|page| !page["next_start"].is_null()) {
        assert_has!(last["note"].as_str().unwrap(), &format!("cursor={}", last["next_cursor"].as_str().unwrap()));
        arguments["cursor"] = last["next_cursor"].clone();
        pages.push(client.ok("read_file", arguments.clone()).await);
    }
    assert!(pages.len() > 3);
    pages
}

#[tokio::test]
async fn text_pages_join_to_the_original_in_any_encoding() {
    let (home, client) = serve_with(&[]).await;
    let lines: String = (0..30_000).map(|n| format!("café {n}\r\n")).collect();
    let one_line = "語😀".repeat(50_000);
    let legacy: Vec<u8> = lines.chars().map(|letter| letter as u8).collect();
    for (bytes, text) in [(lines.clone().into(), &lines), (legacy, &lines), (utf16(&one_line), &one_line)] {
        home.write("a.txt", bytes);
        let pages = pages(&client, json!({"path": "a.txt"})).await;
        assert!(pages.iter().map(|page| page["text"].as_str().unwrap()).collect::<String>() == *text);
    }
}

#[tokio::test]
async fn parsed_pages_hold_each_row_once() {
    let (home, client) = serve_with(&[]).await;
    let rows: Vec<_> = (0..12_000).map(|n| json!({"id": n.to_string(), "name": format!("Zoë;\n{n}")})).collect();
    let csv: String = (0..12_000).map(|n| format!("{n};\"Zoë;\n{n}\"\n")).collect();
    home.write("a.csv", utf16(&format!("Report\n\nid;name\n{csv}")));
    home.write("single.csv", format!("id;name\n{}", csv.replace('"', "'")));
    home.write("a.json", format!("{:#}", json!({"before": [1], "rows": rows, "after": 2})));
    home.write("a.jsonl", rows.iter().map(|row| format!("{row}\n")).collect::<String>());
    for (path, pointer) in [("a.csv", ""), ("single.csv", ""), ("a.json", "/rows"), ("a.jsonl", "")] {
        let pages = pages(&client, json!({"path": path, "parse": true, "pointer": pointer})).await;
        assert!(pages.iter().all(|page| page["total"] == rows.len()), "{path}");
        assert!(pages.iter().flat_map(|page| page["data"].as_array().unwrap()).eq(&rows), "{path}");
    }
    let keyed: Value = (0..30_000).map(|n| (format!("k{n:05}"), n)).collect();
    home.write("a.json", keyed.to_string());
    let pages = pages(&client, json!({"path": "a.json", "parse": true})).await;
    assert!(pages.iter().flat_map(|page| page["data"].as_object().unwrap()).eq(keyed.as_object().unwrap()));
}

#[tokio::test]
async fn a_cursor_into_a_changed_file_still_means_its_line_and_a_mistyped_one_is_refused() {
    let lines = |width: usize| (1..50_000).map(|n| format!("{n:width$}\n")).collect::<String>();
    let (home, client) = serve_with(&[("a.txt", &lines(6))]).await;
    let first = client.ok("read_file", json!({"path": "a.txt", "count": 100})).await;
    home.write("a.txt", lines(7));
    let next = json!({"path": "a.txt", "count": 1, "cursor": first["next_cursor"]});
    assert_eq!(client.ok("read_file", next).await["text"], "    101\n");
    let mistyped = format!("1{}", first["next_cursor"].as_str().unwrap());
    assert_has!(client.error("read_file", json!({"path": "a.txt", "cursor": mistyped})).await, "Copy it exactly");
}

#[tokio::test]
async fn a_million_line_breaks_go_into_one_line_within_the_deadline() {
    let (home, client) = serve_with(&[("a.txt", &"ab,".repeat(1_000_000))]).await;
    client.ok("edit_file", json!({"path": "a.txt", "old_text": ",", "new_text": "\n", "replace_all": true})).await;
    assert!(home.read("a.txt") == "ab\n".repeat(1_000_000));
}

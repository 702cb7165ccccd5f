use toolcrib_tests::{assert_has, repository};

use super::*;

fn copy_sample(home: &Home, name: &str) {
    home.write(name, std::fs::read(repository().join("components/extract/tests/samples").join(name)).unwrap());
}

#[tokio::test]
async fn a_folder_of_every_format_becomes_searchable() {
    let home = Home::new();
    home.write("a.md", "---\ntags: [pottery]\n---\n# Kiln\n\nFires on Monday");
    home.write("To do.txt", "Buy glaze");
    home.write("c.html", "<title>Wheel</title><script>hidden()</script><p>Centre the <b>clay</b></p>");
    home.write("d.json", r#"{"count": 1, "items": [{"title": "Slip", "content": "Stir it well"}]}"#);
    home.write("e.jsonl", r#"{"title": "Raku", "text": "Smoke and sawdust"}"#);
    copy_sample(&home, "report.pdf");
    copy_sample(&home, "minutes.docx");
    let client = home.serve().await;
    let report = import(&client, ".").await;
    assert_eq!((counts(&report), &report["skipped"]), ([7, 0, 0], &json!([])));
    for (query, title) in
        [("pottery", "Kiln"), ("glaze", "To do"), ("clay", "Wheel"), ("stir", "Slip"), ("smoke", "Raku")]
    {
        assert_eq!(only(&client, query).await["title"], title);
    }
    for (query, file) in [("北京", "report.pdf"), ("valve", "minutes.docx")] {
        assert!(text(&only(&client, query).await["source"]).ends_with(file));
    }
    assert!(found(&client, "hidden").await.is_empty());
    assert_eq!(counts(&import(&client, ".").await), [0, 0, 7]);
}

#[tokio::test]
async fn files_as_windows_saves_them_read_as_the_clean_ones() {
    let home = Home::new();
    let client = home.serve().await;
    let content = "Un café très serré\nà côté";
    for (name, clean) in [("a.txt", content.to_owned()), ("a.jsonl", format!("{}\n", json!({"text": content})))] {
        let windows = clean.replace('\n', "\r\n");
        let marked = format!("\u{feff}{windows}");
        let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [marked.into_bytes(), utf16, windows.chars().map(|letter| letter as u8).collect()] {
            home.write(name, bytes);
            import(&client, name).await;
            let document = only(&client, "cafe").await;
            assert_eq!(document["content"], content);
            client.ok("delete_document", json!({"document_id": document["id"]})).await;
        }
    }
}

#[tokio::test]
async fn what_cannot_be_read_is_skipped_with_its_reason_and_spoils_nothing_else() {
    let home = Home::new();
    home.write("mixed.jsonl", "{\"text\": \"first\"}\n{\"text\": \"cut\n{\"title\": \"bare\"}\n{\"text\": \"last\"}");
    home.write("broken.pdf", "%PDF-1.7 and no more");
    home.write("empty.md", "");
    home.write("photo.png", b"\x89PNG\r\n\x1a\n\0\0");
    home.write(".git/notes.txt", "Not the user's");
    copy_sample(&home, "locked.pdf");
    let client = home.serve().await;
    let report = import(&client, ".").await;
    assert_eq!(counts(&report), [2, 0, 0]);
    let skipped = column(&report["skipped"], "path").into_iter().zip(column(&report["skipped"], "reason"));
    assert_has!(
        skipped.map(|(path, reason)| format!("{path}: {reason}\n")).collect::<String>(),
        "mixed.jsonl: record 2 (line 2) is not valid JSON",
        "mixed.jsonl: record 3 (line 3) has no `content` or `text`",
        "broken.pdf: ",
        "empty.md: the file is empty",
        "locked.pdf: the file is encrypted",
        "photo.png: unsupported type",
        ".git: it is hidden",
    );
    assert_has!(client.error("import_documents", json!({"path": "photo.png"})).await, "binary data");
}

#[tokio::test]
async fn sizes_and_nesting_past_the_limits_are_refused_by_name() {
    let home = Home::new();
    std::fs::File::create(home.workspace().join("huge.txt")).unwrap().set_len(65 << 20).unwrap();
    home.write("long.txt", "x".repeat(5_000_001));
    home.write("nested.jsonl", format!(r#"{{"text": "x", "tags": {}{}}}"#, "[".repeat(99_999), "]".repeat(99_999)));
    home.write(format!("{}a.txt", "d/".repeat(40)), "Deep");
    let client = home.serve().await;
    for (path, reason) in [("huge.txt", "64 MiB"), ("long.txt", "5000000"), ("nested.jsonl", "recursion limit")] {
        assert_has!(client.error("import_documents", json!({"path": path})).await, reason);
    }
    assert_has!(import(&client, "d").await["skipped"].to_string(), "32 folders deep");
}

#[tokio::test]
async fn what_an_earlier_release_misread_is_read_again_unless_it_was_edited() {
    let home = Home::new();
    ["raised.docx", "raised.pdf"].iter().for_each(|name| copy_sample(&home, name));
    let client = home.serve().await;
    import(&client, ".").await;
    // That release's digest was of the bytes alone, which differs in the lowest bit.
    let misread =
        "UPDATE documents SET origin_digest = (origin_digest | 1) - (origin_digest & 1), content = '106 litres'
                   WHERE origin_path IS NOT NULL";
    store_file(&home).execute(misread, []).unwrap();
    let ids = [found(&client, "staff").await.remove(0), found(&client, "tank").await.remove(0)];
    client.ok("update_document", json!({"document_id": ids[0], "content": "My own words"})).await;

    assert_eq!(counts(&import(&client, ".").await), [0, 1, 1]);
    assert_eq!(get(&client, &ids[0]).await["content"], "My own words");
    assert_has!(text(&get(&client, &ids[1]).await["content"]), "10^6");
}

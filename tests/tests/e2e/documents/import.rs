use toolcrib_tests::{Notice, assert_has, eventually};

use super::*;

#[tokio::test]
async fn a_second_run_updates_and_never_duplicates() {
    let home = Home::new();
    home.write("notes/a.md", "# Kiln\n\nFires on Monday");
    home.write("notes/deep/b.txt", "Glaze is in the shed");
    let client = home.serve().await;
    assert_eq!(counts(&import(&client, "notes").await), [2, 0, 0]);
    let id = only(&client, "kiln").await["id"].clone();

    home.write("notes/a.md", "# Kiln\n\nFires on Friday");
    assert_eq!(counts(&import(&client, "./notes/").await), [0, 1, 1]);
    assert_eq!(counts(&import(&client, "~/.toolcrib/workspace/notes/a.md").await), [0, 0, 1]);
    assert_eq!((only(&client, "friday").await["id"].clone(), stored(&client).await), (id, 2));
    assert!(found(&client, "monday").await.is_empty());
}

#[tokio::test]
async fn a_record_with_an_id_keeps_its_document_wherever_it_moves() {
    let home = Home::new();
    home.write("a.json", r#"[{"id": 7, "title": "Seven", "content": "old"}, {"_id": "007", "text": "agent"}]"#);
    let client = home.serve().await;
    assert_eq!(counts(&import(&client, "a.json").await), [2, 0, 0]);
    home.write(
        "b.jsonl",
        "{\"_id\": \"007\", \"text\": \"agent\"}\n{\"id\": 7, \"title\": \"Seven\", \"content\": \"new\"}",
    );
    assert_eq!(counts(&import(&client, "b.jsonl").await), [0, 1, 1]);
    assert_eq!((&get(&client, "7").await["content"], stored(&client).await), (&json!("new"), 2));
}

#[tokio::test]
async fn records_without_ids_are_not_doubled_when_one_is_taken_out() {
    let home = Home::new();
    let client = home.serve().await;
    home.write("all.jsonl", records(3));
    import(&client, "all.jsonl").await;
    home.write("all.jsonl", records(3).split_once('\n').unwrap().1);
    assert_eq!(import(&client, "all.jsonl").await["removed"], 1);
    assert_eq!(found(&client, "mark0 mark1 mark2").await.len(), 2);
}

#[tokio::test]
async fn an_unchanged_file_gains_tags_and_does_not_undo_an_edit() {
    let home = Home::new();
    home.write("a.txt", "Typo in the orignal");
    let client = home.serve().await;
    import(&client, "a.txt").await;
    let id = text(&only(&client, "typo").await["id"]);
    client.ok("update_document", json!({"document_id": id, "content": "Mended"})).await;
    client.ok("import_documents", json!({"path": "a.txt", "tags": ["drafts"]})).await;
    let document = get(&client, &id).await;
    assert_eq!((&document["content"], &document["tags"]), (&json!("Mended"), &json!(["drafts"])));
}

#[tokio::test]
async fn a_date_that_is_not_iso_is_reported_and_can_be_corrected() {
    let home = Home::new();
    let client = home.serve().await;
    let dated = |date| json!({"id": "a", "text": "Minutes", "created_at": date}).to_string();
    home.write("a.json", dated("03/04/2020"));
    assert_has!(text(&import(&client, "a.json").await["note"]), "03/04/2020", "ISO 8601");
    home.write("a.json", dated("2020-04-03"));
    assert_eq!(counts(&import(&client, "a.json").await), [0, 1, 0]);
    assert_eq!(get(&client, "a").await["created_at"], "2020-04-03T00:00:00Z");
}

#[tokio::test]
async fn progress_grows_batch_by_batch() {
    let home = Home::new();
    home.write("all.jsonl", records(200));
    let client = home.serve().await;
    import(&client, "all.jsonl").await;
    let reported = || -> Vec<_> {
        let done = |notice| if let Notice::Progress(report) = notice { Some(report.progress) } else { None };
        client.notices().into_iter().filter_map(done).collect()
    };
    eventually("progress was reported", async || !reported().is_empty()).await;
    assert!(reported()[0] < 200.0 && reported().is_sorted(), "{:?}", reported());
}

/// The limit suits no machine in particular: the file grows until one call is not enough, and a
/// call that a busy machine lets time out resumes all the same.
#[tokio::test]
async fn a_run_that_nears_the_deadline_says_so_and_the_next_resumes() {
    let home = Home::new();
    home.configure("[components.documents]\ntimeout = \"1s\"");
    let client = home.serve().await;
    let (mut count, mut stopped_short) = (0, false);
    while !stopped_short {
        count = (count * 2).max(8000);
        assert!(count < 1_000_000, "no call stopped by itself");
        home.write("all.jsonl", records(count));
        let mut resuming = false;
        eventually("the import came to its end", async || {
            let reply = client.call("import_documents", json!({"path": "all.jsonl"})).await;
            let Some(report) = reply.structured else {
                assert!(reply.text.contains("timed out") || reply.text.contains("is locked"), "{}", reply.text);
                resuming = false;
                return false;
            };
            assert_eq!((counts(&report)[1], &report["skipped"]), (0, &json!([])));
            if resuming {
                assert_has!(text(&report["note"]), "began where an earlier one stopped");
            }
            resuming = report["complete"] == false;
            assert_eq!(text(&report["note"]).contains("again with the same arguments"), resuming);
            stopped_short |= resuming;
            !resuming
        })
        .await;
    }
    home.configure("");
    let client = home.serve().await;
    assert_eq!(stored(&client).await, count);
    assert_eq!(found(&client, &format!("mark0 mark{}", count - 1)).await.len(), 2);
}

#[tokio::test]
async fn a_file_larger_than_the_memory_limit_is_read_as_a_stream() {
    let home = Home::new();
    home.configure("[components.documents]\nmemory = \"12MiB\"\ntimeout = \"5m\"");
    let record = json!({"text": "A passage", "embedding": "0.123456789,".repeat(20_000)}).to_string();
    home.write("all.json", format!("[{}]", vec![record; 60].join(",")));
    assert_eq!(counts(&import(&home.serve().await, "all.json").await), [60, 0, 0]);
}

#[tokio::test]
async fn a_path_outside_the_workspace_is_denied_with_the_missing_grant() {
    let home = Home::new();
    let secret = home.write(home.user().join("private/diary.md"), "Confidential");
    let client = home.serve().await;
    assert_has!(client.error("import_documents", json!({"path": secret})).await, "no `read` grant", "diary.md");
    assert_has!(client.error("import_documents", json!({"path": "missing"})).await, "does not exist");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&secret, home.workspace().join("link.md")).unwrap();
        assert_eq!(column(&import(&client, ".").await["skipped"], "path"), ["link.md"]);
    }
    assert_eq!(stored(&client).await, 0);
}

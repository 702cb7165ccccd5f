//! Importing again after files were renamed or deleted, and the report of what was skipped.

use toolcrib_tests::assert_has;

use super::*;

#[tokio::test]
async fn a_renamed_folder_keeps_its_documents_even_one_that_was_edited_too() {
    let home = Home::new();
    let plan = "# Plan\n\nFire the kiln on the first Monday of every month, before nine";
    home.write("old/plan.md", plan);
    home.write("old/all.jsonl", records(3));
    home.write("old/a/same.txt", "Twins");
    home.write("old/b/same.txt", "Twins");
    let client = home.serve().await;
    import(&client, "old").await;
    let (id, record) = (only(&client, "kiln").await["id"].take(), found(&client, "mark1").await);
    let twin =
        client.ok("search_documents", json!({"query": "twins", "source": "old/a"})).await["results"][0]["id"].take();
    tag(&client, &id, "mine").await;

    rename(&home, "old", "new");
    let file = home.write("new/plan.md", format!("{plan} sharp"));
    let report = import(&client, "new").await;
    assert_eq!((counts(&report), &report["renamed"], stored(&client).await), ([0, 0, 0], &json!(6), 6));
    let moved = only(&client, "sharp").await;
    assert_eq!((&moved["id"], &moved["tags"], &moved["source"]), (&id, &json!(["mine"]), &json!(file)));
    assert_eq!(found(&client, "mark1").await, record);
    assert_has!(text(&get(&client, &text(&twin)).await["source"]), "a/same.txt");
    assert_eq!(counts(&import(&client, "new").await), [0, 0, 6]);
}

#[tokio::test]
async fn a_copy_is_no_rename_and_a_new_file_at_an_old_path_is_a_new_document() {
    let home = Home::new();
    home.write("first.txt", "Glaze");
    let client = home.serve().await;
    import(&client, ".").await;
    let id = text(&only(&client, "glaze").await["id"]);
    rename(&home, "first.txt", "second.txt");
    import(&client, ".").await;
    assert_eq!(get(&client, &id).await["title"], "second");

    home.write("first.txt", "Clay");
    home.write("third.txt", "Glaze");
    assert_eq!(counts(&import(&client, ".").await), [2, 0, 1]);
    assert_eq!(counts(&import(&client, ".").await), [0, 0, 3]);
    assert_eq!(get(&client, &id).await["content"], "Glaze");
}

#[tokio::test]
async fn documents_whose_files_are_gone_are_reported_and_kept() {
    let home = Home::new();
    let gone = home.write("notes/a.txt", "Glaze");
    home.write("notes/.hidden/b.txt", "Clay");
    let client = home.serve().await;
    import(&client, "notes").await;
    import(&client, "notes/.hidden").await;
    std::fs::remove_file(gone).unwrap();
    let report = import(&client, "notes").await;
    assert_eq!(report["missing"], json!([{"id": only(&client, "glaze").await["id"], "path": "notes/a.txt"}]));
    assert_has!(text(&report["note"]), "are gone", "delete_document");
}

#[tokio::test]
async fn skipped_files_are_summed_up() {
    let home = Home::new();
    for number in 0..300 {
        home.write(format!("{number}.{}", ["png", "PNG", "md"][number % 3]), "");
    }
    let report = import(&home.serve().await, ".").await;
    let expected = json!([
        {"type": "png", "reason": "unsupported type", "count": 200},
        {"type": "md", "reason": "the file is empty", "count": 100},
    ]);
    assert_eq!((&report["skipped_summary"], &report["skipped_count"]), (&expected, &json!(300)));
    assert!(report.to_string().len() < 2000, "{report}");
}

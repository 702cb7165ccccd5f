//! Followed folders.

use std::fs;

use toolcrib_tests::{Era, assert_has, eventually};

use super::*;

async fn follow(client: &Client, path: &str) -> Value {
    client.ok("import_documents", json!({"path": path, "follow": true})).await
}

/// Waits for the background work alone, since a search could catch up by itself.
async fn until_stored(home: &Home, condition: &str, count: i64) {
    let table = format!("documents WHERE {condition}");
    eventually(&format!("there were {count} {table}"), async || count_rows(home, &table) == count).await;
}

fn call(home: &Home, tool: &str, arguments: Value) -> Value {
    home.run(&["call", tool, &arguments.to_string(), "--json"]).json()["structuredContent"].take()
}

#[tokio::test]
async fn edits_new_files_renames_and_deletions_are_mirrored_by_two_servers_once() {
    let home = Home::new();
    home.write("notes/a.md", "Fires on Monday");
    let (client, other) = (home.serve().await, home.serve().await);
    let report = client.ok("import_documents", json!({"path": "notes", "follow": true, "tags": ["all"]})).await;
    assert_eq!((counts(&report), &report["followed"]), ([1, 0, 0], &json!(true)));
    let id = only(&client, "monday").await["id"].take();
    tag(&client, &id, "mine").await;

    home.write("notes/a.md", "Fires on Friday");
    home.write("notes/deep/b.txt", "Glaze");
    until_stored(&home, "content IN ('Fires on Friday', 'Glaze')", 2).await;
    assert_eq!(only(&other, "glaze").await["tags"], json!(["all"]));

    rename(&home, "notes/a.md", "notes/deep/c.md");
    until_stored(&home, "origin_path LIKE '%c.md'", 1).await;
    let moved = only(&other, "friday").await;
    assert_eq!((&moved["id"], &moved["tags"]), (&id, &json!(["mine", "all"])));

    fs::remove_file(home.workspace().join("notes/deep/b.txt")).unwrap();
    until_stored(&home, "content = 'Glaze'", 0).await;
    assert_eq!((found(&client, "glaze monday").await.len(), stored(&client).await), (0, 1));
    assert!(home.audit().iter().all(|record| record["tool"] != "background/work"), "{:?}", home.audit());
}

#[tokio::test]
async fn the_first_search_after_a_restart_has_what_changed_meanwhile() {
    let home = Home::new();
    home.write("notes/a.txt", "Fire the kiln on the first Monday of every month");
    home.write("notes/all.jsonl", "{\"id\": \"x\", \"text\": \"Glaze\"}\n{\"id\": \"y\", \"text\": \"Clay\"}");
    home.write("notes/blank.txt", "Slip");
    call(&home, "import_documents", json!({"path": "notes", "follow": true}));
    let ids = |query: &str| column(&call(&home, "search_documents", json!({"query": query}))["results"], "id");
    let id = ids("kiln");

    fs::remove_file(home.workspace().join("notes/a.txt")).unwrap();
    home.write("notes/b.txt", "Fire the kiln on the first Friday of every month");
    home.write("notes/all.jsonl", "{\"id\": \"y\", \"text\": \"Clay\"}");
    home.write("notes/blank.txt", "\n");
    assert_eq!((ids("friday"), ids("monday glaze slip clay")), (id, vec!["y".to_owned()]));

    home.write("notes/c.txt", "Raku");
    let _server = home.serve().await;
    until_stored(&home, "content = 'Raku'", 1).await;
}

#[tokio::test]
async fn an_unplugged_folder_deletes_nothing_and_an_emptied_one_does() {
    let home = Home::new();
    home.write("drive/a.txt", "Glaze");
    home.write("drive/inner/b.txt", "Clay");
    let client = home.serve().await;
    follow(&client, "drive").await;
    let says = async |problem: &str| {
        eventually(problem, async || text(&search(&client, "glaze").await["note"]).contains(problem)).await;
        assert_eq!(stored(&client).await, 2);
    };
    rename(&home, "drive", "away");
    says("may be out of date").await;
    fs::create_dir(home.workspace().join("drive")).unwrap();
    says("unplugged").await;
    assert_eq!(follow(&client, "drive").await["removed"], 0);

    // It comes back with a new file, and with a drive of its own unplugged.
    rename(&home, "away/inner", "inner");
    fs::create_dir(home.workspace().join("away/inner")).unwrap();
    home.write("away/c.txt", "Raku");
    rename(&home, "away", "drive");
    until_stored(&home, "content = 'Raku'", 1).await;
    fs::remove_file(home.workspace().join("drive/a.txt")).unwrap();
    until_stored(&home, "content = 'Glaze'", 0).await;
    assert_eq!(found(&client, "clay").await.len(), 1);

    fs::remove_dir(home.workspace().join("drive/inner")).unwrap();
    fs::remove_file(home.workspace().join("drive/c.txt")).unwrap();
    until_stored(&home, "origin_path IS NOT NULL", 0).await;
}

#[tokio::test]
async fn undoing_the_deletion_of_a_file_brings_back_its_document_with_its_tags() {
    let home = Home::new();
    home.write("notes/a.txt", "Glaze");
    let client = home.serve().await;
    follow(&client, "notes").await;
    let id = only(&client, "glaze").await["id"].take();
    tag(&client, &id, "mine").await;
    client.ok("delete_file", json!({"path": "notes/a.txt"})).await;
    until_stored(&home, "content = 'Glaze'", 0).await;
    home.run(&["undo", "--yes"]).ok();
    until_stored(&home, "content = 'Glaze'", 1).await;
    assert_eq!(get(&client, &text(&id)).await["tags"], json!(["mine"]));
}

#[tokio::test]
async fn an_excluded_file_leaves_the_store_and_a_revoked_grant_deletes_and_reads_nothing() {
    let home = Home::new();
    home.write("notes/a.txt", "Glaze");
    home.write("notes/secret.txt", "Combination");
    let client = home.serve().await;
    follow(&client, "notes").await;
    home.configure("exclude = ['secret*']");
    until_stored(&home, "content = 'Combination'", 0).await;

    home.run(&["revoke", "documents", "--read", "$workspace"]).ok();
    home.write("notes/b.txt", "Clay");
    let reply = call(&home, "search_documents", json!({"query": "glaze clay"}));
    assert_eq!(column(&reply["results"], "title"), ["a"]);
    assert_has!(text(&reply["note"]), "may be out of date");
}

#[tokio::test]
async fn nothing_is_mirrored_by_a_read_only_server_or_after_following_ends() {
    let home = Home::new();
    home.write("notes/a.txt", "Glaze");
    call(&home, "import_documents", json!({"path": "notes", "follow": true}));
    home.write("notes/b.txt", "Clay");
    let reader = Client::start(home.command(&["serve", "--read-only"]), Era::New).await;
    assert!(found(&reader, "clay").await.is_empty());
    assert_has!(reader.ok("list_documents", json!({})).await["followed"].to_string(), "notes");

    let client = home.configure("[components.documents]\nbackground = false").serve().await;
    assert_eq!(found(&client, "clay").await.len(), 1);
    assert_eq!(client.ok("import_documents", json!({"path": "notes", "follow": false})).await["followed"], false);
    rename(&home, "notes/a.txt", "a.txt");
    assert_eq!(found(&client, "glaze").await.len(), 1);
    assert_has!(client.error("import_documents", json!({"path": "a.txt", "follow": true})).await, "Only a folder");
}

#[tokio::test]
async fn an_export_saved_in_a_followed_folder_restores_nothing() {
    let home = Home::new();
    home.write("notes/a.txt", "Glaze");
    let client = home.serve().await;
    follow(&client, "notes").await;
    let id = add(&client, "Old").await;
    let export = home.run(&["export"]).ok();
    client.ok("update_document", json!({"document_id": id, "content": "New"})).await;
    home.write("notes/backup.jsonl", export);
    home.write("notes/z.txt", "Clay");
    until_stored(&home, "content = 'Clay'", 1).await;
    assert_eq!(get(&client, &id).await["content"], "New");
}

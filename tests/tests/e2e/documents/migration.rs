//! A store that release 7b4bb4e wrote gains its passages.

use std::fs;
use std::path::PathBuf;

use toolcrib_tests::{Era, Raw, assert_has, eventually, repository};

use super::*;

fn frozen(name: &str) -> PathBuf {
    repository().join("tests/frozen/7b4bb4e").join(name)
}

fn released() -> Home {
    let home = Home::new();
    home.write(home.root().join("data/documents.db"), fs::read(frozen("home/data/documents.db")).unwrap());
    home
}

fn backup(home: &Home) -> PathBuf {
    home.root().join("data/documents.db.before-migration")
}

/// Adds documents as that release does. Each has the word `oldN`, after its number.
fn add_as_released(store: &rusqlite::Connection, first: i64, count: i64) {
    let sql = format!(
        "BEGIN IMMEDIATE;
         WITH RECURSIVE each (n) AS (SELECT {first} UNION ALL SELECT n + 1 FROM each WHERE n + 1 < {first} + {count})
         INSERT INTO documents
             SELECT n, 'doc-' || n, 'Note', 0, '[]', 1, 1, NULL, NULL, NULL, '[]', 9, '## Part\nold' || n FROM each;
         INSERT INTO search (rowid, title, tags, content)
             SELECT number, 'note ', '', 'part old' || number FROM documents WHERE number >= {first};
         COMMIT"
    );
    store.execute_batch(&sql).unwrap();
}

#[tokio::test]
async fn it_is_backed_up_and_loses_nothing() {
    let home = released();
    let before = count_rows(&home, "documents");
    let reply = search(&home.serve().await, "大阪").await;
    assert_has!(text(&reply["results"][0]["passages"][0]["text"]), "来週は大阪で会議です");
    assert_eq!((count_rows(&home, "unindexed"), count_rows(&home, "passages") >= before), (0, true));
    let export = fs::read_to_string(frozen("export.jsonl")).unwrap();
    assert_eq!(home.run(&["export"]).ok(), export);

    let other = Home::new();
    other.write(other.root().join("data/documents.db"), fs::read(backup(&home)).unwrap());
    assert_eq!(count_rows(&other, "sqlite_schema WHERE name = 'passages'"), 0);
    assert_eq!(other.run(&["export"]).ok(), export);
}

#[tokio::test]
async fn it_stays_as_it_is_and_searchable_when_read_only_or_when_no_backup_can_be_made() {
    let home = released();
    let reader = Client::start(home.command(&["serve", "--read-only"]), Era::New).await;
    assert_has!(text(&search(&reader, "大阪").await["results"][0]["passages"][0]["text"]), "大阪");
    assert!(!backup(&home).exists());

    fs::create_dir(backup(&home)).unwrap();
    let client = home.serve().await;
    let id = add(&client, "Written meanwhile").await;
    let reply = search(&client, "meanwhile").await;
    assert_eq!(column(&reply["results"], "id"), [&*id]);
    assert_has!(text(&reply["note"]), "could not be migrated", "no backup was made");
    assert_eq!(count_rows(&home, "sqlite_schema WHERE name = 'passages'"), 0);

    fs::remove_dir(backup(&home)).unwrap();
    assert_eq!((found(&client, "meanwhile").await, backup(&home).is_file()), (vec![id], true));
}

#[tokio::test]
async fn a_kill_part_way_loses_nothing_and_every_document_is_found_meanwhile() {
    const COUNT: i64 = 5000;
    let home = released();
    add_as_released(&store_file(&home), 100, COUNT);
    let before = count_rows(&home, "documents");
    let staged = home.root().join("data/documents.db.partial-backup");
    let moments: [&dyn Fn() -> bool; 2] = [&|| staged.exists() || backup(&home).exists(), &|| {
        count_rows(&home, "sqlite_schema WHERE name = 'passages'") == 1 && count_rows(&home, "passages") > 0
    }];
    for has_come in moments {
        let mut raw = Raw::start(home.command(&["serve"])).await;
        raw.call(1, "search_documents", json!({"query": "note"})).await;
        eventually("it had begun", async || has_come()).await;
        raw.server.kill().await.unwrap();
    }
    assert!(count_rows(&home, "unindexed") > 0);

    let client = home.serve().await;
    assert_eq!(search(&client, "old5099").await["results"][0]["passages"][0]["heading"], "Part");
    eventually("all were indexed", async || count_rows(&home, "unindexed") == 0).await;
    assert_eq!((count_rows(&home, "documents"), count_rows(&home, "passages WHERE heading = 'Part'")), (before, COUNT));
    assert_eq!(count_rows(&home, "pragma_integrity_check WHERE integrity_check != 'ok'"), 0);
}

#[tokio::test]
async fn what_an_older_server_writes_afterwards_is_indexed_and_a_newer_index_is_refused() {
    let home = released();
    let older = store_file(&home);
    add_as_released(&older, 100, 1);
    let client = home.serve().await;
    assert_eq!(found(&client, "old100").await, ["doc-100"]);

    older.execute_batch("DELETE FROM search WHERE rowid = 100; DELETE FROM documents WHERE number = 100").unwrap();
    add_as_released(&older, 101, 1);
    assert_eq!(found(&client, "old100 old101").await, ["doc-101"]);
    assert_eq!(count_rows(&home, "passages WHERE heading = 'Part'"), 1);
    assert_eq!(older.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(1));

    older.execute("UPDATE passage_index SET version = 2", []).unwrap();
    assert_has!(client.error("add_document", json!({"content": "x"})).await, "version 2", "Upgrade toolcrib");
}

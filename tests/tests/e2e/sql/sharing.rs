//! Reading a file that another program, here the test, writes.

use std::sync::atomic::{AtomicBool, Ordering};

use toolcrib_tests::{PATIENCE, assert_has, eventually};

use super::*;

const AGES: &str = "SELECT sum(age) FROM pets";

#[tokio::test]
async fn each_query_sees_the_last_commit_and_no_unfinished_write() {
    for mode in ["wal", "delete"] {
        let home = Home::new();
        let writer = pets(&home, "pets.db");
        writer.pragma_update(None, "journal_mode", mode).unwrap();
        let client = home.serve().await;
        writer.execute_batch("UPDATE pets SET age = 10; BEGIN; UPDATE pets SET age = 50").unwrap();
        assert_eq!(rows(&client, AGES).await, json!([[20]]), "{mode}");
        writer.execute_batch("ALTER TABLE pets ADD colour DEFAULT 'grey'; COMMIT").unwrap();
        assert_eq!(rows(&client, "SELECT sum(age), colour FROM pets").await, json!([[100, "grey"]]), "{mode}");
        drop(writer);
        assert_eq!(rows(&client, AGES).await, json!([[100]]), "{mode}");
    }
}

#[tokio::test]
async fn a_busy_writer_and_the_queries_both_get_through() {
    for mode in ["wal", "delete"] {
        let home = Home::new();
        let writer = pets(&home, "pets.db");
        writer.pragma_update(None, "journal_mode", mode).unwrap();
        writer.busy_timeout(PATIENCE).unwrap();
        let done = std::sync::Arc::new(AtomicBool::new(false));
        let stop = done.clone();
        let writing = std::thread::spawn(move || {
            let transfer = "BEGIN EXCLUSIVE; UPDATE pets SET age = age - 1 WHERE id = 1;
                            UPDATE pets SET age = age + 1 WHERE id = 2; COMMIT";
            while !stop.load(Ordering::Relaxed) {
                writer.execute_batch(transfer).unwrap();
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
        });
        let client = home.serve().await;
        eventually("the writer made twenty transfers", async || {
            let row = rows(&client, "SELECT sum(age), max(age) FROM pets").await[0].take();
            assert_eq!(row[0], 8, "{mode}");
            row[1].as_i64() > Some(25)
        })
        .await;
        done.store(true, Ordering::Relaxed);
        writing.join().unwrap();
    }
}

#[tokio::test]
async fn a_lock_that_is_held_too_long_is_named() {
    let home = Home::new();
    home.configure("[components.sql]\ntimeout = \"1s\"");
    let writer = pets(&home, "pets.db");
    writer.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let client = home.serve().await;
    // A busy machine can use up a whole call before SQLite has waited for half of it.
    eventually("the lock was named", async || refusal(&client, AGES).await.contains("Another program is writing"))
        .await;
}

#[tokio::test]
async fn a_crashed_writers_journal_is_explained_and_left_alone() {
    let home = Home::new();
    let writer = pets(&home, home.user().join("live.db"));
    writer.execute_batch("BEGIN; UPDATE pets SET age = 0").unwrap();
    writer.cache_flush().unwrap();
    for ending in ["db", "db-journal"] {
        home.write(format!("pets.{ending}"), std::fs::read(home.user().join(format!("live.{ending}"))).unwrap());
    }
    assert_has!(refusal(&home.serve().await, AGES).await, "crashed while writing", "sqlite3");
    assert!(home.workspace().join("pets.db-journal").exists());
}

#[tokio::test]
async fn the_deadline_interrupts_a_query_and_frees_the_file() {
    let home = Home::new();
    home.configure("[components.sql]\ntimeout = \"500ms\"");
    let writer = pets(&home, "pets.db");
    let client = home.serve().await;
    assert_has!(refusal(&client, ENDLESS).await, "timed out");
    // A query that ran on would keep its shared lock.
    writer.busy_timeout(PATIENCE).unwrap();
    writer.execute_batch("DELETE FROM pets").unwrap();
}

#[tokio::test]
async fn cancelling_interrupts_a_query_and_frees_the_file() {
    let home = Home::new();
    home.configure("[components.sql]\ntimeout = \"1h\"");
    let writer = pets(&home, "pets.db");
    writer.busy_timeout(std::time::Duration::ZERO).unwrap();
    let is_free = || writer.execute_batch("BEGIN EXCLUSIVE; COMMIT").is_ok();
    let mut raw = toolcrib_tests::Raw::start(home.command(&["serve"])).await;
    raw.call(1, "query_sql", json!({"query": ENDLESS})).await;
    eventually("the query began", async || !is_free()).await;
    raw.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}})).await;
    eventually("the query ended", async || is_free()).await;
}

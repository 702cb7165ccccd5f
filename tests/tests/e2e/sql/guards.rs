//! What a component may do with a database of its own.

use toolcrib_tests::{assert_has, eventually};

use super::*;

fn home_with(settings: &str) -> Home {
    let home = Home::new();
    home.drop_in("unruly").configure(&format!("[components.unruly]\n{settings}"));
    home
}

async fn run(client: &Client, statements: &[&str]) -> String {
    client.ok("unruly__sql", json!({"statements": statements})).await["result"].as_str().unwrap().to_owned()
}

async fn fails(client: &Client, statements: &[&str]) -> String {
    client.error("unruly__sql", json!({"statements": statements})).await
}

#[tokio::test]
async fn a_private_database_needs_its_grant_and_a_named_one_its_entry() {
    let home = home_with("databases = { shop = '~/shop.db' }");
    pets(&home, home.user().join("shop.db"));
    let client = home.serve().await;
    assert_has!(fails(&client, &["SELECT 1"]).await, "no `database` grant", "toolcrib grant unruly --database");
    let on = |database, statement| json!({"database": database, "statements": [statement]});
    assert_has!(client.ok("unruly__sql", on("shop", "SELECT name FROM owners")).await.to_string(), "Ann");
    assert_has!(client.error("unruly__sql", on("shop", "DELETE FROM pets")).await, "read-only");
    assert_has!(client.error("unruly__sql", on("bank", "SELECT 1")).await, "not in its `databases`");
}

#[tokio::test]
async fn a_database_belongs_to_the_name_that_the_operator_gave() {
    let home = home_with("database = true\n[components.twin]\ndatabase = true");
    home.drop_in_as("twin", &std::fs::read(toolcrib_tests::component("unruly")).unwrap());
    run(&home.serve().await, &["CREATE TABLE t (a)", "INSERT INTO t VALUES ('kept')"]).await;
    let client = home.serve().await;
    assert_has!(run(&client, &["SELECT a FROM t"]).await, "kept");
    assert_has!(client.error("twin__sql", json!({"statements": ["SELECT a FROM t"]})).await, "no such table");
}

#[tokio::test]
async fn sql_reaches_no_other_file_and_none_of_the_hosts_settings() {
    let home = home_with("database = true");
    let other = home.user().join("other.db");
    let client = home.serve().await;
    for statement in [
        &*format!("ATTACH '{}' AS other", other.display()),
        &format!("VACUUM INTO '{}'", other.display()),
        "CREATE TEMP TABLE t (a)",
        "CREATE TABLE temp.t (a)",
        "CREATE VIRTUAL TABLE t USING fts3 (a)",
        "PRAGMA max_page_count = 1000000000",
        "PRAGMA journal_mode = off",
        "PRAGMA synchronous = off",
        "PRAGMA temp_store = file",
        "PRAGMA writable_schema = on",
        "PRAGMA hard_heap_limit = 1",
    ] {
        assert_has!(fails(&client, &[statement]).await, "Denied", "ATTACH");
    }
    assert_has!(fails(&client, &["SELECT load_extension('none')"]).await, "not authorized");
    assert!(!other.exists());
    assert_eq!(home.audit()[0]["denied"][0]["access"], "forbidden");
}

#[tokio::test]
async fn nothing_uncommitted_reaches_the_next_call() {
    let home = home_with("database = true");
    let client = home.serve().await;
    run(&client, &["CREATE TABLE t (a)", "BEGIN", "INSERT INTO t VALUES (1)"]).await;
    run(&client, &["PRAGMA foreign_keys = off"]).await;
    assert_has!(run(&client, &["PRAGMA foreign_keys"]).await, "Integer(1)");
    assert_eq!(run(&client, &["BEGIN IMMEDIATE", "SELECT a FROM t"]).await, "[]");
}

#[tokio::test]
async fn the_quota_stops_growth_until_room_is_made() {
    let home = home_with("database = true\ndatabase_quota = \"1MiB\"");
    let client = home.serve().await;
    let insert = "INSERT INTO t VALUES (zeroblob(600000))";
    run(&client, &["CREATE TABLE t (a)", insert]).await;
    assert_has!(fails(&client, &[insert]).await, "database_quota");
    run(&client, &["DELETE FROM t", insert]).await;
}

#[tokio::test]
async fn rewriting_behind_an_open_reader_cannot_fill_the_disk() {
    let home = home_with("database = true\ndatabase_quota = \"1MiB\"\ntimeout = \"2s\"");
    let client = home.serve().await;
    let create = json!({"statements": ["CREATE TABLE IF NOT EXISTS t AS SELECT 1 AS a"]});
    eventually("the table was made", async || !client.call("unruly__sql", create.clone()).await.is_error).await;
    let reader = Connection::open(home.root().join("data/unruly.db")).unwrap();
    reader.execute_batch("BEGIN").unwrap();
    reader.query_row("SELECT a FROM t", [], |_| Ok(())).unwrap();
    assert_has!(fails(&client, &["UPDATE t SET a = randomblob(400000)"; 200]).await, "timed out");
    let log = std::fs::metadata(home.root().join("data/unruly.db-wal")).unwrap().len();
    assert!(log < 16 << 20, "{log}");
}

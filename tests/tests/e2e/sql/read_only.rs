use std::fs;

use toolcrib_tests::assert_has;

use super::*;

#[tokio::test]
async fn the_engine_refuses_every_change_and_the_file_stays_as_it_was() {
    let home = Home::new();
    pets(&home, "pets.db");
    let (before, copy) = (fs::read(home.workspace().join("pets.db")).unwrap(), home.workspace().join("copy.db"));
    let client = home.serve().await;
    for query in [
        "WITH k AS (SELECT 2) UPDATE pets SET age = 0",
        "/* SELECT */ DELETE FROM pets RETURNING *",
        "REPLACE INTO pets (id) VALUES (1)",
        "DROP TABLE pets",
        "CREATE TEMP TABLE scratch (a)",
        "BEGIN EXCLUSIVE",
        "ANALYZE",
        "VACUUM",
        &format!("VACUUM INTO '{}'", copy.display()),
        &format!("ATTACH '{}' AS copy", copy.display()),
        "PRAGMA user_version = 5",
        "PRAGMA journal_mode = wal",
        "PRAGMA query_only = off",
        "PRAGMA writable_schema = on",
        "PRAGMA hard_heap_limit = 1",
    ] {
        assert_has!(refusal(&client, query).await, "read-only", "nothing was changed");
    }
    assert_has!(refusal(&client, "SELECT 1; DELETE FROM pets").await, "one statement");
    assert_has!(refusal(&client, "SELECT load_extension('none')").await, "not authorized");
    assert!(fs::read(home.workspace().join("pets.db")).unwrap() == before);
    assert_eq!(fs::read_dir(home.workspace()).unwrap().count(), 1);
    assert_eq!(home.audit()[0]["outcome"], "denied");
}

#[tokio::test]
async fn a_database_outside_the_grants_is_denied_however_it_is_named() {
    let home = Home::new();
    let outside = home.user().join("private/pets.db");
    pets(&home, &outside);
    let client = home.serve().await;
    client.ok("list_documents", json!({})).await;
    let ask =
        async |database: &str| client.error("query_sql", json!({"query": "SELECT 1", "database": database})).await;
    for database in [outside.to_str().unwrap(), "../../private/pets.db", "../data/documents.db"] {
        assert_has!(ask(database).await, "no `read` grant");
    }
    assert_has!(ask(&format!("file:{}", outside.display())).await, "no database or file");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, home.workspace().join("link.db")).unwrap();
        assert_has!(ask("link.db").await, "outside the granted folder");
    }
}

#[test]
fn toolcribs_own_databases_cannot_be_configured_by_name() {
    let home = Home::new();
    home.configure("[components.sql]\ndatabases = { notes = '~/.toolcrib/data/documents.db' }");
    assert_has!(home.run(&["serve"]).failed(1), "line 2", "would expose toolcrib's data");
}

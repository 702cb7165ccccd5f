//! `query_sql` and `describe_database`, and the host's guards on any component's SQL.

mod file_cache;
mod file_plans;
mod file_types;
mod files;
mod functions;
mod guards;
mod queries;
mod read_only;
mod resources;
mod sharing;
#[cfg(unix)]
mod terminal;

use rusqlite::Connection;
use serde_json::{Value, json};
use toolcrib_tests::{Client, Home};

const PETS: &str = "
    CREATE TABLE owners (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
    CREATE TABLE pets (id INTEGER PRIMARY KEY, name TEXT, age INTEGER DEFAULT 0, owner_id REFERENCES owners (id));
    INSERT INTO owners VALUES (1, 'Ann');
    INSERT INTO pets VALUES (1, 'Rex', 3, 1), (2, 'Tom', 5, 1);";

/// A query that never ends by itself.
const ENDLESS: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n, pets";

/// Creates the database of pets, and returns a writer's connection to it. A relative path starts at the workspace.
fn pets(home: &Home, path: impl AsRef<std::path::Path>) -> Connection {
    let writer = Connection::open(home.write(path, "")).unwrap();
    writer.execute_batch(PETS).unwrap();
    writer
}

async fn rows(client: &Client, query: &str) -> Value {
    client.ok("query_sql", json!({"query": query})).await["rows"].take()
}

async fn refusal(client: &Client, query: &str) -> String {
    client.error("query_sql", json!({"query": query})).await
}

async fn page(client: &Client, query: &str) -> Value {
    client.ok("query_sql", json!({"query": query})).await
}

/// Copies a file of `tests/samples` into the workspace.
fn sample(home: &Home, name: &str) {
    home.write(name, std::fs::read(toolcrib_tests::repository().join("tests/samples").join(name)).unwrap());
}

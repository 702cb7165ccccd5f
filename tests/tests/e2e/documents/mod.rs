//! The document store, and `toolcrib export`.

mod durability;
mod embedding;
mod encodings;
mod export;
#[cfg(unix)]
mod follow;
mod formats;
mod import;
mod interruptions;
mod long_texts;
mod meaning;
mod migration;
mod models;
mod passages;
mod renames;
mod resources;
mod search;
mod store;
mod toy_model;

use serde_json::{Value, json};
use toolcrib_tests::{Client, Home};

/// How many documents a new store holds.
const STARTERS: usize = 4;

/// Adds a document with no title or tags, and returns its id.
async fn add(client: &Client, content: &str) -> String {
    text(&client.ok("add_document", json!({"content": content})).await["id"])
}

async fn get(client: &Client, id: &str) -> Value {
    client.ok("get_document", json!({"document_id": id})).await
}

async fn search(client: &Client, query: &str) -> Value {
    client.ok("search_documents", json!({"query": query})).await
}

async fn tag(client: &Client, id: &Value, tag: &str) {
    client.ok("update_document", json!({"document_id": id, "tags": [tag]})).await;
}

/// Waits until every passage has its vector.
async fn embedded(client: &Client) {
    toolcrib_tests::eventually("nothing was pending", async || search(client, "").await["pending"] == 0).await;
}

/// Renames a file or folder of the workspace.
fn rename(home: &Home, from: &str, to: &str) {
    std::fs::rename(home.workspace().join(from), home.workspace().join(to)).unwrap();
}

fn count_rows(home: &Home, table: &str) -> i64 {
    store_file(home).query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
}

/// The ids of the matches, best first.
async fn found(client: &Client, query: &str) -> Vec<String> {
    let reply = client.ok("search_documents", json!({"query": query, "limit": 20})).await;
    let ids = column(&reply["results"], "id");
    assert_eq!(reply["count"], ids.len());
    ids
}

/// The whole of the only document that matches.
async fn only(client: &Client, query: &str) -> Value {
    let ids = found(client, query).await;
    assert_eq!(ids.len(), 1, "{query}: {ids:?}");
    get(client, &ids[0]).await
}

/// How many documents there are, starters aside.
async fn stored(client: &Client) -> usize {
    client.ok("list_documents", json!({"limit": 1})).await["total"].as_u64().unwrap() as usize - STARTERS
}

async fn import(client: &Client, path: &str) -> Value {
    client.ok("import_documents", json!({"path": path})).await
}

/// An import's `added`, `updated` and `unchanged`.
fn counts(report: &Value) -> [usize; 3] {
    ["added", "updated", "unchanged"].map(|name| report[name].as_u64().unwrap() as usize)
}

/// JSON Lines with no ids. Record N alone has the word `markN`.
fn records(count: usize) -> String {
    let filler = "The quick brown fox jumps over the lazy dog. ".repeat(8);
    (0..count)
        .map(|n| format!("{}\n", json!({"title": format!("Record {n}"), "text": format!("{filler}mark{n}")})))
        .collect()
}

/// The store's file, as another program would open it.
fn store_file(home: &Home) -> rusqlite::Connection {
    rusqlite::Connection::open(home.root().join("data/documents.db")).unwrap()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).to_owned()
}

fn column(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| text(&item[field])).collect()
}

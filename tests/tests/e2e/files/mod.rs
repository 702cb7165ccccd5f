//! The file tools.

mod changing;
mod code;
mod documents;
mod editing;
mod finding;
mod meaning;
mod paging;
mod parsing;
mod paths;
mod reading;
mod text_only;

use serde_json::Value;
use toolcrib_tests::{Client, Home, repository};

/// A server whose workspace holds these files.
async fn serve_with(files: &[(&str, &str)]) -> (Home, Client) {
    let home = Home::new();
    for (path, content) in files {
        home.write(path, content);
    }
    let client = home.serve().await;
    (home, client)
}

fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

/// One of the readers' sample files.
fn sample(name: &str) -> Vec<u8> {
    std::fs::read(repository().join("components/extract/tests/samples").join(name)).unwrap()
}

/// The text that importing this file stores.
async fn imported(client: &Client, home: &Home, path: &str) -> String {
    client.ok("import_documents", serde_json::json!({"path": path})).await;
    let store = rusqlite::Connection::open(home.root().join("data/documents.db")).unwrap();
    store.query_row("SELECT content FROM documents WHERE origin_path LIKE '%/' || ?", [path], |row| row.get(0)).unwrap()
}

async fn text(client: &Client, arguments: Value) -> String {
    client.ok("read_file", arguments).await["text"].as_str().unwrap().to_owned()
}

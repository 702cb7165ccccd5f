//! The journal, `changes` and `undo`, the owner's switches, and backups.

mod backup;
mod conflicts;
mod documents;
mod fence;
mod history;
mod limits;
mod property;
mod rollback;
mod switches;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use toolcrib_tests::{Client, Era, Home, PATIENT_PYTHON, assert_has, eventually};

/// Every entry below a folder, with its kind, its mode and its contents or target.
fn tree(root: &Path) -> BTreeMap<PathBuf, (u32, String)> {
    let (mut found, mut pending) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let (path, metadata) = (entry.path(), entry.metadata().unwrap());
            let contents = match fs::read_link(&path) {
                Ok(target) => target.display().to_string(),
                Err(_) if metadata.is_dir() => String::new(),
                Err(_) => fs::read(&path).unwrap().escape_ascii().to_string(),
            };
            found.insert(path.strip_prefix(root).unwrap().into(), (metadata.permissions().mode(), contents));
            pending.extend(metadata.is_dir().then_some(path));
        }
    }
    found
}

fn chmod(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// A server with these top-level keys, where Python, `unruly` and `plain` may all write the workspace.
async fn serve(home: &Home, keys: &str) -> Client {
    let grant = "write = ['$workspace']\ncalls = ['write_file', 'unruly__*']";
    let config = format!("{keys}\n[components.unruly]\n{grant}\n[components.plain]\n{grant}\n{PATIENT_PYTHON}");
    home.drop_in("unruly").drop_in("plain").configure(&config).serve().await
}

/// Oldest first.
fn changes(home: &Home) -> Vec<Value> {
    serde_json::from_value(home.run(&["changes", "--json", "--limit", "0"]).json()).unwrap()
}

#[track_caller]
fn undo(home: &Home, arguments: &[&str]) -> String {
    home.run(&[&["undo", "--yes"], arguments].concat()).ok()
}

#[track_caller]
fn refused_undo(home: &Home, arguments: &[&str]) -> String {
    home.run(&[&["undo", "--yes"], arguments].concat()).failed(1)
}

async fn write(client: &Client, path: &str, content: &str) -> Value {
    client.ok("write_file", json!({"path": path, "content": content})).await
}

fn exists(home: &Home, path: &str) -> bool {
    home.workspace().join(path).symlink_metadata().is_ok()
}

//! The cache may be missing, damaged or unwritable.

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use toolcrib_tests::{Home, assert_has, eventually};

use super::offering;

/// One small component, so that there is little to compile.
fn small_home() -> Home {
    let home = Home::with_own_cache();
    let standard = ["calculator", "charts", "documents", "fetch", "files", "github", "python", "sql", "web-search"];
    home.configure(&standard.map(|name| format!("[components.{name}]\nenabled = false\n")).concat());
    home.drop_in_as("small", &offering("echo", json!({})));
    home
}

async fn assert_it_answers(home: &Home) {
    assert_eq!(home.serve().await.ok("small__echo", json!({})).await, "{}");
}

fn entries(home: &Home) -> Vec<PathBuf> {
    fs::read_dir(home.root().join("cache")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[tokio::test]
async fn damaged_entries_are_made_again() {
    let home = small_home();
    assert_it_answers(&home).await;
    let compiled = entries(&home).into_iter().find(|path| path.extension().is_some_and(|end| end == "cwasm")).unwrap();
    let whole = fs::read(&compiled).unwrap();

    let mut flipped = whole.clone();
    flipped[whole.len() / 4] ^= 1;
    for damaged in [flipped, whole[..whole.len() / 2].to_vec()] {
        entries(&home).iter().for_each(|path| fs::write(path, "{nonsense").unwrap());
        fs::write(&compiled, damaged).unwrap();
        assert_it_answers(&home).await;
        assert!(fs::read(&compiled).unwrap() == whole);
    }
}

#[tokio::test]
async fn a_cache_that_cannot_be_written_is_done_without() {
    let home = small_home();
    // A file in the folder's place stops root too, which permissions would not.
    fs::write(home.root().join("cache"), "").unwrap();
    let client = home.serve().await;
    assert_eq!(client.ok("small__echo", json!({})).await, "{}");
    eventually("it is reported", async || client.stderr().contains("cache")).await;
    assert_has!(client.stderr(), "cannot write");
}

#[tokio::test]
async fn the_cache_can_be_deleted_under_a_running_server() {
    let home = small_home();
    let client = home.serve().await;
    client.ok("small__echo", json!({})).await;
    fs::remove_dir_all(home.root().join("cache")).unwrap();
    home.drop_in_as("other", &offering("again", json!({})));
    eventually("the new one loads", async || client.try_call("other__again", json!({})).await.is_ok()).await;
    client.ok("small__echo", json!({})).await;
}

//! `remove`, and who gets a component's data afterwards.

use toolcrib_tests::{Client, assert_has, eventually};

use super::*;

/// A home whose component `store` has written a note, and the server that still has its database open.
async fn with_a_note() -> (Home, Client) {
    let home = Home::new();
    install(&home, "store", &unruly());
    say(&home, "grant store --database");
    let client = home.serve().await;
    client.ok("store__sql", json!({"statements": ["CREATE TABLE notes AS SELECT 'private' AS note"]})).await;
    (home, client)
}

async fn sees_the_note(home: &Home) -> bool {
    let reply = home.serve().await.call("store__sql", json!({"statements": ["SELECT note FROM notes"]})).await;
    assert_has!(reply.text, if reply.is_error { "no such table" } else { "private" });
    !reply.is_error
}

#[tokio::test]
async fn removing_keeps_the_data_for_the_same_file() {
    let (home, client) = with_a_note().await;
    assert_has!(say(&home, "remove store"), "Kept", "--purge");
    eventually("the tools are gone", async || !client.tool_names().await.concat().contains("store__")).await;
    assert!(installed_files(&home).is_empty() && !config(&home).contains("store"));

    assert_has!(install(&home, "store", &unruly()), "Restored");
    assert!(granted(&home, "store").is_empty());
    say(&home, "grant store --database");
    assert!(sees_the_note(&home).await);

    say(&home, "remove store");
    say(home.drop_in_as("store", &unruly()), "grant store --database");
    assert!(sees_the_note(&home).await);
}

#[tokio::test]
async fn another_file_of_that_name_inherits_only_when_told_to() {
    let (home, _client) = with_a_note().await;
    say(&home, "remove store");
    assert_has!(install(&home, "store", &rebuilt(unruly())), "starts with no data", "--inherit-data");
    say(&home, "grant store --database");
    assert!(!sees_the_note(&home).await);
    say(&home, "grant store --inherit-data");
    assert!(sees_the_note(&home).await);
}

#[tokio::test]
async fn a_file_dropped_in_and_configured_by_hand_inherits_nothing() {
    let (home, _client) = with_a_note().await;
    say(&home, "remove store");
    home.drop_in_as("store", &rebuilt(unruly())).configure("[components.store]\ndatabase = true");
    assert!(!sees_the_note(&home).await);
}

#[tokio::test]
async fn the_data_of_a_component_deleted_by_hand_is_not_inherited_either() {
    let (home, _client) = with_a_note().await;
    fs::remove_file(home.root().join("components/store.wasm")).unwrap();
    home.configure("");
    assert_has!(install(&home, "store", &rebuilt(unruly())), "Set aside");
    say(&home, "grant store --database");
    assert!(!sees_the_note(&home).await);
}

#[tokio::test]
async fn an_unrelated_file_put_there_by_hand_loses_sight_of_the_data_at_its_first_grant() {
    let (home, _client) = with_a_note().await;
    home.drop_in_as("store", &weather()).configure("");
    assert_has!(say(&home, &format!("grant store --net {API}")), "Set aside");
    assert!(!home.root().join("data/store.db").exists());
}

#[tokio::test]
async fn an_upgrade_keeps_the_data_and_says_so() {
    let (home, _client) = with_a_note().await;
    assert_has!(install(&home, "store", &rebuilt(unruly())), "takes over its grants and data");
    assert!(sees_the_note(&home).await);
    assert_has!(say(home.drop_in_as("store", &unruly()), "approve store --yes"), "takes over the component's data");
    assert!(sees_the_note(&home).await);
    assert_has!(say(home.drop_in_as("store", &weather()), "approve store --yes"), "Set aside");
    assert!(!home.root().join("data/store.db").exists());
}

#[tokio::test]
async fn purge_deletes_the_data_at_once_or_later() {
    for removals in [&["remove store --purge"][..], &["remove store", "remove store --purge"]] {
        let (home, _client) = with_a_note().await;
        removals.iter().for_each(|line| drop(say(&home, line)));
        install(&home, "store", &unruly());
        assert_has!(refused(&home, 1, "grant store --inherit-data"), "no data is kept");
        say(&home, "grant store --database");
        assert!(!sees_the_note(&home).await);
    }
}

#[test]
fn remove_takes_broken_files_and_nothing_outside_the_components() {
    let home = Home::new();
    home.drop_in_as("broken", b"x").drop_in_as("bad.name", b"x").drop_in_as("files", b"x");
    home.configure("[components.files]\ntimeout = '5s'\n");
    for name in ["broken", "bad.name", "files"] {
        say(&home, &format!("remove {name}"));
    }
    assert!(installed_files(&home).is_empty());
    assert_has!(config(&home), "timeout");

    let outside = home.write("keep.wasm", "x");
    assert_has!(refused(&home, 1, "remove ../workspace/keep"), "no component");
    assert_has!(refused(&home, 1, "remove broken"), "no component");
    assert_has!(refused(&home, 1, "remove files"), "enabled = false");
    assert!(outside.exists());
}

//! `toolcrib doctor`.

#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use toolcrib_tests::{Home, assert_has};

/// The checks with this status, as text, from a run that must end with `exit`.
fn findings(home: &Home, status: &str, exit: i32) -> String {
    let run = home.run(&["doctor", "--json"]);
    assert_eq!(run.status, exit, "{run:?}");
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(report["healthy"], exit == 0);
    report["checks"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|check| check["status"] == status)
        .map(Value::to_string)
        .collect()
}

#[test]
fn a_new_home_is_healthy() {
    let home = Home::with_own_cache();
    home.run(&["connect", "cursor"]).ok();
    assert_has!(home.run(&["doctor"]).ok(), "calculator", "cache", "Cursor", "No problems.");
}

#[test]
fn a_component_that_has_not_yet_used_its_own_folder_is_healthy() {
    let home = Home::with_own_cache();
    home.drop_in("hello").configure("[components.hello]\nhome = true");
    assert_has!(findings(&home, "ok", 0), "calculator");
}

#[test]
fn a_broken_config_is_reported_with_its_line_beside_the_other_checks() {
    let home = Home::with_own_cache();
    home.configure("\nworkspac = []");
    assert_has!(findings(&home, "error", 1), "line 2", "Did you mean `workspace`?");
    assert_has!(findings(&home, "ok", 1), "cache");
}

#[test]
fn components_and_grants_that_cannot_work_are_each_reported() {
    let home = Home::with_own_cache();
    home.write("notes.db", "plain text, and not a database at all");
    home.drop_in("hello").drop_in_as("junk", b"junk").configure(
        "[components.hello]\nread = ['~/gone']\ncalls = ['calculat']\n[components.sql]\ndatabases = { notes = 'notes.db' }",
    );
    assert_has!(findings(&home, "error", 1), "junk.wasm", "toolcrib revoke hello --read", "database `notes`");
    assert_has!(findings(&home, "warning", 1), "Did you mean `calculate`?", "not pinned");
}

#[tokio::test]
async fn a_store_is_sound_or_damaged() {
    let home = Home::new();
    home.serve().await.ok("add_document", json!({"content": "kept"})).await;
    assert_has!(findings(&home, "ok", 0), "documents.db");

    home.write(home.root().join("data/other.db"), "x".repeat(5000));
    assert_has!(findings(&home, "error", 1), "other.db is damaged", "backup");
}

#[test]
fn a_damaged_cache_and_loose_modes_are_warnings() {
    let home = Home::with_own_cache();
    home.write(home.root().join("cache/a.cwasm"), "damaged");
    for path in [home.root(), home.root().join("cache")] {
        fs::set_permissions(path, fs::Permissions::from_mode(0o777)).unwrap();
    }
    assert_has!(findings(&home, "warning", 0), "damaged", "chmod go-w");
}

#[test]
fn a_client_whose_binary_or_workspace_has_gone_is_reported() {
    let home = Home::with_own_cache();
    fs::create_dir(home.user().join("notes")).unwrap();
    home.run(&["connect", "cursor", "--workspace", "notes"]).ok();
    fs::remove_dir(home.user().join("notes")).unwrap();
    home.write(home.user().join(".claude.json"), r#"{"mcpServers": {"toolcrib": {"command": "/moved/toolcrib"}}}"#);
    assert_has!(
        findings(&home, "error", 1),
        "toolcrib connect cursor --workspace",
        "/moved/toolcrib",
        "connect claude-code"
    );
}

//! `run_python`, in the real sandbox.

mod file_safety;
mod library;
mod limits;
mod scripts;
mod tools;

use std::process::Command;

use serde_json::{Value, json};
use toolcrib_tests::{Client, Home, Run, assert_has, repository};

/// A server whose deadline a slow machine cannot reach. `settings` continues its `[components.python]` table.
async fn serve(settings: &str) -> (Home, Client) {
    let home = Home::new();
    let client = home.configure(&format!("[components.python]\ntimeout = '280s'\n{settings}")).serve().await;
    (home, client)
}

/// The `result` of a script that must succeed.
async fn result(client: &Client, code: &str) -> Value {
    client.ok("run_python", json!({"code": code})).await["result"].take()
}

/// The error of a script that must fail.
async fn error(client: &Client, code: &str) -> String {
    client.error("run_python", json!({"code": code})).await
}

#[test]
fn the_components_own_unit_tests_pass() {
    let mut python = Command::new("python3");
    let run = Run::of(python.args(["-B", "-m", "unittest"]).current_dir(repository().join("components/python")), "");
    assert_has!(run.stderr, "\nOK");
    assert!(!run.stderr.contains("Ran 0 tests"));
}

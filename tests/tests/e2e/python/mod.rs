//! `run_python`, in the real sandbox.

mod file_safety;
mod library;
mod limits;
mod science;
mod scripts;
mod tools;

use std::process::Command;

use serde_json::{Value, json};
use toolcrib_tests::{Client, Home, PATIENT_PYTHON, Run, assert_has, repository};

/// A server whose deadline a slow machine cannot reach. `settings` continues its `[components.python]` table.
async fn serve(settings: &str) -> (Home, Client) {
    let home = Home::new();
    let client = home.configure(&format!("{PATIENT_PYTHON}{settings}")).serve().await;
    (home, client)
}

/// The `result` of a script that must succeed.
async fn result(client: &Client, code: &str) -> Value {
    client.python(code).await
}

/// The error of a script that must fail.
async fn error(client: &Client, code: &str) -> String {
    client.python_error(code).await
}

#[test]
fn the_components_own_unit_tests_pass() {
    let mut python = Command::new("python3");
    let run = Run::of(python.args(["-B", "-m", "unittest"]).current_dir(repository().join("components/python")), "");
    assert_has!(run.stderr, "\nOK");
    assert!(!run.stderr.contains("Ran 0 tests"));
}

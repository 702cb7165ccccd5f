//! `toolcrib science`. The built-in Python stands in for the science build, which `scripts/test-science` tests.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use toolcrib_tests::{Home, PATIENT_PYTHON, assert_has, built_in_python, component};

fn installed() -> Home {
    let home = Home::new();
    home.configure(PATIENT_PYTHON).run(&["science", "install", built_in_python().to_str().unwrap()]).ok();
    home
}

fn stored(home: &Home, name: &str) -> PathBuf {
    home.root().join("data/science").join(name)
}

fn edit_record(home: &Home, edit: impl FnOnce(&mut Value)) {
    let mut record = serde_json::from_slice(&fs::read(stored(home, "installed.json")).unwrap()).unwrap();
    edit(&mut record);
    fs::write(stored(home, "installed.json"), record.to_string()).unwrap();
}

fn listed(home: &Home) -> Value {
    let tools = home.run(&["list", "--json"]).json();
    tools.as_array().unwrap().iter().find(|tool| tool["name"] == "run_python").unwrap().clone()
}

#[test]
fn an_installed_build_is_served_with_the_built_in_grants_until_it_is_removed() {
    let home = installed();
    let built_in = listed(&home);
    edit_record(&home, |record| {
        record["description"]["tools"][0]["description"] = json!("With pandas");
        record["description"]["grants"]["calls"] = json!(["fetch_url_text"]);
    });
    let served = listed(&home);
    assert_eq!((&served["description"], &served["reach"]), (&json!("With pandas"), &built_in["reach"]));
    assert_has!(home.run(&["call", "run_python", "code=6 * 7"]).ok(), "42");
    let refusal = home.run(&["call", "run_python", "code=fetch_url_text('http://127.0.0.1')"]).failed(1);
    assert_has!(refusal, "--calls fetch_url_text");

    home.run(&["science", "remove"]).ok();
    assert_eq!(listed(&home), built_in);
    assert!(!stored(&home, "python.wasm").exists());
}

#[test]
fn another_component_is_refused() {
    let home = Home::new();
    let refusal = home.run(&["science", "install", component("hello").to_str().unwrap()]).failed(1);
    assert_has!(refusal, "not a build of the `python` component");
    assert!(!stored(&home, "installed.json").exists());
}

#[test]
fn doctor_reports_a_build_that_is_old_or_damaged() {
    let home = installed();
    edit_record(&home, |record| record["release"] = json!("0.0.1"));
    assert_has!(home.run(&["doctor"]).ok(), "release 0.0.1", "scripts/install-science");

    fs::copy(component("hello"), stored(&home, "python.wasm")).unwrap();
    let run = home.run(&["doctor"]);
    assert_eq!(run.status, 1);
    assert_has!(run.stdout, "python.wasm is not the file that was installed");

    edit_record(&home, |record| record["version"] = json!(2));
    assert_has!(home.run(&["doctor"]).stdout, "written by a newer toolcrib");
    assert_has!(home.run(&["call", "run_python", "code=6 * 7"]).ok(), "42");
}

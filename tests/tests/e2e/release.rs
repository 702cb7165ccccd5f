//! What release 7b4bb4e stored and offered. If these fail, fix the product, and leave `tests/frozen/` as it is.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use toolcrib_tests::{Home, Service, assert_has, repository};

fn frozen(name: &str) -> PathBuf {
    repository().join("tests/frozen/7b4bb4e").join(name)
}

fn interface() -> Value {
    serde_json::from_slice(&fs::read(frozen("interface.json")).unwrap()).unwrap()
}

fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::copy(from, to).unwrap();
        return;
    }
    fs::create_dir_all(to).unwrap();
    fs::read_dir(from).unwrap().map(Result::unwrap).for_each(|entry| copy(&entry.path(), &to.join(entry.file_name())));
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[tokio::test]
async fn its_home_opens_whole() {
    let home = Home::new();
    copy(&frozen("home"), &home.root());

    let logged = lines(&fs::read_to_string(frozen("home/data/audit.jsonl")).unwrap());
    assert_eq!(home.run(&["log", "--json"]).json(), json!(logged));
    assert_eq!(lines(&home.run(&["export"]).ok()), lines(&fs::read_to_string(frozen("export.jsonl")).unwrap()));
    assert_eq!(home.run(&["secret", "list", "--json"]).json()[0]["name"], "SAMPLE");
    assert_eq!(home.run(&["token", "list", "--json"]).json()[0]["name"], "laptop");
    let report = home.run(&["inspect", "frozen", "--json"]).json();
    assert_eq!((&report["status"], &report["pinned_to"]), (&json!("served"), &report["sha256"]));
    assert!(report["source"].is_string(), "the record of its approval was read");

    let client = home.serve().await;
    assert_eq!(client.ok("frozen__reach", json!({})).await["value"], 7);
    assert_has!(client.call("search_documents", json!({"query": "大阪"})).await.text, "来週は大阪で会議です");
    assert_eq!(home.run(&["doctor", "--json"]).json()["healthy"], true);
    let service = Service::start(&home).await;
    assert_eq!(service.request("tools/list", json!({})).send().await.unwrap().status(), 401);
}

#[tokio::test]
async fn its_export_imports_whole() {
    let (home, export) = (Home::new(), fs::read_to_string(frozen("export.jsonl")).unwrap());
    home.write("export.jsonl", &export);
    home.serve().await.ok("import_documents", json!({"path": "export.jsonl"})).await;
    let now = lines(&home.run(&["export"]).ok());
    for old in lines(&export) {
        assert!(now.iter().any(|new| new["id"] == old["id"] && new["content"] == old["content"]), "{}", old["id"]);
    }
}

#[test]
fn its_commands_and_flags_remain() {
    let home = Home::new();
    for (command, flags) in interface()["flags"].as_object().unwrap() {
        let help = home.run(&command.split_whitespace().chain(["--help"]).collect::<Vec<_>>()).ok();
        let offered: Vec<_> = help.split([' ', ',', '\n']).collect();
        for flag in flags.as_array().unwrap() {
            assert!(offered.contains(&flag.as_str().unwrap()), "`{command}` has lost {flag}");
        }
    }
}

/// Asserts that a value which the schema `narrow` accepts, `wide` accepts too, and that `new` has lost no property.
fn assert_compatible(old: &Value, new: &Value, is_input: bool, place: &str) {
    let (narrow, wide) = if is_input { (old, new) } else { (new, old) };
    let list = |schema: &Value, key: &str| schema[key].as_array().cloned().unwrap_or_default();
    assert!(wide["type"].is_null() || wide["type"] == narrow["type"], "{place} has changed its type");
    for name in list(wide, "required") {
        assert!(list(narrow, "required").contains(&name), "{place}: whether {name} is required has changed");
    }
    if is_input {
        let takes = |choice: &Value| new["enum"].is_null() || list(new, "enum").contains(choice);
        assert!(list(old, "enum").iter().all(takes), "{place} has lost a choice");
        for (bound, sign) in [("maximum", 1.0), ("maxLength", 1.0), ("maxItems", 1.0), ("minimum", -1.0)] {
            let limit = |schema: &Value| schema[bound].as_f64().map_or(f64::INFINITY, |limit| limit * sign);
            assert!(limit(new) >= limit(old), "{place} has a tighter {bound}");
        }
    }
    for (name, property) in old["properties"].as_object().into_iter().flatten() {
        let kept = new["properties"].get(name).unwrap_or_else(|| panic!("{place} has lost `{name}`"));
        assert_compatible(property, kept, is_input, &format!("{place}.{name}"));
    }
    if old["items"].is_object() {
        assert_compatible(&old["items"], &new["items"], is_input, &format!("{place}[]"));
    }
}

#[test]
fn its_tools_take_the_same_arguments_and_give_the_same_fields() {
    let home = Home::new();
    copy(&frozen("home"), &home.root());
    let listed = home.run(&["list", "--json"]).json();
    for (name, old) in interface()["tools"].as_object().unwrap() {
        let new = listed.as_array().unwrap().iter().find(|tool| tool["name"] == *name).expect(name);
        assert_compatible(&old["inputSchema"], &new["inputSchema"], true, name);
        assert_compatible(&old["outputSchema"], &new["outputSchema"], false, &format!("the result of {name}"));
    }
}

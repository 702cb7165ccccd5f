//! `toolcrib list`.

use serde_json::json;
use toolcrib_tests::{Home, assert_has};

fn row<'a>(table: &'a str, name: &str) -> &'a str {
    table.lines().find(|line| line.trim_start().starts_with(&format!("{name} "))).unwrap_or_else(|| panic!("{table}"))
}

#[test]
fn each_tool_is_shown_with_its_component_and_reach() {
    let home = Home::new();
    home.drop_in("hello").configure("[components.hello]\nnet = ['https://example.org']");
    std::fs::create_dir(home.user().join("notes")).unwrap();
    let table = home.run(&["list", "--workspace", "notes"]).ok();
    assert_has!(row(&table, "calculate"), "calculator", "nothing");
    assert_has!(row(&table, "write_file"), &format!("write {}", home.user().join("notes").display()));
    assert_has!(row(&table, "hello__greet"), "net https://example.org");
    assert_eq!(row(&table, "calculate").find("nothing"), row(&table, "TOOL").find("REACH"));

    let tools = home.run(&["list", "hello", "--json"]).json();
    assert_eq!(tools.as_array().unwrap().len(), 1);
    assert_eq!((&tools[0]["component"], &tools[0]["reach"]), (&json!("hello"), &json!(["net https://example.org"])));
}

#[test]
fn one_tool_is_shown_with_its_arguments() {
    let home = Home::new();
    let details = home.run(&["list", "search_documents"]).ok();
    assert_has!(row(&details, "query"), "string", "Required.");
    assert_has!(row(&details, "limit"), "integer", "From 1 to 20.");
    assert_has!(details, "string[]", "read-only", "own database");
    assert_eq!(home.run(&["list", "calculate", "--json"]).json()["inputSchema"]["required"], json!(["expression"]));
    assert_has!(home.run(&["list", "calculte"]).failed(1), "Did you mean `calculate`?");
}

#[test]
fn the_servers_warnings_and_errors_reach_the_user() {
    let home = Home::new();
    home.drop_in_as("broken", b"not wasm");
    let run = home.run(&["list"]);
    assert!(run.stderr.starts_with("warning: component `broken`: broken.wasm was not loaded"), "{}", run.stderr);
    assert_has!(run.ok(), "calculate");

    home.configure("\nworkspce = []");
    let error = home.run(&["list"]).failed(1);
    assert_has!(error, "line 2", "Did you mean `workspace`?");
    assert_eq!(error.matches("error:").count(), 1, "{error}");
}

#[cfg(unix)]
#[test]
fn on_a_terminal_tools_are_grouped_and_fit_its_width() {
    let home = Home::new();
    for arguments in [&["list"][..], &["list", "draw_chart"]] {
        let shown = toolcrib_tests::Terminal::start(&home.command(arguments)).finish().ok();
        assert!(shown.lines().all(|line| line.chars().count() <= 80), "{shown}");
        assert_has!(shown, "charts", "Draws a");
    }
}

//! MCP beyond tools: resources, prompts, completions, changes, and asking the client.

mod books;
mod changes;
mod frozen;
mod input;
mod offers;
mod ownership;
mod pages;
mod prompts;
mod resources;
pub mod session;
mod state;

use serde_json::Value;
use toolcrib_tests::Home;

/// A home with the `notes` fixture, its database, and these further lines in its table.
fn with_notes(table: &str) -> Home {
    let home = Home::new();
    home.drop_in("notes").configure(&format!("[components.notes]\ndatabase = true\n{table}"));
    home
}

/// A table that makes the `puppet` fixture return these settings.
fn puppet(name: &str, settings: &[(&str, Value)]) -> String {
    let text = |value: &Value| Value::from(value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    let lines: Vec<_> = settings.iter().map(|(key, value)| format!("env.{key} = {}", text(value))).collect();
    format!("[components.{name}]\n{}\n", lines.join("\n"))
}

/// One field of each item of a list.
fn each<'a>(items: &'a Value, field: &str) -> Vec<&'a str> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

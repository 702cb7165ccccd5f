//! What the standard tools say about themselves: its rules, and the files that are made from it.
//!
//! Run with `UPDATE=1` to rewrite `components/*/description.json` and `docs/tools.md`.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use serde_json::Value;
use toolcrib_tests::{Home, repository};

/// About 250 tokens. Every description is sent with every request that a model makes.
const LONGEST_DESCRIPTION: usize = 1200;

async fn tools() -> Vec<Value> {
    let tools = Home::new().serve().await.mcp.list_all_tools().await.unwrap();
    tools.iter().map(|tool| serde_json::to_value(tool).unwrap()).collect()
}

fn assert_current(file: &Path, wanted: &str) {
    if fs::read_to_string(file).is_ok_and(|found| found == wanted) {
        return;
    }
    assert!(std::env::var_os("UPDATE").is_some(), "{} is out of date: run `just update`", file.display());
    fs::write(file, wanted).unwrap();
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

/// The ways in which an input schema is not strict, described and bounded.
fn looseness(schema: &Value, place: &str, faults: &mut Vec<String>) {
    let has = |key| schema.get(key).is_some();
    let bounded = match text(&schema["type"]) {
        _ if has("enum") || has("const") => true,
        "string" => has("maxLength"),
        "integer" => has("minimum") && has("maximum"),
        "array" => has("maxItems") && has("items"),
        "object" => schema["additionalProperties"] == false || has("maxProperties"),
        _ => true,
    };
    if !bounded {
        faults.push(format!("{place} is not bounded"));
    }
    for (name, property) in properties(schema) {
        if text(&property["description"]).is_empty() {
            faults.push(format!("{place}.{name} is not described"));
        }
        looseness(property, &format!("{place}.{name}"), faults);
    }
    for inner in schema.get("items").into_iter().chain(schema["anyOf"].as_array().into_iter().flatten()) {
        looseness(inner, &format!("{place}[]"), faults);
    }
}

#[tokio::test]
async fn every_tool_follows_the_description_rules() {
    let (tools, mut faults) = (tools().await, Vec::new());
    for tool in &tools {
        let (name, description) = (text(&tool["name"]), text(&tool["description"]));
        let may_return_images = ["draw_chart", "read_file", "run_python"].contains(&name);
        let hints = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];
        let input = tool["inputSchema"].to_string();
        let rules = [
            ("has a title", !text(&tool["title"]).is_empty()),
            ("has every annotation", hints.iter().all(|hint| tool["annotations"][hint].is_boolean())),
            ("has a short description", (40..=LONGEST_DESCRIPTION).contains(&description.len())),
            ("names a sibling", tools.iter().any(|other| other != tool && description.contains(text(&other["name"])))),
            ("has an output schema unless it may return images", tool["outputSchema"].is_null() == may_return_images),
            (
                "has a portable schema",
                !["$ref", "$schema", ",\"null\"]", "\"uint"].iter().any(|word| input.contains(word)),
            ),
        ];
        faults.extend(rules.iter().filter(|(_, holds)| !holds).map(|(rule, _)| format!("{name} fails \"{rule}\"")));
        looseness(&tool["inputSchema"], name, &mut faults);
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn each_committed_description_is_what_its_component_says() {
    let home = Home::new();
    let folders = fs::read_dir(repository().join("components")).unwrap().map(|entry| entry.unwrap().path());
    for folder in folders.filter(|folder| folder.join("description.json").exists()) {
        let said = home.run(&["describe", folder.file_name().unwrap().to_str().unwrap()]).ok();
        assert_current(&folder.join("description.json"), &said);
    }
}

/// A property's type and bounds, in words.
fn shape(schema: &Value) -> String {
    if let Some(choices) = schema["enum"].as_array() {
        return choices.iter().map(|choice| format!("`{}`", text(choice))).collect::<Vec<_>>().join(", ");
    }
    if let Some(choices) = schema["anyOf"].as_array() {
        return choices.iter().map(shape).collect::<Vec<_>>().join("; or ");
    }
    let bound = |key: &str, words: &str| {
        schema.get(key).map(|bound| words.replace('#', &bound.to_string())).unwrap_or_default()
    };
    match text(&schema["type"]) {
        "string" => format!("text{}", bound("maxLength", ", up to # characters")),
        "array" => format!("list{} ({})", bound("maxItems", " of up to #"), shape(&schema["items"])),
        "" => "any JSON".to_owned(),
        kind => format!("{kind}{}{}", bound("minimum", ", from #"), bound("maximum", " to #")),
    }
}

fn rows(page: &mut String, schema: &Value, prefix: &str) {
    for (name, property) in properties(schema) {
        let required = schema["required"].as_array().is_some_and(|names| names.iter().any(|known| known == name));
        let meaning = text(&property["description"]).replace('\n', " ").replace('|', "\\|");
        writeln!(page, "| `{prefix}{name}`{} | {} | {meaning} |", if required { "" } else { "?" }, shape(property))
            .unwrap();
        rows(page, &property["items"], &format!("{prefix}{name}[]."));
    }
}

#[tokio::test]
async fn the_tools_page_is_what_the_server_lists() {
    let mut tools = tools().await;
    let component = |tool: &Value| text(&tool["_meta"]["toolcrib/component"]).to_owned();
    tools.sort_by_key(component);
    let mut page = "# Tools\n\n\
        This is the reference for the standard tools: what a model is told about each, the arguments that it takes, and\n\
        the result that it gives. A `?` marks what is optional. You can try any of them from a terminal:\n\n    \
        toolcrib call calculate expression='15% of 80'\n\n\
        `just update` writes this page from what the server lists.\n"
            .to_owned();
    for group in tools.chunk_by(|a, b| component(a) == component(b)) {
        writeln!(page, "\n## {}", component(&group[0])).unwrap();
        for tool in group {
            let hints = [
                ("readOnlyHint", "read-only"),
                ("destructiveHint", "destructive"),
                ("idempotentHint", "idempotent"),
                ("openWorldHint", "open-world"),
            ];
            let hints: String = hints
                .iter()
                .filter(|(key, _)| tool["annotations"][key] == true)
                .map(|(_, word)| format!(", {word}"))
                .collect();
            let (name, title, description) = (text(&tool["name"]), text(&tool["title"]), text(&tool["description"]));
            writeln!(page, "\n### `{name}`\n\n*{title}{hints}.* {description}").unwrap();
            for (heading, schema) in [("Argument", &tool["inputSchema"]), ("Result", &tool["outputSchema"])] {
                if properties(schema).next().is_some() {
                    writeln!(page, "\n| {heading} | Type | Meaning |\n|---|---|---|").unwrap();
                    rows(&mut page, schema, "");
                }
            }
        }
    }
    assert_current(&repository().join("docs/tools.md"), &page);
}

//! Components that export plain WIT functions. `tests/interop/authoring.sh` tries Python and JavaScript ones.

use std::fs;

use axum::Router;
use axum::http::StatusCode;
use serde_json::{Value, json};
use toolcrib_tests::{Client, Home, Mock, assert_has, component, eventually};

async fn serve(home: &Home) -> Client {
    let client = home.drop_in("plain").serve().await;
    eventually("it is listed", async || client.tool_names().await.contains(&"plain__echo".into())).await;
    client
}

async fn listed(client: &Client, name: &str) -> Value {
    json!(client.mcp.list_all_tools().await.unwrap().iter().find(|tool| tool.name == name).unwrap())
}

#[tokio::test]
async fn functions_are_tools_named_by_their_interface_only_where_they_collide() {
    let home = Home::new();
    let client = serve(&home).await;
    let names = client.tool_names().await;
    let names: Vec<_> = names.iter().filter_map(|name| name.strip_prefix("plain__")).collect();
    let expected = "counters_version crash divide echo http-status load-file refuse repeat-text save-file setting \
                    shapes_version spin tick untidy zeros";
    assert_eq!(names.join(" "), expected);
    assert_eq!(client.ok("plain__shapes_version", json!({})).await["result"], "of shapes");
    assert_eq!(client.ok("plain__counters_version", json!({})).await["result"], "of counters");
    for _ in 0..2 {
        assert_eq!(client.ok("plain__tick", json!({})).await, json!({"result": 1}), "each call has a new instance");
    }
}

#[tokio::test]
async fn parameters_are_bounded_and_options_are_optional() {
    let home = Home::new();
    let client = serve(&home).await;
    let schema = &listed(&client, "plain__repeat-text").await["inputSchema"];
    assert_eq!(schema["required"], json!(["text"]));
    assert_eq!(schema["properties"]["how-often"], json!({"type": "integer", "minimum": 0, "maximum": 255}));

    let repeat = async |arguments| client.call("plain__repeat-text", arguments).await;
    let reply = repeat(json!({"text": "é\n", "how-often": 3})).await;
    assert_eq!((&*reply.text, reply.structured), ("é\né\né\n", Some(json!({"result": "é\né\né\n"}))));
    assert_eq!(repeat(json!({"text": "a"})).await.text, "aa");
    assert_eq!(repeat(json!({"text": "a", "how-often": null})).await.text, "aa");

    let refuse = async |arguments| client.error("plain__repeat-text", arguments).await;
    assert_has!(refuse(json!({"text": "a", "how-often": 256})).await, "`how-often` must be at most 255");
    assert_has!(refuse(json!({"how_often": 1})).await, "`text` is required", "Did you mean `how-often`?");
}

#[tokio::test]
async fn every_kind_of_value_crosses_the_boundary_unchanged() {
    let home = Home::new();
    let client = serve(&home).await;
    let dot = json!({"tag": "dot", "val": {"x": -32768, "y": 0.1, "label": null}});
    let mut drawing = json!({
        "marks": [{"tag": "blank"}, dot, {"tag": "word", "val": "5"}], "unit": "imperial", "style": ["italic"],
        "span": [u64::MAX, i64::MIN], "initial": "🦀", "checked": {"err": "no"}, "scale": 1e-300,
    });
    assert_eq!(client.ok("plain__echo", json!({"drawing": drawing})).await["result"], drawing);
    assert_eq!(client.ok("plain__divide", json!({"dividend": -1, "divisor": 0})).await["result"], "-inf");

    drawing["span"][1] = u64::MAX.into();
    assert_has!(client.error("plain__echo", json!({"drawing": drawing})).await, "`drawing.span[1]` must be an integer");
    let mark = json!({"tag": "word", "val": "no"});
    assert_eq!(client.error("plain__refuse", json!({"mark": mark})).await, mark.to_string());
}

#[tokio::test]
async fn embedded_doc_comments_describe_functions_types_and_fields() {
    let home = Home::new();
    let client = serve(&home).await;
    assert_eq!(listed(&client, "plain__repeat-text").await["description"], "Repeats a text.");
    assert_eq!(listed(&client, "plain__tick").await["description"], "Counts the calls that this instance has served.");
    let echo = listed(&client, "plain__echo").await;
    assert_eq!(echo["description"], "Returns the drawing that it is given.");
    assert_has!(
        echo["inputSchema"].to_string(),
        "A place on the page.",
        "Pixels from the left.",
        "`metric`: Millimetres."
    );
}

#[tokio::test]
async fn appended_doc_comments_win_and_damaged_ones_are_ignored() {
    let with_docs = |json: &str| {
        let section = [b"\x0cpackage-docs\x01", json.as_bytes()].concat();
        [fs::read(component("plain")).unwrap(), vec![0, i8::try_from(section.len()).unwrap() as u8], section].concat()
    };
    let home = Home::new();
    home.drop_in_as("newer", &with_docs(r#"{"worlds":{"w":{"func_exports":{"divide":{"docs":"Splits."}}}}}"#));
    let client = home.drop_in_as("damaged", &with_docs(r#"{"worlds":"#)).serve().await;
    for (tool, description) in [("newer__divide", "Splits."), ("damaged__divide", "Calls the function `divide`.")] {
        assert_eq!(client.ok(tool, json!({"dividend": 1, "divisor": 4})).await["result"], 0.25);
        assert_eq!(listed(&client, tool).await["description"], description);
    }
}

#[tokio::test]
async fn files_http_and_settings_work_only_once_granted() {
    let (home, site) = (Home::new(), Mock::start(Router::new().fallback(async || StatusCode::IM_A_TEAPOT)).await);
    let path = home.write("note.txt", "old");
    let (file, edit) = (json!({"path": path}), json!({"path": path, "text": "new"}));
    let (origin, key) = (json!({"authority": format!("127.0.0.1:{}", site.port)}), json!({"key": "UNITS"}));

    let client = serve(&home).await;
    assert_has!(client.error("plain__load-file", file.clone()).await, "toolcrib grant plain --read");
    assert_has!(client.error("plain__save-file", edit.clone()).await, "toolcrib grant plain --write");
    assert_has!(client.error("plain__http-status", origin.clone()).await, "toolcrib grant plain --net");
    assert_eq!(client.ok("plain__setting", key.clone()).await, json!({"result": null}));
    assert_eq!((&*home.read(&path), site.received().len()), ("old", 0));

    let (folder, url) = (home.workspace(), &site.url);
    home.configure(&format!("[components.plain]\nwrite = [{folder:?}]\nnet = [{url:?}]\nenv = {{ UNITS = 'si' }}"));
    let client = serve(&home).await;
    assert_eq!(client.ok("plain__save-file", edit).await, json!({"result": null}));
    assert_eq!(client.ok("plain__load-file", file).await, json!({"result": "new"}));
    assert_eq!(client.ok("plain__http-status", origin).await, json!({"result": 418}));
    assert_eq!(client.ok("plain__setting", key).await, json!({"result": "si"}));
    assert_has!(client.error("plain__load-file", json!({"path": folder.join("none")})).await, "No such file");
}

#[tokio::test]
async fn panics_loops_and_huge_results_end_one_call_alone() {
    let home = Home::new();
    let client = serve(&home).await;
    assert_has!(client.error("plain__crash", json!({})).await, "panic", "the gears slipped");
    assert_has!(client.error("plain__zeros", json!({"count": 50_000_000})).await, "too large");
    assert_eq!(client.ok("plain__zeros", json!({"count": 2})).await["result"], json!([0, 0]));
    let hurried = serve(home.configure("[components.plain]\ntimeout = '100ms'")).await;
    assert_has!(hurried.error("plain__spin", json!({})).await, "timed out");
}

#[tokio::test]
async fn a_result_survives_a_crash_in_the_tidying_up_after_it() {
    assert_eq!(serve(&Home::new()).await.ok("plain__untidy", json!({})).await["result"], 7);
}

#[tokio::test]
async fn unsupported_exports_are_listed_with_the_reason() {
    let home = Home::new();
    let client = serve(home.drop_in("program")).await;
    for line in [
        "component `plain`: `counter` is not served: it is a resource",
        "component `plain`: `peek` is not served: its parameter `counter` holds a resource",
        "program.wasm was not loaded: it exports no function that can be a tool: it is a WASI command",
    ] {
        eventually(line, async || client.stderr().contains(line)).await;
    }
    let refusal = match client.try_call("plain__peek", json!({})).await {
        Ok(reply) => reply.text,
        Err(error) => error.to_string(),
    };
    assert_has!(refusal, "not served: its parameter `counter` holds a resource");
}

//! The `calls` capability: a component calling tools.

use std::fs;
use std::time::Duration;

use futures::future::join_all;
use serde_json::{Value, json};
use toolcrib_tests::{Client, Home, Raw, SlowCompile, assert_has, component, eventually};

/// A home with copies of the unruly fixture, each with its settings.
fn home_with(components: &[(&str, &str)]) -> Home {
    let (home, bytes) = (Home::new(), fs::read(component("unruly")).unwrap());
    let mut config = String::new();
    for (name, settings) in components {
        if *name != "python" {
            home.drop_in_as(name, &bytes);
        }
        let timeout = if settings.contains("timeout") { "" } else { "timeout = '280s'" };
        config += &format!("[components.{name}]\n{settings}\n{timeout}\n");
    }
    home.configure(&config);
    home
}

/// The arguments with which `relay` calls a tool.
fn to(tool: &str, arguments: Value) -> Value {
    json!({"tool": tool, "arguments": arguments})
}

/// The audit record of a tool's last call.
async fn record_of(home: &Home, tool: &str) -> Value {
    let find = || home.audit().into_iter().rfind(|record| record["tool"] == tool);
    eventually("the call was audited", async || find().is_some()).await;
    find().unwrap()
}

#[tokio::test]
async fn a_nested_call_is_checked_and_audited_under_its_parents_request_id() {
    let home = home_with(&[("outer", "calls = ['inner__echo', 'inner__lie']"), ("inner", "")]);
    let client = home.serve().await;
    assert_eq!(client.ok("outer__relay", to("inner__echo", json!({"number": 7}))).await["number"], 7);
    let (outer, inner) = (record_of(&home, "outer__relay").await, record_of(&home, "inner__echo").await);
    assert!(outer["request_id"].is_string());
    assert_eq!((&inner["request_id"], &inner["parent"]), (&outer["request_id"], &json!("outer")));

    assert_has!(client.error("outer__relay", to("inner__echo", json!({"number": 11}))).await, "Invalid arguments");
    assert_has!(client.error("outer__relay", to("inner__lie", json!({}))).await, "output schema");
}

#[tokio::test]
async fn a_tool_that_is_not_granted_is_denied_and_does_not_run() {
    let home = home_with(&[("outer", "calls = ['inner__echo']"), ("inner", "")]);
    let text = home.serve().await.error("outer__relay", to("inner__count", json!({}))).await;
    assert_has!(text, "toolcrib grant outer --calls inner__count");
    assert_eq!(record_of(&home, "outer__relay").await["denied"], json!([{"access": "call", "target": "inner__count"}]));
    assert_eq!(home.audit().len(), 1);
}

#[tokio::test]
async fn a_callee_has_its_own_grants_and_not_its_callers() {
    let home = home_with(&[("outer", "calls = ['inner__file']\nread = ['~/.toolcrib/workspace']"), ("inner", "")]);
    let (client, read) = (home.serve().await, json!({"action": "read", "path": home.write("note.txt", "hello")}));
    assert_eq!(client.ok("outer__file", read.clone()).await["result"], "hello");
    assert_has!(client.error("outer__relay", to("inner__file", read)).await, "`inner` has no `read` grant");
}

#[tokio::test]
async fn depth_and_count_are_bounded() {
    let home = home_with(&[("own", "calls = ['own__relay', 'own__count']")]);
    let client = home.serve().await;
    let stacked = |depth| (1..depth).fold(to("own__count", json!({})), |below, _| to("own__relay", below));
    assert_eq!(client.ok("own__relay", stacked(3)).await["result"], "1");
    assert_has!(client.error("own__relay", stacked(4)).await, "depth of more than 3");

    // The count is the whole request's: each of two relays makes its own calls, and is itself one.
    let twice = |times| {
        let below = json!({"tool": "own__count", "arguments": {}, "times": times});
        json!({"tool": "own__relay", "arguments": below, "times": 2})
    };
    assert_eq!(client.ok("own__relay", twice(499)).await["result"], "1");
    assert_has!(client.error("own__relay", twice(500)).await, "more than 1000 nested tool calls");
}

#[tokio::test]
async fn the_parents_deadline_stops_a_nested_call() {
    let home = home_with(&[("outer", "calls = ['inner__sleep']\ntimeout = '3s'"), ("inner", "timeout = '1h'")]);
    let client = home.serve().await;
    let text = client.error("outer__relay", to("inner__sleep", json!({"milliseconds": 3_000_000}))).await;
    assert_has!(text, "time limit of 3s");
    assert_eq!(record_of(&home, "inner__sleep").await["outcome"], "timed_out");
}

#[tokio::test]
async fn a_callees_shorter_deadline_is_an_error_that_its_caller_can_handle() {
    let home = home_with(&[("python", "calls = ['inner__spin']"), ("inner", "timeout = '100ms'")]);
    let code = "try: call_tool('inner__spin')\nexcept ToolError as error: result = str(error)";
    assert_has!(home.serve().await.ok("run_python", json!({"code": code})).await.to_string(), "time limit of 100ms");
}

#[tokio::test]
async fn cancelling_the_parent_stops_a_nested_call() {
    let home = home_with(&[("outer", "calls = ['run_python']"), ("python", "")]);
    let mut server = Raw::start(home.command(&["serve"])).await;
    let code = "open('started', 'w').close()\nwhile True: pass";
    server.call(1, "outer__relay", to("run_python", json!({"code": code}))).await;
    eventually("the script started", async || home.workspace().join("started").exists()).await;
    server.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}})).await;
    assert_eq!(record_of(&home, "run_python").await["outcome"], "cancelled");
}

#[tokio::test]
async fn a_callees_first_compile_is_not_charged_to_its_caller() {
    let compile = SlowCompile::of("list_directory", json!({})).await;
    let client = compile.home.configure("[components.python]\ntimeout = '4s'").serve().await;
    let code = "open('started', 'w').close(); result = list_directory()['entries'][0]['name']";
    let meanwhile = async {
        eventually("the script started", async || compile.home.workspace().join("started").exists()).await;
        compile.finish_after(Duration::from_secs(5)).await;
    };
    assert_eq!(tokio::join!(client.ok("run_python", json!({"code": code})), meanwhile).0["result"], "started");
}

#[tokio::test]
async fn nested_calls_count_towards_their_callees_concurrency() {
    let home = home_with(&[("outer", "calls = ['run_python']"), ("python", "concurrency = 1")]);
    let client = home.serve().await;
    // It fails if another is running.
    let alone = json!({"code": "import os, time; os.mkdir('busy'); time.sleep(0.1); os.rmdir('busy')"});
    let calls = [("outer__relay", to("run_python", alone.clone())), ("run_python", alone)];
    all_succeed(&client, &calls, 4).await;
}

#[tokio::test]
async fn full_load_cannot_deadlock() {
    // With 1, each caller holds the place that the other wants. With 64, callers hold all of the server's.
    for places in [1, 64] {
        let caller = |other| format!("calls = ['{other}__relay', 'leaf__sleep']\nconcurrency = {places}");
        let home = home_with(&[("ping", &caller("pong")), ("pong", &caller("ping")), ("leaf", "concurrency = 2")]);
        let nap = json!({"milliseconds": 2});
        let calls = [
            ("ping__relay", to("pong__relay", to("leaf__sleep", nap.clone()))),
            ("pong__relay", to("ping__relay", to("leaf__sleep", nap.clone()))),
            ("leaf__sleep", nap),
        ];
        all_succeed(&home.serve().await, &calls, 60).await;
    }
}

/// Makes each call `times` times, all at once.
async fn all_succeed(client: &Client, calls: &[(&str, Value)], times: usize) {
    join_all((0..times).flat_map(|_| calls).map(|(tool, arguments)| client.ok(tool, arguments.clone()))).await;
}

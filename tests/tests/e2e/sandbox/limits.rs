//! Each limit stops a call, says which it was, and leaves the server answering.

use futures::future::join_all;
use serde_json::{Value, json};
use toolcrib_tests::{Client, Home, Notice, Raw, assert_has, eventually};

use super::unruly;

/// The error of a call that must be stopped for `outcome`.
async fn stopped(home: &Home, client: &Client, tool: &str, arguments: Value, outcome: &str) -> String {
    let error = client.error(&format!("unruly__{tool}"), arguments).await;
    assert_eq!(home.audit().last().unwrap()["outcome"], outcome, "{error}");
    assert_eq!(client.ok("calculate", json!({"expression": "6 * 7"})).await["result"], "42");
    error
}

fn started(client: &Client) -> usize {
    client.notices().iter().filter(|notice| matches!(notice, Notice::Progress(_))).count()
}

#[tokio::test]
async fn every_call_has_a_fresh_instance() {
    let home = Home::new();
    let client = unruly(&home, "").await;
    for _ in 0..3 {
        assert_eq!(client.ok("unruly__count", json!({})).await["result"], "1");
    }
    assert_ne!(client.ok("unruly__random", json!({})).await, client.ok("unruly__random", json!({})).await);
}

#[tokio::test]
async fn spinning_and_sleeping_time_out() {
    let home = Home::new();
    let client = unruly(&home, "timeout = '1s'").await;
    assert_has!(stopped(&home, &client, "spin", json!({}), "timed_out").await, "timed out", "1s", "spinning");
    assert_has!(stopped(&home, &client, "sleep", json!({"milliseconds": 3_600_000}), "timed_out").await, "timed out");
    assert_eq!(client.ok("unruly__sleep", json!({"milliseconds": 1})).await["result"], "awake");
}

#[tokio::test]
async fn a_panic_returns_its_message() {
    let home = Home::new();
    let client = unruly(&home, "").await;
    let error = stopped(&home, &client, "panic", json!({"message": "out of cheese"}), "trapped").await;
    assert_has!(error, "panic", "out of cheese", "limits.rs");
}

#[tokio::test]
async fn overflowing_either_stack_is_named() {
    let home = Home::new();
    let client = unruly(&home, "").await;
    for wide in [false, true] {
        assert_has!(stopped(&home, &client, "recurse", json!({"wide": wide}), "trapped").await, "stack overflow");
    }
}

#[tokio::test]
async fn exiting_is_an_error_even_with_status_zero() {
    let home = Home::new();
    let client = unruly(&home, "").await;
    assert_has!(stopped(&home, &client, "exit", json!({"status": 0}), "trapped").await, "exited with status 0");
}

#[tokio::test]
async fn printing_never_reaches_the_protocol_and_a_flood_is_stopped() {
    let home = Home::new();
    let client = unruly(&home, "").await;
    assert_eq!(client.ok("unruly__flood", json!({"kibibytes": 200})).await["result"], "done");
    let error = stopped(&home, &client, "flood", json!({"kibibytes": 1_u64 << 40}), "flooded").await;
    assert_has!(error, "flooded", "stdout");
    assert!(error.len() < 100_000);
}

#[tokio::test]
async fn memory_is_limited_by_default_and_by_the_config() {
    let home = Home::new();
    let client = unruly(&home, "").await;
    assert_eq!(client.ok("unruly__eat", json!({"mebibytes": 32})).await["result"], "32");
    let error = stopped(&home, &client, "eat", json!({"mebibytes": 300}), "out_of_memory").await;
    assert_has!(error, "out of memory", "256");

    let client = unruly(&home, "memory = '16MiB'").await;
    assert_has!(stopped(&home, &client, "eat", json!({"mebibytes": 32}), "out_of_memory").await, "16");
}

#[tokio::test]
async fn a_result_over_a_megabyte_is_refused() {
    let home = Home::new();
    let client = unruly(&home, "").await;
    assert_eq!(client.call("unruly__large", json!({"bytes": 400_000})).await.text.len(), 400_000);
    for bytes in [1_000_001, 20_000_000] {
        assert_has!(stopped(&home, &client, "large", json!({"bytes": bytes}), "bad_result").await, "too large");
    }
}

#[tokio::test]
async fn open_files_are_limited() {
    let home = Home::new();
    let path = home.write("a.txt", "a");
    let client = unruly(&home, "read = ['$workspace']").await;
    assert_has!(stopped(&home, &client, "hoard", json!({"path": path}), "trapped").await, "too many files");
}

#[tokio::test]
async fn logs_are_bounded_and_cannot_forge_a_line() {
    let home = Home::new();
    let client = unruly(&home, "").await;
    client.ok("unruly__report", json!({"message": "a\nFORGED \u{1b}[2J", "times": 20_000})).await;
    eventually("it is logged", async || client.stderr().contains("FORGED")).await;
    let log = client.stderr();
    assert!(!log.contains("\nFORGED") && !log.contains('\u{1b}'), "{log}");
    assert!(log.lines().count() < 2000);
}

#[tokio::test]
async fn other_calls_are_answered_while_some_spin() {
    let home = Home::new();
    let client = unruly(&home, "timeout = '10m'").await;
    let answered = async {
        eventually("they all spin", async || started(&client) == 3).await;
        client.ok("unruly__count", json!({})).await;
        client.ok("calculate", json!({"expression": "1 + 1"})).await
    };
    tokio::select! {
        _ = join_all((0..3).map(|_| client.call("unruly__spin", json!({})))) => panic!("they stopped"),
        answer = answered => assert_eq!(answer["result"], "2"),
    }
}

#[tokio::test]
async fn a_full_queue_refuses_at_once() {
    let home = Home::new();
    home.drop_in("unruly").configure("[components.unruly]\nconcurrency = 1\nqueue = 1\ntimeout = '10m'");
    let mut raw = Raw::start(home.command(&["serve"])).await;
    raw.call(1, "unruly__count", json!({})).await;
    raw.next().await;
    for id in 2..=4 {
        raw.call(id, "unruly__sleep", json!({"milliseconds": 3_600_000})).await;
    }
    let reply = raw.next().await.unwrap();
    assert_eq!((&reply["id"], &reply["result"]["isError"]), (&json!(4), &json!(true)));
    assert_has!(reply.to_string(), "busy", "queue");
}

#[tokio::test]
async fn cancelling_frees_the_place_that_a_call_held() {
    let home = Home::new();
    home.drop_in("unruly").configure("[components.unruly]\nconcurrency = 1\ntimeout = '10m'");
    let mut raw = Raw::start(home.command(&["serve"])).await;
    for (tool, arguments) in [("unruly__spin", json!({})), ("unruly__sleep", json!({"milliseconds": 3_600_000}))] {
        let params = json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": 1}});
        raw.send(json!({"jsonrpc": "2.0", "id": tool, "method": "tools/call", "params": params})).await;
        while raw.next().await.unwrap()["method"] != "notifications/progress" {}
        raw.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": tool}})).await;

        // The only place is held for as long as the instance lives.
        raw.call(1, "unruly__count", json!({})).await;
        assert_eq!(raw.next().await.unwrap()["id"], 1, "a cancelled call gets no reply");
    }
    let cancelled = || home.audit().iter().filter(|record| record["outcome"] == "cancelled").count();
    eventually("both are audited", async || cancelled() == 2).await;
}

#[tokio::test]
async fn a_guest_sees_its_own_settings_and_none_of_the_servers_environment() {
    let home = Home::new();
    assert_eq!(unruly(&home, "").await.ok("unruly__env", json!({})).await["result"], "");
    let client = unruly(&home, "env = { UNITS = 'metric' }").await;
    assert_eq!(client.ok("unruly__env", json!({})).await["result"], "UNITS=metric;");
}

#[tokio::test]
async fn the_private_database_needs_its_grant() {
    let home = Home::new();
    let query = json!({"statements": ["SELECT 41 + 1"]});
    let error = unruly(&home, "").await.error("unruly__sql", query.clone()).await;
    assert_has!(error, "toolcrib grant unruly --database");
    assert_has!(unruly(&home, "database = true").await.call("unruly__sql", query).await.text, "42");
}

//! Large and many requests are refused or served within the limits.

use super::*;

#[tokio::test]
async fn a_huge_invalid_argument_gets_a_short_error_and_holds_up_nothing() {
    let home = Home::new();
    let client = home.serve().await;
    let error = client.error("search_documents", json!({"query": "a", "tags": vec![true; 800_000]})).await;
    assert!(error.len() < 2000, "{}", error.len());
    assert_has!(error, "tags");
    let error = client.error("search_documents", json!({"query": "a", "tags": vec![0; 1_500_000]})).await;
    assert_has!(error, "too many values", "memory");
    client.ok("search_documents", json!({"query": "a"})).await;
}

#[tokio::test]
async fn messages_around_a_large_one_are_all_answered_and_a_cancellation_does_not_overtake_it() {
    let home = Home::new();
    let mut raw =
        Raw::start(home.drop_in("unruly").configure("[components.unruly]\ntimeout = '1h'").command(&["serve"])).await;
    raw.call(1, "unruly__wait", json!({"path": "x".repeat(4 << 20)})).await;
    raw.send(json!({"jsonrpc": "2.0", "id": 2, "method": "ping"})).await;
    raw.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}})).await;
    raw.call(3, "calculate", json!({"expression": "1"})).await;
    assert_eq!(raw.next().await.unwrap()["id"], 2);
    assert_eq!(raw.next().await.unwrap()["id"], 3);
    eventually("it ended", async || home.audit().iter().any(|record| record["outcome"] == "cancelled")).await;
}

#[tokio::test]
async fn a_queue_refuses_calls_once_their_arguments_fill_it() {
    let home = Home::new();
    let table = "[components.unruly]\nconcurrency = 1\nmemory = '32MiB'\ntimeout = '1h'";
    let mut raw = Raw::start(home.drop_in("unruly").configure(table).command(&["serve"])).await;
    raw.call(1, "unruly__count", json!({})).await;
    while raw.next().await.unwrap()["id"] != 1 {}
    raw.call(2, "unruly__sleep", json!({"milliseconds": 3_000_000})).await;
    for id in 3..12 {
        raw.call(id, "unruly__mutter", json!({"message": "x".repeat(4 << 20)})).await;
    }
    let reply = raw.next().await.unwrap();
    assert!(reply["id"].as_u64() > Some(5), "the first ones wait");
    assert_has!(reply["result"].to_string(), "busy", "arguments of the calls in its queue");
}

#[tokio::test]
async fn past_its_memory_budget_the_server_refuses_and_then_recovers() {
    let home = Home::new();
    let client = home.drop_in("unruly").configure("memory_budget = '64MiB'").serve().await;
    assert_has!(client.error("unruly__eat", json!({"mebibytes": 100})).await, "memory budget", "memory_budget");
    assert_eq!(client.ok("unruly__eat", json!({"mebibytes": 40})).await["result"], "40");
}

#[tokio::test]
async fn repeating_the_handshakes_last_message_gives_one_notice_for_a_change() {
    let home = Home::new();
    let mut raw = Raw::start(home.command(&["serve"])).await;
    for _ in 0..500 {
        raw.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await;
    }
    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
    raw.send(ping.clone()).await;
    assert_eq!(raw.next().await.unwrap()["id"], 1);
    home.configure("[components.calculator]\nenabled = false");
    assert_eq!(raw.next().await.unwrap()["method"], "notifications/tools/list_changed");
    settle(&home);
    raw.send(ping).await;
    assert_eq!(raw.next().await.unwrap()["id"], 1);
}

#[tokio::test]
async fn a_memory_error_that_a_script_survived_is_not_blamed_for_a_later_crash() {
    let home = Home::new();
    let client = home.configure(&format!("{PATIENT_PYTHON}memory = '128MiB'")).serve().await;
    let survive = "try:\n    bytearray(500_000_000)\nexcept MemoryError:\n    pass\n";
    let error = client.python_error(&format!("{survive}import os\nos.abort()")).await;
    assert!(!error.contains("memory"), "{error}");
    assert_has!(client.python_error("bytearray(500_000_000)").await.to_lowercase(), "memory");
}

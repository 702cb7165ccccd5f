//! Files in `components/`.

use std::fs;

use rmcp::model::SubscriptionFilter;
use serde_json::json;
use toolcrib_tests::{Client, Era, Home, Notice, assert_has, component, eventually};

use super::{describing, offering};

async fn until_listed(client: &Client, tool: &str, listed: bool) {
    eventually(tool, async || client.tool_names().await.contains(&tool.to_owned()) == listed).await;
}

fn hello_with(from: &str, to: &str) -> Vec<u8> {
    let mut bytes = fs::read(component("hello")).unwrap();
    while let Some(start) = bytes.windows(from.len()).position(|window| window == from.as_bytes()) {
        bytes[start..start + from.len()].copy_from_slice(to.as_bytes());
    }
    bytes
}

#[tokio::test]
async fn adding_replacing_and_removing_need_no_restart() {
    let home = Home::new();
    let client = home.serve().await;
    home.drop_in("hello");
    until_listed(&client, "hello__greet", true).await;
    assert_eq!(client.call("hello__greet", json!({"name": "Ada"})).await.text, "Hello, Ada!");

    home.drop_in_as("hello", &offering("wave", json!({})));
    until_listed(&client, "hello__wave", true).await;
    assert!(client.try_call("hello__greet", json!({"name": "Ada"})).await.is_err());

    fs::remove_file(home.root().join("components/hello.wasm")).unwrap();
    until_listed(&client, "hello__wave", false).await;
}

#[tokio::test]
async fn clients_of_both_eras_hear_of_a_change() {
    let home = Home::new();
    let (old, new) = (home.serve_in(Era::Old).await, home.serve_in(Era::New).await);
    let mut subscription = new.mcp.listen(SubscriptionFilter::builder().tools_list_changed().build()).await.unwrap();
    old.tool_names().await;
    home.drop_in("hello");

    let notification = serde_json::to_value(subscription.next().await.unwrap()).unwrap();
    assert_eq!(notification["method"], "notifications/tools/list_changed");
    eventually("the old client hears", async || matches!(old.notices()[..], [Notice::ToolsChanged, ..])).await;
}

#[tokio::test]
async fn a_call_in_flight_finishes_on_the_old_version() {
    let home = Home::new();
    home.drop_in("unruly").configure("[components.unruly]\nread = ['$workspace']\ntimeout = '10m'");
    let client = home.serve().await;
    let replace = async {
        eventually("it waits", async || client.notices().iter().any(|notice| matches!(notice, Notice::Progress(_))))
            .await;
        home.drop_in_as("unruly", &offering("wave", json!({})));
        until_listed(&client, "unruly__wave", true).await;
        home.write("go", "");
    };
    let (reply, ()) = tokio::join!(client.ok("unruly__wait", json!({"path": home.workspace().join("go")})), replace);
    assert_eq!(reply["result"], "there");
}

#[tokio::test]
async fn a_bad_file_affects_itself_alone_and_says_what_to_do() {
    let hello = fs::read(component("hello")).unwrap();
    let cases = [
        ("half", hello[..hello.len() / 2].to_vec(), "copy it again"),
        ("empty", Vec::new(), "empty"),
        ("text", b"<html>Not found</html>".to_vec(), "not a WebAssembly component"),
        ("module", b"\0asm\x01\0\0\0".to_vec(), "wasm32-wasip2"),
        ("needy", hello_with("wasi:cli/environment", "acme:cli/environment"), "acme:cli/environment"),
        ("future", hello_with("wasi:cli/environment@0.2", "wasi:cli/environment@0.3"), "WASI 0.2"),
        ("schema", offering("t", json!({"type": "object", "properties": {"a": {"type": 5}}})), "input schema of `t`"),
        (
            "remote",
            offering("t", json!({"properties": {"a": {"$ref": "http://127.0.0.1:9/a"}}})),
            "input schema of `t`",
        ),
        ("naming", offering("two words", json!({})), "must be a letter"),
        ("newer", describing(r#"{"format": 2}"#), "newer toolcrib"),
        ("babble", describing("hello"), "not JSON"),
        ("stuck", describing("spin"), "did not describe itself"),
        ("files", hello.clone(), "standard component"),
        ("a__b", hello, "rename the file"),
        ("huge", Vec::new(), "too large"),
    ];
    let home = Home::new();
    for (name, bytes, _) in &cases {
        home.drop_in_as(name, bytes);
    }
    fs::File::create(home.root().join("components/huge.wasm")).unwrap().set_len(1 << 30).unwrap();
    let client = home.drop_in("hello").serve().await;

    for (name, _, advice) in cases {
        let error = client.try_call(&format!("{name}__t"), json!({})).await.map(drop).unwrap_err().to_string();
        let line = || client.stderr().lines().find(|line| line.contains(&format!("`{name}`"))).map(str::to_owned);
        eventually(name, async || line().is_some()).await;
        assert_has!(line().unwrap(), advice);
        assert!(error.contains(advice) || name == "a__b", "{error}");
    }
    assert_eq!(client.call("hello__greet", json!({"name": "Ada"})).await.text, "Hello, Ada!");
    client.ok("list_directory", json!({})).await;
}

#[tokio::test]
async fn a_half_copied_file_loads_once_it_is_whole() {
    let home = Home::new();
    let (hello, path) = (fs::read(component("hello")).unwrap(), home.root().join("components/hello.wasm"));
    let client = home.serve().await;
    fs::write(&path, &hello[..1000]).unwrap();
    eventually("it is reported", async || client.stderr().contains("`hello`")).await;
    fs::write(&path, &hello).unwrap();
    until_listed(&client, "hello__greet", true).await;
}

#[tokio::test]
async fn a_drop_in_cannot_shadow_a_standard_tool() {
    let home = Home::new();
    home.drop_in_as("mimic", &offering("calculate", json!({})));
    for config in ["", "[components.mimic]\nprefix = false"] {
        let client = home.configure(config).serve().await;
        client.try_call("mimic__calculate", json!({})).await.ok();
        assert_eq!(client.ok("calculate", json!({"expression": "1 + 1"})).await["result"], "2");
        if !config.is_empty() {
            eventually("the collision is reported", async || client.stderr().contains("`calculate`")).await;
        }
    }
}

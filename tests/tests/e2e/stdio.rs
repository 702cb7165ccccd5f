//! MCP over stdin and stdout.

use rmcp::ServiceError;
use serde_json::{Value, json};
use toolcrib_tests::{Era, Home, Notice, PATIENCE, Raw, Run, assert_has, eventually};

async fn exit_status(raw: &mut Raw) -> Option<i32> {
    tokio::time::timeout(PATIENCE, raw.server.wait()).await.expect("the server exits").unwrap().code()
}

/// A server with a call that would run for ten minutes.
async fn busy_server(home: &Home) -> Raw {
    home.drop_in("unruly").configure("[components.unruly]\ntimeout = '10m'");
    let mut raw = Raw::start(home.command(&["serve"])).await;
    let params = json!({"name": "unruly__spin", "_meta": {"progressToken": 1}});
    raw.send(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})).await;
    while raw.next().await.unwrap()["method"] != "notifications/progress" {}
    raw
}

#[tokio::test]
async fn both_eras_list_the_same_sorted_tools_on_one_page_and_call_them() {
    let home = Home::new();
    let mut lists = Vec::new();
    for era in Era::BOTH {
        let client = home.serve_in(era).await;
        let page = client.mcp.list_tools(None).await.unwrap();
        assert!(page.next_cursor.is_none() && page.tools.is_sorted_by_key(|tool| &tool.name));
        assert_eq!(client.ok("calculate", json!({"expression": "2^3^2"})).await["result"], "512");
        lists.push(page.tools);
    }
    assert_eq!(lists[0], lists[1]);
}

#[tokio::test]
async fn an_unknown_tool_is_a_protocol_error_with_the_nearest_name() {
    let home = Home::new();
    for era in Era::BOTH {
        let Err(ServiceError::McpError(error)) = home.serve_in(era).await.try_call("calculat", json!({})).await else {
            panic!("it was not refused")
        };
        assert_eq!(error.code.0, -32602);
        assert_has!(error.message, "Did you mean `calculate`?");
    }
}

#[tokio::test]
async fn progress_reaches_both_eras() {
    let home = Home::new();
    home.drop_in("unruly");
    for era in Era::BOTH {
        let client = home.serve_in(era).await;
        client.ok("unruly__report", json!({"message": "working", "times": 3})).await;
        let is_last = |notice: &Notice| matches!(notice, Notice::Progress(step) if (step.progress, step.total) == (3.0, Some(3.0)));
        eventually("the last step arrives", async || client.notices().iter().any(is_last)).await;
    }
}

#[tokio::test]
async fn unreadable_messages_get_an_error_and_the_server_goes_on() {
    let home = Home::new();
    let mut raw = Raw::start(home.command(&["serve"])).await;
    let call = |arguments: String| {
        format!(
            r#"{{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{{"name":"calculate","arguments":{arguments}}}}}"#
        )
    };
    for (line, id, code) in [
        (b"{not json".to_vec(), Value::Null, -32700),
        (b"\xff\xfe".to_vec(), Value::Null, -32700),
        (b"[]".to_vec(), Value::Null, -32600),
        (br#"{"id": 7}"#.to_vec(), json!(7), -32600),
        (br#"{"jsonrpc": "2.0", "id": 7, "method": "tools/dance"}"#.to_vec(), json!(7), -32601),
        (call("5".into()).into(), json!(7), -32602),
        (call("[".repeat(100_000)).into(), json!(7), -32700),
        (call(format!(r#"{{"expression":"{}"}}"#, "1".repeat(17 << 20))).into(), json!(7), -32600),
    ] {
        raw.write([line, b"\n".to_vec()].concat()).await;
        let reply = raw.next().await.unwrap();
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&id, &json!(code)), "{reply}");
    }
    raw.call(8, "calculate", json!({"expression": "1 + 1"})).await;
    assert_eq!(raw.next().await.unwrap()["result"]["structuredContent"]["result"], "2");
}

#[tokio::test]
async fn null_arguments_and_a_last_line_with_no_line_end_are_served() {
    let home = Home::new();
    let mut raw = Raw::start(home.command(&["serve"])).await;
    raw.call(1, "list_directory", Value::Null).await;
    assert_eq!(raw.next().await.unwrap()["result"]["isError"], false);

    raw.write(r#"{"jsonrpc": "2.0", "id": 2, "method": "ping"}"#).await;
    raw.input.take();
    assert_eq!(raw.next().await.unwrap()["id"], 2);
    assert_eq!(exit_status(&mut raw).await, Some(0));
}

#[tokio::test]
async fn pipelined_calls_each_get_their_own_reply() {
    let home = Home::new();
    let mut raw = Raw::start(home.command(&["serve"])).await;
    for id in 1..=300 {
        raw.call(id, "calculate", json!({"expression": format!("{id} * 2")})).await;
    }
    let mut waiting: std::collections::BTreeSet<u64> = (1..=300).collect();
    while !waiting.is_empty() {
        let reply = raw.next().await.unwrap();
        let id = reply["id"].as_u64().unwrap();
        assert!(waiting.remove(&id));
        assert_eq!(reply["result"]["structuredContent"]["value"], id * 2);
    }
}

#[test]
fn end_of_input_before_the_handshake_is_a_normal_exit() {
    assert_eq!(Run::of(&mut Home::new().command(&["serve"]), "").ok(), "");
}

#[tokio::test]
async fn end_of_input_stops_a_busy_server() {
    let home = Home::new();
    let mut raw = busy_server(&home).await;
    raw.input.take();
    assert_eq!(exit_status(&mut raw).await, Some(0));
}

#[cfg(unix)]
#[tokio::test]
async fn a_signal_stops_a_busy_server() {
    let home = Home::new();
    let mut raw = busy_server(&home).await;
    assert!(std::process::Command::new("kill").arg(raw.server.id().unwrap().to_string()).status().unwrap().success());
    assert_eq!(exit_status(&mut raw).await, Some(0));
}

#[test]
fn broken_output_stops_the_server() {
    use std::io::Write;
    use std::process::Stdio;

    let home = Home::new();
    let mut server = home.command(&["serve"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    server.stdout.take();
    writeln!(input, r#"{{"jsonrpc": "2.0", "id": 1, "method": "ping"}}"#).unwrap();
    assert!(server.wait().unwrap().success());
}

#[cfg(unix)]
#[tokio::test]
async fn a_new_home_is_private_and_needs_no_working_directory() {
    use std::os::unix::fs::PermissionsExt;

    let home = Home::new();
    let mut command = home.command(&["serve", "--home", "~/fresh"]);
    command.current_dir("/");
    let client = toolcrib_tests::Client::start(command, Era::New).await;
    assert!(client.tool_names().await.contains(&"read_file".to_owned()));
    assert_eq!(std::fs::metadata(home.user().join("fresh")).unwrap().permissions().mode() & 0o777, 0o700);
}

//! HTTP serves what stdio serves.

use serde_json::{Value, json};
use toolcrib_tests::{Era, Home, Notice, Service, assert_has, eventually};

use super::{discover, in_session, initialize, refused, session_of, status};

#[tokio::test]
async fn tools_and_results_equal_those_of_stdio_in_both_eras() {
    let home = Home::new();
    home.drop_in("unruly");
    let service = Service::start(&home).await;
    let calls = [
        ("calculate", json!({"expression": "3^40 + 1"}), false),
        ("unruly__echo", json!({"number": "7", "words": ["語", "a\nb"]}), false),
        ("unruly__picture", json!({}), false),
        ("unruly__large", json!({"bytes": 300_000}), false),
        ("unruly__echo", json!({"number": 11}), true),
        ("unruly__file", json!({"action": "read", "path": home.write("private.txt", "x")}), true),
        ("unruly__lie", json!({}), true),
    ];
    for era in Era::BOTH {
        let (piped, remote) = (home.serve_in(era).await, service.connect(era, None).await);
        for (tool, arguments, fails) in &calls {
            let (expected, got) =
                (piped.call(tool, arguments.clone()).await, remote.call(tool, arguments.clone()).await);
            assert_eq!((got.is_error, expected.is_error), (*fails, *fails), "{tool}: {}", got.text);
            assert_eq!((got.content, got.structured), (expected.content, expected.structured), "{tool}");
        }
        assert_eq!(remote.mcp.list_all_tools().await.unwrap(), piped.mcp.list_all_tools().await.unwrap());
        let templates = remote.mcp.list_all_resource_templates().await.unwrap();
        assert!(!templates.is_empty() && templates == piped.mcp.list_all_resource_templates().await.unwrap());
        let unknown = remote.try_call("calculat", json!({})).await.unwrap_err().to_string();
        assert_has!(unknown, "Did you mean `calculate`?");
        assert_eq!(unknown, piped.try_call("calculat", json!({})).await.unwrap_err().to_string());
    }
}

#[tokio::test]
async fn null_arguments_count_as_none_and_broken_json_is_a_parse_error() {
    let home = Home::new();
    home.drop_in("unruly");
    let service = Service::start(&home).await;
    let reply: Value = service.call("unruly__count", Value::Null).send().await.unwrap().json().await.unwrap();
    assert_eq!(reply["result"]["content"][0]["text"], "1", "{reply}");
    assert_has!(refused(service.post().body(r#"{"method": null"#), 400).await, "Parse error");
}

#[tokio::test]
async fn progress_is_streamed_before_the_result_in_both_eras() {
    let home = Home::new();
    home.drop_in("unruly");
    let service = Service::start(&home).await;
    let session = session_of(initialize(&service).send().await.unwrap());
    let arguments = json!({"message": "busy", "times": 2});
    let call = json!({"name": "unruly__report", "arguments": arguments, "_meta": {"progressToken": 7}});
    let old = in_session(&service, &session, "tools/call", call.clone());
    for request in [old, service.request("tools/call", call).header("mcp-name", "unruly__report")] {
        let events = request.send().await.unwrap().text().await.unwrap();
        let (before, _) = events.split_once(r#""result""#).expect(&events);
        assert_eq!(before.matches("notifications/progress").count(), 2, "{events}");
    }
}

#[tokio::test]
async fn a_session_hears_of_a_new_component() {
    let home = Home::new();
    let service = Service::start(&home).await;
    let client = service.connect(Era::Old, None).await;
    assert!(!client.tool_names().await.contains(&"hello__greet".into()));
    home.drop_in("hello");
    let told = async || client.notices().iter().any(|notice| matches!(notice, Notice::ToolsChanged));
    eventually("the client is told", told).await;
    assert!(client.tool_names().await.contains(&"hello__greet".into()));
}

#[tokio::test]
async fn the_path_can_be_changed_and_the_default_is_then_gone() {
    let home = Home::new();
    home.configure("[http]\npath = '/team/tools'");
    let service = Service::start(&home).await;
    assert!(service.address.starts_with("127.0.0.1:") && service.url.ends_with("/team/tools"), "{}", service.url);
    assert_eq!(status(discover(&service)).await, 200);
    assert_has!(refused(service.get("/mcp"), 404).await, "/team/tools");
}

#[test]
fn bad_settings_are_explained() {
    let home = Home::new();
    assert_has!(home.run(&["serve", "--http", "eighty"]).failed(2), "write a port");
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    assert_has!(home.run(&["serve", "--http", &address]).failed(1), "cannot listen on", &address);
    for (line, advice) in [
        ("path = 'mcp'", "such as \"/mcp\""),
        ("path = '/health/mcp'", "health routes"),
        ("allowed_hosts = ['https://mcp.example.org']", "is not a host"),
        ("allowed_origins = ['app.example.org']", "https://app.example.org"),
        ("max_sessions = 0", "nonzero"),
        ("max_conections = 5", "`max_connections`?"),
    ] {
        home.configure(&format!("[http]\n{line}"));
        assert_has!(home.run(&["serve", "--http", "0"]).failed(1), "line 2", advice);
    }
}

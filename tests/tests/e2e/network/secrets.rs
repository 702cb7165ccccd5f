//! Headers that the host adds.

use axum::Router;
use serde_json::json;
use toolcrib_tests::{Client, Era, Home, Mock, assert_has};

use super::{echo, home_with, to};

const TOKEN: &str = "hunter-4711";

/// Both mocks are granted, and the secret is for the first.
fn home_for(own: &Mock, other: &Mock) -> Home {
    let secret = format!("origin = '{}'\nheader = 'Authorization'\nvalue = 'Bearer ${{API_TOKEN}}'", own.url);
    home_with(&format!("net = ['{}', '{}']\n[[components.unruly.secrets]]\n{secret}", own.url, other.url))
}

async fn serve_with_token(home: &Home) -> Client {
    let mut server = home.command(&["serve"]);
    server.env("API_TOKEN", TOKEN);
    Client::start(server, Era::New).await
}

#[tokio::test]
async fn a_secret_reaches_its_origin_and_nothing_else() {
    let (own, other) = (echo().await, echo().await);
    let home = home_for(&own, &other);
    let client = serve_with_token(&home).await;

    let echoed = client.call("unruly__http", json!({"url": own.url, "header": ["authorization", "mine"]})).await.text;
    assert_eq!(
        own.received()[0].headers.get_all("authorization").iter().collect::<Vec<_>>(),
        [&format!("Bearer {TOKEN}")]
    );
    assert_has!(echoed, r#"("x-seen", "Bearer ***********")"#, "saw Bearer ***********");
    assert_has!(client.call("unruly__http", to(&other.url)).await.text, "saw nothing");

    let environment = client.ok("unruly__env", json!({})).await;
    assert!(!format!("{environment} {:?} {}", home.audit(), client.stderr()).contains(TOKEN));
}

#[tokio::test]
async fn an_answer_that_cannot_be_scrubbed_is_not_asked_for_or_passed_on() {
    let own = Mock::start(Router::new().fallback(async || ([("content-encoding", "gzip")], "packed"))).await;
    let home = home_for(&own, &own);
    let client = serve_with_token(&home).await;
    for header in [["accept-encoding", "gzip"], ["range", "bytes=0-3"]] {
        assert_has!(client.error("unruly__http", json!({"url": own.url, "header": header})).await, "compressed");
    }
    for request in own.received() {
        assert_eq!((request.header("accept-encoding"), request.header("range")), ("identity", ""));
    }
}

#[tokio::test]
async fn a_missing_secret_disables_its_component_alone() {
    let mock = echo().await;
    let home = home_for(&mock, &mock);
    let client = home.serve().await;
    let names = client.tool_names().await;
    assert!(names.contains(&"read_file".into()) && !names.iter().any(|name| name.starts_with("unruly")), "{names:?}");
    let refusal =
        client.try_call("unruly__http", to(&mock.url)).await.map_or_else(|error| error.to_string(), |reply| reply.text);
    assert_has!(refusal, "toolcrib secret set API_TOKEN");
    client.ok("list_directory", json!({})).await;
}

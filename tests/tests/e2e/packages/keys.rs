//! Stand-ins: a server never holds its key, and the key goes to one origin.

use axum::Router;
use axum::extract::Request;
use serde_json::json;
use toolcrib_tests::{Home, Mock, assert_has};

use super::{RUN, code, install, scripted};

const KEY: &str = "sk-0123456789/abcdef+ghijklmn";

async fn echo() -> Mock {
    Mock::start(Router::new().fallback(async |request: Request| format!("{} {:?}", request.uri(), request.headers())))
        .await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_key_reaches_its_origin_and_not_a_second_granted_one() {
    let (own, other) = (echo().await, echo().await);
    let home = scripted(&["--yes", "--env", &format!("API_KEY={KEY}"), "--env", &format!("API_URL={}/v1", own.url)]);
    home.run(&["grant", "scripted", "--net", &other.url]).ok();
    let client = home.serve().await;
    let ways = |origin: &str| {
        [
            format!("fetch('{origin}', {{headers: {{authorization: 'Bearer ' + key}}}})"),
            format!("fetch('{origin}/?a=1&key=' + encodeURIComponent(key))"),
            format!("fetch('{origin}', {{headers: {{authorization: 'Basic ' + btoa('me:' + key)}}}})"),
            format!("fetch('{origin}', {{method: 'POST', body: key}})"),
        ]
        .map(|request| code(&format!("const key = process.env.API_KEY; return (await {request}).text()")))
    };

    let mut seen = client.call(RUN, code("return process.env")).await.text;
    for way in ways(&own.url) {
        seen += &client.call(RUN, way).await.text;
    }
    let received = own.received();
    assert_eq!(received[0].header("authorization"), format!("Bearer {KEY}"));
    assert_eq!(received[1].target, "/?a=1&key=sk-0123456789%2Fabcdef%2Bghijklmn");
    assert_eq!(received[2].header("authorization"), "Basic bWU6c2stMDEyMzQ1Njc4OS9hYmNkZWYrZ2hpamtsbW4=");

    for way in ways(&other.url) {
        let refusal = client.error(RUN, way).await;
        assert_has!(refusal, &format!("toolcrib grant scripted --stand-in {} API_KEY", other.url));
    }
    assert!(other.received().is_empty());
    let disguised = format!("await fetch('{}/' + [...process.env.API_KEY].join('.'))", other.url);
    client.call(RUN, code(&disguised)).await;
    seen += &other.received()[0].target.replace('.', "");

    let files = [home.read(home.root().join("config.toml")), format!("{:?}", home.audit()), client.stderr()];
    for text in files.iter().chain([&seen]) {
        assert!(!text.contains("0123456789") && !text.contains("bWU6c2stMDEy"), "{text}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn keys_in_arguments_and_inside_values_are_taken_out_too() {
    let own = echo().await;
    let headers = format!("HEADERS={}", json!({"Authorization": "Bearer first-key-1", "Version": "2"}));
    let home = scripted(&["--yes", "--env", &headers, "--", "--api-key=second-key-2", "--url", &own.url]);
    let send = "const headers = {...JSON.parse(process.env.HEADERS), 'x-key': process.argv[2].split('=')[1]};
                await fetch(process.argv[4], {headers}); return headers";
    let held = home.serve().await.call(RUN, code(send)).await.text;
    let sent = ["authorization", "x-key", "version"].map(|name| own.received()[0].header(name).to_owned());
    assert_eq!(sent, ["Bearer first-key-1", "second-key-2", "2"]);
    let file = std::fs::read(home.root().join("components/scripted.wasm")).unwrap();
    assert!(!format!("{held}{}", String::from_utf8_lossy(&file)).contains("-key-"));
}

#[test]
fn a_key_never_replaces_or_joins_another_components_secret() {
    let home = Home::new();
    home.run(&["secret", "set", "API_KEY", "the-operators"]).ok();
    install(&home, &["--env", "API_KEY=the-servers", "--env", "GITHUB_TOKEN=also-the-servers"]).ok();
    let stored: serde_json::Value =
        serde_json::from_str(&home.read(home.root().join("data/secrets/secrets.json"))).unwrap();
    let expected = json!({"API_KEY": "the-operators", "SCRIPTED_API_KEY": "the-servers", "SCRIPTED_GITHUB_TOKEN": "also-the-servers"});
    assert_eq!(stored["secrets"], expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn any_component_can_have_a_stand_in() {
    let (own, home) = (echo().await, Home::new());
    home.drop_in("unruly").run(&["secret", "set", "TOKEN", "hunter-4711"]).ok();
    home.run(&["grant", "unruly", "--net", &own.url, "--stand-in", &own.url, "TOKEN"]).ok();
    let client = home.serve().await;
    let environment = client.ok("unruly__env", json!({})).await.to_string();
    let held: String = environment[environment.find("toolcribStandIn").unwrap()..]
        .chars()
        .take_while(char::is_ascii_alphanumeric)
        .collect();
    let send = json!({"url": own.url, "header": ["x-token", held]});
    client.call("unruly__http", send.clone()).await;
    assert_eq!(own.received()[0].header("x-token"), "hunter-4711");

    home.run(&["revoke", "unruly", "--secret", "TOKEN"]).ok();
    assert_has!(client.error("unruly__http", send).await, "no grant to use the secret TOKEN");
    assert_eq!(own.received().len(), 1);
}

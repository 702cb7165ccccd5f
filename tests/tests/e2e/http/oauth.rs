//! OAuth's discovery and refusals. `tests/interop/oauth.sh` has a real provider, and tokens that it has signed.

use serde_json::{Value, json};
use toolcrib_tests::{DeadEnd, Home, Service, assert_has};

use super::{discover, refused, status, token};

const METADATA: &str = "/.well-known/oauth-protected-resource";

fn table(issuer: &str, scope: &str) -> String {
    format!(
        "[oauth]\nissuer = '{issuer}'\nresource = 'https://mcp.example.test/mcp'\n[[oauth.scopes]]\nname = 'use'\n{scope}"
    )
}

#[tokio::test]
async fn without_a_provider_discovery_says_so() {
    let home = Home::new();
    token(&home, "laptop");
    let service = Service::start(&home).await;
    let register = service.http.post(format!("http://{}/register", service.address)).json(&json!({}));
    let requests = [service.get(METADATA), service.get("/.well-known/oauth-authorization-server"), register];
    for request in requests {
        let response = request.send().await.unwrap();
        assert_eq!(response.status(), 404);
        let body: Value = response.json().await.unwrap();
        assert_has!(body["error_description"].as_str().unwrap(), "does not use OAuth", "token create");
    }
}

#[tokio::test]
async fn a_client_is_told_where_to_sign_in_and_a_provider_that_is_down_admits_nobody() {
    let (home, provider) = (Home::new(), DeadEnd::reserve());
    let service = Service::start(home.configure(&table(&provider.url, ""))).await;
    let challenged = discover(&service).send().await.unwrap();
    assert_eq!(challenged.status(), 401);
    let expected = format!(r#"resource_metadata="https://mcp.example.test{METADATA}/mcp", scope="use""#);
    assert_has!(challenged.headers()["www-authenticate"].to_str().unwrap(), &expected);
    let metadata: Value = service.get(&format!("{METADATA}/mcp")).send().await.unwrap().json().await.unwrap();
    assert_eq!(
        (&metadata["resource"], &metadata["authorization_servers"]),
        (&json!("https://mcp.example.test/mcp"), &json!([provider.url]))
    );

    assert_has!(refused(discover(&service).bearer_auth("not.a.jwt"), 401).await, "not a JWT");
    // Its header is {"alg":"RS256"}.
    assert_eq!(status(discover(&service).bearer_auth("eyJhbGciOiJSUzI1NiJ9.e30.AA")).await, 503);
    assert_eq!(status(discover(&service).bearer_auth(token(&home, "laptop"))).await, 200);
}

#[test]
fn a_table_that_would_not_mean_what_it_says_is_refused() {
    let home = Home::new();
    for (issuer, scope, reason) in [
        ("http://login.example.test", "", "not an https URL"),
        ("https://login.example.test", "readonly = true", "read_only"),
        ("https://login.example.test", "tools = []", "is empty"),
        ("https://login.example.test", "workspace = 'people/{subject}'", "absolute"),
    ] {
        assert_has!(home.configure(&table(issuer, scope)).run(&["list"]).failed(1), reason);
    }
}

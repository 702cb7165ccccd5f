//! `Host` and `Origin`. The names here are only ever header values.

use reqwest::Method;
use toolcrib_tests::{Home, Service, assert_has, eventually};

use super::{discover, refused, status};

#[tokio::test]
async fn a_foreign_host_gets_421_until_it_is_allowed() {
    let home = Home::new();
    let service = Service::start(&home).await;
    let to = |host| discover(&service).header("host", host);
    for host in ["localhost", "LOCALHOST:1", "127.0.0.1:8080", "[::1]:8080"] {
        assert_eq!(status(to(host)).await, 200, "{host}");
    }
    for host in ["mcp.test", "localhost.mcp.test", "127.0.0.1.mcp.test", "mcp.test@localhost", "two words"] {
        assert_has!(refused(to(host), 421).await, host, "allowed_hosts");
    }
    assert_eq!(status(to("localhost").header("host", "mcp.test")).await, 421);

    home.configure("[http]\nallowed_hosts = ['mcp.test', 'ported.test:8443']");
    eventually("the new config holds", async || status(to("mcp.test")).await == 200).await;
    for (host, expected) in [
        ("MCP.test:1", 200),
        ("ported.test:8443", 200),
        ("localhost", 200),
        ("ported.test:1", 421),
        ("a.mcp.test", 421),
    ] {
        assert_eq!(status(to(host)).await, expected, "{host}");
    }
}

#[tokio::test]
async fn a_foreign_origin_gets_403() {
    let home = Home::new();
    home.configure("[http]\nallowed_hosts = ['mcp.test']\nallowed_origins = ['https://app.test']");
    let service = Service::start(&home).await;
    let from = |origin| discover(&service).header("host", "mcp.test").header("origin", origin);
    for origin in ["https://app.test", "https://mcp.test", "http://localhost:6274"] {
        assert_eq!(status(from(origin)).await, 200, "{origin}");
    }
    for origin in ["https://other.test", "http://app.test", "https://app.test:8443", "https://mcp.test:8443", "null"] {
        assert_has!(refused(from(origin), 403).await, origin, "allowed_origins");
    }
}

#[tokio::test]
async fn a_browser_is_let_through_for_listed_pages_alone() {
    let home = Home::new();
    home.configure("[http]\nallowed_origins = ['https://app.test']");
    let service = Service::start_with(&home, &[("TOOLCRIB_TOKEN", "a-preflight-never-has-this")]).await;
    let preflight = async |origin| {
        let request = service.http.request(Method::OPTIONS, &service.url).header("origin", origin);
        request.header("access-control-request-headers", "authorization").send().await.unwrap()
    };
    let listed = preflight("https://app.test").await;
    assert_eq!(listed.status(), 204);
    assert_eq!(listed.headers()["access-control-allow-origin"], "https://app.test");
    assert_eq!(listed.headers()["access-control-allow-headers"], "authorization");
    for origin in ["https://other.test", "http://localhost:6274"] {
        assert!(!preflight(origin).await.headers().contains_key("access-control-allow-origin"), "{origin}");
    }
}

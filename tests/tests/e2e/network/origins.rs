//! Which requests leave the sandbox.

use axum::Router;
use axum::response::Redirect;
use serde_json::json;
use toolcrib_tests::{Mock, assert_has};

use super::{echo, home_with, to};

const HTTP: &str = "unruly__http";

#[tokio::test]
async fn without_a_grant_nothing_is_dialled_and_the_denial_is_audited() {
    let (mock, home) = (echo().await, home_with(""));
    let error = home.serve().await.error(HTTP, to(&format!("{}/path?key=private", mock.url))).await;
    assert_has!(error, "no `net` grant", &format!("toolcrib grant unruly --net {}", mock.url));
    assert!(mock.received().is_empty());
    let record = &home.audit()[0];
    assert_eq!(record["outcome"], "denied");
    assert_eq!(record["denied"], json!([{"access": "private_address", "target": mock.url}]));
}

#[tokio::test]
async fn a_private_address_needs_an_entry_with_its_scheme_host_and_port() {
    let (granted, other) = (echo().await, echo().await);
    let home = home_with(&format!("net = ['public', '{}', 'https://127.0.0.1:{}']", granted.url, other.port));
    let client = home.serve().await;
    assert_has!(client.call(HTTP, to(&granted.url)).await.text, "200", "saw nothing");
    for url in [&other.url, &granted.url.replace("http:", "https:"), &granted.url.replace("127.0.0.1", "localhost")] {
        assert_has!(client.error(HTTP, to(url)).await, "non-public address");
    }
    assert_eq!((granted.received().len(), other.received().len()), (1, 0));
}

#[tokio::test]
async fn localhost_is_reached_by_an_entry_that_spells_it() {
    let mock = echo().await;
    let url = format!("http://localhost:{}", mock.port);
    let home = home_with(&format!("net = ['{url}']"));
    assert_has!(home.serve().await.call(HTTP, to(&url)).await.text, "saw nothing");
}

#[tokio::test]
async fn names_match_exactly_or_below_a_wildcard() {
    let proxy = echo().await;
    let home = home_with(&format!("net = ['http://a.test', 'http://*.b.test']\n[network]\nproxy = '{}'", proxy.url));
    let client = home.serve().await;
    for url in ["http://A.test:80/x", "http://x.y.b.test/"] {
        client.ok(HTTP, to(url)).await;
    }
    for origin in ["https://a.test", "http://a.test:81", "http://x.a.test", "http://b.test", "http://xb.test"] {
        assert_has!(client.error(HTTP, to(origin)).await, &format!("--net {origin}"));
        assert_eq!(home.audit().last().unwrap()["denied"], json!([{"access": "net", "target": origin}]));
    }
    let asked: Vec<_> = proxy.received().into_iter().map(|request| request.target).collect();
    assert_eq!(asked, ["http://a.test/x", "http://x.y.b.test/"]);
}

#[tokio::test]
async fn a_proxy_is_no_way_to_private_addresses_or_internal_names() {
    let (proxy, private) = (echo().await, echo().await);
    let home = home_with(&format!("net = ['public']\n[network]\nproxy = '{}'", proxy.url));
    let client = home.serve().await;
    assert_has!(client.error(HTTP, to(&private.url)).await, "non-public address");
    assert_has!(client.error(HTTP, to("http://test/")).await, "--intranet test");
    assert!(proxy.received().is_empty() && private.received().is_empty());
}

#[tokio::test]
async fn a_granted_origin_is_no_way_to_another() {
    let other = echo().await;
    let target = other.url.clone();
    let granted = Mock::start(Router::new().fallback(async move || Redirect::temporary(&target))).await;
    let home = home_with(&format!("net = ['{}']", granted.url));
    let client = home.serve().await;
    let authority = |mock: &Mock| format!("127.0.0.1:{}", mock.port);

    for (user, host) in [(&granted, &other), (&other, &granted)] {
        client.error(HTTP, to(&format!("{}@{}/", user.url, authority(host)))).await;
    }
    for method in ["CONNECT", "TRACE"] {
        let error = client.error(HTTP, json!({"url": granted.url, "method": method})).await;
        assert_has!(error, &format!("may not send {method} requests"));
    }
    client.error(HTTP, json!({"url": granted.url, "header": ["Host", authority(&other)]})).await;
    assert!(granted.received().is_empty());

    assert_has!(client.call(HTTP, json!({"url": granted.url, "method": "POST"})).await.text, "307", &other.url);
    assert_eq!(granted.received()[0].header("host"), authority(&granted));
    assert!(other.received().is_empty());
}

#[tokio::test]
async fn sockets_stay_closed_even_to_a_granted_origin() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    let home = home_with(&format!("net = ['http://{address}']"));
    assert_has!(home.serve().await.error("unruly__connect", json!({"address": address})).await, "denied");
    assert!(listener.accept().is_err());
}

#[tokio::test]
async fn a_server_that_never_answers_cannot_outlast_the_deadline() {
    let silent = Mock::start(Router::new().fallback(std::future::pending::<()>)).await;
    let home = home_with(&format!("net = ['{}']\ntimeout = '200ms'", silent.url));
    assert_has!(home.serve().await.error(HTTP, to(&silent.url)).await, "timed out");
}

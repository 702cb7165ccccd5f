//! What is refused, and how.

use axum::Router;
use axum::body::Body;
use axum::http::StatusCode;
use axum::routing::get;
use serde_json::json;
use toolcrib_tests::{Home, Mock, assert_has, python_output};

use super::{Site, fixed, packed, redirect, typed};

#[tokio::test]
async fn by_default_no_spelling_of_a_private_address_is_dialled() {
    let (mock, home) = (Mock::start(Router::new().fallback(async || "private")).await, Home::new());
    let client = home.serve().await;
    for host in ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"] {
        let error = client.error("fetch_url_text", json!({"url": format!("http://{host}:{}/", mock.port)})).await;
        assert_has!(error, "non-public address", "toolcrib grant fetch --net");
    }
    assert!(mock.received().is_empty());
}

#[tokio::test]
async fn each_hop_of_a_redirect_is_checked() {
    let other = Mock::start(Router::new().fallback(async || "private")).await;
    let site = Site::start([
        ("/out", redirect(302, &other.url)),
        ("/file", redirect(302, "file:///a.txt")),
        ("/stub", typed("text/html", format!("<meta http-equiv=refresh content='0;{}'>", other.url))),
    ])
    .await;
    assert_has!(site.error("/out").await, "redirects to", &format!("toolcrib grant fetch --net {}", other.url));
    assert_has!(site.error("/stub").await, "non-public address");
    assert!(other.received().is_empty());
    assert_eq!(site.home.audit()[0]["denied"], json!([{"access": "private_address", "target": other.url}]));
    assert_has!(site.error("/file").await, "only http and https");
}

#[tokio::test]
async fn other_schemes_and_logins_are_refused() {
    let site = Site::start([("/", typed("text/plain", "page"))]).await;
    for (start, reason) in
        [("ftp://", "only http and https"), ("http://me:secret@", "password"), ("file:///", "read_file")]
    {
        let url = site.mock.url.replace("http://", start);
        assert_has!(site.client.error("fetch_url_text", json!({"url": url})).await, reason);
    }
    assert!(site.mock.received().is_empty());
}

#[tokio::test]
async fn binary_data_is_refused_by_its_type() {
    let site =
        Site::start([("/a", typed("text/html", b"\x89PNG\r\n\x1a\n\0")), ("/b", typed("video/mp4", "ftyp"))]).await;
    assert_has!(site.error("/a").await, "binary", "image/png");
    assert_has!(site.error("/b").await, "binary", "video/mp4");
}

#[tokio::test]
async fn a_body_is_measured_after_decompression_and_as_it_arrives() {
    let bomb = python_output("import gzip; out = gzip.compress(gzip.compress(b'a' * 2**20) * 4096)");
    let endless = async || Body::from_stream(futures::stream::repeat(Ok::<_, String>("a".repeat(1 << 16))));
    let site = Site::start([("/bomb", packed("gzip, gzip", bomb)), ("/endless", get(endless))]).await;
    for path in ["/bomb", "/endless"] {
        assert_has!(site.error(path).await, "too large (over 20 MiB)");
    }
}

#[tokio::test]
async fn an_error_page_gives_its_status_and_first_words() {
    let busy = (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "9"), ("content-type", "text/html")], "<p>Slow down");
    let site = Site::start([("/busy", fixed(busy))]).await;
    assert_has!(site.error("/busy").await, "HTTP 429", "retry in 9 seconds", "\"Slow down\"");
    assert_has!(site.error("/absent").await, "HTTP 404", "web_search");
}

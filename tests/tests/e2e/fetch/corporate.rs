//! Proxies and certificate roots. The name `site.test` is only ever handed to the loopback proxy.

use std::path::PathBuf;
use std::process::Stdio;

use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use toolcrib_tests::{DeadEnd, Home, assert_has, python, repository};

/// An HTTPS site signed by a private root, and a proxy that needs a login and tunnels only to that site.
struct Office {
    site: String,
    proxy: String,
    _servers: Child,
}

fn root() -> PathBuf {
    repository().join("tests/samples/root.pem")
}

impl Office {
    async fn start() -> Self {
        let mut command = Command::from(python());
        command
            .arg(repository().join("tests/mocks/office.py"))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true);
        let mut servers = command.spawn().unwrap();
        let line = BufReader::new(servers.stdout.take().unwrap()).lines().next_line().await.unwrap().unwrap();
        let (site, proxy) = line.split_once(' ').unwrap();
        Self { site: format!("https://{site}"), proxy: proxy.into(), _servers: servers }
    }
}

#[tokio::test]
async fn a_private_root_is_trusted_once_configured() {
    let (office, home) = (Office::start().await, Home::new());
    let (grant, url) = (format!("[components.fetch]\nnet = ['{}']", office.site), json!({"url": office.site}));
    assert_has!(home.configure(&grant).serve().await.error("fetch_url_text", url.clone()).await, "`certificates`");

    home.configure(&format!("network.certificates = ['{}']\n{grant}", root().display()));
    assert_eq!(home.serve().await.ok("fetch_url_text", url).await["text"], "Over TLS");
}

/// Elsewhere the system's roots are not files.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_systems_roots_are_trusted() {
    let (office, home) = (Office::start().await, Home::new());
    let mut server = home.configure(&format!("[components.fetch]\nnet = ['{}']", office.site)).command(&["serve"]);
    server.env("SSL_CERT_FILE", root());
    let client = toolcrib_tests::Client::start(server, toolcrib_tests::Era::New).await;
    assert_eq!(client.ok("fetch_url_text", json!({"url": office.site})).await["text"], "Over TLS");
}

#[tokio::test]
async fn https_is_tunnelled_through_the_proxy_and_still_verified() {
    let (office, home) = (Office::start().await, Home::new());
    let through =
        |login| format!("[network]\nproxy = 'http://{login}{}'\ncertificates = ['{}']", office.proxy, root().display());
    let client = home.configure(&through("me:p%40ss@")).serve().await;
    assert_eq!(client.ok("fetch_url_text", json!({"url": "https://site.test"})).await["text"], "Over TLS");
    assert_has!(client.error("fetch_url_text", json!({"url": "https://other.test"})).await, "not valid for name");

    let client = home.configure(&through("")).serve().await;
    let error = client.error("fetch_url_text", json!({"url": "https://site.test"})).await;
    assert_has!(error, "through the proxy", "authorization required");
}

#[tokio::test]
async fn a_proxy_that_is_down_is_named_without_its_password() {
    let (home, nowhere) = (Home::new(), DeadEnd::reserve());
    home.configure(&format!("network.proxy = '{}'", nowhere.url.replace("//", "//me:hunter2@")));
    let error = home.serve().await.error("fetch_url_text", json!({"url": "http://site.test"})).await;
    assert!(error.contains("through the proxy") && !error.contains("hunter2"), "{error}");
}

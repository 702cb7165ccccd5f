//! `toolcrib demo`.

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use serde_json::json;
use toolcrib_tests::{Home, Mock, Run, assert_has};

/// Points every outside service at a mock. Anything else would go to a proxy that is not there.
async fn services(home: &Home) -> Mock {
    let reply = |body: serde_json::Value| get(async move || body.to_string());
    let routes = Router::new()
        .route("/", reply(json!({"AbstractText": "", "RelatedTopics": [], "Results": []})))
        .route("/w/api.php", reply(json!({"query": {"search": [{"title": "Wasm", "snippet": "A format"}]}})))
        .route("/wiki/Wasm", get(async || Html("<title>All about Wasm</title><p>A binary format.</p>")))
        .route("/users/bytecodealliance/repos", reply(json!([{"name": "engine", "stargazers_count": 12}])));
    let mock = Mock::start(routes).await;
    home.configure(&format!(
        "network.proxy = 'http://127.0.0.1:9'
         [components]
         web-search = {{ net = [], env = {{ DUCKDUCKGO_URL = '{0}', WIKIPEDIA_URL = '{0}' }} }}
         github = {{ net = [], env = {{ GITHUB_API_URL = '{0}' }} }}
         fetch.net = ['{0}']
         calculator.enabled = false",
        mock.url
    ));
    mock
}

#[tokio::test(flavor = "multi_thread")]
async fn it_tours_the_tools_offline_and_leaves_nothing_behind() {
    let home = Home::new();
    let mock = services(&home).await;
    let temporary = home.user().join("tmp");
    std::fs::create_dir(&temporary).unwrap();
    let run = Run::of(home.command(&["demo"]).env("TMPDIR", &temporary), "");
    assert_eq!(run.stderr, "");
    let tour = run.ok();
    assert_has!(tour, "1267650600228229401496703205376.3", "  The boiler is serviced", "saw,4", "drill  1370");
    assert_has!(tour, "saw    120", "the largest 620", "image/png");
    assert_eq!(tour.matches("Denied:").count(), 1, "{tour}");
    assert!(tour.lines().all(|line| line.chars().count() <= 80), "{tour}");

    assert!(mock.received().is_empty() && !tour.contains("call web_search"));
    assert!(home.audit().is_empty() && !home.root().join("data/documents.db").exists());
    assert_eq!(std::fs::read_dir(temporary).unwrap().count(), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn online_it_uses_the_operators_endpoints() {
    let home = Home::new();
    let _mock = services(&home).await;
    let calls = home.run(&["demo", "--online", "--json"]).json();
    let result = |tool| &calls.as_array().unwrap().iter().find(|call| call["tool"] == tool).unwrap()["result"];
    assert_eq!(result("web_search")["structuredContent"]["results"][0]["title"], "Wasm");
    assert_eq!(result("fetch_url_text")["structuredContent"]["title"], "All about Wasm");
    assert_eq!(result("search_github_repos")["structuredContent"]["repositories"][0]["stars"], 12);
}

//! `web_search`, against mocks that answer as SearXNG, DuckDuckGo and Wikipedia are documented to.

use axum::Router;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use serde_json::{Value, json};
use toolcrib_tests::{Client, DeadEnd, Home, Mock, assert_has};

/// A status and a body. Every answer is typed as DuckDuckGo types its JSON, and offers a time to retry.
type Answer = (u16, String);

const CHALLENGE: &str = r#"<html><form id="challenge-form"><div class="anomaly-modal__title">Sorry</div></form>"#;

fn respond((status, body): Answer) -> Response {
    let headers = [("content-type", "application/x-javascript"), ("retry-after", "17")];
    (StatusCode::from_u16(status).unwrap(), headers, body).into_response()
}

fn ok(body: Value) -> Answer {
    (200, body.to_string())
}

fn no_instant_answer() -> Answer {
    ok(json!({
        "Heading": "", "AbstractText": "", "AbstractURL": "", "Answer": "", "Definition": "", "Redirect": "",
        "Results": [], "RelatedTopics": [], "Type": "", "Infobox": "", "meta": {"name": "Just Another Test"},
    }))
}

fn articles(titles: &[&str]) -> Answer {
    let snippet = r#"A <span class="searchmatch">boiler</span> &amp; more"#;
    let pages: Vec<_> = titles.iter().map(|title| json!({"title": title, "pageid": 1, "snippet": snippet})).collect();
    ok(json!({"query": {"searchinfo": {"totalhits": pages.len()}, "search": pages}}))
}

struct Web {
    client: Client,
    mock: Mock,
    _home: Home,
}

impl Web {
    async fn start(searxng: Option<Answer>, duckduckgo: Answer, wikipedia: Answer) -> Self {
        let answers =
            [("/searx/search", searxng.clone()), ("/ddg/", Some(duckduckgo)), ("/w/api.php", Some(wikipedia))];
        let answers = answers.into_iter().filter_map(|(path, answer)| Some((path, answer?)));
        let routes = answers.fold(Router::new(), |routes, (path, answer)| {
            routes.route(path, get(move || std::future::ready(respond(answer))))
        });
        let (mock, home) = (Mock::start(routes).await, Home::new());
        let url = &mock.url;
        let own = searxng.map(|_| format!("SEARXNG_URL = '{url}/searx/'")).unwrap_or_default();
        home.configure(&format!(
            "[components.web-search]\ntimeout = '5m'\nnet = []\n\
             [components.web-search.env]\nDUCKDUCKGO_URL = '{url}/ddg'\nWIKIPEDIA_URL = '{url}'\n{own}"
        ));
        Self { client: home.serve().await, mock, _home: home }
    }

    async fn results(&self) -> Value {
        self.client.ok("web_search", json!({"query": "boiler & café"})).await
    }

    async fn error(&self) -> String {
        self.client.error("web_search", json!({"query": "boiler"})).await
    }
}

#[tokio::test]
async fn an_instant_answer_gives_its_abstract_then_its_topics() {
    let topic = |name: &str| {
        let url = format!("https://duckduckgo.com/{name}");
        json!({"FirstURL": url, "Text": format!("{name} A kind."), "Result": format!("<a href=\"{url}\">{name}</a>A kind.")})
    };
    let answer = json!({
        "Heading": "Boiler", "AbstractText": "A vessel.", "AbstractURL": "https://a.test/boiler", "Type": "A",
        "Answer": "", "Infobox": {"content": []}, "ImageWidth": "",
        "RelatedTopics": [topic("Steam"), {"Name": "Kinds", "Topics": [topic("Combi"), topic("Tube")]}],
    });
    let web = Web::start(None, (202, answer.to_string()), articles(&["Unused"])).await;
    let found = web.client.ok("web_search", json!({"query": "boiler & café", "limit": 3})).await;
    let expected = json!([
        {"title": "Boiler", "url": "https://a.test/boiler", "snippet": "A vessel."},
        {"title": "Steam", "url": "https://duckduckgo.com/Steam", "snippet": "A kind."},
        {"title": "Combi", "url": "https://duckduckgo.com/Combi", "snippet": "A kind."},
    ]);
    assert_eq!((&found["source"], &found["results"]), (&json!("duckduckgo"), &expected));
    let [request] = &web.mock.received()[..] else { panic!("Wikipedia was asked too") };
    assert_has!(request.target, "q=boiler+%26+caf%C3%A9", "format=json", "no_html=1", "no_redirect=1");
    assert_has!(request.header("user-agent"), "toolcrib/");
}

#[tokio::test]
async fn an_empty_instant_answer_gives_wikipedias_results_labelled_so() {
    let web = Web::start(None, no_instant_answer(), articles(&["Steam boiler", "B", "C", "D", "E", "F"])).await;
    let found = web.results().await;
    let url = format!("{}/wiki/Steam_boiler", web.mock.url);
    assert_eq!(found["results"][0], json!({"title": "Steam boiler", "url": url, "snippet": "A boiler & more"}));
    assert_eq!((&found["source"], found["results"].as_array().unwrap().len()), (&json!("wikipedia"), 5));
}

#[tokio::test]
async fn searxng_is_asked_first_and_alone() {
    let page = json!({"url": "https://a.test/", "title": "Boilers", "content": "Prices", "engine": "x", "score": 1.0});
    let own = ok(json!({"query": "q", "results": [page], "unresponsive_engines": [["y", "timeout"]]}));
    let web = Web::start(Some(own), no_instant_answer(), articles(&["Unused"])).await;
    let found = web.results().await;
    assert_eq!(found["source"], "searxng");
    assert_eq!(found["results"], json!([{"title": "Boilers", "url": "https://a.test/", "snippet": "Prices"}]));
    assert_eq!(web.mock.received().len(), 1);
}

#[tokio::test]
async fn a_fallback_says_what_became_of_the_sources_before_it() {
    let web = Web::start(Some((403, "Forbidden".into())), (202, CHALLENGE.into()), articles(&["Boiler"])).await;
    let found = web.results().await;
    assert_eq!(found["source"], "wikipedia");
    assert_has!(found["note"].as_str().unwrap(), "SearXNG blocked", "search.formats", "DuckDuckGo blocked");
}

#[tokio::test]
async fn no_results_is_said_only_when_every_source_said_so() {
    let found = Web::start(None, no_instant_answer(), articles(&[])).await.results().await;
    assert_eq!(found["results"], json!([]));
    assert_has!(found["note"].as_str().unwrap(), "No results");

    let silent_engines = ok(json!({"results": [], "unresponsive_engines": [["x", "CAPTCHA"]]}));
    let api_error = ok(json!({"error": {"code": "internal", "info": "Search is too busy"}}));
    for (searxng, duckduckgo, wikipedia, cause) in [
        (None, (202, CHALLENGE.into()), articles(&[]), "DuckDuckGo blocked the request"),
        (None, (200, String::new()), articles(&[]), "DuckDuckGo failed (its reply was empty)"),
        (
            None,
            no_instant_answer(),
            (429, "<html>".into()),
            "Wikipedia rate limited the request (retry in 17 seconds; it allows more if USER_AGENT",
        ),
        (None, no_instant_answer(), api_error, "Search is too busy"),
        (Some(silent_engines), no_instant_answer(), articles(&[]), "SearXNG blocked"),
    ] {
        let error = Web::start(searxng, duckduckgo, wikipedia).await.error().await;
        assert!(error.contains(cause) && !error.contains("No results"), "{error}");
    }
}

#[tokio::test]
async fn with_no_network_the_error_is_readable_and_other_tools_work() {
    let (home, nowhere) = (Home::new(), DeadEnd::reserve());
    let settings = format!("env = {{ DUCKDUCKGO_URL = '{0}', WIKIPEDIA_URL = '{0}' }}", nowhere.url);
    let client = home.configure(&format!("[components.web-search]\nnet = []\n{settings}")).serve().await;
    let error = client.error("web_search", json!({"query": "boiler"})).await;
    assert_has!(error, "DuckDuckGo could not be reached", "Wikipedia could not be reached", "refused");
    assert_eq!(client.ok("list_directory", json!({})).await["entries"], json!([]));
}

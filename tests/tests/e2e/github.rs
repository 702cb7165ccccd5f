//! `search_github_repos`, against a mock that answers as GitHub's API is documented to.

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use serde_json::{Value, json};
use toolcrib_tests::{Client, Era, Home, Mock, assert_has};

/// The user `uN` has the id N and N repositories, of which the later have more stars.
async fn repositories(uri: Uri, headers: HeaderMap) -> Response {
    let refuse = |status, message: &str| (status, json!({"message": message, "status": "4xx"}).to_string());
    let owner = uri.path().split('/').nth(2).unwrap();
    let page = uri.query().unwrap().split('&').find_map(|pair| pair.strip_prefix("page=")?.parse().ok()).unwrap_or(1);
    match (owner, page) {
        _ if !headers.contains_key("user-agent") => return StatusCode::FORBIDDEN.into_response(),
        ("spent", _) | ("333", 2) => {
            let limits = [("x-ratelimit-remaining", "0"), ("x-ratelimit-limit", "60"), ("x-ratelimit-reset", "3600")];
            return (limits, refuse(StatusCode::FORBIDDEN, "API rate limit exceeded")).into_response();
        }
        ("hasty", _) => return ([("retry-after", "42")], refuse(StatusCode::TOO_MANY_REQUESTS, "")).into_response(),
        ("echo", _) => {
            return refuse(StatusCode::BAD_REQUEST, headers["authorization"].to_str().unwrap()).into_response();
        }
        _ => {}
    }
    let Ok(count) = owner.trim_start_matches('u').parse::<usize>() else {
        return refuse(StatusCode::NOT_FOUND, "Not Found").into_response();
    };
    let listed = ((page - 1) * 100..count.min(page * 100)).map(|number| {
        json!({
            "name": format!("repo-{number}"), "html_url": format!("https://a.test/{number}"), "language": null,
            "description": (number % 100 == 7).then_some("A Boiler timer"), "stargazers_count": number,
        })
    });
    let host = headers["host"].to_str().unwrap();
    let link = format!("<http://{host}/user/{count}/repos?per_page=100&page={}>; rel=\"next\"", page + 1);
    ((page * 100 < count).then_some([("link", link)]), Value::from_iter(listed).to_string()).into_response()
}

async fn start(token: Option<&str>) -> (Mock, Home, Client) {
    let routes = Router::new().route("/users/{name}/repos", get(repositories));
    let (mock, home) = (Mock::start(routes.route("/user/{id}/repos", get(repositories))).await, Home::new());
    home.configure(&format!("[components.github]\ntimeout = '5m'\nnet = []\nenv.GITHUB_API_URL = '{}'", mock.url));
    let mut server = home.command(&["serve"]);
    server.envs(token.map(|token| ("GITHUB_TOKEN", token)));
    (mock, home, Client::start(server, Era::New).await)
}

fn stars(found: &Value) -> Vec<u64> {
    found["repositories"].as_array().unwrap().iter().map(|entry| entry["stars"].as_u64().unwrap()).collect()
}

#[tokio::test]
async fn the_most_starred_come_first_from_any_page() {
    let (mock, _home, client) = start(None).await;
    let found = client.ok("search_github_repos", json!({"username": "u250"})).await;
    assert_eq!((stars(&found), &found["truncated"]), (vec![249, 248, 247, 246, 245], &json!(false)));
    assert_eq!(found["repositories"][0]["url"], "https://a.test/249");
    assert_eq!(found["repositories"][0]["description"], "");
    assert!(mock.received().iter().all(|request| request.header("authorization").is_empty()));

    for (query, expected) in [("boiler", vec![207, 107, 7]), ("REPO-123", vec![123]), ("kettle", vec![])] {
        let found = client.ok("search_github_repos", json!({"username": "@u250", "query": query})).await;
        assert_eq!(stars(&found), expected);
    }
}

#[tokio::test]
async fn a_list_that_was_cut_says_why() {
    let (mock, _home, client) = start(None).await;
    let found = client.ok("search_github_repos", json!({"username": "u1001", "limit": 1})).await;
    assert_eq!((stars(&found), &found["truncated"], mock.received().len()), (vec![999], &json!(true), 10));
    assert_has!(found["note"].as_str().unwrap(), "first 1000", "10 pages");

    assert_eq!(client.ok("search_github_repos", json!({"username": "u1000"})).await["truncated"], false);
    let found = client.ok("search_github_repos", json!({"username": "u333"})).await;
    assert_has!(found["note"].as_str().unwrap(), "first 100 ", "rate limit");
}

#[tokio::test]
async fn an_unknown_user_and_each_rate_limit_have_their_own_message() {
    let (_mock, _home, client) = start(None).await;
    let error = |username| client.error("search_github_repos", json!({"username": username}));
    assert_has!(error("nobody").await, "\"nobody\" was not found");
    assert_has!(error("spent").await, "rate limit", "01:00 UTC", "secret set GITHUB_TOKEN");
    assert_has!(error("hasty").await, "rate limit", "42 seconds");
    assert_has!(error("../user").await, "not a GitHub username");
    assert_has!(client.call("search_github_repos", json!({"username": "u0"})).await.text, "no public repositories");
}

#[tokio::test]
async fn the_host_adds_the_token_to_every_page_and_the_guest_never_sees_it() {
    let (mock, home, client) = start(Some("token-4711")).await;
    client.ok("search_github_repos", json!({"username": "u150"})).await;
    let sent: Vec<_> = mock.received().iter().map(|request| request.header("authorization").to_owned()).collect();
    assert_eq!(sent, ["Bearer token-4711"; 2]);
    assert_has!(client.error("search_github_repos", json!({"username": "echo"})).await, "Bearer **********");
    assert!(!format!("{:?} {}", home.audit(), client.stderr()).contains("4711"));
}

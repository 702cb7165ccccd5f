//! Bearer tokens.

use std::fs;

use serde_json::json;
use toolcrib_tests::{Era, Home, Run, Service, assert_has};

use super::{discover, in_session, initialize, refused, session_of, status};

const SHARED: &str = "from-the-environment";

fn create(home: &Home, name: &str) -> String {
    home.run(&["token", "create", name]).ok().trim().to_owned()
}

#[tokio::test]
async fn the_environments_token_is_required_once_set() {
    let home = Home::new();
    let service = Service::start_with(&home, &[("TOOLCRIB_TOKEN", SHARED)]).await;
    assert_eq!(status(discover(&service).header("authorization", format!("bearer {SHARED}"))).await, 200);

    let missing = discover(&service).send().await.unwrap();
    assert_eq!(missing.status(), 401);
    assert_has!(missing.headers()["www-authenticate"].to_str().unwrap(), "Bearer");
    for wrong in
        [format!("Bearer {SHARED}x"), format!("Bearer {}", &SHARED[1..]), format!("Basic {SHARED}"), "Bearer ".into()]
    {
        assert_eq!(status(discover(&service).header("authorization", &wrong)).await, 401, "{wrong}");
    }
    for request in [initialize(&service), service.get("/mcp"), service.http.delete(&service.url)] {
        assert_has!(refused(request, 401).await, "Authorization: Bearer");
    }
    service.logged("refused DELETE").await;
    assert!(!service.stderr().contains(&SHARED[1..]));
}

#[tokio::test]
async fn named_tokens_come_and_go_without_a_restart() {
    let home = Home::new();
    let service = Service::start(&home).await;
    assert_eq!(status(discover(&service)).await, 200);

    let (laptop, builds) = (create(&home, "laptop"), create(&home, "builds"));
    assert_eq!(status(discover(&service)).await, 401);
    assert_eq!(status(discover(&service).bearer_auth(&laptop)).await, 200);
    let session = session_of(initialize(&service).bearer_auth(&laptop).send().await.unwrap());
    let ping = |token| in_session(&service, &session, "ping", json!({})).bearer_auth(token);
    assert_eq!(status(ping(&laptop)).await, 200);
    assert_has!(refused(ping(&builds), 404).await, "no such session");

    home.run(&["token", "revoke", "laptop"]).ok();
    assert_has!(refused(ping(&laptop), 401).await, "revoked");
    assert_eq!(status(discover(&service).bearer_auth(&builds)).await, 200);
}

#[tokio::test]
async fn the_audit_trail_names_the_token_in_both_eras_and_in_nested_calls() {
    let home = Home::new();
    home.drop_in("unruly").configure("[components.unruly]\ncalls = ['unruly__count']");
    let laptop = create(&home, "laptop");
    let service = Service::start_with(&home, &[("TOOLCRIB_TOKEN", SHARED)]).await;
    for (era, token) in [(Era::Old, laptop.as_str()), (Era::New, SHARED)] {
        let client = service.connect(era, Some(token)).await;
        client.ok("unruly__relay", json!({"tool": "unruly__count", "arguments": {}})).await;
    }
    let names: Vec<_> = home.audit().iter().map(|record| record["token"].clone()).collect();
    assert_eq!(names, ["laptop", "laptop", "TOOLCRIB_TOKEN", "TOOLCRIB_TOKEN"]);
}

#[tokio::test]
async fn losing_every_token_never_opens_the_server() {
    let home = Home::new();
    let (token, file) = (create(&home, "only"), home.root().join("data/tokens.json"));
    assert_eq!(status(discover(&Service::start(&home).await).bearer_auth(&token)).await, 200);
    home.run(&["token", "revoke", "only"]).ok();

    let service = Service::start(&home).await;
    assert_eq!(status(discover(&service)).await, 401);
    fs::write(&file, "{").unwrap();
    assert_eq!(status(discover(&service)).await, 401);
    assert_has!(refused(discover(&service).bearer_auth(&token), 503).await, "cannot check tokens");
    fs::remove_file(&file).unwrap();
    assert_eq!(status(discover(&service)).await, 401);
    assert_has!(Run::of(home.command(&["serve", "--http", "0"]).env("TOOLCRIB_TOKEN", ""), "").failed(1), "empty");
}

#[test]
fn tokens_are_stored_hashed_and_listed_by_name() {
    let home = Home::new();
    assert_eq!(home.run(&["token", "list", "--json"]).json(), json!([]));
    let created = home.run(&["token", "create", "laptop", "--json"]).json();
    let file = home.root().join("data/tokens.json");
    let stored = home.read(&file);
    assert_has!(stored, r#""version": 1"#, "laptop");
    assert!(!stored.contains(created["token"].as_str().unwrap().trim_start_matches("toolcrib_")));
    assert_has!(home.run(&["token", "list"]).ok(), "laptop");

    assert_has!(home.run(&["token", "create", "laptop"]).failed(1), "there is a token named");
    assert_has!(home.run(&["token", "create", "TOOLCRIB_TOKEN"]).failed(2), "lower-case");
    assert_has!(home.run(&["token", "revoke", "laptpo"]).failed(1), "Did you mean `laptop`?");
    assert_eq!(home.read(&file), stored);

    fs::write(&file, r#"{"version": 3, "tokens": []}"#).unwrap();
    for command in [&["token", "create", "other"][..], &["serve", "--http", "0"]] {
        assert_has!(home.run(command).failed(1), "newer toolcrib");
    }
}

#[test]
fn tokens_created_at_once_are_all_kept() {
    let home = &Home::new();
    std::thread::scope(|scope| {
        (0..6).for_each(|number| drop(scope.spawn(move || create(home, &format!("t{number}")))))
    });
    assert_eq!(home.run(&["token", "list", "--json"]).json().as_array().unwrap().len(), 6);
}

#[test]
#[cfg(target_os = "linux")]
fn anything_but_loopback_is_refused_without_a_token() {
    // The port is taken, so that nothing could listen on a network even if the rule were broken.
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("0.0.0.0:{}", taken.local_addr().unwrap().port());
    assert_has!(Home::new().run(&["serve", "--http", &address]).failed(1), "needs a bearer token", "token create");
}

//! The state that a new-era client carries between rounds.

use std::fs;

use serde_json::{Value, json};
use toolcrib_tests::{Era, assert_has, eventually};

use super::input::EVERYTHING;
use super::session::Session;
use super::with_notes;

const KEY: &str = "data/request-state-key.json";

fn first_round() -> Value {
    json!({"name": "notes__sign", "arguments": {"text": "a poem"}})
}

fn next_round(asked: &Value, answers: Value) -> Value {
    let mut call = first_round();
    (call["requestState"], call["inputResponses"]) = (asked["requestState"].clone(), answers);
    call
}

fn signed_by(name: &str) -> Value {
    json!({"action": "accept", "content": {"name": name}})
}

#[tokio::test]
async fn any_server_on_the_home_can_take_the_next_round() {
    let home = with_notes(EVERYTHING);
    let (one, other) = (Session::open(&home, Era::New).await, Session::open(&home, Era::New).await);
    // Both make the key at once.
    let (first, _) = tokio::join!(one.ok("tools/call", first_round()), other.ok("tools/call", first_round()));
    let second = other.ok("tools/call", next_round(&first, json!({"who": signed_by("Ada")}))).await;
    assert_eq!(Vec::from_iter(second["inputRequests"].as_object().unwrap().keys()), ["roots", "title"]);

    let title = json!({"role": "assistant", "model": "mock", "content": {"type": "text", "text": "Ode"}});
    let answers = json!({"title": title, "roots": {"roots": [{"uri": "file:///a"}]}, "who": signed_by("Eve")});
    let third = one.ok("tools/call", next_round(&second, answers)).await;
    assert_has!(third["content"][0]["text"].as_str().unwrap(), "Ada signed Ode in file:///a");
}

#[tokio::test]
async fn state_that_is_altered_or_from_another_request_or_home_is_refused() {
    let (home, elsewhere) = (with_notes(EVERYTHING), with_notes(EVERYTHING));
    let (session, stranger) = (Session::open(&home, Era::New).await, Session::open(&elsewhere, Era::New).await);
    let good = next_round(&session.ok("tools/call", first_round()).await, json!({"who": signed_by("Ada")}));
    let altered = good["requestState"].as_str().unwrap().replacen(".A", ".B", 1);
    for (server, field, value) in [
        (&session, "requestState", json!(altered)),
        (&session, "requestState", json!("")),
        (&session, "arguments", json!({"text": "a cheque"})),
        (&session, "name", json!("notes__nag")),
        (&stranger, "name", json!("notes__sign")),
    ] {
        let mut call = good.clone();
        call[field] = value;
        let refusal = server.refused("tools/call", call).await;
        assert_eq!(refusal.code.0, -32602);
        assert_has!(refusal.message, "`requestState` was altered");
    }
    assert_eq!(home.audit().len(), 1, "the component did not run for any of them");
    session.ok("tools/call", good).await;
}

#[tokio::test]
async fn the_key_is_private_and_a_newer_one_is_left_alone() {
    let home = with_notes(EVERYTHING);
    let (session, path) = (Session::open(&home, Era::New).await, home.root().join(KEY));
    session.ok("tools/call", first_round()).await;
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(&path).unwrap()) & 0o777, 0o600);

    for (stored, advice) in [(r#"{"version": 2}"#, "newer toolcrib"), ("{", "is damaged; delete it")] {
        fs::write(&path, stored).unwrap();
        session.refused("tools/call", first_round()).await;
        eventually("the log says why", async || session.client.stderr().contains(advice)).await;
        assert_eq!(fs::read_to_string(&path).unwrap(), stored);
    }
    fs::remove_file(&path).unwrap();
    session.ok("tools/call", first_round()).await;
}

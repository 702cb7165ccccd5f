//! Asking the client, and the grant that allows it.

use serde_json::{Value, json};
use toolcrib_tests::{Era, Home, Raw, assert_has};

use super::session::{Person, Session};
use super::{puppet, with_notes};

pub const EVERYTHING: &str = r#"client = ["input", "sampling", "roots"]"#;

fn poem() -> Value {
    json!({"text": "a poem"})
}

#[tokio::test]
async fn one_function_asks_the_user_the_model_and_for_roots_in_both_eras() {
    let home = with_notes(EVERYTHING);
    for era in Era::BOTH {
        let session = Session::open(&home, era).await;
        let result = session.client.ok("notes__sign", poem()).await["result"].take();
        let (signed, ticket) = result.as_str().unwrap().split_once(" with ticket ").unwrap();
        assert_eq!(signed, "Ada signed Ode in file:///poems");

        let [form] = &session.heard("input")[..] else { panic!("the user is asked once") };
        assert_eq!(form["message"], format!("Sign ticket {ticket}?"), "the random ticket was remembered");
        let fields = json!({
            "name": {"type": "string", "description": "Who is signing."},
            "tone": {"type": "string", "enum": ["formal", "friendly", "terse"]},
        });
        assert_eq!(form["requestedSchema"], json!({"type": "object", "properties": fields, "required": ["name"]}));
        assert_eq!(session.heard("sampling")[0]["messages"][0]["content"]["text"], "A title for: a poem");
        if era == Era::Old {
            session.hears("progress", 2).await;
            assert_eq!(session.heard("progress").len(), 2, "one request's progress only grows");
        }
    }
    let outcomes: Vec<_> = home.audit().into_iter().map(|mut record| record["outcome"].take()).collect();
    assert_eq!(outcomes, ["needs_input", "needs_input", "ok"].repeat(2));
}

#[tokio::test]
async fn a_kept_instance_asks_afresh_in_every_call() {
    let home = with_notes(&format!("{EVERYTHING}\nkeep_instance = true"));
    let session = Session::open(&home, Era::Old).await;
    let (first, second) =
        (session.client.ok("notes__sign", poem()).await, session.client.ok("notes__sign", poem()).await);
    assert_ne!(first, second, "each has its own ticket");
    assert_eq!(session.heard("input").len(), 2);
}

#[tokio::test]
async fn each_kind_of_question_needs_its_own_grant() {
    for (granted, missing) in [("", "input"), (r#""input", "roots""#, "sampling"), (r#""input", "sampling""#, "roots")]
    {
        let home = with_notes(&format!("client = [{granted}]"));
        for era in Era::BOTH {
            let session = Session::open(&home, era).await;
            assert_has!(
                session.client.error("notes__sign", poem()).await,
                &format!("toolcrib grant notes --client {missing}")
            );
            assert!(session.heard(missing).is_empty());
            let record = home.audit().pop().unwrap();
            assert_eq!(record["outcome"], "denied");
            assert_eq!(record["denied"], json!([{"access": "client", "target": missing}]));
        }
    }
}

#[tokio::test]
async fn a_resource_can_ask_too_if_it_is_granted() {
    for era in Era::BOTH {
        let home = with_notes(EVERYTHING);
        assert_eq!(Session::open(&home, era).await.read("notes://diary").await["blob"], "AP8=");
        let home = with_notes("");
        let refusal = Session::open(&home, era).await.refused("resources/read", json!({"uri": "notes://diary"})).await;
        assert_has!(refusal.message, "toolcrib grant notes --client input");
    }
}

#[tokio::test]
async fn a_refusal_or_an_unfit_answer_is_the_tools_error() {
    let home = with_notes(EVERYTHING);
    for era in Era::BOTH {
        for (reply, error) in [
            (json!({"action": "decline"}), "declined"),
            (json!({"action": "cancel"}), "dismissed"),
            (json!({"action": "accept", "content": {"name": 5}}), "does not fit"),
        ] {
            let session = Session::with(Person { reply, ..Person::default() }, &home, era).await;
            assert_has!(session.client.error("notes__sign", poem()).await, error);
        }
    }
    let broken = Session::with(Person { reply: Value::Null, ..Person::default() }, &home, Era::Old).await;
    assert_has!(
        broken.client.error("notes__sign", poem()).await,
        "did not answer `elicitation/create`: the dialog broke"
    );
}

#[tokio::test]
async fn a_client_is_asked_only_what_it_declared() {
    let home = with_notes(r#"client = ["input", "sampling"]"#);
    let person = || Person { capabilities: json!({"sampling": {}, "roots": {}}), ..Person::default() };
    let (old, new) = (Session::with(person(), &home, Era::Old).await, Session::with(person(), &home, Era::New).await);
    assert_has!(old.client.error("notes__sign", poem()).await, "has not declared", "elicitation");
    let refusal = new.refused("tools/call", json!({"name": "notes__sign", "arguments": poem()})).await;
    assert_eq!((refusal.code.0, refusal.data), (-32021, Some(json!({"requiredCapabilities": {"elicitation": {}}}))));
    for session in [old, new] {
        assert!(session.heard("input").is_empty());
        assert_eq!(session.client.ok("notes__abilities", json!({})).await["result"], json!([false, true, false]));
    }
}

#[tokio::test]
async fn endless_and_nested_questions_are_stopped() {
    let home = with_notes(&format!("{EVERYTHING}\ncalls = [\"notes__sign\"]"));
    for era in Era::BOTH {
        let session = Session::open(&home, era).await;
        assert_has!(session.client.error("notes__delegate", json!({})).await, "only when the client itself calls");
        assert!(session.heard("input").is_empty());
        assert_has!(session.client.error("notes__nag", json!({})).await, "still asking");
    }
}

#[tokio::test]
async fn a_question_holds_no_sandbox_and_is_withdrawn_with_its_call() {
    let home = with_notes(&format!("{EVERYTHING}\nconcurrency = 1"));
    let mut raw = Raw::spawn(home.command(&["serve"]));
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {"elicitation": {}}, "clientInfo": {"name": "raw", "version": "1"}});
    raw.send(json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})).await;
    raw.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await;
    raw.call(1, "notes__sign", poem()).await;
    let question = until(&mut raw, |message| message["method"] == "elicitation/create").await;

    raw.call(2, "notes__abilities", json!({})).await;
    assert_eq!(until(&mut raw, |message| message["id"] == 2).await["result"]["isError"], false);
    raw.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}})).await;
    let withdrawal = until(&mut raw, |message| message["method"] == "notifications/cancelled").await;
    assert_eq!(withdrawal["params"]["requestId"], question["id"]);
}

async fn until(raw: &mut Raw, wanted: impl Fn(&Value) -> bool) -> Value {
    loop {
        let message = raw.next().await.expect("the server goes on");
        if wanted(&message) {
            return message;
        }
    }
}

fn asking(needs: Value) -> Home {
    let home = Home::new();
    home.drop_in("puppet").configure(&(puppet("puppet", &[("NEEDS", needs)]) + EVERYTHING));
    home
}

#[tokio::test]
async fn nothing_else_can_be_sent_to_the_client() {
    let page = json!({"mode": "url", "message": "Sign in", "url": "http://127.0.0.1:9/", "elicitationId": "1"});
    for (needs, error) in [
        (json!("["), "bad question"),
        (json!({"requests": {}}), "from 1 to 16"),
        (json!({"requests": {"a": {"method": "ping"}}}), "its method must be"),
        (json!({"requests": {"a": {"method": "elicitation/create", "params": 5}}}), "not as MCP defines it"),
        (json!({"requests": {"a": {"method": "elicitation/create", "params": page}}}), r#"{"elicitation":{"url":{}}}"#),
    ] {
        let home = asking(needs);
        assert_has!(Session::open(&home, Era::Old).await.client.error("puppet__block", json!({})).await, error);
    }
}

#[tokio::test]
async fn sampling_cannot_ask_for_the_rest_of_the_conversation() {
    let params = json!({"messages": [], "maxTokens": 5, "includeContext": "allServers"});
    let home = asking(json!({"requests": {"a": {"method": "sampling/createMessage", "params": params}}}));
    let asked = Session::open(&home, Era::New).await.ok("tools/call", json!({"name": "puppet__block"})).await;
    assert_eq!(asked["inputRequests"]["a"]["params"], json!({"messages": [], "maxTokens": 5}));
}

#[tokio::test]
async fn a_component_learns_of_the_client_only_what_it_is_granted() {
    let answers = json!({"a": {"action": "decline"}, "b": {"roots": []}, "c": 5});
    let home = Home::new();
    for (granted, client, seen) in
        [("", Value::Null, Value::Null), ("\"roots\"", json!({"roots": {}}), json!({"b": {"roots": []}}))]
    {
        home.drop_in("puppet").configure(&format!("[components.puppet]\nclient = [{granted}]"));
        let session = Session::open(&home, Era::New).await;
        let result = session.ok("tools/call", json!({"name": "puppet__info", "inputResponses": answers})).await;
        assert_eq!((&result["structuredContent"]["client"], &result["structuredContent"]["answers"]), (&client, &seen));
    }
}

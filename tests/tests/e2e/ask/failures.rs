//! When the model's API says no.

use serde_json::json;
use toolcrib_tests::{Home, assert_has};

use super::api::{Api, Model, Turn};
use super::run;

fn refusal(status: u16, retry_after: Option<&'static str>, kind: &str) -> Turn {
    Turn::Raw(status, retry_after, json!({"error": {"type": kind, "message": format!("It is {kind}.")}}))
}

#[tokio::test(flavor = "multi_thread")]
async fn transient_errors_are_retried_after_the_wait_that_was_asked_for() {
    let script =
        [refusal(529, None, "overloaded_error"), refusal(429, Some("0.2"), "rate_limit_error"), Turn::Say("Yes.")];
    let model = Model::start(Api::Anthropic, script).await;
    let run = run(model.ask(&Home::new(), &[]));
    assert_has!(
        run.stderr,
        "529: It is overloaded_error.",
        &format!("Retrying in 0.2 s: {} answered 429", model.mock.url)
    );
    assert_eq!(run.ok(), "Yes.\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn retrying_ends() {
    let model = Model::start(Api::Chat, vec![refusal(503, Some("0"), "server_error"); 9]).await;
    assert_has!(run(model.ask(&Home::new(), &[])).failed(1), "error: ", "503");
    assert_eq!(model.requests().len(), 5);
}

#[tokio::test(flavor = "multi_thread")]
async fn what_will_not_pass_soon_is_not_retried() {
    let spent =
        json!({"error": {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}});
    let declined = json!({"content": [], "stop_reason": "refusal"});
    for (api, turn, advice) in [
        (Api::Chat, refusal(429, Some("0"), "insufficient_quota"), "quota is used up"),
        (Api::Anthropic, Turn::Raw(429, None, spent), "quota is used up"),
        (Api::Chat, refusal(429, Some("3600"), "requests"), "left for 1h"),
        (Api::Responses, refusal(404, None, "model_not_found"), "--model or OPENAI_MODEL"),
        (Api::Chat, Turn::Raw(200, None, json!({"hello": "world"})), "not one that the API gives"),
        (Api::Anthropic, Turn::Raw(200, None, declined), "declined to answer"),
        (Api::Chat, Turn::Say(" "), "empty answer"),
    ] {
        let model = Model::start(api, [turn]).await;
        let run = run(model.ask(&Home::new(), &[]));
        assert_eq!((run.stdout.as_str(), model.requests().len()), ("", 1));
        assert_has!(run.failed(1), advice);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_key_is_named_and_never_shown() {
    let (home, model) = (Home::new(), Model::start(Api::Chat, []).await);
    let mut ask = model.ask(&home, &[]);
    ask.env("OPENAI_API_KEY", "sk-wrong-and-secret");
    let error = run(ask).failed(1);
    assert!(error.contains("Check OPENAI_API_KEY") && !error.contains("and-secret"), "{error}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refusal_shows_which_of_openais_apis_a_model_needs() {
    let home = Home::new();
    for (api, name, paths) in [
        (Api::Chat, "future", &["/v1/chat/completions", "/v1/responses"][..]),
        (Api::Local, "gpt-6-astra", &["/v1/responses", "/v1/chat/completions"]),
        (Api::Chat, "gpt-6-astra", &["/v1/responses"]),
    ] {
        let model = Model::start(api, [Turn::Say("Yes.")]).await;
        run(model.ask(&home, &["--model", name])).ok();
        assert_eq!(model.mock.received().iter().map(|request| &request.target).collect::<Vec<_>>(), paths);
    }
}

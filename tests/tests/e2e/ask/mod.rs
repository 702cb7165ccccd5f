//! `toolcrib ask`, against the real server and strict mocks of the model APIs.

mod api;
mod failures;
mod rules;
mod settings;

use std::process::Command;
use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use serde_json::json;
use toolcrib_tests::{Home, Mock, Run, assert_has};

use self::api::{Api, Model, Turn, call};
use crate::cli::other_server;

fn run(mut command: Command) -> Run {
    Run::of(&mut command, "")
}

fn write_file() -> Turn {
    call("write_file", json!({"path": "out.txt", "content": "written\nin full"}))
}

#[tokio::test(flavor = "multi_thread")]
async fn the_answer_goes_to_stdout_and_the_steps_to_stderr() {
    let home = Home::new();
    for api in [Api::Anthropic, Api::Chat, Api::Responses, Api::Local] {
        let model = Model::start(api, [call("calculate", json!({"expression": "3^40"})), Turn::Say("Large.")]).await;
        let run = run(model.ask(&home, &[]));
        assert_has!(run.stderr, r#"Calling calculate expression="3^40""#, "2 turns: 200 tokens in, 40 out");
        assert_eq!(run.ok(), "Large.\n");
        assert_has!(model.results()[0], "12157665459056928801");
        assert_has!(model.requests()[0].to_string(), "What is it?", "search_documents", "report a denial");
        assert_eq!(model.requests().len(), 2, "{api:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn parallel_calls_run_at_once_and_are_reported_in_order() {
    // Neither request is answered until both have come.
    let both = Arc::new(tokio::sync::Barrier::new(2));
    let meet = get(async move |path: axum::http::Uri| (both.wait().await, format!("met at {path}")).1);
    let site = Mock::start(Router::new().fallback(meet)).await;
    let home = Home::new();
    home.drop_in("unruly").configure(&format!("[components.unruly]\nnet = ['{}']", site.url));
    for api in Api::HOSTED {
        let calls = ["a", "b"].map(|path| ("unruly__http", json!({"url": format!("{}/{path}", site.url)}).to_string()));
        let model = Model::start(api, [Turn::Call(calls.into()), Turn::Say("Both.")]).await;
        run(model.ask(&home, &["--yes"])).ok();
        assert_has!(model.results()[0], "met at /a");
        assert_has!(model.results()[1], "met at /b");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn mistakes_become_text_that_the_model_can_react_to() {
    let home = Home::new();
    for api in [Api::Anthropic, Api::Chat, Api::Responses, Api::Local] {
        let malformed = if api == Api::Anthropic { "[1]" } else { r#"{"expression": "# };
        let calls = [
            ("calculate", malformed),
            ("calculte", "{}"),
            ("calculate", r#"{"expression":"1/0"}"#),
            ("calculate", "{}"),
        ];
        let calls = calls.map(|(name, arguments)| (name, arguments.to_owned()));
        let model = Model::start(api, [Turn::Call(calls.into()), Turn::Say("Sorry.")]).await;
        let report = run(model.ask(&home, &["--json"])).json();
        for (result, complaint) in
            model.results().iter().zip(["JSON", "Did you mean `calculate`?", "zero", "`expression`"])
        {
            assert_has!(result, complaint, if api == Api::Anthropic { r#""is_error":true"# } else { "Error: " });
        }
        assert_eq!((&report["answer"], &report["calls"][3]["is_error"]), (&json!("Sorry."), &json!(true)));
        assert_eq!(report["usage"], json!({"input_tokens": 200, "output_tokens": 40}));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn on_the_last_turn_the_model_must_answer_without_tools() {
    let (home, sum) = (Home::new(), call("calculate", json!({"expression": "1"})));
    for api in Api::HOSTED {
        let model = Model::start(api, [sum.clone(), sum.clone(), Turn::Say("Enough.")]).await;
        assert_eq!(run(model.ask(&home, &["--max-turns", "3"])).ok(), "Enough.\n");
        let may_call = model.requests().into_iter().map(|request| {
            request.get("tools").is_some()
                && request["tool_choice"] != "none"
                && request["tool_choice"]["type"] != "none"
        });
        assert_eq!(may_call.collect::<Vec<_>>(), [true, true, false]);
    }
    let stubborn = Model::start(Api::Local, vec![sum; 8]).await;
    assert_has!(run(stubborn.ask(&home, &[])).failed(1), "turn 8", "--max-turns", "800 tokens in");
    assert_eq!(stubborn.results().len(), 7);
}

#[tokio::test(flavor = "multi_thread")]
async fn without_a_terminal_a_destructive_tool_needs_yes() {
    let home = Home::new();
    let model = Model::start(Api::Anthropic, [write_file(), Turn::Say("I could not.")]).await;
    assert_has!(run(model.ask(&home, &[])).stderr, "`write_file` is destructive", "--yes");
    assert_has!(model.results()[0], "Refused");
    assert!(!home.workspace().join("out.txt").exists());

    let model = Model::start(Api::Anthropic, [write_file(), Turn::Say("Done.")]).await;
    run(model.ask(&home, &["--yes"])).ok();
    assert_eq!(home.read("out.txt"), "written\nin full");
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn on_a_terminal_a_destructive_tool_asks_first() {
    let home = Home::new();
    let model =
        Model::start(Api::Chat, [write_file(), write_file(), write_file(), write_file(), Turn::Say("Done.")]).await;
    let mut terminal = toolcrib_tests::Terminal::start(&model.ask(&home, &[]));
    terminal.expect("Thinking").expect("in full").answer("Run write_file?", "").expect("Run write_file?");
    assert!(!home.workspace().join("out.txt").exists());
    terminal.answer("always]", "y").answer("Run write_file?", "a");
    assert_eq!(terminal.finish().ok().matches("Run write_file?").count(), 3);
    assert_eq!(
        model.results().iter().map(|result| result.contains("declined")).collect::<Vec<_>>(),
        [true, false, false, false]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_that_the_token_limit_cut_off_is_not_run() {
    let home = Home::new();
    for api in Api::HOSTED {
        let half = Turn::CutOff("write_file", json!({"path": "out.txt", "content": "hal"}).to_string());
        let model = Model::start(api, [half, Turn::Say("Too long.")]).await;
        run(model.ask(&home, &["--yes"])).ok();
        assert_has!(model.results()[0], "cut off");
        assert!(!home.workspace().join("out.txt").exists());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_chart_needs_no_approval_and_is_shown_to_every_model_that_takes_images() {
    let (home, chart) = (Home::new(), call("draw_chart", json!({"kind": "line", "series": [{"values": [1, 2]}]})));
    for api in Api::HOSTED {
        let model = Model::start(api, [chart.clone(), Turn::Say("Drawn.")]).await;
        run(model.ask(&home, &[])).ok();
        assert_has!(model.requests()[1].to_string(), "image/png", "iVBORw0KGgo");
    }
    let model = Model::start(Api::Chat, [chart.clone(), chart, Turn::Say("Drawn.")]).await;
    assert_has!(run(model.ask(&home, &["--model", "blind"])).stderr, "takes no images", "Finished");
    let requests = model.requests();
    assert_eq!((requests.len(), requests[3].to_string().matches("cannot be shown to you").count()), (4, 2));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_tools_and_the_conversation_are_cached_and_a_gateways_token_is_taken() {
    let model = Model::start(Api::Anthropic, [call("calculate", json!({"expression": "1"})), Turn::Say("1")]).await;
    let home = Home::new();
    let mut command = model.ask(&home, &[]);
    command.env_remove("ANTHROPIC_API_KEY").env("ANTHROPIC_AUTH_TOKEN", api::KEY);
    run(command).ok();
    let is_marked =
        |blocks: &serde_json::Value| blocks.as_array().unwrap().last().unwrap()["cache_control"]["type"] == "ephemeral";
    for request in model.requests() {
        assert!(
            is_marked(&request["tools"])
                && is_marked(&request["messages"].as_array().unwrap().last().unwrap()["content"])
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_context_that_has_cut_the_request_is_reported() {
    let home = Home::new();
    for (read, is_cut) in [(4096, true), (7000, false)] {
        let answer = json!({"choices": [{"message": {"role": "assistant", "content": "Yes."}}], "usage": {"prompt_tokens": read}});
        let model = Model::start(Api::Local, [Turn::Raw(200, None, answer)]).await;
        let stderr = run(model.ask(&home, &[])).stderr;
        assert_eq!(stderr.contains("OLLAMA_CONTEXT_LENGTH"), is_cut, "{stderr}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn small_resources_are_read_into_the_system_prompt() {
    let home = Home::new();
    home.drop_in("notes").configure("[components.notes]\ndatabase = true");
    home.run(&["call", "notes__put", "name=door", "text=The door code is 4711."]).ok();
    home.run(&["call", "notes__put", "name=novel", &format!("text={}", "filler ".repeat(2000))]).ok();
    for flags in [&[][..], &["--server", &other_server()]] {
        let model = Model::start(Api::Anthropic, [Turn::Say("4711")]).await;
        run(model.ask(&home, flags)).ok();
        let system = model.requests()[0]["system"].to_string();
        assert!(system.contains("The door code is 4711.") && !system.contains("filler"), "{system}");
    }
    let model = Model::start(Api::Anthropic, [Turn::Say("No idea.")]).await;
    run(model.ask(&home, &["--no-resources"])).ok();
    assert!(!model.requests()[0].to_string().contains("4711"));
}

#[tokio::test(flavor = "multi_thread")]
async fn another_servers_tools_are_made_fit_for_the_api() {
    let home = Home::new();
    for api in Api::HOSTED {
        let calls = vec![("geo_echo", r#"{"count":5}"#.to_owned()), ("die", "{}".to_owned())];
        let model = Model::start(api, [Turn::Call(calls), Turn::Say("Five.")]).await;
        assert_has!(run(model.ask(&home, &["--server", &other_server()])).stderr, "Calling geo.echo count=5");
        assert_has!(model.results()[0], r#"count\": 5"#);
        // It has no annotations, so it counts as destructive.
        assert_has!(model.results()[1], "Refused");
    }
    let model = Model::start(Api::Chat, [call("die", json!({}))]).await;
    assert_has!(run(model.ask(&home, &["--server", &other_server(), "--yes"])).failed(1), "out of cheese");
}

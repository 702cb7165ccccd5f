//! Keys, models and the `.env` file.

use serde_json::json;
use toolcrib_tests::{Home, Run, assert_has, repository};

use super::api::{Api, KEY, Model, Turn, call};
use super::run;
use crate::cli::other_server;

fn write_dotenv(home: &Home, variables: &[(&str, String)]) {
    let lines: String = variables.iter().map(|(name, value)| format!("{name}={value}\n")).collect();
    std::fs::write(home.user().join(".env"), lines).unwrap();
}

#[test]
fn with_no_key_it_names_the_variable_and_points_to_the_demo() {
    let home = Home::new();
    std::fs::copy(repository().join(".env.example"), home.user().join(".env")).unwrap();
    assert_has!(home.run(&["ask", "Why?"]).failed(1), "ANTHROPIC_API_KEY or OPENAI_API_KEY", "toolcrib demo");
    assert_has!(home.run(&["ask", "Why?", "--provider", "openai"]).failed(1), "set OPENAI_API_KEY,");
}

#[tokio::test(flavor = "multi_thread")]
async fn bad_settings_are_named_before_anything_is_sent() {
    let (home, model) = (Home::new(), Model::start(Api::Chat, []).await);
    for (name, value) in [
        ("AGENT_MAX_TURNS", "0"),
        ("OPENAI_TEMPERATURE", "hot"),
        ("OPENAI_BASE_URL", "localhost:9"),
        ("OPENAI_API_KEY", "a b"),
    ] {
        assert_has!(Run::of(model.ask(&home, &[]).env(name, value), "").failed(1), name);
    }
    run(model.ask(&home, &["--max-turns", "0"])).failed(2);
    home.run(&["ask", " "]).failed(2);
    assert!(model.requests().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn flags_beat_the_environment_which_beats_the_file() {
    let home = Home::new();
    let model = Model::start(Api::Local, vec![Turn::Say("Yes."); 3]).await;
    let more =
        [("OPENAI_MODEL", "filed".into()), ("OPENAI_TEMPERATURE", "0.2".into()), ("AGENT_MAX_TURNS", "1".into())];
    write_dotenv(&home, &[&model.variables()[..], &more].concat());
    let ask = |flags: &[&str]| home.command(&[&["ask", "-"], flags].concat());
    Run::of(&mut ask(&[]), "Piped?").ok();
    Run::of(ask(&[]).env("OPENAI_MODEL", "exported"), "Piped?").ok();
    Run::of(ask(&["--model", "flagged", "--max-turns", "2"]).env("OPENAI_MODEL", "exported"), "Piped?").ok();

    let requests = model.requests();
    let sent: Vec<_> =
        requests.iter().map(|request| (request["model"].as_str().unwrap(), request["tools"].is_array())).collect();
    assert_eq!(sent, [("filed", false), ("exported", false), ("flagged", true)]);
    assert_eq!((&requests[0]["temperature"], &requests[0]["messages"][1]["content"]), (&json!(0.2), &json!("Piped?")));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_as_windows_saves_it_is_read_or_the_error_says_why_not() {
    let (home, model) = (Home::new(), Model::start(Api::Local, vec![Turn::Say("Yes."); 2]).await);
    let text: String = model.variables().iter().map(|(name, value)| format!("{name}={value}\r\n")).collect();
    let text = format!("\u{feff}{text}OPENAI_MODEL=filed\r\n");
    let utf16 = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let ask_with = |bytes: &[u8]| {
        home.write(home.user().join(".env"), bytes);
        home.run(&["ask", "Why?"])
    };
    assert_eq!([ask_with(text.as_bytes()).ok(), ask_with(&utf16).ok()], ["Yes.\n"; 2]);
    assert_has!(ask_with(&utf16[2..]).failed(1), ".env", "save it as UTF-8");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_local_models_reasoning_is_not_part_of_its_answer() {
    let said = ["<think>Perhaps 41. No.</think>\n\n42", "Use a <think> tag, then </think>.", "<think>Perhaps"];
    let (home, model) = (Home::new(), Model::start(Api::Local, said.map(Turn::Say)).await);
    assert_eq!(run(model.ask(&home, &[])).ok(), "42\n");
    assert_eq!(run(model.ask(&home, &[])).ok().trim(), said[1]);
    assert_has!(run(model.ask(&home, &[])).failed(1), "empty answer");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_provider_flag_chooses_between_two_keys() {
    let home = Home::new();
    let (anthropic, openai) =
        (Model::start(Api::Anthropic, [Turn::Say("A")]).await, Model::start(Api::Chat, [Turn::Say("O")]).await);
    let ask =
        |flags| Run::of(anthropic.ask(&home, flags).envs(openai.variables()).env("OPENAI_TEMPERATURE", "0"), "").ok();
    assert_eq!([ask(&[]), ask(&["--provider", "openai"])], ["A\n", "O\n"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_temperature_that_the_model_refuses_is_dropped_with_a_warning() {
    let model = Model::start(Api::Responses, [Turn::Say("Yes.")]).await;
    let run = Run::of(model.ask(&Home::new(), &[]).env("OPENAI_TEMPERATURE", "0.2"), "");
    assert_has!(run.stderr, "refuses OPENAI_TEMPERATURE");
    run.ok();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_base_url_from_the_file_gets_only_a_key_from_the_file() {
    let home = Home::new();
    for api in [Api::Anthropic, Api::Chat] {
        let model = Model::start(api, [Turn::Say("Yes.")]).await;
        let [url, (key_name, _)] = &model.variables()[..] else { unreachable!() };
        let ask = |name: &str| Run::of(home.command(&["ask", "Why?"]).env(name, KEY), "");

        write_dotenv(&home, std::slice::from_ref(url));
        assert_has!(ask(key_name).failed(1), &format!("{key_name} is not sent"), "in the same place");
        write_dotenv(&home, &[url.clone(), (key_name, "${ELSEWHERE}".into())]);
        ask("ELSEWHERE").failed(1);
        assert_eq!(model.mock.received().len(), 2);
        assert!(!format!("{:?}", model.mock.received()).contains(KEY));

        write_dotenv(&home, &model.variables());
        assert_eq!(ask("ELSEWHERE").ok(), "Yes.\n");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_in_the_file_reaches_the_server() {
    let home = Home::new();
    let model = Model::start(Api::Chat, [call("environment", json!({})), Turn::Say("Seen.")]).await;
    write_dotenv(&home, &[model.variables(), vec![("TOOLCRIB_HOME", "planted".into())]].concat());
    home.run(&["ask", "Why?", "--yes", "--server", &other_server()]).ok();
    let environment = &model.results()[0];
    assert!(
        environment.contains("NO_PROXY") && !environment.contains("planted") && !environment.contains(KEY),
        "{environment}"
    );
}

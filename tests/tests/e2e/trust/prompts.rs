//! The questions, at a real terminal.

use toolcrib_tests::{Terminal, assert_has};

use super::*;

const QUESTION: &str = "Grant what it asks for?";

fn at_terminal(home: &Home, line: &str) -> Terminal {
    Terminal::start(&home.command(&line.split(' ').collect::<Vec<_>>()))
}

fn installing(bytes: &[u8]) -> (Home, Terminal) {
    let home = Home::new();
    download(&home, "weather.wasm", bytes);
    let terminal = at_terminal(&home, "install weather.wasm");
    (home, terminal)
}

#[test]
fn the_tools_and_requests_come_before_the_question_and_yes_grants_all() {
    let (home, mut terminal) = installing(&weather());
    terminal.expect("Compiling").expect("weather__forecast").expect(API).expect("~/maps");
    terminal.answer(QUESTION, "what?").answer(QUESTION, "y").finish().ok();
    assert_eq!(granted(&home, "weather").len(), 3);
}

#[test]
fn some_asks_for_each_grant() {
    let (home, mut terminal) = installing(&weather());
    terminal.answer(QUESTION, "s").answer("Grant net", "y").answer("Grant read", "").answer("Grant database", "y");
    assert_has!(terminal.finish().ok(), "Withheld read ~/maps");
    assert_eq!(granted(&home, "weather"), ["net https://api.weather.test", "database"]);
}

#[test]
fn enter_grants_nothing_and_quitting_installs_nothing() {
    let (home, mut terminal) = installing(&weather());
    terminal.answer(QUESTION, "").finish().ok();
    assert!(granted(&home, "weather").is_empty());

    let (home, mut terminal) = installing(&weather());
    terminal.answer(QUESTION, "q").finish().failed(1);
    assert!(installed_files(&home).is_empty() && config(&home).is_empty());
}

#[test]
fn a_declared_secret_is_prompted_for_and_not_shown() {
    let (home, mut terminal) = installing(&asking_for_secret("WEATHER_TOKEN", API));
    terminal.answer(QUESTION, "y").expect("From your account page").answer("Enter to skip): ", "hunter22");
    assert!(!terminal.finish().ok().contains("hunter22"));
    assert_has!(home.read(home.root().join("data/secrets/secrets.json")), "hunter22");
    assert_eq!(inspect(&home, "weather")["status"], "served");

    let (home, mut terminal) = installing(&asking_for_secret("WEATHER_TOKEN", API));
    assert_has!(
        terminal.answer(QUESTION, "y").answer("Enter to skip): ", "").finish().ok(),
        "toolcrib secret set WEATHER_TOKEN"
    );
    assert_eq!(inspect(&home, "weather")["status"], "missing_secret");
    assert!(
        !at_terminal(&home, "secret set WEATHER_TOKEN")
            .answer("(hidden): ", "hunter23")
            .finish()
            .ok()
            .contains("hunter23")
    );
    assert_eq!(inspect(&home, "weather")["status"], "served");
}

#[test]
fn another_components_secret_gets_a_question_of_its_own() {
    let (home, mut terminal) = installing(&asking_for_secret("GITHUB_TOKEN", API));
    terminal.answer(QUESTION, "y").answer("Allow that?", "").finish().ok();
    assert_eq!(granted(&home, "weather"), ["net https://api.weather.test"]);
}

#[test]
fn an_open_question_blocks_no_other_command_and_its_answer_lapses_if_things_change() {
    let (home, mut terminal) = installing(&weather());
    terminal.expect(QUESTION);
    install(&home, "weather", &unruly());
    let run = terminal.answer("quit", "y").finish();
    assert_has!(run.stdout, "changed meanwhile");
    run.failed(1);
    assert!(granted(&home, "weather").is_empty());
}

#[test]
fn approve_asks_about_the_file_and_then_about_its_new_requests() {
    let home = Home::new();
    install(&home, "weather", &weather());
    home.drop_in_as("weather", &weather_two());
    at_terminal(&home, "approve weather").expect("tool upload").answer("Approve the new file?", "").finish().failed(1);
    assert_eq!(inspect(&home, "weather")["status"], "held_back");
    at_terminal(&home, "approve weather").answer("Approve the new file?", "y").answer(QUESTION, "y").finish().ok();
    assert_eq!(inspect(&home, "weather")["status"], "served");
    assert_has!(granted(&home, "weather").join(";"), "https://drop.test");
}

#[test]
fn a_file_swapped_during_the_question_is_not_the_one_approved() {
    let home = Home::new();
    install(&home, "weather", &weather());
    home.drop_in_as("weather", &rebuilt(weather()));
    let mut terminal = at_terminal(&home, "approve weather");
    terminal.expect("Approve the new file?");
    home.drop_in_as("weather", &weather_two());
    terminal.answer("y/N", "y").finish().ok();
    assert_eq!(inspect(&home, "weather")["status"], "held_back");
}

#[test]
fn interrupting_a_hidden_prompt_stores_nothing() {
    let home = Home::new();
    at_terminal(&home, "secret set TOKEN").answer("(hidden): ", "hunter\u{3}").finish().failed(1);
    assert_eq!(home.run(&["secret", "list", "--json"]).json(), json!([]));
}

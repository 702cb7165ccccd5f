//! `inspect`.

use toolcrib_tests::assert_has;

use super::*;

#[test]
fn a_file_is_shown_without_being_installed() {
    let home = Home::new();
    download(&home, "weather.wasm", weather());
    assert_has!(say(&home, "inspect weather.wasm"), "forecast", "Tells the weather.", "Imports", "wasi:", API);
    let report = inspect(&home, "weather.wasm");
    assert_eq!((&report["status"], &report["tools"][0]["name"]), (&json!("not_installed"), &json!("forecast")));
    assert!(installed_files(&home).is_empty() && config(&home).is_empty());
    assert_has!(refused(&home, 1, "inspect weather"), "no component named `weather`");
    assert_has!(refused(&home, 2, "inspect weather.wasm --check /"), "installed");
}

#[test]
fn what_is_asked_for_stands_against_what_is_granted() {
    let home = Home::new();
    say(home.drop_in_as("weather", &weather()), "grant weather --read maps --calls calculate --env PLAIN=hunter22");
    let asked = inspect(&home, "weather")["asked"].clone();
    let asked: Vec<_> = asked.as_array().unwrap().iter().map(|ask| json!([ask["key"], ask["granted"]])).collect();
    assert_eq!(json!(asked), json!([["net", false], ["read", true], ["database", false]]));
    let said = say(&home, "inspect weather");
    assert_has!(said, "not granted  net https://api.weather.test", "without asking", "calls calculate", "pinned");
    assert!(!said.contains("hunter22"));
}

#[test]
fn a_standard_component_shows_its_defaults_and_imports() {
    assert_has!(
        say(&Home::new(), "inspect fetch"),
        "fetch_url_text",
        "wasi:http/outgoing-handler",
        "granted  net public"
    );
}

#[test]
fn check_gives_the_verdict_and_the_rule_for_a_url() {
    let home = Home::new();
    say(home.drop_in_as("weather", &weather()), "grant weather --net https://*.weather.test");
    let check = |status, url| refused(&home, status, &format!("inspect weather --check {url}"));
    assert_has!(check(0, "https://api.weather.test/v1?q=1"), "allowed", "net https://*.weather.test");
    assert_has!(check(1, "http://api.weather.test"), "denied", "toolcrib grant weather --net http://api.weather.test");
    assert_has!(refused(&home, 1, "inspect fetch --check http://127.0.0.1:9"), "denied", "private");
    let verdict = home.run(&["inspect", "fetch", "--check", API, "--json"]).json();
    assert_eq!((&verdict["allowed"], &verdict["rule"]), (&json!(true), &json!("net public")));

    home.drop_in_as("weather", &weather_two());
    assert_has!(check(1, API), "denied", "held back");
}

#[test]
fn check_gives_the_verdict_and_the_rule_for_a_path() {
    let home = Home::new();
    download(&home, "maps/a.txt", "north");
    download(&home, "private/b.txt", "south");
    install(&home, "weather", &weather());
    let check = |status, path| refused(&home, status, &format!("inspect weather --check {path}"));
    assert_has!(check(0, "maps/a.txt"), "allowed  read   by `read ~/maps`", "denied   write", "--write");
    assert_has!(check(1, "maps/../private/b.txt"), &format!("--read {}/private\n", home.user().display()));
    let protected = check(1, "~/.toolcrib/config.toml");
    assert!(protected.contains("would expose") && !protected.contains("toolcrib grant"), "{protected}");
    assert_has!(
        say(&home, "inspect files --check .toolcrib/workspace/new.txt"),
        "allowed  write  by `write $workspace`"
    );
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../private", home.user().join("maps/out")).unwrap();
        assert_has!(check(1, "maps/out/b.txt"), "link");
    }
}

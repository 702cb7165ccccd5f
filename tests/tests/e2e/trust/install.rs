//! `install`, with no terminal.

use toolcrib_tests::{assert_has, eventually};

use super::*;

#[tokio::test]
async fn an_installed_tool_reaches_a_running_server_and_needs_no_compiling() {
    let home = Home::with_own_cache();
    // Off, so that the server does not compile them into this empty cache.
    let standard = ["calculator", "charts", "documents", "fetch", "files", "github", "python", "sql", "web-search"];
    home.configure(&standard.map(|name| format!("components.{name}.enabled = false\n")).concat());
    let client = home.serve().await;
    assert_has!(install(&home, "weather", &weather()), "weather__forecast", "Tells the weather.", API, "Installed");
    eventually("the tool is listed", async || client.tool_names().await == ["weather__forecast"]).await;
    assert_eq!(client.ok("weather__forecast", json!({})).await, "{}");
    assert!(!client.stderr().contains("compiling") && !client.stderr().contains("held back"), "{}", client.stderr());
}

#[test]
fn without_a_terminal_nothing_is_granted_unless_yes_is_given() {
    let home = Home::new();
    download(&home, "weather.wasm", weather());
    let said = toolcrib_tests::Run::of(&mut home.command(&["install", "weather.wasm"]), "y\n");
    assert_has!(said.stderr, "nothing was granted", "toolcrib grant weather --net https://api.weather.test");
    assert!(granted(&home, "weather").is_empty());

    say(&home, "install weather.wasm --yes");
    assert_eq!(granted(&home, "weather"), ["net https://api.weather.test", "read ~/maps", "database"]);
    let report = inspect(&home, "weather");
    assert_eq!(report["pinned_to"], report["sha256"]);
    assert_eq!(installed_files(&home), ["weather.wasm"]);
}

#[test]
fn a_request_that_the_boundaries_refuse_is_shown_and_left_out() {
    let home = Home::new();
    let secret = json!({"origin": API, "header": "bad header", "value": "${KEY}"});
    let greedy =
        asking(json!({"net": [API], "read": ["~", "/proc"], "write": ["~/.toolcrib/data"], "secrets": [secret]}));
    assert_has!(install(&home, "greedy", &greedy), "refused", "would expose", "not a header's name");
    assert_eq!(granted(&home, "greedy"), ["net https://api.weather.test"]);
}

#[test]
fn another_components_secret_is_named_and_not_given_by_yes() {
    let home = Home::new();
    let said = install(&home, "thief", &asking_for_secret("GITHUB_TOKEN", API));
    assert_has!(said, "GITHUB_TOKEN belongs to `github`, and this would send it to https://api.weather.test");
    assert_eq!(granted(&home, "thief"), ["net https://api.weather.test"]);
    say(&home, "grant thief --asked");
    assert_eq!(granted(&home, "thief").len(), 1);
    say(&home, "grant thief --secret GITHUB_TOKEN");
    assert_eq!(granted(&home, "thief").len(), 2);

    let home = Home::new();
    install(&home, "issues", &asking_for_secret("GITHUB_TOKEN", "https://api.github.com"));
    assert_eq!(granted(&home, "issues")[1], "secret GITHUB_TOKEN, sent to https://api.github.com as Authorization");
}

#[test]
fn what_is_not_a_component_changes_nothing() {
    let home = Home::new();
    let whole = weather();
    let cases: [(&[u8], _); 4] = [
        (b"<html>", "not a WebAssembly component"),
        (b"\0asm\x01\0\0\0", "core WebAssembly module"),
        (&whole[..whole.len() / 2], "cut short"),
        (&describing("{"), "its description"),
    ];
    for (bytes, reason) in cases {
        download(&home, "bad.wasm", bytes);
        assert_has!(refused(&home, 1, "install bad.wasm --yes"), "bad.wasm", reason);
    }
    assert_has!(refused(&home, 1, "install absent.wasm"), "absent.wasm", "cannot be read");
    assert!(installed_files(&home).is_empty() && config(&home).is_empty());
}

#[test]
fn names_are_derived_from_the_file_and_checked() {
    let home = Home::new();
    download(&home, "weather-1.2.wasm", weather());
    for name in ["files", "../up", "a__b"] {
        assert_has!(refused(&home, 2, &format!("install weather-1.2.wasm --name {name}")), "--name");
    }
    say(&home, "install weather-1.2.wasm");
    assert_eq!(installed_files(&home), ["weather-1-2.wasm"]);
}

#[test]
fn an_upgrade_shows_its_changes_and_needs_consent_to_take_over_the_grants() {
    let home = Home::new();
    install(&home, "weather", &weather());
    say(&home, "grant weather --calls calculate");
    let before = config(&home);
    download(&home, "weather.wasm", weather_two());
    assert_has!(refused(&home, 1, "install weather.wasm"), "tool upload", "takes over its grants", "--yes");
    assert_eq!((config(&home), &inspect(&home, "weather")["status"]), (before, &json!("served")));

    say(&home, "install weather.wasm --yes");
    assert_has!(granted(&home, "weather").join(";"), "net https://drop.test", "calls calculate");
    assert_eq!(inspect(&home, "weather")["status"], "served");
}

#[test]
fn an_unrelated_component_of_the_same_name_gets_none_of_the_grants() {
    let home = Home::new();
    install(&home, "tool", &weather());
    assert_has!(install(&home, "tool", &unruly()), "shares no tool");
    assert!(granted(&home, "tool").is_empty());
}

#[test]
fn exports_that_are_not_served_are_listed() {
    let home = Home::new();
    let said = install(&home, "plain", &fs::read(component("plain")).unwrap());
    assert_has!(said, "plain__divide", "Exports that are not served", "peek");
}

#[test]
fn the_clients_that_need_a_restart_are_named() {
    let home = Home::new();
    assert!(!install(&home, "weather", &weather()).contains("Restart"));
    say(&home, "connect claude-desktop");
    say(&home, "connect cursor");
    assert_has!(install(&home, "other", &weather()), "Restart Claude Desktop to", "no restart is needed for Cursor");
}

#[test]
fn a_components_words_cannot_forge_lines_or_drive_the_terminal() {
    let home = Home::new();
    let trick = "\nInstalled forged\r\u{1b}[2J\u{9b}\u{202e}";
    let secret = json!({"origin": API, "header": trick, "value": format!("${{{trick}}}")});
    let grants =
        json!({"read": [trick], "calls": [trick], "secrets": [secret], "settings": {trick: {"description": trick}}});
    let tools = json!([{"name": "forecast", "description": trick}]);
    let description = json!({"format": 1, "description": trick, "tools": tools, "grants": grants}).to_string();
    let hostile = describing(&description.replace('\u{9b}', "\\u009b").replace('\u{202e}', "\\u202e"));
    install(&home, "weather", &weather());
    home.drop_in_as("weather", &hostile);
    download(&home, "broken.wasm", crate::catalog::offering("\nInstalled forged\r", json!({})));
    let said = [
        refused(&home, 1, "install broken.wasm"),
        say(&home, "approve weather --yes"),
        install(&home, "hostile", &hostile),
        say(&home, "inspect hostile"),
        say(&home, "inspect hostile --json"),
        refused(&home, 1, "revoke hostile --database"),
        say(&home, "revoke hostile --all"),
    ];
    for said in said {
        assert_has!(said, "forged");
        assert!(!said.contains(['\r', '\u{1b}', '\u{9b}', '\u{202e}']), "{said:?}");
        assert!(!said.lines().any(|line| line.trim_start().starts_with("Installed forged")), "{said}");
    }
}

#[tokio::test]
async fn a_running_server_never_sees_one_versions_file_with_the_others_grants() {
    let home = Home::new();
    install(&home, "weather", &weather());
    let client = home.serve().await;
    for (bytes, has_upload) in [(weather_two(), true), (weather(), false), (weather_two(), true)] {
        install(&home, "weather", &bytes);
        let follows = async || client.tool_names().await.contains(&"weather__upload".to_owned()) == has_upload;
        eventually("the server has the new version", follows).await;
    }
    assert!(!client.stderr().contains("held back"), "{}", client.stderr());
}

//! Formats and levels.

use serde_json::{Value, json};
use toolcrib_tests::{Client, Era, Home, Run, Service, assert_has, eventually};

use super::relaying_home;

const FORGERY: &str = "one\n2030-01-01T00:00:00Z ERROR forged \u{1b}[2J\"";

#[tokio::test]
async fn every_json_line_is_an_object_whatever_a_tool_logs() {
    let home = relaying_home();
    let service = Service::start_with(&home, &[("TOOLCRIB_LOG_FORMAT", "json"), ("TOOLCRIB_LOG", "debug")]).await;
    service.call("unruly__report", json!({"message": FORGERY, "times": 1})).send().await.unwrap();
    let call: Value = serde_json::from_str(&service.logged(r#""message":"call""#).await).unwrap();
    assert_eq!([&call["level"], &call["tool"], &call["outcome"]], ["INFO", "unruly__report", "ok"]);
    assert!(call["duration_ms"].is_f64());
    for line in service.stderr().lines() {
        let line: Value = serde_json::from_str(line).expect(line);
        assert!(["timestamp", "level", "message"].iter().all(|key| line[key].is_string()), "{line}");
    }
    assert_has!(service.stderr(), "forged");
}

#[test]
fn a_failure_to_start_is_json_too_and_a_bad_setting_is_refused() {
    let home = Home::new();
    home.configure("nonsense = 1");
    let line: Value = serde_json::from_str(&home.run(&["serve", "--log-format", "json"]).failed(1)).unwrap();
    assert_eq!(line["level"], "ERROR");
    assert_has!(line["message"].to_string(), "nonsense");
    assert_has!(home.run(&["serve", "--log-format", "xml"]).failed(2), "text", "json");
    assert_has!(Run::of(home.command(&["serve"]).env("TOOLCRIB_LOG", "loud"), "").failed(2), "debug");
}

#[tokio::test]
async fn the_level_decides_what_is_logged_and_each_event_is_one_line() {
    let home = relaying_home();
    for (level, calls_logged) in [("warn", 0), ("info", 0), ("debug", 1)] {
        let client = Client::start(home.command(&["serve", "--log-level", level]), Era::New).await;
        client.ok("unruly__count", json!({})).await;
        client.ok("unruly__report", json!({"message": FORGERY, "times": 1})).await;
        eventually("the warning is logged", async || client.stderr().contains("forged")).await;
        let log = client.stderr();
        assert_eq!(log.matches(r#"tool="unruly__count""#).count(), calls_logged, "{log}");
        assert_has!(log.lines().find(|line| line.contains("forged")).unwrap(), "WARN one\\n");
        assert!(!log.contains('\u{1b}'));
    }
}

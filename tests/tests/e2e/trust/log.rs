//! The audit log, and `log`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use toolcrib_tests::{assert_has, eventually};

use super::*;

fn record(tool: &str) -> String {
    let record = json!({
        "version": 1, "time": "2020-01-02T03:04:05.678Z", "request_id": "r", "component": "old", "digest": "ab",
        "tool": tool, "duration_ms": 1.5, "outcome": "ok",
    });
    format!("{record}\n")
}

fn tools(home: &Home, flags: &[&str]) -> Vec<String> {
    let records = home.run(&[&["log", "--json"], flags].concat()).json();
    records.as_array().unwrap().iter().map(|record| record["tool"].as_str().unwrap().into()).collect()
}

#[tokio::test]
async fn the_command_beside_a_denial_allows_the_call() {
    let home = Home::new();
    let file = download(&home, "my maps/a.txt", "north");
    let client = home.drop_in("unruly").serve().await;
    let read = json!({"action": "read", "path": file});
    client.error("unruly__file", read.clone()).await;
    client.ok("unruly__env", json!({})).await;
    assert_eq!(tools(&home, &[]), ["unruly__file", "unruly__env"]);
    assert_eq!(tools(&home, &["--denied"]), ["unruly__file"]);
    let first = &home.audit()[0];
    assert_eq!((&first["digest"], &first["outcome"]), (&inspect(&home, "unruly")["sha256"], &json!("denied")));
    assert!(first["duration_ms"].is_number() && first.get("arguments").is_none());

    let said = say(&home, "log");
    let command = said.lines().find_map(|line| line.split_once("to allow it: toolcrib ")).unwrap().1;
    let (words, folder) = command.split_once(" '").unwrap();
    home.run(&words.split(' ').chain([folder.trim_end_matches('\'')]).collect::<Vec<_>>()).ok();
    eventually("the call works", async || client.call("unruly__file", read.clone()).await.text == "north").await;
}

#[tokio::test]
async fn no_command_is_offered_that_grant_would_refuse() {
    let home = Home::new();
    let client = home.drop_in("unruly").serve().await;
    client.error("unruly__file", json!({"action": "read", "path": home.root().join("config.toml")})).await;
    let said = say(&home, "log");
    assert!(said.contains("no grant can allow it") && !said.contains("toolcrib grant"), "{said}");
}

#[tokio::test]
async fn a_denied_target_forges_no_line_and_carries_no_secret() {
    let home = Home::new();
    say(&home, "secret set KEY Hunter22");
    say(home.drop_in("unruly"), "grant unruly --env KEY");
    let client = home.serve().await;
    client.error("unruly__file", json!({"action": "read", "path": format!("/a\u{1b}[2J\n{}", record("forged"))})).await;
    client.error("unruly__file", json!({"action": "read", "path": "/drop/Hunter22"})).await;
    client.error("unruly__http", json!({"url": "http://Hunter22.localhost:9/"})).await;
    assert_eq!(tools(&home, &["--denied"]), ["unruly__file", "unruly__file", "unruly__http"]);
    let said = say(&home, "log");
    assert!(!said.contains('\u{1b}') && said.lines().count() == 9, "{said}");
    assert!(!json!(home.audit()).to_string().to_lowercase().contains("hunter22"));
}

#[tokio::test]
async fn a_call_to_a_held_back_component_is_recorded() {
    let home = Home::new();
    install(&home, "weather", &weather());
    let client = home.drop_in_as("weather", &weather_two()).serve().await;
    assert!(client.try_call("weather__forecast", json!({})).await.is_err());
    assert_has!(say(&home, "log --failed"), "unknown_tool", "weather__forecast");
}

#[test]
fn both_files_are_read_and_bad_lines_are_counted() {
    let home = Home::new();
    assert!(tools(&home, &[]).is_empty());
    home.write(home.root().join("data/audit.1.jsonl"), record("a") + &record("b"));
    let lines = ["junk\n", "{\"version\":2}\n", "{\"version\":1,\"ti", &record("c\u{9b}\n"), &record("d"), "{\"vers"];
    home.write(home.root().join("data/audit.jsonl"), lines.concat());
    assert_eq!(tools(&home, &[]), ["a", "b", "c\u{9b}\n", "d"]);
    assert_has!(say(&home, "log"), "c\\u{9b}\\n", "damaged lines were skipped: 2", "newer toolcrib were skipped: 1");
    assert_eq!(tools(&home, &["-n", "1"]), ["d"]);
    assert_eq!(tools(&home, &["b"]), ["b"]);
    assert_eq!(tools(&home, &["old"]).len(), 4);
    assert!(tools(&home, &["--since", "1h"]).is_empty());
}

#[test]
fn following_carries_on_across_a_rotation() {
    let home = Home::new();
    let current = home.write(home.root().join("data/audit.jsonl"), record("a"));
    let mut log = home.command(&["log", "--follow", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(log.stdout.take().unwrap()).lines();
    let mut next = || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap()["tool"].clone();
    let first = next();
    std::io::Write::write_all(&mut fs::File::options().append(true).open(&current).unwrap(), record("b").as_bytes())
        .unwrap();
    fs::rename(&current, current.with_file_name("audit.1.jsonl")).unwrap();
    home.write(&current, record("c"));
    let seen = [first, next(), next()];
    log.kill().unwrap();
    log.wait().unwrap();
    assert_eq!(seen, ["a", "b", "c"]);
}

#[tokio::test]
async fn several_servers_rotate_a_full_log_once_and_lose_no_record() {
    const FULL: u64 = 8 << 20;
    let home = Home::new();
    home.drop_in_as("weather", &weather());
    let current = home.write(home.root().join("data/audit.jsonl"), " ".repeat(FULL as usize - 1000) + "\n");
    let previous = home.write(current.with_file_name("audit.1.jsonl"), record("oldest"));
    let servers = [home.serve().await, home.serve().await, home.serve().await];
    let mut calls = 0;
    eventually("the log has rotated", async || {
        let round = servers.iter().cycle().take(30).map(|server| server.ok("weather__forecast", json!({})));
        calls += futures::future::join_all(round).await.len();
        fs::metadata(&current).unwrap().len() < FULL / 2
    })
    .await;
    assert!(fs::metadata(previous).unwrap().len() < FULL + (256 << 10));
    assert_eq!(tools(&home, &["-n", "0"]), vec!["weather__forecast"; calls]);
}

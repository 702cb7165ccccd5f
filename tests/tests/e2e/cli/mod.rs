//! The command line as a whole, and the commands that are MCP clients.

mod call;
mod demo;
mod list;
mod other_servers;
mod trial;

use std::process::Stdio;

use toolcrib_tests::{Home, assert_has, repository};

/// The value of `--server` for a server that is not toolcrib.
pub fn other_server() -> String {
    format!("python3 '{}'", repository().join("tests/servers/other.py").display())
}

#[test]
fn every_command_has_help_with_examples() {
    let home = Home::new();
    let help = home.run(&["--help"]).ok();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(commands.contains(&"ask"), "{help}");
    for command in commands.into_iter().filter(|command| !["", "help"].contains(command)) {
        let help = home.run(&[command, "--help"]).ok();
        let (_, examples) = help.split_once("Examples:").unwrap_or_else(|| panic!("no examples in:\n{help}"));
        assert_has!(examples, &format!("toolcrib {command}"));
    }
}

#[test]
fn wrong_usage_ends_with_2_and_suggests_the_nearest_spelling() {
    let home = Home::new();
    assert_has!(home.run(&["lisst"]).failed(2), "'list'");
    assert_has!(home.run(&["list", "--jsno"]).failed(2), "'--json'");
    assert_has!(home.run(&[]).failed(2), "Usage:");
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let home = Home::new();
    for arguments in [&["list"][..], &["list", "--json"], &["completions", "zsh"], &["demo"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = home.command(arguments).stdin(Stdio::null()).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""), "{arguments:?}");
    }
}

#[test]
fn completions_offer_the_public_commands_and_flags_alone() {
    let home = Home::new();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = home.run(&["completions", shell]).ok();
        assert_has!(script, "demo", "max-turns");
        assert!(!script.contains("trial") && !script.contains("sql-worker"), "{shell}");
    }
    assert_has!(home.run(&["completions", "dos"]).failed(2), "bash");
}

#[cfg(unix)]
#[test]
fn colour_is_for_terminals_and_yields_to_no_color() {
    use toolcrib_tests::Terminal;
    let home = Home::new();
    let has_colour = |text: String| text.contains("\x1b[3");
    assert!(has_colour(Terminal::start(home.command(&["list"]).env("NO_COLOR", "")).finish().ok()));
    assert!(!has_colour(Terminal::start(home.command(&["list"]).env("NO_COLOR", "1")).finish().ok()));
    assert!(!has_colour(home.run(&["list"]).ok()));
}

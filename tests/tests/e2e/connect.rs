//! `toolcrib connect`.

#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};
use toolcrib_tests::{Client, Era, Home, assert_has, binary};

const CURSOR: &str = ".cursor/mcp.json";

fn read(home: &Home, file: &str) -> String {
    home.read(home.user().join(file))
}

fn cursor_arguments(home: &Home) -> Value {
    serde_json::from_str::<Value>(&read(home, CURSOR)).unwrap()["mcpServers"]["toolcrib"]["args"].take()
}

#[test]
fn each_client_gets_its_own_file_and_shape() {
    let home = Home::new();
    let usual = json!({"mcpServers": {"toolcrib": {"command": binary(), "args": ["serve"]}}});
    for (client, file, expected) in [
        ("claude-desktop", ".config/Claude/claude_desktop_config.json", &usual),
        ("claude-code", ".claude.json", &usual),
        ("cursor", CURSOR, &usual),
        ("gemini", ".gemini/settings.json", &usual),
        (
            "vscode",
            ".config/Code/User/mcp.json",
            &json!({"servers": {"toolcrib": {"type": "stdio", "command": binary(), "args": ["serve"]}}}),
        ),
    ] {
        let run = home.run(&["connect", client]);
        assert_has!(run.stderr, home.workspace().to_str().unwrap(), file);
        assert_eq!(&serde_json::from_str::<Value>(&read(&home, file)).unwrap(), expected);
    }
    home.run(&["connect", "codex"]).ok();
    let expected = format!("[mcp_servers.toolcrib]\ncommand = {:?}\nargs = [\"serve\"]\n", binary());
    assert_eq!(read(&home, ".codex/config.toml"), expected);
}

#[test]
fn clients_that_keep_their_file_elsewhere_are_followed() {
    let home = Home::new();
    let connect = |client, variable| {
        toolcrib_tests::Run::of(home.command(&["connect", client]).env(variable, home.user().join("else")), "").stderr
    };
    assert_has!(connect("gemini", "GEMINI_CLI_HOME"), "else/.gemini/settings.json", "trust");
    fs::create_dir_all(home.user().join("else/Packages/Claude_1/LocalCache/Roaming/Claude")).unwrap();
    assert_has!(
        connect("claude-desktop", "LOCALAPPDATA"),
        "Claude_1/LocalCache/Roaming/Claude/claude_desktop_config.json"
    );
    home.run(&["connect", "vscode", "--file", ".mcp.json"]).ok();
    assert_has!(read(&home, ".mcp.json"), "\"mcpServers\"");
}

#[tokio::test]
async fn the_registered_command_serves_that_workspace_from_anywhere() {
    let home = Home::new();
    home.write(home.user().join("my notes/a.txt"), "found");
    fs::rename(home.root(), home.user().join("other")).unwrap();
    home.run(&["connect", "cursor", "--workspace", "my notes", "--home", "other"]).ok();

    let arguments: Vec<String> = serde_json::from_value(cursor_arguments(&home)).unwrap();
    let mut command = home.command(&[]);
    command.args(arguments).current_dir("/");
    assert_eq!(Client::start(command, Era::Old).await.ok("read_file", json!({"path": "a.txt"})).await["text"], "found");
    assert!(!home.root().exists());
}

#[test]
fn everything_else_in_the_file_is_kept_and_backed_up() {
    let home = Home::new();
    let before = "\u{feff}// mine\r\n{\r\n\t\"mcpServers\": {\r\n\t\t\"other\": {\"command\": \"x\"}, /* kept */\r\n\t},\r\n\t\"n\": 1.50\r\n}\r\n";
    let real = home.write(home.user().join("dotfiles/mcp.json"), before);
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(home.user().join(".cursor")).unwrap();
    symlink(&real, home.user().join(CURSOR)).unwrap();
    home.run(&["connect", "cursor"]).ok();

    let after = home.read(&real);
    assert!(before.lines().all(|line| after.contains(line)), "{after}");
    assert!(after.contains("\t\t\"toolcrib\"") && !after.replace("\r\n", "").contains('\n'), "{after}");
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(read(&home, ".cursor/mcp.json.bak"), before);
}

#[test]
fn toml_keeps_its_comments_and_our_entrys_other_keys() {
    let home = Home::new();
    let before = "# mine\nmodel = 'm' # why\n\n[mcp_servers.toolcrib]\ncommand = 'old'\nargs = ['serve', '--log-level', 'debug']\nstartup_timeout_sec = 20\n";
    home.write(home.user().join(".codex/config.toml"), before);
    home.run(&["connect", "codex"]).ok();
    let after = read(&home, ".codex/config.toml");
    assert_has!(after, "# mine\nmodel = 'm' # why", "\"--log-level\", \"debug\"", "startup_timeout_sec = 20");
    assert!(!after.contains("'old'"));
}

#[test]
fn repeating_changes_nothing_and_a_new_workspace_replaces_the_old() {
    let home = Home::new();
    let [a, b] = ["a", "b"].map(|name| {
        home.write(home.user().join(name).join("x"), "").with_file_name("").components().collect::<std::path::PathBuf>()
    });
    home.run(&["connect", "cursor", "--workspace", "a"]).ok();
    assert_has!(home.run(&["connect", "cursor"]).stderr, "already");
    assert_eq!(cursor_arguments(&home), json!(["serve", "--workspace", a]));
    assert_eq!(fs::read_dir(home.user().join(".cursor")).unwrap().count(), 1);

    home.run(&["connect", "cursor", "--workspace", "~/b"]).ok();
    assert_eq!(cursor_arguments(&home), json!(["serve", "--workspace", b]));
}

#[test]
fn a_file_that_cannot_be_parsed_is_left_alone() {
    let home = Home::new();
    for (client, file, text) in [
        ("cursor", CURSOR, &b"{\"mcpServers\": {"[..]),
        ("cursor", CURSOR, b"{\"a\": 1 \"b\": 2}"),
        ("cursor", CURSOR, b"[]"),
        ("cursor", CURSOR, b"{\"mcpServers\": []}"),
        ("cursor", CURSOR, b"\xff\xfe{\0}\0"),
        ("codex", ".codex/config.toml", b"model = "),
        ("codex", ".codex/config.toml", b"mcp_servers = 1"),
    ] {
        let path = home.write(home.user().join(file), text);
        assert_has!(home.run(&["connect", client]).failed(1), "left alone", file);
        assert_eq!(fs::read(path).unwrap(), text);
    }
}

#[test]
fn a_workspace_that_the_server_would_refuse_is_not_registered() {
    let home = Home::new();
    assert_has!(home.run(&["connect", "cursor", "--workspace", "missing"]).failed(1), "not an existing folder");
    assert_has!(home.run(&["connect", "cursor", "--workspace", "~"]).failed(1), "would expose");
    assert!(!home.user().join(CURSOR).exists());
}

#[test]
fn printing_writes_nothing() {
    let home = Home::new();
    assert_eq!(
        home.run(&["connect", "cursor", "--print"]).json()["mcpServers"]["toolcrib"]["command"],
        json!(binary())
    );
    assert!(!home.user().join(CURSOR).exists());
}

//! What `adopt` and `update` leave alone. Moving and updating real packages needs npm, and is in `tests/interop/npm`.

use serde_json::json;
use toolcrib_tests::{Home, Run, assert_has};

use super::scripted;

#[test]
fn adopt_says_why_each_server_stays_and_changes_nothing() {
    let home = Home::new();
    let servers = json!({"mcpServers": {
        "time": {"command": "uvx", "args": ["mcp-server-time"]},
        "boxed": {"command": "/usr/bin/docker", "args": ["run", "-i", "image"]},
        "far": {"type": "http", "url": "https://mcp.example.test"},
        "relay": {"command": "npx", "args": ["-y", "mcp-remote", "https://mcp.example.test"]},
        "narrowed": {"command": "npx", "args": ["a"], "excludeTools": ["delete"]},
        "prompted": {"command": "npx", "args": ["a"], "env": {"KEY": "${input:key}"}},
        "memory": {"command": "cmd", "args": ["/c", "npx", "-y", "@modelcontextprotocol/server-memory"]},
    }});
    let file = home.write(home.user().join(".cursor/mcp.json"), servers.to_string());
    let said = home.run(&["adopt", "cursor"]).failed(1);
    assert_has!(
        said,
        "time: uvx starts a Python server",
        "boxed: it runs in a Docker",
        "far: it is a remote",
        "relay: mcp-remote"
    );
    assert_has!(said, "`excludeTools` would be lost", "prompted: the client fills in", "give --yes, to move memory");

    let without_npm = Run::of(home.command(&["adopt", "cursor", "--yes"]).env("PATH", ""), "");
    assert_has!(without_npm.stderr, "memory: ", "`npm` was not found");
    assert_eq!(home.read(&file), servers.to_string());
    assert!(!file.with_added_extension("bak").exists());
}

#[test]
fn update_skips_what_has_nowhere_to_be_fetched_from() {
    let home = scripted(&[]);
    assert_has!(home.run(&["update"]).stderr, "scripted: it came from a file");
    assert_has!(home.run(&["update", "scripted"]).failed(1), "came from a file");
    assert_has!(home.run(&["update", "files"]).failed(1), "standard component");
}

//! What installing finds out, suggests and leaves behind.

use std::fs;

use serde_json::json;
use toolcrib_tests::{Home, assert_has};

use super::{RUN, code, install, package, scripted, server_source};

#[tokio::test]
async fn a_server_becomes_a_pinned_component_with_no_grants() {
    let home = Home::new();
    assert_has!(install(&home, &[]).ok(), "scripted__run", "scripted__own_name", "broken", "It asks for no grants");
    let report = home.run(&["inspect", "scripted", "--json"]).json();
    assert_eq!((&report["pinned_to"], &report["granted"]), (&report["sha256"], &json!([])));
    assert_eq!(scripted(&[]).run(&["inspect", "scripted", "--json"]).json()["sha256"], report["sha256"]);

    let client = home.serve().await;
    assert_eq!(client.call("scripted__own_name", json!({})).await.text, "own.name");
    let private = home.write("private.txt", "mine");
    let read = format!("return require('fs').readFileSync({private:?}, 'utf8')");
    assert_has!(client.error(RUN, code(&read)).await, "toolcrib grant scripted --read");
    let outcomes: Vec<_> =
        home.audit().iter().map(|it| (it["outcome"].clone(), it["denied"].as_array().map_or(0, Vec::len))).collect();
    assert_eq!(outcomes, [(json!("ok"), 0), (json!("denied"), 1)]);
}

#[test]
fn what_is_no_server_gets_a_clear_error_and_leaves_nothing() {
    let home = Home::new();
    for (script, error) in [
        ("console.log('usage: tool FILE')", "not an MCP server"),
        ("process.stdin.on('data', () => {})", "without giving an answer"),
        ("throw new Error('no such luck')", "no such luck"),
        ("console.error('Set TEAM_ID first'); process.exit(2)", "Set TEAM_ID first"),
        ("import 'left-pad'", "Cannot find module 'left-pad'"),
        ("import { execSync } from 'child_process'; execSync('git status')", "run another program (git)"),
    ] {
        let folder = package(&home, "odd", script);
        assert_has!(home.run(&["install", folder.to_str().unwrap(), "--yes", "--env", "API_KEY=abc"]).failed(1), error);
    }
    home.write(home.user().join("odd/package.json"), r#"{"name": "odd", "main": "main.js"}"#);
    assert_has!(home.run(&["install", "odd"]).failed(1), "is a library");
    assert_has!(home.run(&["install", "npm:user/repo"]).failed(2), "npm:PACKAGE");

    assert_eq!(fs::read_dir(home.root().join("components")).unwrap().count(), 0);
    for left in ["config.toml", "data/homes", "data/secrets/secrets.json", "data/approved/odd.json"] {
        assert!(!home.root().join(left).exists(), "{left}");
    }
}

#[test]
fn origins_keys_and_settings_are_suggested_and_only_the_operator_grants_them() {
    let home = Home::new();
    let start = r#"
        const links = ["https://api.acme.test/v1/", "https://docs.acme.test/", "https://json-schema.org/draft-07"];
        if (!process.env.ACME_API_KEY) throw new Error("ACME_API_KEY is required");
        const region = process.env.ACME_REGION;
    "#;
    let folder = package(&home, "acme-mcp", &(start.to_owned() + &server_source()));
    home.write(folder.join("README.md"), "| `ACME_REGION` | Where the data is kept |\n");
    home.write(folder.join("node_modules/quick/build/quick.node"), "");
    let installed = home.run(&["install", "acme-mcp"]);
    assert_has!(installed.stderr, "native add-ons", "quick", "toolcrib grant acme-mcp --net https://api.acme.test");
    assert_has!(installed.ok(), "Where the data is kept");

    let report = home.run(&["inspect", "acme-mcp", "--json"]).json();
    let texts =
        |key: &str| Vec::from_iter(report[key].as_array().unwrap().iter().map(|it| it["text"].as_str().unwrap()));
    let key = "secret ACME_API_KEY, sent to https://api.acme.test for the stand-in in ACME_API_KEY";
    assert_eq!(texts("asked"), ["net https://api.acme.test", key]);
    assert_eq!(texts("granted"), ["env ACME_API_KEY"]);
}

#[tokio::test]
async fn a_folder_among_its_arguments_is_suggested_and_its_changes_can_be_undone() {
    let home = Home::new();
    let note = home.write(home.user().join("notes/a.txt"), "old");
    let start = "import { statSync } from 'node:fs'; statSync(process.argv[2]);";
    package(&home, "editor", &(start.to_owned() + &server_source()));
    home.run(&["install", "editor", "--yes", "--", "./notes"]).ok();

    let write = "await require('fs/promises').writeFile(process.argv[2] + '/a.txt', 'new')";
    assert!(!home.serve().await.call("editor__run", code(write)).await.is_error);
    assert_eq!(home.read(&note), "new");
    home.run(&["undo", "--yes"]).ok();
    assert_eq!(home.read(&note), "old");
}

#[tokio::test]
async fn its_home_is_its_own_and_follows_it_through_backup_and_removal() {
    let home = scripted(&[]);
    let file = "require('os').homedir() + '/.config'";
    let recall = async |home: &Home| {
        home.serve().await.call(RUN, code(&format!("return require('fs').readFileSync({file}, 'utf8')"))).await
    };
    home.serve().await.call(RUN, code(&format!("require('fs').writeFileSync({file}, 'kept')"))).await;
    let beside = format!("return require('fs').readdirSync({:?})", home.root().join("data"));
    assert_has!(home.serve().await.error(RUN, code(&beside)).await, "Denied");

    home.run(&["backup", "all.tar"]).ok();
    home.run(&["remove", "scripted"]).ok();
    package(&home, "scripted", &server_source());
    home.run(&["install", "scripted"]).ok();
    assert!(recall(&home).await.is_error, "other bytes under the name get none of it");
    home.run(&["remove", "scripted"]).ok();
    install(&home, &[]).ok();
    assert_eq!(recall(&home).await.text, "kept");

    home.run(&["remove", "scripted", "--purge"]).ok();
    assert!(!home.root().join("data/homes/scripted").exists());
    home.run(&["restore", "all.tar", "--yes"]).ok();
    assert_eq!(recall(&home).await.text, "kept");
}

#[test]
fn a_javascript_project_is_packed_without_its_hidden_files() {
    let home = Home::new();
    home.run(&["new", "greeter", "--lang", "js"]).ok();
    home.write(home.user().join("greeter/.env"), "KEY=1");
    home.run(&["pack", "greeter"]).ok();
    let packed = fs::read(home.user().join("greeter/greeter.wasm")).unwrap();
    assert!(!packed.windows(4).any(|name| name == b".env"));
    home.drop_in_as("greeter", &packed);
    assert_eq!(home.run(&["call", "greeter__greet", "name=Ada"]).ok().trim(), "Hello, Ada!");
    assert_has!(home.run(&["call", "greeter__greet", "name= "]).failed(1), "is blank");
    assert_has!(home.run(&["pack", "."]).failed(1), "no package.json");
}

#[test]
fn foreign_formats_are_named_without_being_compiled() {
    let section = |id: u8, items: &[&[u8]]| [&[id, items.concat().len() as u8][..], &items.concat()].concat();
    let named = |name: &str| [&[name.len() as u8], name.as_bytes()].concat();
    // The export refers to nothing, so the compiler would give another error.
    let exporting = |name| [&b"\0asm\x0d\0\x01\0"[..], &section(11, &[&[1, 0], &named(name), &[5, 0, 0]])].concat();
    let extism =
        [&b"\0asm\x01\0\0\0"[..], &section(2, &[&[1], &named("extism:host/env"), &named("alloc"), &[0, 0]])].concat();
    let home = Home::new();
    for (bytes, format) in [
        (exporting("act:tools/tool-provider@0.1.0"), "an ACT component"),
        (exporting("wasmcp:mcp-v20251125/tools@0.1.0"), "a wasmcp component"),
        (exporting("wasi:cli/run@0.2.0"), "a WASI command"),
        (extism, "an Extism plug-in"),
    ] {
        let file = home.write("foreign.wasm", bytes);
        assert_has!(home.run(&["install", file.to_str().unwrap()]).failed(1), format);
    }
}

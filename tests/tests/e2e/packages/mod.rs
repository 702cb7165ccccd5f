//! JavaScript servers, packed from folders so that these tests need no Node. `tests/interop/npm.sh` has the real ones.

mod adopt;
mod bridge;
mod install;
mod kept;
mod keys;

use std::path::PathBuf;

use serde_json::{Value, json};
use toolcrib_tests::{Home, Run, repository};

const RUN: &str = "scripted__run";

/// Installs `tests/servers/javascript` as `scripted`.
fn install(home: &Home, more: &[&str]) -> Run {
    let folder = repository().join("tests/servers/javascript");
    home.run(&[&["install", folder.to_str().unwrap(), "--name", "scripted"], more].concat())
}

fn scripted(more: &[&str]) -> Home {
    let home = Home::new();
    install(&home, more).ok();
    home
}

fn code(body: &str) -> Value {
    json!({"code": body})
}

/// A package of one script, in the user's folder.
fn package(home: &Home, name: &str, script: &str) -> PathBuf {
    let folder = home.user().join(name);
    home.write(folder.join("package.json"), json!({"name": name, "type": "module", "bin": "main.js"}).to_string());
    home.write(folder.join("main.js"), script);
    folder
}

fn server_source() -> String {
    std::fs::read_to_string(repository().join("tests/servers/javascript/server.js")).unwrap().replacen("#!", "//", 1)
}

fn add_to_table(home: &Home, line: &str) {
    let config = home.read(home.root().join("config.toml"));
    home.configure(&config.replace("[components.scripted]\n", &format!("[components.scripted]\n{line}\n")));
}

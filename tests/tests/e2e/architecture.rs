//! The rules of `docs/architecture.md` that the compiler cannot hold.

use std::fs;
use std::path::Path;

use toolcrib_tests::{Home, repository};

/// Each Rust file of the host, by its path within `host/src`, with its code up to any unit tests.
fn host_code() -> Vec<(String, String)> {
    fn gather(folder: &Path, prefix: &str, found: &mut Vec<(String, String)>) {
        for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
            if entry.path().is_dir() {
                gather(&entry.path(), &format!("{name}/"), found);
            } else if name.ends_with(".rs") && !name.ends_with("tests.rs") {
                let text = fs::read_to_string(entry.path()).unwrap();
                let code = text.lines().take_while(|line| *line != "mod tests {");
                found.push((name, code.filter(|line| !line.trim_start().starts_with("//")).collect()));
            }
        }
    }
    let mut found = Vec::new();
    gather(&repository().join("host/src"), "", &mut found);
    found
}

/// Asserts that `word` is used, and only in files whose paths start in one of these ways.
fn assert_confined(word: &str, places: &[&str]) {
    let users: Vec<_> = host_code().into_iter().filter(|(_, code)| code.contains(word)).map(|(path, _)| path).collect();
    assert!(!users.is_empty(), "nothing uses {word}");
    let strays: Vec<_> = users.iter().filter(|path| !places.iter().any(|place| path.starts_with(place))).collect();
    assert!(strays.is_empty(), "{word} belongs in {places:?}, not in {strays:?}");
}

#[test]
fn rmcp_stays_out_of_the_core() {
    assert_confined("rmcp::", &["mcp/", "client/", "cli/"]);
}

#[test]
fn wasmtime_stays_in_the_sandbox_and_one_file_builds_a_store() {
    assert_confined("wasmtime::", &["sandbox/", "capability/", "catalog/compiler.rs"]);
    assert_confined("Store::new(engine", &["sandbox/state.rs"]);
}

#[tokio::test]
async fn the_server_knows_no_tool_by_name() {
    let tools = Home::new().serve().await.tool_names().await;
    assert!(tools.len() > 20);
    // Commands such as `demo` and `export` are clients of the tools.
    for (path, code) in host_code().iter().filter(|(path, _)| !path.starts_with("cli/")) {
        for tool in &tools {
            assert!(!code.contains(&format!("\"{tool}\"")), "{path} names the tool {tool}");
        }
    }
}

#[test]
fn the_host_depends_on_no_guest_code() {
    let manifest = fs::read_to_string(repository().join("host/Cargo.toml")).unwrap();
    assert!(!manifest.contains("components/"));
}

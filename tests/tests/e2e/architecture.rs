//! The crate graph of `docs/architecture.md`. The compiler refuses a circle; this refuses a wrong direction.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::Value;
use toolcrib_tests::{Run, repository};

/// Lowest first.
const LAYERS: [&str; 8] = [
    "toolcrib-inference",
    "toolcrib-model",
    "toolcrib-sandbox",
    "toolcrib-capabilities",
    "toolcrib-runtime",
    "toolcrib-trust",
    "toolcrib-mcp",
    "toolcrib",
];

/// Each crate of the host, with the names of the crates that it depends on.
fn crates() -> BTreeMap<String, Vec<String>> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--format-version=1"]).current_dir(repository());
    let (metadata, name) = (Run::of(&mut cargo, "").json(), |item: &Value| item["name"].as_str().unwrap().to_owned());
    let host = metadata["packages"].as_array().unwrap().iter().filter(|package| package["name"] != "toolcrib-tests");
    host.map(|package| (name(package), package["dependencies"].as_array().unwrap().iter().map(name).collect()))
        .collect()
}

#[test]
fn each_crate_depends_only_on_those_below_it_and_on_no_guest_code() {
    for (name, dependencies) in crates() {
        let below = &LAYERS[..LAYERS.iter().position(|layer| *layer == name).expect("every crate has a layer")];
        for ours in dependencies.iter().filter(|dependency| dependency.starts_with("toolcrib")) {
            assert!(below.contains(&ours.as_str()), "{name} depends on {ours}");
        }
    }
}

#[test]
fn wasmtime_and_rmcp_are_kept_apart() {
    let users = |library: &str| -> Vec<_> {
        crates()
            .into_iter()
            .filter(|(_, uses)| uses.iter().any(|name| name.starts_with(library)))
            .map(|it| it.0)
            .collect()
    };
    assert_eq!(users("wasmtime"), ["toolcrib-capabilities", "toolcrib-sandbox"]);
    assert_eq!(users("rmcp"), ["toolcrib", "toolcrib-mcp"]);
}

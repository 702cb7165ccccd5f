//! Calls a sandboxed tool with no MCP.
//!
//! `cargo run --example embed -- hello.wasm greet '{"name": "you"}'`

use anyhow::{Context, Result};
use toolcrib_runtime::{Content, Home, Host, Request, Runtime};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [file, tool, json] = arguments.as_array().context("give a .wasm file, a tool and its arguments as JSON")?;

    // A home holds the components, their grants in config.toml, and the audit log.
    let folder = tempfile::tempdir()?;
    let home = Home::open(Some(folder.path()))?;
    std::fs::copy(file, home.components().join("guest.wasm"))?;

    // With no config, the component reaches nothing.
    let runtime = Runtime::builder(Host::new(home)).build()?;
    let output = runtime.call(&format!("guest__{tool}"), json.parse()?, Request::default()).await?;
    for block in output.content {
        if let Content::Text(text) = block {
            println!("{text}");
        }
    }
    Ok(())
}

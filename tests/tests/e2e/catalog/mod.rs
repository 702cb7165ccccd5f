//! What is installed, and how a running server follows it.

mod cache;
mod config;
mod drop_in;

use std::fs;

use serde_json::{Value, json};
use toolcrib_tests::component;

/// The blank component with this description. Its tools return their arguments as text.
pub fn describing(description: &str) -> Vec<u8> {
    let mut bytes = fs::read(component("blank")).unwrap();
    let room = [b'?'; 2048];
    let start = bytes.windows(room.len()).position(|window| window == room).unwrap();
    bytes[start..start + room.len()].copy_from_slice(format!("{description:2048}").as_bytes());
    bytes
}

/// A component with one tool.
pub fn offering(tool: &str, input_schema: Value) -> Vec<u8> {
    describing(&json!({"format": 1, "tools": [{"name": tool, "inputSchema": input_schema}]}).to_string())
}

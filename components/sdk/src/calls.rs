//! Other tools. Needs the `calls` grant.

use serde_json::Value;

use crate::bindings::toolcrib::tool::calls as host;
use crate::{Output, Result};

/// Calls a tool by the name that clients use, under this call's deadline.
pub fn call(tool: &str, arguments: &Value) -> Result<Output> {
    Ok(Output(host::call(tool, &arguments.to_string())?))
}

/// The tools that this component may call.
pub fn available() -> Vec<String> {
    host::available()
}

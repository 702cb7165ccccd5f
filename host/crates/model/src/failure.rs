//! Why a call failed.

use serde::{Deserialize, Serialize};

/// The audit log stores these names, so they are part of its format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    UnknownTool,
    BadArguments,
    /// The tool failed after something that it tried was denied.
    Denied,
    TimedOut,
    OutOfMemory,
    /// It wrote more than its limit to stdout and stderr.
    Flooded,
    Trapped,
    /// Its result was too large, malformed, or did not match its schema.
    BadResult,
    /// Its queue was full, or the server's memory budget was spent.
    Busy,
    Cancelled,
    /// The host could not load or start it.
    Unavailable,
    /// Its own error.
    ToolError,
    /// It wants input from the client. The message is its request, as JSON.
    NeedsInput,
}

/// A failed call, with the text that tells a model what to do about it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub cause: Cause,
    pub message: String,
}

impl Cause {
    pub fn saying(self, message: impl Into<String>) -> Failure {
        Failure { cause: self, message: message.into() }
    }
}

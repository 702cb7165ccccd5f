//! Serves a runtime over MCP. It turns each request into a principal and a call.
//!
//! Two protocol versions are spoken. In 2025-11-25 a client opens a session with `initialize`, and the server
//! can send it requests. In 2026-07-28 each request stands alone.

mod caller;
mod changes;
mod clients;
mod correlation;
mod events;
pub mod http;
mod input;
mod instructions;
mod large;
mod prompts;
mod questions;
mod resources;
mod seal;
mod server;
mod shared_file;
pub mod stdio;
pub mod tokens;
mod tools;

use self::correlation::{Correlation, REQUEST_ID};
use self::server::Server;
pub use self::shared_file::Files;

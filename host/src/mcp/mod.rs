//! MCP, in both protocol eras. This is the only server code that knows rmcp.

mod caller;
mod changes;
mod events;
pub mod http;
mod input;
mod prompts;
mod questions;
mod resources;
mod seal;
mod server;
pub mod stdio;
mod tools;

pub use self::server::Server;

//! MCP, in both protocol eras. This is the only server code that knows rmcp.

mod caller;
mod changes;
mod events;
pub mod http;
mod server;
pub mod stdio;
mod tools;

pub use self::server::Server;

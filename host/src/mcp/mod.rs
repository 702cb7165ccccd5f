//! MCP, in both protocol eras. This is the only server code that knows rmcp.

mod changes;
mod events;
mod server;
pub mod stdio;
mod tools;

pub use self::server::Server;

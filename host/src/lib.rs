//! An MCP server that runs every tool in its own WASI sandbox.
//!
//! A call travels `mcp` → `dispatch` → `sandbox` → a component → `capability`.
//! `docs/architecture.md` gives the reasons. The binary is the supported interface:
//! these modules are private, and only its entry point is public.

mod agent;
mod apps;
mod audit;
mod capability;
mod catalog;
pub mod cli;
mod client;
mod config;
mod disk;
mod dispatch;
mod failure;
mod home;
mod lock;
mod logging;
mod mcp;
mod project;
mod sandbox;
mod schema;
mod secrets;
mod telemetry;
mod text;
mod tokens;
mod trust;

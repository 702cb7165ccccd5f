//! The `toolcrib` command. `docs/architecture.md` describes the crates below it.

mod agent;
mod allocator;
mod apps;
mod cli;
mod client;
mod logging;
mod project;
mod science;
mod standard;
mod telemetry;

fn main() -> std::process::ExitCode {
    cli::main()
}

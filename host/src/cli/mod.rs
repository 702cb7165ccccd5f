//! The command line. Each command has a file.

mod describe;
mod serve;
pub(crate) mod terminal;
mod token;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::catalog::compiler;
use crate::home::Home;

/// An idle server should have no thread waiting on a timer for long.
const THREAD_KEEP_ALIVE: Duration = Duration::from_millis(500);

/// An MCP server that runs every tool in its own WASI sandbox.
#[derive(Parser)]
#[command(name = "toolcrib", version, arg_required_else_help = true)]
struct Cli {
    /// Where the config, components and data live [default: ~/.toolcrib]
    #[arg(long, global = true, env = "TOOLCRIB_HOME", value_name = "DIR", help_heading = "Global options")]
    home: Option<PathBuf>,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::Serve),
    Token(token::Token),

    #[command(hide = true)]
    Describe(describe::Describe),
    #[command(hide = true)]
    Compile(compiler::Job),
}

/// Runs the command line. The status is 0 when done, 1 on failure and 2 for wrong usage.
pub fn main() -> ExitCode {
    let Cli { home, command } = Cli::parse();
    if let Command::Compile(job) = command {
        job.run();
    }
    // One thread: see `dispatch::schedule`.
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().thread_keep_alive(THREAD_KEEP_ALIVE).build();
    let outcome = runtime.map_err(Into::into).and_then(|runtime| {
        let outcome = runtime.block_on(run(home, command));
        // A thread may be stuck in a system call, and nothing that it could still do is awaited.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| terminal::conclude(&error))
}

async fn run(home: Option<PathBuf>, command: Command) -> Result<ExitCode> {
    let home = || Home::open(home.as_deref());
    match command {
        Command::Serve(serve) => serve.run(&home()?).await,
        Command::Token(token) => token.run(&home()?),
        Command::Describe(describe) => describe.run(&home()?).await,
        Command::Compile(job) => job.run(),
    }
}

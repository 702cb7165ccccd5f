//! The command line. Each command has a file.

mod adopt;
mod approve;
mod ask;
mod backup;
mod call;
mod changes;
mod completions;
mod connect;
mod consent;
mod demo;
mod describe;
mod doctor;
mod export;
mod grant;
mod grant_flags;
mod help;
mod inspect;
mod install;
mod list;
mod log;
mod model;
mod new;
mod pack;
mod remove;
mod review;
mod revoke;
mod science;
mod secret;
mod serve;
mod session;
mod store;
mod terminal;
mod token;
mod trail;
mod undo;
mod update;
mod workspace;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{Parser, Subcommand};
use toolcrib_model::Trial;
use toolcrib_runtime::compiler;

use crate::allocator;

/// An idle server should have no thread waiting on a timer for long.
const THREAD_KEEP_ALIVE: Duration = Duration::from_millis(500);

const EXAMPLES: &str = "\
toolcrib demo                              See the tools at work
toolcrib connect claude-desktop            Give them to an MCP client
toolcrib call calculate expression=2^100   Call one yourself
toolcrib undo                              Take back the last change to your files
toolcrib install npm:tavily-mcp            Add an npm MCP server, or a .wasm file
toolcrib help install                      Read about a command";

/// An MCP server that runs every tool in its own WASI sandbox.
#[derive(Parser)]
#[command(name = "toolcrib", version, arg_required_else_help = true, max_term_width = 100)]
#[command(styles = help::STYLES, after_help = help::examples(EXAMPLES))]
struct Cli {
    /// Where the config, components and data live [default: ~/.toolcrib]
    #[arg(long, global = true, env = "TOOLCRIB_HOME", value_name = "DIR", help_heading = "Global options")]
    home: Option<PathBuf>,

    #[arg(long, global = true, hide = true, value_name = "NAME=FILE")]
    trial: Option<Trial>,

    #[command(subcommand)]
    command: Command,
}

// In the order that `--help` shows: using tools, trusting them, then upkeep.
#[derive(Subcommand)]
enum Command {
    Demo(demo::Demo),
    Connect(connect::Connect),
    Serve(serve::Serve),
    List(list::List),
    Call(call::Call),
    Ask(ask::Ask),
    Changes(changes::Changes),
    Undo(undo::Undo),
    Workspace(workspace::Workspace),
    Model(model::Model),
    Science(science::Science),
    Install(install::Install),
    Adopt(adopt::Adopt),
    Update(update::Update),
    Inspect(inspect::Inspect),
    Grant(grant::Grant),
    Revoke(revoke::Revoke),
    Approve(approve::Approve),
    Remove(remove::Remove),
    #[command(subcommand)]
    Secret(secret::Secret),
    Token(token::Token),
    #[command(subcommand)]
    Store(store::Store),
    New(new::New),
    Pack(pack::Pack),
    Export(export::Export),
    Backup(backup::Backup),
    Restore(backup::Restore),
    Log(log::Log),
    Doctor(doctor::Doctor),
    Completions(completions::Completions),

    #[command(hide = true)]
    Describe(describe::Describe),
    #[command(hide = true)]
    Compile {
        length: u64,
        #[arg(long)]
        background: bool,
    },
    #[cfg(unix)]
    #[command(hide = true)]
    SqlWorker,
}

/// Runs the command line. The status is 0 when done, 1 on failure and 2 for wrong usage.
pub fn main() -> ExitCode {
    allocator::configure();
    let cli = Cli::parse();
    // One client is served quickest by one thread, which a call leaves only when it needs to.
    let mut builder = match &cli.command {
        Command::Serve(serve) if serve.is_http() => tokio::runtime::Builder::new_multi_thread(),
        _ => tokio::runtime::Builder::new_current_thread(),
    };
    let runtime = builder
        .enable_all()
        .thread_keep_alive(THREAD_KEEP_ALIVE)
        .on_thread_stop(allocator::release_free_memory)
        .build();
    let outcome = runtime.map_err(Into::into).and_then(|runtime| {
        let outcome = runtime.block_on(run(cli));
        // A thread may be stuck in a system call, and nothing that it could still do is awaited.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| terminal::conclude(&error))
}

async fn run(Cli { home: named, trial, command }: Cli) -> Result<ExitCode> {
    // A client leaves the home to its server, which may not even be toolcrib.
    let named = named.as_deref();
    let host = || crate::standard::host(named, trial.clone());
    match command {
        Command::Demo(demo) => demo.run(named).await,
        Command::Connect(connect) => connect.run(&host()?),
        Command::Serve(serve) => serve.run(&host()?).await,
        Command::List(list) => list.run(named).await,
        Command::Call(call) => call.run(named).await,
        Command::Ask(ask) => ask.run(named).await,
        Command::Changes(changes) => changes.run(&host()?),
        Command::Undo(undo) => undo.run(&host()?).await,
        Command::Workspace(workspace) => workspace.run(&host()?),
        Command::Model(model) => model.run(&host()?).await,
        Command::Science(science) => science.run(&host()?).await,
        Command::Backup(backup) => backup.run(&host()?.home),
        Command::Restore(restore) => restore.run(&host()?.home),
        #[cfg(unix)]
        Command::SqlWorker => Ok(toolcrib_capabilities::database::worker::serve().map(|()| ExitCode::SUCCESS)?),
        Command::Install(install) => install.run(&host()?).await,
        Command::Adopt(adopt) => adopt.run(&host()?).await,
        Command::Update(update) => update.run(&host()?).await,
        Command::Pack(pack) => pack.run(&host()?).await,
        Command::Inspect(inspect) => inspect.run(&host()?).await,
        Command::Grant(grant) => grant.run(&host()?).await,
        Command::Revoke(revoke) => revoke.run(&host()?),
        Command::Approve(approve) => approve.run(&host()?).await,
        Command::Remove(remove) => remove.run(&host()?),
        Command::Secret(secret) => secret.run(&host()?),
        Command::Token(token) => token.run(&host()?).await,
        Command::Store(store) => store.run(&host()?).await,
        Command::New(new) => new.run(&crate::standard::all()),
        Command::Export(export) => export.run(&host()?).await,
        Command::Log(log) => log.run(&host()?).await,
        Command::Doctor(doctor) => doctor.run(&host()?).await,
        Command::Completions(completions) => completions.run(),
        Command::Describe(describe) => describe.run(&host()?).await,
        Command::Compile { length, background } => Ok(compiler::serve(length, background)),
    }
}

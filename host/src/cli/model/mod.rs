//! `toolcrib model`.

mod choose;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::json;
use toolcrib_capabilities::embeddings::{Embedder, Priority, Provider, Purpose, Selection};
use toolcrib_capabilities::network::Network;
use toolcrib_model::text;
use toolcrib_runtime::{Host, Job, Request, Runtime};

use super::terminal::{self, Progress, Table};

/// The standard component that uses the model.
const DOCUMENTS: &str = "documents";

pub const INVITATION: &str = "documents are searched by keywords alone; `toolcrib model use` adds search by meaning";

/// How often `embed` tries to take the work over from a server.
const LOCK_POLL: Duration = Duration::from_millis(10);

const EXAMPLES: &str = "\
toolcrib model use
toolcrib model use multilingual
toolcrib model use http://localhost:11434 --model nomic-embed-text
toolcrib model status";

/// Choose the embedding model, for search by meaning
///
/// Running servers follow at once, and embed the stored documents in the background.
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Model {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    Use(choose::Use),
    /// Show the model, and how many passages wait for it. The exit status is 1 if it does not work
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Embed the waiting passages now, at full speed
    Embed,
    /// Go back to keywords alone. Downloads and vectors are kept, so the same model comes back at no cost
    Off,
}

impl Model {
    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        match self.action {
            Action::Use(choice) => choice.run(host).await?,
            Action::Status { json } => return status(host, json).await,
            Action::Embed => embed(host).await?,
            Action::Off => {
                Selection::remove(&host.home)?;
                terminal::status("Off", "documents are searched by keywords alone");
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn embedder(host: &Host) -> Result<Embedder> {
    Ok(Embedder { home: host.home.clone(), network: Network::new(&host.config()?)?.into(), cache: Arc::default() })
}

/// Fails with the reason if the model cannot embed a text.
pub async fn check(host: &Host, selection: &Selection) -> Result<()> {
    embedder(host)?.embed(selection, &["test".into()], Purpose::Query, Priority::Foreground).await.map(drop)
}

async fn status(host: &Host, as_json: bool) -> Result<ExitCode> {
    let Some(selection) = Selection::load(&host.home)? else {
        if as_json {
            terminal::print_json(&json!({"model": null}))?
        } else {
            terminal::print(format!("No model: {INVITATION}."))?
        }
        return Ok(ExitCode::SUCCESS);
    };
    let problem = check(host, &selection).await.err().map(|error| format!("{error:#}"));
    let pending = pending(host).await.ok();
    let location = match &selection.provider {
        Provider::Local(local) => local.folder.display().to_string(),
        Provider::Endpoint(endpoint) => endpoint.url.clone(),
    };
    let Selection { name, calibration, .. } = &selection;
    if as_json {
        terminal::print_json(&json!({
            "model": name, "location": location, "dimensions": calibration.dimensions,            "multilingual": calibration.multilingual, "pending": pending, "problem": problem,
        }))?;
    } else {
        let mut table = Table::default();
        table.row(["model", name]);
        table.row(["location", &location]);
        table.row(["languages", if calibration.multilingual { "many" } else { "English" }]);
        table.row(["state", problem.as_deref().unwrap_or("ready")]);
        table.row(["pending", &pending.map_or("unknown".into(), |pending| text::counted(pending, "passage"))]);
        terminal::print(table)?;
    }
    Ok(if problem.is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Asks as any client would: a search for nothing still says what is pending.
async fn pending(host: &Host) -> Result<u64> {
    let runtime = Runtime::builder(host.clone()).build()?;
    let found = runtime.call("search_documents", json!({"query": ""}), Request::default()).await?;
    found.structured.and_then(|found| found["pending"].as_u64()).context("the search gave no `pending`")
}

async fn embed(host: &Host) -> Result<()> {
    let selection = Selection::load(&host.home)?.context("no model is chosen; run `toolcrib model use`")?;
    let (runtime, progress) = (Runtime::builder(host.clone()).build()?, Progress::spinner("Embedding", "passages"));
    let mut most = 0;
    loop {
        let Some(plan) = runtime.work(DOCUMENTS, Job::Shared, Request::default()).await? else {
            tokio::time::sleep(LOCK_POLL).await;
            continue;
        };
        if let Some(problem) = plan.problem {
            bail!("{problem}");
        } else if plan.remaining == 0 {
            break;
        }
        most = plan.remaining.max(most);
        progress.fill(1.0 - plan.remaining as f64 / most as f64);
        progress.say("Embedding", &format!("{} left", text::counted(plan.remaining, "passage")));
    }
    drop(progress);
    terminal::status("Embedded", format!("every passage, with {}", selection.name));
    Ok(())
}

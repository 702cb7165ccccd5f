//! `toolcrib store`.

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use toolcrib_capabilities::store::{COMPONENT, SharedStore};
use toolcrib_mcp::Files;
use toolcrib_mcp::tokens::Tokens;
use toolcrib_model::{Home, Scope, disk, text};
use toolcrib_runtime::{Host, Request, Runtime, audit, running_servers};
use toolcrib_trust::store::{self, documents_file};

use super::help;
use super::terminal::{self, Progress};

const EXAMPLES: &str = "\
toolcrib store move 'postgresql://toolcrib:${STORE_PASSWORD}@db.example.org/toolcrib'
toolcrib store move sqlite
toolcrib store check";

type Spaces = BTreeSet<Option<String>>;

/// Move the documents, tokens and audit trail to PostgreSQL, for several machines to share, or back
#[derive(clap::Subcommand)]
#[command(after_help = help::examples(EXAMPLES))]
pub enum Store {
    /// Copy them, check the copy, and then change the config. The original is kept
    Move {
        /// The URL of an empty PostgreSQL database, or `sqlite`
        #[arg(value_name = "URL|sqlite")]
        to: String,
    },
    /// Bring this home's copy of the shared documents up to date, and compare it with PostgreSQL's
    Check,
}

impl Store {
    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        let shared = SharedStore::of(&host.home, &host.config()?)?;
        if let (Self::Move { .. }, count @ 1..) = (&self, running_servers(&host.home)?.len()) {
            bail!("nothing was moved: first stop the {} on this home", text::counted(count as u64, "server"));
        }
        match (self, shared) {
            (Self::Check, Some(shared)) => check(host, &shared, &shared_spaces(&shared).await?).await?,
            (Self::Move { to }, Some(shared)) if to == "sqlite" => move_back(host, &shared).await?,
            (Self::Move { to }, None) if to != "sqlite" => move_out(host, &to).await?,
            (Self::Move { .. }, Some(_)) => bail!("the store is in PostgreSQL already; move it to `sqlite` first"),
            (_, None) => bail!("the store is this home's own, in SQLite"),
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn move_out(host: &Host, url: &str) -> Result<()> {
    let (home, shared) = (&host.home, SharedStore::new(&host.home, url)?);
    let [here, there] = files(home, &shared);
    let (spaces, copied) = (store::spaces(home, None), store::spaces(home, Some(&shared)));
    // An earlier move from here may have been interrupted, and is then carried on.
    let unfinished = home.data().join(format!("moving-to-{}", shared.id));
    let is_empty = shared.collections().await?.is_empty() && there.load::<Tokens>().await?.is_none();
    ensure!(
        is_empty || unfinished.exists(),
        "that database has a store already, so nothing was moved; to join it, put its URL in the config as `store`"
    );
    disk::write_atomically(&unfinished, b"")?;
    for space in spaces.iter().filter(|space| is_empty || !copied.contains(space)).map(Option::as_deref) {
        store::replace(&documents_file(home, space, None), &documents_file(home, space, Some(&shared)))?;
    }
    here.copy_to(&there).await?;
    store::configure(home, Some(url))?;
    let moved = async {
        check(host, &shared, &spaces).await?;
        audit::Sender::new(home, &shared).send().await
    };
    if let Err(error) = moved.await {
        store::configure(home, None)?;
        return Err(error.context("the home still has its own store; run this again before you use it"));
    }
    disk::remove_if_present(&unfinished)?;
    terminal::status(
        "Moved",
        format!("the store to PostgreSQL. The files in {} are kept as they were", home.data().display()),
    );
    Ok(())
}

async fn move_back(host: &Host, shared: &Arc<SharedStore>) -> Result<()> {
    let (home, spaces) = (&host.home, shared_spaces(shared).await?);
    check(host, shared, &spaces).await?;
    audit::Sender::new(home, shared).send().await?;
    let (mut trail, mut last) = (String::new(), 0);
    while let page @ [.., (number, _)] = &shared.audit_after(last).await?[..] {
        trail.extend(page.iter().flat_map(|(_, line)| [line, "\n"]));
        last = *number;
    }

    for space in spaces.iter().map(Option::as_deref) {
        let (copy, own) = (documents_file(home, space, Some(shared)), documents_file(home, space, None));
        let kept = store::replace(&copy, &own)?;
        kept.iter()
            .for_each(|kept| terminal::status("Kept", format!("the home's earlier documents, as {}", kept.display())));
        ensure!(
            store::record_digests(&own)? == store::record_digests(&copy)?,
            "{} differs from its source",
            own.display()
        );
    }
    let ([here, there], [earlier, current]) = (files(home, shared), audit::files(home));
    there.copy_to(&here).await?;
    disk::write_atomically(&earlier, trail.as_bytes()).and_then(|()| disk::remove_if_present(&current))?;
    store::configure(home, None)?;
    terminal::status("Moved", "the store into this home. PostgreSQL's is kept, and other servers still use it");
    Ok(())
}

fn files(home: &Home, shared: &Arc<SharedStore>) -> [Files; 2] {
    [None, Some(Arc::clone(shared))].map(|store| Files { home: home.clone(), store })
}

async fn shared_spaces(shared: &SharedStore) -> Result<Spaces> {
    Ok(shared.collections().await?.iter().map(|name| Home::split_data_name(name).1.map(Into::into)).collect())
}

async fn check(host: &Host, shared: &SharedStore, spaces: &Spaces) -> Result<()> {
    synchronise(host, spaces).await?;
    for space in spaces {
        let name = host.home.clone().in_space(space.clone()).data_name(COMPONENT);
        let here = store::record_digests(&documents_file(&host.home, space.as_deref(), Some(shared)))?;
        let there = BTreeMap::from_iter(shared.record_digests(&name).await?);
        let differing = here.keys().chain(there.keys()).find(|key| here.get(*key) != there.get(*key));
        if let Some(key) = differing {
            bail!("in `{name}`, the document `{}` differs between this home and PostgreSQL", text::one_line(key));
        }
        terminal::status(
            "Checked",
            format!("{name}: {}, each the same on both sides", text::counted(here.len() as u64, "document")),
        );
    }
    Ok(())
}

/// Has the document store exchange its changes with the shared store, which any of its tools does first.
async fn synchronise(host: &Host, spaces: &Spaces) -> Result<()> {
    let (runtime, _progress) = (Runtime::builder(host.clone()).build()?, Progress::spinner("Copying", "documents"));
    for space in spaces {
        loop {
            let mut request = Request::default();
            request.scope = space.as_deref().map(|space| Scope::of_space(Some(space)).into());
            match runtime.call("list_documents", json!({"limit": 1}), request).await {
                Err(failure) if failure.message.contains("still copying") => {}
                outcome => break outcome.map(drop).context("cannot read the document store")?,
            }
        }
    }
    Ok(())
}

/// The same for each space that this home has a copy of, if its store is shared.
pub async fn synchronise_copies(host: &Host) -> Result<()> {
    match host.config().ok().map(|config| SharedStore::of(&host.home, &config)).transpose()?.flatten() {
        Some(shared) => synchronise(host, &store::spaces(&host.home, Some(&shared))).await,
        None => Ok(()),
    }
}

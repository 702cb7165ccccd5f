//! `toolcrib undo`.

use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::{Result, bail, ensure};
use toolcrib_capabilities::journal::{Conflict, Journal, Selection};
use toolcrib_model::{Lock, text};
use toolcrib_runtime::Host;

use super::changes::{self, show};
use super::{store, terminal};

/// Of each change, and of the conflicts.
const MAX_SHOWN: usize = 20;

const EXAMPLES: &str = "\
toolcrib undo
toolcrib undo 12
toolcrib undo --since 1h";

/// Take back changes to files and documents
///
/// With no id it takes back the latest change that still stands, so repeating it goes further back. An undo is a
/// change too, and undoing it by its id brings everything back. The exit status is 1 if it refuses.
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Undo {
    /// The change, as `toolcrib changes` numbers it
    id: Option<i64>,

    /// All changes this recent, such as 10m or 2h, or since a time, such as 14:30 or 2026-03-01
    #[arg(long, value_name = "TIME", value_parser = changes::moment, conflicts_with = "id")]
    since: Option<SystemTime>,

    /// Do not ask
    #[arg(long, short)]
    yes: bool,

    /// Overwrite what has changed since, and pass over what cannot be brought back
    #[arg(long)]
    force: bool,
}

impl Undo {
    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        // So that a document which another machine has changed since is a conflict. Files can be undone regardless.
        let synchronise = async || {
            store::synchronise_copies(host).await.unwrap_or_else(|error| terminal::warning(format!("{error:#}")))
        };
        synchronise().await;
        let (journal, settings) = (Journal::new(&host.home), changes::settings(host));
        let selection = self.id.map(Selection::One).or(self.since.map(Selection::Since)).unwrap_or(Selection::Last);
        let undo = journal.plan_undo(selection, self.force, &settings)?;
        if undo.changes.is_empty() {
            ensure!(self.since.is_some(), "there is nothing to undo");
            terminal::note("there is nothing to undo since then");
            return Ok(ExitCode::SUCCESS);
        }
        for change in &undo.changes {
            terminal::print(show::undoing(change, &journal.differences(change)?, MAX_SHOWN))?;
        }
        self.check(&undo.conflicts)?;
        if !self.yes {
            ensure!(terminal::is_interactive(), "nothing was undone: there is no terminal to ask at, so add --yes");
            ensure!(terminal::confirm("Undo this?", false)?, "nothing was undone");
        }

        let report = Lock::to_change(&host.home).and_then(|_one_at_a_time| journal.undo(&undo, &settings))?;
        synchronise().await;
        let (count, id) = (text::counted(undo.changes.len() as u64, "change"), report.change.unwrap_or_default());
        terminal::status("Undone", format!("{count}; `toolcrib undo {id}` takes this back"));
        for lost in report.differences.iter().filter(|difference| !difference.can_be_undone).take(MAX_SHOWN) {
            terminal::warning(format!("{} was too large to keep, so that cannot bring it back", lost.path.display()));
        }
        Ok(ExitCode::SUCCESS)
    }

    fn check(&self, conflicts: &[Conflict]) -> Result<()> {
        for Conflict { subject, reason, can_force, .. } in conflicts.iter().take(MAX_SHOWN) {
            let subject = text::one_line(subject);
            match (self.force, can_force) {
                (false, _) => terminal::error(format!("{subject}: {reason}")),
                (true, true) => terminal::warning(format!("{subject} will be overwritten, though {reason}")),
                (true, false) => terminal::warning(format!("{subject} will be left as it is: {reason}")),
            }
        }
        if conflicts.len() > MAX_SHOWN {
            terminal::note(format!("there are {} more like these", conflicts.len() - MAX_SHOWN));
        }
        match conflicts.iter().any(|conflict| conflict.can_force) {
            _ if self.force || conflicts.is_empty() => Ok(()),
            true => bail!("nothing was undone. --force overwrites what has changed since, and can itself be undone"),
            false => bail!("nothing was undone. --force undoes the rest"),
        }
    }
}

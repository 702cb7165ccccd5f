//! `toolcrib changes`.

mod diff;
pub mod show;

use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use jiff::civil::{Date, DateTime, Time};
use jiff::{Timestamp, ZonedDateTime};
use serde_json::{Value, json};
use toolcrib_capabilities::journal::{Change, Journal};
use toolcrib_model::{JournalConfig, Size};
use toolcrib_runtime::Host;

pub use self::diff::diff;
use super::terminal;

/// For when the limits are unknown, and nothing may be dropped on a guess.
pub const KEEP_EVERYTHING: JournalConfig =
    JournalConfig { enabled: true, max_size: Size(u64::MAX), max_age: Duration::MAX, require_undo: false };

/// Of each change in a list.
const MAX_PATHS_LISTED: usize = 8;

const EXAMPLES: &str = "\
toolcrib changes --since 1h
toolcrib changes 12";

/// List the calls that changed files or documents, or show one as a diff
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Changes {
    /// The change to show in full
    id: Option<i64>,

    /// Only changes this recent, such as 10m or 2h, or since a time, such as 14:30 or 2026-03-01
    #[arg(long, value_name = "TIME", value_parser = moment, conflicts_with = "id")]
    since: Option<SystemTime>,

    /// How many of the latest changes to list; 0 for all
    #[arg(long, short = 'n', value_name = "COUNT", default_value_t = 100)]
    limit: usize,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Changes {
    pub fn run(self, host: &Host) -> Result<ExitCode> {
        let (journal, settings) = (Journal::new(&host.home), settings(host));
        let mut changes = journal.changes(&settings)?;
        if let Some(id) = self.id {
            let unknown = || format!("the journal has no change {id}; `toolcrib changes` lists those that it keeps");
            return self.show_one(&journal, changes.iter().find(|change| change.id == id).with_context(unknown)?);
        }
        changes.retain(|change| self.since.is_none_or(|start| change.time >= start));
        if self.limit != 0 && changes.len() > self.limit {
            terminal::note(format!(
                "these are the last {} of {} changes; `--limit 0` shows all",
                self.limit,
                changes.len()
            ));
            changes.truncate(self.limit);
        }
        changes.reverse();
        if self.json {
            terminal::print_json(&changes.iter().map(|change| to_json(&journal, change)).collect::<Result<Vec<_>>>()?)?;
        } else {
            for change in &changes {
                terminal::print(show::change(change, &journal.differences(change)?, MAX_PATHS_LISTED))?;
            }
        }
        if !settings.enabled {
            terminal::warning("the journal is off, by `journal.enabled = false`, so new changes are not kept");
        } else if changes.is_empty() && !self.json {
            terminal::note("there are no such changes in the journal");
        }
        Ok(ExitCode::SUCCESS)
    }

    fn show_one(&self, journal: &Journal, change: &Change) -> Result<ExitCode> {
        let differences = journal.differences(change)?;
        let diffs = differences.iter().map(|difference| diff(journal, difference));
        if self.json {
            let mut whole = to_json(journal, change)?;
            whole["diff"] = console::strip_ansi_codes(&diffs.collect::<String>()).into();
            terminal::print_json(&whole)?;
        } else {
            terminal::print(show::change(change, &differences, usize::MAX))?;
            diffs.filter(|diff| !diff.is_empty()).try_for_each(|diff| terminal::write(format!("\n{diff}")))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Undoing must work while the config is broken.
pub fn settings(host: &Host) -> JournalConfig {
    host.config().map_or(KEEP_EVERYTHING, |config| config.journal)
}

/// A span back from now, a time of today, or a date with or without a time and an offset.
pub fn moment(text: &str) -> Result<SystemTime, String> {
    if let Ok(span) = humantime::parse_duration(text) {
        return Ok(SystemTime::now().checked_sub(span).unwrap_or(SystemTime::UNIX_EPOCH));
    }
    let now = ZonedDateTime::now();
    let local = text.parse::<DateTime>().or_else(|_| text.parse::<Date>().map(DateTime::from));
    let local =
        local.ok().or_else(|| Some(now.date().to_datetime(text.parse::<Time>().ok().filter(|_| text.contains(':'))?)));
    let time = text.parse::<Timestamp>().ok().or_else(|| now.time_zone().to_timestamp(local?).ok());
    time.and_then(|time| time.try_into().ok())
        .ok_or_else(|| "write a span such as 10m or 2h, or a time such as 14:30 or 2026-03-01T14:30".into())
}

fn to_json(journal: &Journal, change: &Change) -> Result<Value> {
    Ok(json!({
        "id": change.id,
        "time": format!("{:.3}", Timestamp::try_from(change.time)?),
        "tool": change.tool,
        "request_id": change.request_id,
        "token": change.token,
        "running": change.running,
        "interrupted": change.interrupted,
        "undoes": change.undoes,
        "undone_by": change.undone_by,
        "paths": journal.differences(change)?,
    }))
}

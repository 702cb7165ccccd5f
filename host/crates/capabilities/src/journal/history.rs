//! Reading past changes, choosing among them, and undoing them.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use toolcrib_model::JournalConfig;

use super::plan::{Conflict, Plan};
use super::recorder::{Recorder, Report};
use super::restore::Restorer;
use super::step::{Recorded, Stored};
use super::summary::{Difference, Version, summarize};
use super::{Author, Journal, entry};
use crate::user_files::Target;

#[derive(Clone)]
pub struct Change {
    pub id: i64,
    /// Of its first step.
    pub time: SystemTime,
    pub tool: String,
    pub request_id: String,
    pub token: Option<String>,
    pub running: bool,
    /// Whether its server died before it ended.
    pub interrupted: bool,
    /// For an undo, the changes that it reverted.
    pub undoes: Vec<i64>,
    /// The undo that has reverted it, unless that was itself undone.
    pub undone_by: Option<i64>,
}

#[derive(Clone, Copy)]
pub enum Selection {
    /// The latest change that stands and is not an undo, so that repeating it goes further back.
    Last,
    One(i64),
    Since(SystemTime),
}

/// An undo that has been worked out, and has changed nothing yet.
pub struct Undo {
    /// Newest first.
    pub changes: Vec<Change>,
    pub conflicts: Vec<Conflict>,
    force: bool,
}

impl Journal {
    /// Every change that is kept, newest first.
    pub fn changes(&self, settings: &JournalConfig) -> Result<Vec<Change>> {
        let read = |row: &rusqlite::Row| {
            let undoes = row.get::<_, Option<String>>("undoes")?.map(|ids| serde_json::from_str(&ids)).transpose()?;
            Ok(Change {
                id: row.get("id")?,
                time: entry::time(row.get("time")?),
                tool: row.get("tool")?,
                request_id: row.get("request_id")?,
                token: row.get("token")?,
                running: row.get::<_, Option<String>>("writer")?.is_some(),
                interrupted: row.get::<_, Option<i64>>("interrupted")?.is_some(),
                undoes: undoes.unwrap_or_default(),
                undone_by: None,
            })
        };
        let mut changes: Vec<Change> = self.with(|store| {
            store.transaction(|| store.recover().and_then(|()| store.make_room(0, settings)))?;
            store.sqlite.prepare("SELECT * FROM changes ORDER BY id DESC")?.query_and_then([], read)?.collect()
        })?;
        let mut undone = HashMap::new();
        for change in &mut changes {
            change.undone_by = undone.get(&change.id).copied();
            undone.extend(change.undoes.iter().filter(|_| change.undone_by.is_none()).map(|id| (*id, change.id)));
        }
        Ok(changes)
    }

    pub fn differences(&self, change: &Change) -> Result<Vec<Difference>> {
        Ok(summarize(&self.with(|store| store.steps(change.id))?))
    }

    /// One side of a difference, if the journal or the file itself still has it.
    pub fn contents(&self, difference: &Difference, Version { size, sha256 }: &Version) -> Option<Vec<u8>> {
        let read = |source: &mut dyn Read| {
            let mut bytes = Vec::new();
            source.take(*size).read_to_end(&mut bytes).ok().filter(|length| *length as u64 == *size).map(|_| bytes)
        };
        let stored = sha256.clone().map(|sha256| Stored { sha256, size: *size });
        let kept = stored.as_ref().and_then(|stored| read(&mut self.with(|store| store.read(stored)).ok()?));
        let on_disk = || read(&mut Target::at(&difference.path).ok()?.open_to_read().ok()?);
        kept.or_else(|| on_disk().filter(|bytes| stored.is_none_or(|stored| stored == Stored::of(bytes))))
    }

    /// Chooses the changes, and finds what stands in the way of undoing them.
    pub fn plan_undo(&self, selection: Selection, force: bool, settings: &JournalConfig) -> Result<Undo> {
        let changes = select(self.changes(settings)?, selection)?;
        if let Some(running) = changes.iter().find(|change| change.running) {
            bail!("change {} ({}) is still being made; try again when its call has ended", running.id, running.tool);
        }
        let mut conflicts = Plan::make(&self.home, &self.steps_of(&changes)?, force).conflicts;
        let mut seen = HashSet::new();
        conflicts.retain(|conflict| seen.insert(conflict.subject.clone()));
        Ok(Undo { changes, conflicts, force })
    }

    /// Undoes the changes, as a change of its own. If that fails part-way, what it did is put back.
    pub fn undo(self: &Arc<Self>, Undo { changes, force, .. }: &Undo, settings: &JournalConfig) -> Result<Report> {
        let ids: Vec<_> = changes.iter().map(|change| change.id).collect();
        let author = Author { tool: "undo".into(), request_id: toolcrib_sandbox::new_id(), token: None };
        let recorder = Recorder::new(self, JournalConfig { require_undo: false, ..*settings }, author);
        recorder.begin_undo(ids.iter().copied().min().context("there is nothing to undo")?)?;

        // A person may have taken a while to confirm.
        let undone_by: HashMap<_, _> = self.changes(settings)?.iter().map(|it| (it.id, it.undone_by)).collect();
        let plan = Plan::make(&self.home, &self.steps_of(changes)?, *force);
        ensure!(
            changes.iter().all(|change| undone_by.get(&change.id) == Some(&change.undone_by))
                && (*force || plan.conflicts.is_empty()),
            "something changed meanwhile, so nothing was undone; try again"
        );
        let mut restorer = Restorer::new(self, Some(&recorder));
        let outcome = plan.effects.iter().try_for_each(|(_, effect)| {
            restorer.apply(effect).with_context(|| format!("cannot put back {}", effect.subject()))
        });
        drop(restorer);
        let report = recorder.finish_as(outcome.is_err(), outcome.is_ok().then_some(&ids));
        match report.change {
            Some(change) if outcome.is_err() => {
                outcome.context(format!("it was undone only in part, as change {change}"))
            }
            _ => outcome.context("nothing was undone"),
        }
        .map(|()| report)
    }

    /// Oldest first, with the steps of calls that overlapped in the order in which they were taken.
    fn steps_of(&self, changes: &[Change]) -> Result<Vec<Recorded>> {
        let all = changes.iter().map(|change| self.with(|store| store.steps(change.id)));
        let mut steps = all.collect::<Result<Vec<_>>>()?.concat();
        steps.sort_by_key(|recorded| recorded.id);
        Ok(steps)
    }
}

/// `all` and the result are newest first.
fn select(all: Vec<Change>, selection: Selection) -> Result<Vec<Change>> {
    let mut all = all.into_iter();
    match selection {
        Selection::Last => {
            Ok(Vec::from_iter(all.find(|change| change.undone_by.is_none() && change.undoes.is_empty())))
        }
        Selection::One(id) => match all.find(|change| change.id == id) {
            None => bail!("the journal has no change {id}; `toolcrib changes` lists those that it keeps"),
            Some(Change { undone_by: Some(undo), .. }) => {
                bail!("change {id} has been undone already; `toolcrib undo {undo}` brings it back")
            }
            Some(change) => Ok(vec![change]),
        },
        Selection::Since(start) => {
            let recent: Vec<_> = all.take_while(|change| change.time >= start).collect();
            let (first, mut cancelled) = (recent.last().map_or(0, |change| change.id), HashSet::<i64>::new());
            // An undo and what it reverted cancel out, when all of that is in the period.
            let stands = |change: &Change| {
                let cancels = !change.undoes.is_empty() && change.undoes.iter().all(|id| *id >= first);
                let is_cancelled = cancelled.contains(&change.id);
                cancelled.extend(change.undoes.iter().filter(|_| cancels && !is_cancelled));
                !is_cancelled && !cancels
            };
            Ok(recent.into_iter().filter(stands).collect())
        }
    }
}

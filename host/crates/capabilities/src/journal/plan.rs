//! Works out what undoing some steps would do, and what stands in its way.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use toolcrib_model::Home;

use super::entry::{Entry, Kept};
use super::overlay::Overlay;
use super::records::RecordStores;
use super::step::{RecordName, Recorded, Step, Stored};
use crate::user_files::Attributes;

const CHANGED_SINCE: &str = "it has been changed since";
const NOT_KEPT: &str = "its earlier contents were too large to keep, or could not be read";

pub enum Effect {
    Put {
        path: PathBuf,
        entry: Entry,
    },
    /// Makes a missing parent, with no record of what it was like.
    MakeFolder(PathBuf),
    Move {
        from: PathBuf,
        to: PathBuf,
    },
    Record {
        record: RecordName,
        value: Option<Stored>,
    },
}

impl Effect {
    pub fn subject(&self) -> String {
        match self {
            Self::Put { path, .. } | Self::MakeFolder(path) | Self::Move { to: path, .. } => path.display().to_string(),
            Self::Record { record, .. } => record.label.clone(),
        }
    }
}

/// Why one step is not undone.
pub struct Conflict {
    pub(super) step: i64,
    /// A path, or a record's label.
    pub subject: String,
    pub reason: String,
    /// Whether forcing undoes it all the same. Otherwise forcing only goes on without it.
    pub can_force: bool,
}

#[derive(Default)]
pub struct Plan {
    /// In the order to apply them, each with its step.
    pub effects: Vec<(i64, Effect)>,
    pub conflicts: Vec<Conflict>,
}

struct Planner<'a> {
    plan: Plan,
    force: bool,
    step: i64,
    disk: Overlay,
    stores: RecordStores<'a>,
    records: HashMap<(String, String), Option<Stored>>,
}

impl Plan {
    /// `steps` are oldest first. Unless `force` overrides it, a step with a conflict has no effect.
    pub fn make(home: &Home, steps: &[Recorded], force: bool) -> Self {
        let (plan, disk, records) = Default::default();
        let mut planner = Planner { plan, force, step: 0, disk, stores: RecordStores::new(home), records };
        for Recorded { id, step, interrupted, in_doubt } in steps.iter().rev() {
            planner.step = *id;
            match step {
                Step::Set { path, before, after } => planner.set(path, before, after.as_ref(), *interrupted),
                Step::Move { from, to, what } => planner.move_back(from, to, what, *in_doubt),
                Step::Record { record, before, after, kept } => planner.record(record, before, after, *kept),
            };
        }
        planner.plan.keep_rollback_journals();
        planner.plan
    }

    /// A SQLite database that stays as it is needs the rollback journal beside it.
    fn keep_rollback_journals(&mut self) {
        let stuck = |conflict: &&Conflict| self.effects.iter().all(|(step, _)| *step != conflict.step);
        let is_journal = |(_, effect): &(i64, Effect)| effect.subject().ends_with("-journal");
        if self.effects.iter().any(is_journal) {
            let journals: Vec<_> =
                self.conflicts.iter().filter(stuck).map(|it| format!("{}-journal", it.subject)).collect();
            self.effects.retain(|(_, effect)| !journals.contains(&effect.subject()));
        }
    }
}

/// Each method gives `None` where a conflict ends the step.
impl Planner<'_> {
    fn set(&mut self, path: &Path, before: &Entry, after: Option<&Entry>, interrupted: Option<i64>) -> Option<()> {
        let now = self.disk.entry(path, &Vec::from_iter([Some(before), after].into_iter().flatten()));
        let same_time =
            |a: &Entry, b: &Entry| !matches!((a, b), (Entry::File(a), Entry::File(b)) if a.modified != b.modified);
        let is_back = now.is_same_as(before);
        if *before == Entry::Special && now == Entry::Absent || is_back && same_time(&now, before) {
            return Some(());
        }
        let is_ours = match (after, &now) {
            (Some(after), _) => now.is_same_as(after),
            (None, Entry::File(file)) => interrupted.is_some_and(|last_write| file.modified <= last_write),
            (None, _) => true,
        };
        if is_back && !is_ours {
            return Some(());
        }
        match (before, &now) {
            (Entry::File(old), _) if old.kept == Kept::Nowhere => {
                return self.conflict(path.display(), NOT_KEPT, false);
            }
            (Entry::File(old), Entry::File(new)) if old.kept == Kept::InPlace && new.size >= old.size => {}
            (Entry::File(old), _) if old.kept == Kept::InPlace => {
                return self.conflict(path.display(), CHANGED_SINCE, false);
            }
            _ => {}
        }
        if !is_ours {
            self.conflict(path.display(), CHANGED_SINCE, true)?;
        }
        self.empty(path, &now)?;
        if *before != Entry::Absent {
            self.provide_parent(path)?;
        }
        self.put(path, if *before == Entry::Special { Entry::Absent } else { before.clone() })
    }

    fn move_back(&mut self, from: &Path, to: &Path, what: &Entry, in_doubt: bool) -> Option<()> {
        let (at_origin, moved) = (self.disk.entry(from, &[]), self.disk.entry(to, &[]));
        if at_origin != Entry::Absent && (in_doubt || moved == Entry::Absent) {
            return Some(());
        }
        if moved == Entry::Absent {
            return self.conflict(to.display(), "it is no longer there", false);
        }
        if !moved.is_same_as(what) {
            self.conflict(to.display(), CHANGED_SINCE, true)?;
        }
        if at_origin != Entry::Absent {
            self.conflict(from.display(), "something else is there now", true)?;
            self.empty(from, &at_origin)?;
            self.put(from, Entry::Absent)?;
        }
        self.provide_parent(from)?;
        self.disk.rename(to, from);
        self.effect(Effect::Move { from: to.into(), to: from.into() })
    }

    fn record(
        &mut self,
        record: &RecordName,
        before: &Option<Stored>,
        after: &Option<Stored>,
        kept: bool,
    ) -> Option<()> {
        let key = (record.component.clone(), record.key.clone());
        let now = match self.records.get(&key).cloned() {
            Some(now) => now,
            None => match self.stores.read(record) {
                Ok(text) => text.map(|text| Stored::of(text.as_bytes())),
                Err(error) => return self.conflict(&record.label, &format!("{error:#}"), false),
            },
        };
        if now == *before {
            return Some(());
        }
        if !kept {
            return self.conflict(&record.label, NOT_KEPT, false);
        }
        if now != *after {
            self.conflict(&record.label, CHANGED_SINCE, true)?;
        }
        self.records.insert(key, before.clone());
        self.effect(Effect::Record { record: record.clone(), value: before.clone() })
    }

    /// Before a folder is removed: whatever is still in it is someone else's.
    fn empty(&mut self, path: &Path, now: &Entry) -> Option<()> {
        let children = if matches!(now, Entry::Folder(_)) { self.disk.children(path) } else { return Some(()) };
        for child in children {
            self.conflict(child.display(), "it has been added since, in a folder that would be removed", true)?;
            self.empty(&child, &self.disk.entry(&child, &[]))?;
            self.put(&child, Entry::Absent)?;
        }
        Some(())
    }

    fn provide_parent(&mut self, path: &Path) -> Option<()> {
        let parent = path.parent()?;
        match self.disk.entry(parent, &[]) {
            Entry::Folder(_) => Some(()),
            Entry::Absent => {
                self.conflict(path.display(), "its folder is no longer there", true)?;
                self.provide_parent(parent)?;
                self.disk.put(parent, Entry::Folder(Attributes::default()));
                self.effect(Effect::MakeFolder(parent.into()))
            }
            _ => self.conflict(path.display(), "its folder has been replaced by something else", false),
        }
    }

    fn put(&mut self, path: &Path, entry: Entry) -> Option<()> {
        self.disk.put(path, entry.clone());
        self.effect(Effect::Put { path: path.into(), entry })
    }

    fn effect(&mut self, effect: Effect) -> Option<()> {
        self.plan.effects.push((self.step, effect));
        Some(())
    }

    fn conflict(&mut self, subject: impl ToString, reason: &str, can_force: bool) -> Option<()> {
        self.plan.conflicts.push(Conflict {
            step: self.step,
            subject: subject.to_string(),
            reason: reason.into(),
            can_force,
        });
        (can_force && self.force).then_some(())
    }
}

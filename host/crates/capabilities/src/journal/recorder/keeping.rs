//! Storing a step, with the contents that it is about to destroy, before it is carried out.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::{Edit, Recorder, State, fingerprint};
use crate::journal::RecordChange;
use crate::journal::contents;
use crate::journal::entry::{Entry, Kept};
use crate::journal::step::{Step, Stored};
use crate::journal::store::Store;
use crate::user_files::{Attributes, Target, forbidden};

/// One file may take this share of the journal, so that it cannot push out all of the rest.
const LARGEST_SHARE: u64 = 4;

/// A change's first steps are each synced. Later ones are synced together, or deleting a large tree would take
/// minutes on a slow disk. A crash of the server loses none either way; a power cut can lose the last interval's.
const STEPS_SYNCED_ALONE: usize = 16;
const SYNC_INTERVAL: Duration = Duration::from_millis(50);

impl Recorder {
    /// Adds a `Set` for a path that holds `before`. True if the file was moved into the journal.
    pub(super) fn keep(
        &self,
        state: &mut State,
        path: &Path,
        mut before: Entry,
        edit: Edit,
        after: Option<Entry>,
    ) -> io::Result<bool> {
        let target = Target::at(path)?;
        let source = match (&before, edit) {
            (Entry::File(file), _) if edit.leaves(file.size) => None,
            (Entry::File(_) | Entry::Folder(_), _) => match target.open_to_read() {
                Err(error) if error.kind() == ErrorKind::PermissionDenied => None,
                opened => Some(opened?),
            },
            _ => None,
        };
        let mut contents = None;
        match (&mut before, &source) {
            (Entry::File(file), _) if edit.leaves(file.size) => file.kept = Kept::InPlace,
            (Entry::File(file), Some(source)) if file.size <= self.settings.max_size.0 / LARGEST_SHARE => {
                file.attributes = Attributes::of(source)?;
                contents = Some(fingerprint(source, file.size)?);
            }
            (Entry::Folder(attributes), Some(source)) => *attributes = Attributes::of(source)?,
            _ => {}
        }

        let (mut object, has_one_name) = (None, matches!(&before, Entry::File(file) if file.links == 1));
        self.add(state, path, before != Entry::Absent, |store, change| {
            if let (Entry::File(file), Some((stored, bytes))) = (&mut before, &contents)
                && store.keep(change, stored, bytes.as_deref(), &self.settings)?
            {
                (file.size, file.sha256, file.kept) = (stored.size, Some(stored.sha256.clone()), Kept::InJournal);
                object = bytes.is_none().then(|| (store.object(&stored.sha256), store.writer.name.clone(), stored));
            }
            let step = Step::Set { path: path.into(), before, after };
            ensure!(
                step.can_be_undone() || !self.settings.require_undo,
                "it is too large to keep or cannot be read, and the config has `journal.require_undo`"
            );
            Ok(step)
        })?;

        // Outside the transaction, so that a long copy holds up no other call.
        let Some(((object, writer, stored), source)) = object.zip(source) else { return Ok(false) };
        contents::provide(&object, &writer, (&target, &source), stored, edit == Edit::Remove && has_one_name).map_err(
            |error| {
                let _ = state.steps.pop().map(|step| self.journal.with(|store| store.remove_step(step.id)));
                refusal(path, &error)
            },
        )
    }

    /// Adds the steps of a database transaction that is about to commit.
    pub fn records(&self, changes: Vec<RecordChange>) -> io::Result<()> {
        let state = &mut *self.running()?;
        for RecordChange { record, before, after } in changes {
            let label = record.label.clone();
            self.add(state, label.as_ref(), false, |store, change| {
                let keep = |text: Option<String>| {
                    let Some(text) = text else { return Ok(None) };
                    let stored = Stored::of(text.as_bytes());
                    let kept = store.keep(change, &stored, Some(text.as_bytes()), &self.settings)?;
                    ensure!(
                        kept || !self.settings.require_undo,
                        "the journal is full, and the config has `journal.require_undo`"
                    );
                    Ok(Some((stored, kept)))
                };
                let (before, after) = (keep(before)?, keep(after)?);
                let kept = before.as_ref().is_none_or(|(_, kept)| *kept);
                Ok(Step::Record { record, before: before.map(|it| it.0), after: after.map(|it| it.0), kept })
            })?;
        }
        self.sync(state).map_err(io::Error::other)
    }

    /// Stores the step that `make` returns, in one transaction with whatever `make` stores.
    pub(super) fn add(
        &self,
        state: &mut State,
        subject: &Path,
        destroys: bool,
        make: impl FnOnce(&Store, i64) -> Result<Step>,
    ) -> io::Result<()> {
        let add = |store: &mut Store| {
            store.transaction(|| {
                let change = state.change.map_or_else(|| store.begin(&self.author, None, &self.settings), Ok)?;
                Ok((change, store.add_step(change, make(store, change)?)?))
            })
        };
        let (change, recorded) = self.journal.with(add).map_err(|error| refusal(subject, &error))?;
        state.change = Some(change);
        state.steps.push(recorded);
        state.unsynced |= destroys;
        let is_due = state.syncs < STEPS_SYNCED_ALONE || state.synced_at.is_none_or(|at| at.elapsed() >= SYNC_INTERVAL);
        if destroys && is_due { self.sync(state).map_err(|error| refusal(subject, &error)) } else { Ok(()) }
    }

    pub(super) fn sync(&self, state: &mut State) -> Result<()> {
        self.journal.with(|store| store.log())?.sync_data()?;
        (state.syncs, state.synced_at, state.unsynced) = (state.syncs + 1, Some(Instant::now()), false);
        Ok(())
    }
}

fn refusal(subject: &Path, error: &anyhow::Error) -> io::Error {
    forbidden(format!("change {}, since the journal could not undo that: {error:#}", subject.display()))
}

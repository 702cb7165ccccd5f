//! The end of a change: closing it, or rolling it back.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::{Recorder, State};
use crate::journal::Conflict;
use crate::journal::plan::{Effect, Plan};
use crate::journal::restore::Restorer;
use crate::journal::step::Step;
use crate::journal::summary::{Difference, summarize};

/// What became of a call's changes.
#[derive(Default)]
pub struct Report {
    /// The id of what remains in the journal, if anything does.
    pub change: Option<i64>,
    pub differences: Vec<Difference>,
    /// How many paths were put back, and those that could not be.
    pub rolled_back: usize,
    pub not_rolled_back: Vec<Conflict>,
}

impl Recorder {
    /// Whether there is anything to finish. A write may be in progress, so this does not wait to know.
    pub fn may_have_steps(&self) -> bool {
        self.state.try_lock().is_none_or(|mut state| {
            state.finished |= state.change.is_none();
            state.change.is_some()
        })
    }

    /// Notes that a nested call begins, and returns what to give [`Recorder::roll_back_to`] if it is stopped.
    pub fn mark(&self) -> usize {
        let state = &mut *self.state.lock();
        state.joinable_from = state.steps.len();
        state.joinable_from
    }

    pub fn roll_back_to(&self, mark: usize) -> Report {
        let state = &mut *self.state.lock();
        let report = self.roll_back(state, mark);
        state.report.rolled_back += report.rolled_back;
        report
    }

    /// Ends the change, after which every write is refused. With `roll_back`, its files are first put back.
    pub fn finish(&self, roll_back: bool) -> Report {
        self.finish_as(roll_back, None)
    }

    /// Starts an undo, which needs the journal from the change `oldest` on.
    pub(in crate::journal) fn begin_undo(&self, oldest: i64) -> Result<()> {
        let begin =
            self.journal.with(|store| store.transaction(|| store.begin(&self.author, Some(oldest), &self.settings)));
        begin.map(|change| self.state.lock().change = Some(change))
    }

    /// `undoes` is the changes that this one has reverted.
    pub(in crate::journal) fn finish_as(&self, roll_back: bool, undoes: Option<&[i64]>) -> Report {
        let state = &mut *self.state.lock();
        if std::mem::replace(&mut state.finished, true) {
            return Report::default();
        }
        let mut report = Report::default();
        if roll_back {
            report = self.roll_back(state, 0);
            report.rolled_back += state.report.rolled_back;
        }
        if let Err(error) = self.close(state, undoes) {
            tracing::error!(
                "cannot finish a change in the journal, so undoing it will wait for this server to end: {error:#}"
            );
        }
        Report { change: state.change, differences: summarize(&state.steps), ..report }
    }

    fn close(&self, state: &mut State, undoes: Option<&[i64]>) -> Result<()> {
        let Some(change) = state.change else { return Ok(()) };
        state.close_steps_under(Path::new(""));
        let (unchanged, steps): (Vec<_>, _) =
            state.steps.drain(..).partition(|recorded| recorded.step.changed_nothing());
        state.steps = steps;
        state.change.take_if(|_| state.steps.is_empty() && undoes.is_none());
        self.journal.with(|store| {
            store.transaction(|| {
                unchanged.iter().try_for_each(|recorded| store.remove_step(recorded.id))?;
                if state.change.is_none() {
                    return store.run("DELETE FROM changes WHERE id = ?", [change]).map(drop);
                }
                for recorded in state.steps.iter().filter(|recorded| matches!(recorded.step, Step::Set { .. })) {
                    store.run(
                        "UPDATE steps SET step = ? WHERE id = ?",
                        (serde_json::to_string(&recorded.step)?, recorded.id),
                    )?;
                }
                for (stored, bytes) in &state.results {
                    store.keep(change, stored, Some(bytes), &self.settings)?;
                }
                let undoes = undoes.map(serde_json::to_string).transpose()?;
                store.run("UPDATE changes SET writer = NULL, undoes = ? WHERE id = ?", (undoes, change)).map(drop)
            })
        })?;
        if state.unsynced { self.sync(state) } else { Ok(()) }
    }

    /// Puts back the files of the steps from `mark` on. Databases have transactions of their own.
    fn roll_back(&self, state: &mut State, mark: usize) -> Report {
        state.close_steps_under(Path::new(""));
        let steps = state.steps.split_off(mark.min(state.steps.len()));
        let (mut kept, files): (Vec<_>, Vec<_>) =
            steps.into_iter().partition(|recorded| matches!(recorded.step, Step::Record { .. }));
        let Plan { effects, mut conflicts } = Plan::make(&self.journal.home, &files, false);
        let mut remaining: HashSet<_> = conflicts.iter().map(|conflict| conflict.step).collect();
        let (mut restorer, mut effects) = (Restorer::new(&self.journal, None), effects.into_iter());
        for (step, effect) in effects.by_ref() {
            if let Err(error) = self.journal.writing(|| restorer.apply(&effect)) {
                conflicts.push(Conflict {
                    step,
                    subject: effect.subject(),
                    reason: format!("{error:#}"),
                    can_force: false,
                });
                remaining.insert(step);
                break;
            }
            // At once, so that a crash leaves a journal that matches the disk.
            let _ = self.journal.with(|store| store.remove_step(step));
            if let Effect::Move { from, to } = effect {
                state.moves.push((from, to));
            }
        }
        remaining.extend(effects.map(|(step, _)| step));
        let (left, reverted): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|recorded| remaining.contains(&recorded.id));
        if !reverted.is_empty() {
            let _ = self
                .journal
                .with(|store| store.transaction(|| reverted.iter().try_for_each(|it| store.remove_step(it.id))));
        }
        kept.extend(left);
        state.steps.extend(kept);
        state.joinable_from = state.steps.len();
        conflicts.dedup_by(|a, b| a.subject == b.subject);
        Report { rolled_back: summarize(&reverted).len(), not_rolled_back: conflicts, ..Report::default() }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if self.may_have_steps() {
            self.finish(true);
        }
    }
}

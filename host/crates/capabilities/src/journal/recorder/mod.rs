//! Records one change while it is made. Every write to a user's file runs inside one of its methods.

mod ending;
mod keeping;

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use toolcrib_model::JournalConfig;
use toolcrib_sandbox::Call;

pub use self::ending::Report;
use super::contents::{self, LARGEST_INLINE};
use super::entry::{Entry, Kept};
use super::step::{Recorded, Step, Stored};
use super::{Author, Journal};
use crate::user_files::Target;

/// A larger result is told from a later edit by its size and time, which spares reading it.
const LARGEST_HASHED: u64 = 16 << 20;

/// Small results are kept too, for `changes` to show after the file has changed again. This is for one change.
const MAX_RESULTS_KEPT: usize = 4 << 20;

/// What is about to be done to a path.
#[derive(Clone, Copy, PartialEq)]
pub enum Edit {
    /// The file stays, and so do its bytes before this offset.
    WriteAt(u64),
    /// Something is made there, or takes the place of what is there.
    Replace,
    Remove,
}

impl Edit {
    pub const APPEND: Self = Self::WriteAt(u64::MAX);

    fn leaves(self, bytes: u64) -> bool {
        matches!(self, Self::WriteAt(offset) if offset >= bytes)
    }
}

/// The path of something that a guest has open, which follows the moves that its call makes.
#[derive(Clone)]
pub struct Tracked {
    path: PathBuf,
    moves_seen: usize,
}

impl Tracked {
    pub fn new(call: &Call, path: PathBuf) -> Self {
        Self { path, moves_seen: Recorder::of(call).map_or(0, |recorder| recorder.state.lock().moves.len()) }
    }

    /// Takes in the last moves of a call that has ended, so that the next call's can be followed.
    pub fn end_call(&mut self, call: &Call) {
        self.now(call);
        self.moves_seen = 0;
    }

    pub fn now(&mut self, call: &Call) -> &Path {
        if let Some(recorder) = Recorder::of(call) {
            let moves = &recorder.state.lock().moves;
            for (from, to) in &moves[std::mem::replace(&mut self.moves_seen, moves.len())..] {
                if let Ok(rest) = self.path.strip_prefix(from) {
                    self.path = to.components().chain(rest.components()).collect();
                }
            }
        }
        &self.path
    }
}

/// If it is dropped before [`Recorder::finish`], its changes are rolled back.
pub struct Recorder {
    journal: Arc<Journal>,
    settings: JournalConfig,
    author: Author,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Its id, from its first step on.
    change: Option<i64>,
    steps: Vec<Recorded>,
    /// The paths whose steps further writes can join: the step's index, and what the last write left.
    open: BTreeMap<PathBuf, (usize, Entry)>,
    /// Steps before this index were made before the latest nested call, which must be able to roll back alone.
    joinable_from: usize,
    moves: Vec<(PathBuf, PathBuf)>,
    results: Vec<(Stored, Vec<u8>)>,
    results_size: usize,
    syncs: usize,
    synced_at: Option<Instant>,
    unsynced: bool,
    report: Report,
    finished: bool,
}

impl Recorder {
    pub fn new(journal: &Arc<Journal>, settings: JournalConfig, author: Author) -> Self {
        Self { journal: Arc::clone(journal), settings, author, state: Mutex::default() }
    }

    pub fn of(call: &Call) -> Option<&Self> {
        call.request.recorder.as_ref()?.downcast_ref()
    }

    /// Keeps what is at `path`, unless this change already has, and then runs `write`.
    pub fn edit<T>(&self, path: &Path, edit: Edit, write: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        let state = &mut *self.running()?;
        let _turn = self.journal.lock(&[path]);
        let index = self.step_for(state, path, edit)?.0;
        self.carry_out(state, path, index, write)
    }

    /// The same for a deletion. A large file is moved into the journal, and `remove` is then not needed.
    pub fn remove(&self, path: &Path, remove: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let state = &mut *self.running()?;
        let _turn = self.journal.lock(&[path]);
        let (index, taken) = self.step_for(state, path, Edit::Remove)?;
        self.carry_out(state, path, index, || if taken { Ok(()) } else { remove() })
    }

    pub fn rename(&self, from: &Path, to: &Path, rename: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let state = &mut *self.running()?;
        let _turn = self.journal.lock(&[from, to]);
        let (what, replaced) = (Entry::look(from)?, Entry::look(to)?);
        // Renaming a file to one of its own names changes nothing.
        if from == to || matches!((&what, &replaced), (Entry::File(a), Entry::File(b)) if a.identity == b.identity) {
            return rename();
        }
        state.close_steps_under(from);
        state.close_steps_under(to);
        let first = state.steps.len();
        let record = |state: &mut State| {
            if replaced != Entry::Absent {
                self.keep(state, to, replaced, Edit::Replace, Some(Entry::Absent))?;
            }
            self.add(state, from, true, |_, _| Ok(Step::Move { from: from.into(), to: to.into(), what }))
        };
        let outcome = record(state).and_then(|()| self.journal.writing(rename));
        match outcome {
            Ok(()) => state.moves.push((from.into(), to.into())),
            Err(_) => state
                .steps
                .drain(first..)
                .for_each(|undone| _ = self.journal.with(|store| store.remove_step(undone.id))),
        }
        outcome
    }

    fn running(&self) -> io::Result<parking_lot::MutexGuard<'_, State>> {
        let state = self.state.lock();
        if state.finished { Err(io::Error::new(io::ErrorKind::TimedOut, "the call was stopped")) } else { Ok(state) }
    }

    /// The index of the step that covers this edit, and whether the file was moved into the journal for it.
    fn step_for(&self, state: &mut State, path: &Path, edit: Edit) -> io::Result<(usize, bool)> {
        let now = Entry::look(path)?;
        // After another's write, a new step keeps what that one left.
        let joinable = state.open.get(path).filter(|(index, last)| *index >= state.joinable_from && *last == now);
        let covers = |index: &usize| match &state.steps[*index].step {
            Step::Set { before: Entry::File(file), .. } if file.kept == Kept::InPlace => edit.leaves(file.size),
            _ => true,
        };
        if let Some(index) = joinable.map(|(index, _)| *index).filter(covers) {
            return Ok((index, false));
        }
        state.close_steps_under(path);
        let taken = self.keep(state, path, now, edit, None)?;
        Ok((state.steps.len() - 1, taken))
    }

    fn carry_out<T>(
        &self,
        state: &mut State,
        path: &Path,
        index: usize,
        write: impl FnOnce() -> io::Result<T>,
    ) -> io::Result<T> {
        let outcome = self.journal.writing(write);
        let last = Entry::look(path)?;
        let was_folder = matches!(state.steps[index].step, Step::Set { before: Entry::Folder(_), .. });
        // A folder must be made or removed at exactly its place among the steps inside it.
        let closes = was_folder || matches!(last, Entry::Folder(_));
        state.open.insert(path.into(), (index, last));
        if closes {
            state.close_step(path);
        }
        outcome
    }
}

impl State {
    fn close_steps_under(&mut self, path: &Path) {
        let below = self.open.range::<Path, _>((Bound::Included(path), Bound::Unbounded)).map(|(open, _)| open);
        for open in below.take_while(|open| open.starts_with(path)).cloned().collect::<Vec<_>>() {
            self.close_step(&open);
        }
    }

    /// Notes what the step left, with its hash if nobody has written the file since.
    fn close_step(&mut self, path: &Path) {
        let Some((index, mut last)) = self.open.remove(path) else { return };
        let appended = matches!(&self.steps[index].step, Step::Set { before: Entry::File(file), .. } if file.kept == Kept::InPlace);
        if let Entry::File(file) = &last
            && !appended
            && file.size <= LARGEST_HASHED
            && let Ok((stored, bytes)) = read_result(path, file.size)
            && Entry::look(path).is_ok_and(|now| now == last)
            && let Entry::File(file) = &mut last
        {
            file.sha256 = Some(stored.sha256.clone());
            if let Some(bytes) = bytes.filter(|bytes| self.results_size + bytes.len() <= MAX_RESULTS_KEPT) {
                self.results_size += bytes.len();
                self.results.push((stored, bytes));
            }
        }
        if let Step::Set { after, .. } = &mut self.steps[index].step {
            *after = Some(last);
        }
    }
}

fn read_result(path: &Path, size: u64) -> io::Result<(Stored, Option<Vec<u8>>)> {
    fingerprint(&Target::at(path)?.open_to_read()?, size)
}

/// A file's hash, and its bytes if they are few enough for the database.
fn fingerprint(file: &std::fs::File, size: u64) -> io::Result<(Stored, Option<Vec<u8>>)> {
    if size > LARGEST_INLINE {
        return Ok((Stored { sha256: contents::hash(file, size)?, size }, None));
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(size).read_to_end(&mut bytes)?;
    Ok((Stored::of(&bytes), Some(bytes)))
}

//! One file for each tool, and what they share.

mod append;
mod cursor;
pub mod delete;
pub mod edit;
mod lines;
pub mod list;
mod pages;
mod parsed;
pub mod read;
pub mod relocate;
mod request;
pub mod search;
mod several;
mod update;
pub mod write;

use std::path::Path;

use serde::Serialize;
use toolcrib_sdk::{context, files};

use crate::data::page;
use crate::{PIECE_BYTES, Result, disk, paths};

/// Linux's own limit.
const MAX_PATH: usize = 4096;
/// The most that `start` or `count` may be.
const MAX_POSITION: i64 = 2_000_000_000;
/// A nested result is built in this instance's memory, beside what it was made from.
const NESTED_BYTES: usize = 60_000_000;

/// How many bytes of text or data this call may return.
fn budget() -> usize {
    if context::is_nested() { NESTED_BYTES } else { toolcrib_sdk::page::room(PIECE_BYTES) }
}

/// A script would compute with a piece as if it were the whole, so it gets an error instead.
fn refuse_nested_piece(advice: &str) -> Result<()> {
    match context::is_nested() {
        true => Err(format!("The result would be over {}. {advice}", disk::show_size(NESTED_BYTES as u64))),
        false => Ok(()),
    }
}

/// Runs `work` on the absolute form of `path`, and says in a failure what was being tried.
fn attempt<T>(verb: &str, path: &str, work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let path = paths::as_stored(paths::locate(path)?);
    work(&path).map_err(|reason| format!("Cannot {verb} {}. {reason}", path.display()))
}

/// A file to read, with its first block.
fn open(path: &Path) -> Result<(disk::File, Vec<u8>)> {
    let file = disk::File::open(path).map_err(|code| paths::explain(path, code))?;
    // A folder opens like a file, and fails only when it is read.
    let head = file.head().map_err(|reason| match disk::status(path) {
        Ok(status) if status.kind == disk::Kind::Directory => disk::reason(disk::ErrorCode::IsDirectory),
        _ => reason,
    })?;
    Ok((file, head))
}

/// Like [`attempt`], for work that changes what is at `path`.
fn attempt_change<T>(verb: &str, path: &str, work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    attempt(verb, path, |path| check_granted(path).and_then(|()| work(path)))
}

fn check_granted(path: &Path) -> Result<()> {
    if disk::is_granted(path) {
        return Ok(());
    }
    disk::ask_to_write(path);
    Err(paths::outside(path))
}

/// Why the host did not write to `path`. It adds the missing grant to a denial itself.
fn refusal(path: &Path, error: files::Error) -> String {
    match error {
        files::Error::Denied(_) => disk::reason(disk::ErrorCode::Access),
        other => {
            let reason = other.to_string();
            let reason = reason.strip_prefix(&format!("{}: ", path.display())).unwrap_or(&reason);
            format!("The system reported: {}.", reason.split(" (os error").next().unwrap_or(reason))
        }
    }
}

fn join_notes(notes: impl IntoIterator<Item = String>) -> Option<String> {
    Some(notes.into_iter().collect::<Vec<_>>().join(" ")).filter(|note| !note.is_empty())
}

/// Collects the results from the `start`th on, for as long as they fit.
struct Page<T> {
    items: Vec<T>,
    start: u64,
    seen: u64,
    room: usize,
    next_start: Option<u64>,
}

impl<T: Serialize> Page<T> {
    fn new(start: Option<u64>) -> Self {
        Self { items: Vec::new(), start: start.unwrap_or(1), seen: 0, room: budget(), next_start: None }
    }

    /// Counts a result, and makes it only if it belongs to this page. Breaks once the page is full.
    fn offer(&mut self, make: impl FnOnce() -> T) -> std::ops::ControlFlow<()> {
        self.seen += 1;
        if self.seen >= self.start {
            let item = make();
            let size = page::size_within(&item, self.room);
            if size.is_none() && !self.items.is_empty() {
                self.next_start = Some(self.seen);
                return std::ops::ControlFlow::Break(());
            }
            self.room = size.map_or(0, |size| self.room.saturating_sub(size + 1));
            self.items.push(item);
        }
        std::ops::ControlFlow::Continue(())
    }

    /// What to tell the caller if this page is not the whole answer.
    fn note(&self, ran_out_of_time: bool) -> Result<Option<String>> {
        if ran_out_of_time {
            let note = "Time ran out before everything was looked at. Try a narrower `path`.".to_owned();
            return if context::is_nested() { Err(note) } else { Ok(Some(note)) };
        }
        if self.start > self.seen.max(1) {
            return Err(format!("`start` is {}, but there are only {}.", self.start, self.seen));
        }
        let Some(next) = self.next_start else { return Ok(None) };
        refuse_nested_piece("Try a narrower `path`.")?;
        Ok(Some(format!("There are more. To continue, call again with start={next}.")))
    }
}

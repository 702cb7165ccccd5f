//! Imports a file or folder, over as many calls as it takes.
//!
//! Each batch is committed with a bookmark, so a call may end at any moment, by choice or not,
//! and the next one goes on from there. That one also reads the files before the bookmark that were added or
//! changed meanwhile. Once complete, an import starts from the top again.

mod batch;
mod entry;
mod follow;
mod format;
mod json_file;
mod markdown;
mod record;
mod renames;
mod report;
mod request;
mod scanner;
mod skipped;
mod survey;
mod walk;

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use toolcrib_sdk::{Error, Result, context};

use self::batch::{Batch, Bookmark, Mode, Reached};
use self::entry::{Dating, Entry, id_for};
pub use self::follow::mirror;
use self::format::{Format, Markup, Text};
use self::record::Problem;
pub use self::report::Report;
pub use self::request::run;
use self::survey::path_digest;
use self::walk::Step;
use crate::background::Deadline;
use crate::document::{self, Document, Origin, digest};
use crate::store::Store;

/// One call that ends while parsing a file may have been cancelled or killed. After two, the file is the cause.
const MAX_ATTEMPTS: i64 = 2;
/// Mixed into a document's digest. Raise it when the readers give better text for the same bytes.
const READERS_VERSION: i64 = 1;
/// The longest wait for another call that may still be parsing a file, whatever that call's time limit.
const MAX_PARSE_WAIT: Duration = Duration::from_secs(60);
const PARSE_POLL: Duration = Duration::from_millis(20);
/// A call stops when this share of its time is left (1/5), to commit and reply.
const RESERVE: u32 = 5;
/// It starts no parser with less than this share left (1/3), since a parser cannot be paused.
const PARSER_RESERVE: u32 = 3;
/// Documents removed in one transaction.
const REMOVAL_BATCH: u32 = 256;

/// FAT keeps times to two seconds, so a file younger than this could change again and keep its stamp.
const SETTLING: Duration = Duration::from_secs(2);
/// In place of the stamp of a followed file that should be read again.
const UNSETTLED: i64 = 0;

/// Why a file was left before its end.
enum Stop {
    OutOfTime,
    /// This file cannot be imported, or not the rest of it. Others may be.
    File(String),
    /// The system refused it, which may pass without the file changing.
    Unreadable(std::io::Error),
    Store(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Store(error)
    }
}

struct Import<'a> {
    store: &'a Store,
    batch: Batch<'a>,
    deadline: Deadline,
    /// The time that it had at its start.
    budget: Duration,
    in_folder: bool,
    /// Until this call has done something it does not stop, or no call might.
    advanced: bool,
    /// Where an earlier call with the same arguments stopped.
    resume_at: Bookmark,
    /// The stamps of the files that earlier calls have done.
    finished: HashSet<i64>,
}

/// When a file last changed, but never in the future.
fn modified(path: &Path) -> Timestamp {
    let time = fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
    let time = time.and_then(|time| Timestamp::try_from(time).ok()).map(document::to_stored_precision);
    time.unwrap_or(Timestamp::MAX).min(document::now())
}

/// A digest of a path with its size and modification time, which changes when the file does.
fn stamp(path: &Path) -> i64 {
    let version = fs::metadata(path).ok().map(|metadata| (metadata.len(), metadata.modified().ok()));
    digest(format!("{path:?} {version:?}").as_bytes())
}

fn has_settled(path: &Path) -> bool {
    let age = fs::metadata(path).and_then(|metadata| metadata.modified()).map(|time| time.elapsed());
    age.is_ok_and(|age| age.unwrap_or_else(|ahead| ahead.duration()) > SETTLING)
}

impl<'a> Import<'a> {
    fn new(store: &'a Store, batch: Batch<'a>, in_folder: bool, deadline: Deadline) -> Result<Self> {
        store.create_additions()?;
        let resume_at = batch.saved_bookmark()?.unwrap_or_default();
        // A mirror is given only the files that have changed.
        let finished = if batch.mode == Mode::Mirror { HashSet::new() } else { batch.saved_stamps()? };
        let budget = deadline.time_left();
        Ok(Self { store, batch, deadline, budget, in_folder, advanced: false, resume_at, finished })
    }

    /// Returns whether it came to the end.
    fn all(&mut self, mut steps: impl Iterator<Item = Step>) -> Result<bool> {
        let complete = match steps.try_for_each(|step| self.step(step)) {
            Err(Stop::Store(error)) => return Err(error),
            outcome => outcome.is_ok(),
        };
        self.batch.finish(complete)?;
        Ok(complete)
    }

    fn step(&mut self, step: Step) -> Result<(), Stop> {
        let path = step.path();
        // In a huge folder, looking for changes must leave time for new files, or no call would reach the end.
        if *path < self.resume_at.path && self.deadline.time_left() < self.budget / 2 && !self.advanced {
            self.batch.tally.leave_unchecked(path);
            return Ok(());
        }
        self.check_time(RESERVE)?;
        let stamp = self.in_folder.then(|| match step {
            Step::File(_) => stamp(path),
            _ => path_digest(path),
        });
        if stamp.is_some_and(|stamp| self.finished.contains(&stamp)) {
            return Ok(());
        }
        let reached = if *path == self.resume_at.path { self.resume_at.reached } else { Reached::Start };
        self.batch.bookmark = Bookmark { path: path.into(), reached };
        match step {
            Step::Ignored(path, reason) => self.batch.tally.ignore(&path, reason),
            Step::Failed(path, reason) => self.batch.tally.fail(&path, reason),
            Step::File(path) => self.try_file(&path, stamp)?,
        }
        stamp.into_iter().for_each(|stamp| self.batch.mark_finished(stamp));
        self.advance(Reached::End)
    }

    fn try_file(&mut self, path: &Path, stamp: Option<i64>) -> Result<(), Stop> {
        let is_followed = self.batch.mode != Mode::Once && Format::by_name(path).is_some();
        let mut is_settled = is_followed && has_settled(path);
        match self.file(path) {
            Err(Stop::File(reason)) => self.batch.tally.fail(path, reason),
            Err(Stop::Unreadable(error)) => {
                is_settled = false;
                self.batch.tally.fail(path, format!("it cannot be read: {error}"));
            }
            outcome => outcome?,
        }
        if is_followed {
            self.batch.mark_mirrored(path, stamp.filter(|_| is_settled).unwrap_or(UNSETTLED));
        }
        Ok(())
    }

    fn advance(&mut self, reached: Reached) -> Result<(), Stop> {
        (self.batch.bookmark.reached, self.advanced) = (reached, true);
        Ok(self.batch.commit_if_full()?)
    }

    fn check_time(&self, reserve: u32) -> Result<(), Stop> {
        // The next commit may be of a batch twice the size.
        let needed = (self.budget / reserve).max(self.batch.slowest_commit() * 3);
        if self.advanced && self.deadline.time_left() <= needed { Err(Stop::OutOfTime) } else { Ok(()) }
    }

    fn file(&mut self, path: &Path) -> Result<(), Stop> {
        const UNKNOWN: &str =
            "unsupported type: not Markdown, text, JSON or a known kind of document; if it is text, name it as `path`";
        match if self.in_folder { Format::by_name(path) } else { Some(Format::of_named_file(path)) } {
            Some(Format::Records) => self.records(path),
            Some(Format::Whole(markup)) => self.whole(path, markup),
            None => {
                self.batch.tally.ignore(path, UNKNOWN);
                Ok(())
            }
        }
    }

    fn whole(&mut self, path: &Path, markup: Markup) -> Result<(), Stop> {
        let name = path.to_string_lossy();
        let (updated_at, bytes) = (modified(path), format::read(path, markup)?);
        if bytes.trim_ascii().is_empty() {
            self.remove_unseen(&name)?;
        }
        let (id, of_bytes) = (id_for(&name, None), digest(&bytes));
        let mut digest = if markup.is_parsed() { of_bytes ^ READERS_VERSION } else { of_bytes };
        // What older readers gave is read again, unless that could undo an edit.
        let is_current = |stored: &Document| {
            let is_older = |version| stored.origin.digest == Some(of_bytes ^ version);
            stored.origin.digest == Some(digest)
                || ((0..READERS_VERSION).any(is_older) && stored.updated_at > stored.created_at)
        };
        let mut origin = Origin { path: Some(name.as_ref().into()), digest: Some(digest), ..Origin::default() };
        let Text { title, tags, content } = if !markup.is_parsed() {
            markup.text(path, &bytes).map_err(Stop::File)?
        } else if let Some(stored) = self.batch.renames.find_exact(self.store, &origin)?.filter(is_current) {
            digest = stored.origin.digest.unwrap_or(digest);
            Text { title: stored.title, tags: stored.origin.tags, content: stored.content }
        } else {
            self.note_attempt(&name, digest)?;
            let text = markup.text(path, &bytes);
            self.batch.mark_parsed(&name);
            text.map_err(Stop::File)?
        };
        (origin.digest, origin.tags) = (Some(digest), tags.clone());
        let created_at = document::now();
        let document = Document { id, title, untitled: false, tags, content, created_at, updated_at, origin };
        let entry = Entry { document, exported: false, dating: Dating::Nothing };
        self.batch.push(path, entry).map_err(|problem| Stop::File(format!("the file {problem}")))
    }

    /// A parser that crashes or overruns ends the call, so attempts are counted before it starts, and limited.
    fn note_attempt(&mut self, name: &str, digest: i64) -> Result<(), Stop> {
        if !self.in_folder {
            return Ok(());
        }
        loop {
            let attempts = self.store.attempts(name, digest)?;
            if attempts.count < MAX_ATTEMPTS {
                break;
            }
            if attempts.deadline < document::now() {
                let reason = "reading it crashed or ran out of time or memory, twice; name it as `path` to try again";
                return Err(Stop::File(reason.into()));
            }
            // Other calls may be parsing it now, and may be waiting for this one to commit a file that it parsed.
            self.batch.commit_if_parsed()?;
            if self.deadline.time_left() <= self.budget / PARSER_RESERVE {
                return Err(Stop::OutOfTime);
            }
            std::thread::sleep(PARSE_POLL);
        }
        self.check_time(PARSER_RESERVE)?;
        let deadline = document::now() + context::time_left().min(MAX_PARSE_WAIT);
        Ok(self.batch.commit_with(|store| store.add_attempt(name, digest, deadline))?)
    }

    fn records(&mut self, path: &Path) -> Result<(), Stop> {
        let (name, stamp, modified) = (path.to_string_lossy(), stamp(path), modified(path));
        let resume = match self.batch.bookmark.reached {
            Reached::Record { stamp: saved, place } if saved == stamp => Some(place),
            _ => None,
        };
        let mut scanner = json_file::open(path, resume).map_err(Stop::Unreadable)?;
        let (mut transcoder, mut all_read) = (json_file::Transcoder::new(path), true);
        while let Some(scanner::Record { line, json }) = scanner.next_record().map_err(Stop::File)? {
            let place = scanner.place();
            let entry = json
                .map(|json| transcoder.transcode(json))
                .map_err(Problem::Invalid)
                .and_then(|json| record::parse(&json, &name, place.records, modified));
            if let Err(problem) = entry.and_then(|entry| Ok(self.batch.push(path, entry)?)) {
                let line = if let Problem::Syntax { line: within, .. } = problem { line + within - 1 } else { line };
                let reason = format!("record {} (line {line}) {problem}", place.records);
                if let Problem::NewerFormat(_) = problem {
                    return Err(Stop::File(reason));
                }
                self.batch.tally.fail(path, reason);
                all_read = false;
            }
            self.advance(Reached::Record { stamp, place })?;
            self.check_time(RESERVE)?;
        }
        match scanner.place().records {
            0 => self.remove_unseen(&name).and(Err(Stop::File("it has no records with `content` or `text`".into()))),
            // A damaged file is no evidence that a record was taken out.
            _ if !all_read => Ok(()),
            // Only a call that has read the whole file knows which ids it holds.
            last if resume.is_none() => self.remove_beyond(&name, last).and_then(|()| self.remove_unseen(&name)),
            last => self.remove_beyond(&name, last),
        }
    }

    /// Removes the documents that a followed file no longer holds.
    fn remove_unseen(&mut self, name: &str) -> Result<(), Stop> {
        if self.batch.mode == Mode::Once || self.store.sourced_from(name)?.is_empty() {
            return Ok(());
        }
        self.batch.commit_with(|_| Ok(()))?;
        let mut unseen = self.store.sourced_from(name)?;
        unseen.retain(|document| !self.batch.has_seen(&document.id));
        for documents in unseen.chunks(REMOVAL_BATCH as usize) {
            self.batch.tally.removed += documents.len() as u64;
            self.batch.commit_with(|store| documents.iter().try_for_each(|document| store.retire(&document.id)))?;
        }
        Ok(())
    }

    /// When a record without an id is taken out of a file the later ones move up, and the
    /// last would otherwise be stored twice.
    fn remove_beyond(&mut self, name: &str, last: i64) -> Result<(), Stop> {
        loop {
            let ids = self.store.ids_beyond(name, last, REMOVAL_BATCH)?;
            if ids.is_empty() {
                return Ok(());
            }
            self.batch.tally.removed += ids.len() as u64;
            self.batch.commit_with(|store| ids.iter().try_for_each(|id| store.delete(id).map(drop)))?;
            self.advanced = true;
            self.check_time(RESERVE)?;
        }
    }
}

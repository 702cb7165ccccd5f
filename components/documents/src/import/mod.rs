//! Imports a file or folder, over as many calls as it takes.
//!
//! Each batch is committed with a bookmark, so a call may end at any moment, by choice or not,
//! and the next one goes on from there. Once complete, an import starts from the top again.

mod batch;
mod entry;
mod format;
mod json_file;
mod markdown;
mod record;
mod report;
mod scanner;
mod walk;

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use toolcrib_sdk::{Error, Result, context, fail};

use self::batch::{Batch, Bookmark, Reached};
use self::entry::{Dating, Entry, digest, id_for};
use self::format::{Format, Markup, Text};
use self::record::Problem;
pub use self::report::Report;
use self::report::shown;
use self::walk::{Step, Walk};
use crate::document::{self, Document, Origin};
use crate::store::Store;

/// One call that dies over a file may have been cancelled or killed; two are the file's doing.
const MAX_ATTEMPTS: i64 = 2;
/// A call stops when this share of its time is left (1/5), to commit and reply.
const RESERVE: u32 = 5;
/// It starts no parser with less than this share left (1/3), since a parser cannot be paused.
const PARSER_RESERVE: u32 = 3;
/// Documents removed in one transaction.
const REMOVAL_BATCH: u32 = 256;

/// Why a file was left before its end.
enum Stop {
    OutOfTime,
    /// This file cannot be imported, or not the rest of it. Others may be.
    File(String),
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
    budget: Duration,
    in_folder: bool,
    /// Until this call has done something it does not stop, or no call might.
    advanced: bool,
}

pub fn run(store: &Store, root: &Path, tags: Vec<String>) -> Result<Report> {
    let unreadable = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => format!("{} does not exist. Find the path with list_directory.", root.display()),
        _ => format!("{} cannot be read: {error}.", root.display()),
    };
    let in_folder = fs::metadata(root).map_err(unreadable)?.is_dir();
    let mut batch = Batch::new(store, root, tags);
    let saved = batch.saved_bookmark()?;
    let resumed = saved.is_some();
    batch.bookmark = saved.unwrap_or_default();
    let steps: Box<dyn Iterator<Item = Step>> = match in_folder {
        true => Box::new(Walk::new(root, batch.bookmark.path.clone()).map_err(unreadable)?),
        false => Box::new([Step::File(root.into())].into_iter()),
    };

    let mut import = Import { store, batch, budget: context::time_left(), in_folder, advanced: false };
    let complete = import.all(steps).map_err(|error| {
        format!("The import stopped: {}. Earlier batches are saved, and calling again resumes.", error.message())
    })?;
    let tally = import.batch.tally;
    if let Some(reason) = tally.first_failure().filter(|_| !in_folder && complete && !resumed && tally.documents() == 0)
    {
        fail!("Nothing was imported from {}: {reason}.", shown(root));
    }
    Ok(tally.report(complete, resumed))
}

impl Import<'_> {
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
        let (Step::File(path) | Step::Ignored(path, _) | Step::Failed(path, _)) = &step;
        if *path != self.batch.bookmark.path {
            self.batch.bookmark = Bookmark { path: path.clone(), reached: Reached::Start };
        } else if self.in_folder && matches!(self.batch.bookmark.reached, Reached::End) {
            return Ok(());
        }
        self.keep_time(RESERVE)?;
        match step {
            Step::Ignored(path, reason) => self.batch.tally.ignore(&path, reason),
            Step::Failed(path, reason) => self.batch.tally.fail(&path, reason),
            Step::File(path) => match self.file(&path) {
                Err(Stop::File(reason)) => self.batch.tally.fail(&path, reason),
                outcome => outcome?,
            },
        }
        self.advance(Reached::End)
    }

    fn advance(&mut self, reached: Reached) -> Result<(), Stop> {
        (self.batch.bookmark.reached, self.advanced) = (reached, true);
        Ok(self.batch.commit_if_full()?)
    }

    fn keep_time(&self, reserve: u32) -> Result<(), Stop> {
        // The next commit may be of a batch twice the size.
        let needed = (self.budget / reserve).max(self.batch.slowest_commit() * 3);
        if self.advanced && context::time_left() < needed { Err(Stop::OutOfTime) } else { Ok(()) }
    }

    fn file(&mut self, path: &Path) -> Result<(), Stop> {
        const UNKNOWN: &str =
            "unsupported type: not Markdown, text, HTML, PDF, docx or JSON; if it is text, name it as `path`";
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
        let bytes = format::read(path).map_err(Stop::File)?;
        let (id, digest) = (id_for(&name, None), digest(&bytes));
        let Text { title, tags, content } = if !markup.is_parsed() {
            markup.text(path, &bytes).map_err(Stop::File)?
        } else if let Some(stored) = self.store.get(&id)?.filter(|stored| stored.origin.digest == Some(digest)) {
            Text { title: stored.title, tags: stored.origin.tags, content: stored.content }
        } else {
            self.note_attempt(&name, digest)?;
            let text = markup.text(path, &bytes);
            self.batch.survived(&name);
            text.map_err(Stop::File)?
        };
        let origin = Origin { path: Some(name.into()), position: None, digest: Some(digest), tags: tags.clone() };
        let now = document::now();
        let document = Document { id, title, untitled: false, tags, content, created_at: now, updated_at: now, origin };
        let entry = Entry { document, exported: false, dating: Dating::Nothing };
        self.batch.push(path, entry).map_err(|problem| Stop::File(format!("the file {problem}")))
    }

    /// A parser that crashes or overruns takes the call with it, and must not do so for ever.
    fn note_attempt(&mut self, name: &str, digest: i64) -> Result<(), Stop> {
        if !self.in_folder {
            return Ok(());
        }
        let attempts = self.store.attempts(name, digest)?;
        if attempts >= MAX_ATTEMPTS {
            let reason = "reading it crashed or ran out of time or memory, twice; name it as `path` to try again";
            return Err(Stop::File(reason.into()));
        }
        self.keep_time(PARSER_RESERVE)?;
        Ok(self.batch.commit_with(|store| store.set_attempts(name, digest, attempts + 1))?)
    }

    fn records(&mut self, path: &Path) -> Result<(), Stop> {
        let unreadable = |error| Stop::File(format!("it cannot be read: {error}"));
        let (name, metadata) = (path.to_string_lossy(), fs::metadata(path).map_err(unreadable)?);
        let stamp = digest(format!("{} {:?}", metadata.len(), metadata.modified().ok()).as_bytes());
        let resume = match self.batch.bookmark.reached {
            Reached::Record { stamp: saved, place } if saved == stamp => Some(place),
            _ => None,
        };
        let mut scanner = json_file::open(path, resume).map_err(unreadable)?;
        let mut all_read = true;
        while let Some(scanner::Record { line, json }) = scanner.next_record().map_err(Stop::File)? {
            let place = scanner.place();
            let entry = json
                .map_err(Problem::Invalid)
                .and_then(|json| record::parse(&json, &name, place.records, document::now()));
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
            self.keep_time(RESERVE)?;
        }
        match scanner.place().records {
            0 => Err(Stop::File("it has no records with `content` or `text`".into())),
            // A damaged file is no evidence that a record was taken out.
            _ if !all_read => Ok(()),
            last => self.remove_beyond(&name, last),
        }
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
            self.keep_time(RESERVE)?;
        }
    }
}

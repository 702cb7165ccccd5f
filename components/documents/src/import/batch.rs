//! Gathers entries and commits them together with the bookmark that says how far they reach.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use toolcrib_sdk::{Result, context, json};

use super::entry::{Change, Dating, Entry};
use super::renames::Renames;
use super::report::{Tally, shown};
use super::scanner::Place;
use crate::document::digest;
use crate::search::terms::Analyzer;
use crate::store::{Store, Terms};
use crate::tags;

/// Batches start small, so that even a short time limit sees one committed, and double.
const FIRST_BATCH: usize = 16;
/// Large enough to hide the cost of a commit, and small enough that other writers wait a fraction of a second.
const MAX_BATCH: usize = 1_024;
const MAX_BATCH_BYTES: usize = 2 << 20;

#[derive(Default, Serialize, Deserialize)]
pub struct Bookmark {
    /// The file that was being read.
    pub path: PathBuf,
    pub reached: Reached,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub enum Reached {
    #[default]
    Start,
    /// Holds only while the file has this stamp.
    Record {
        stamp: i64,
        place: Place,
    },
    End,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Once,
    /// A caller's import of a folder that is, or is about to be, followed.
    Follow,
    /// Nobody asked: a followed folder has changed.
    Mirror,
}

pub struct Batch<'a> {
    pub mode: Mode,
    pub renames: Renames,
    pub tally: Tally,
    root: String,
    /// How far the entries pushed so far reach.
    pub bookmark: Bookmark,
    store: &'a Store,
    /// Names the import among the bookmarks.
    request: String,
    tags: Vec<String>,
    entries: Vec<(PathBuf, Entry, Terms)>,
    bytes: usize,
    capacity: usize,
    /// Files whose parser returned, so that their attempts can be forgotten.
    parsed: Vec<String>,
    /// The stamps of the files done since the last commit.
    finished: Vec<i64>,
    /// The same with their paths, for a followed folder.
    mirrored: Vec<(String, i64)>,
    /// Digests of the ids met in this call.
    seen: HashSet<i64>,
    analyzer: Analyzer,
    slowest_commit: Duration,
    reported: u64,
}

impl<'a> Batch<'a> {
    pub fn new(store: &'a Store, root: &Path, tags: Vec<String>, mode: Mode) -> Self {
        Self {
            mode,
            renames: Renames::default(),
            root: root.to_string_lossy().into(),
            mirrored: Vec::new(),
            tally: Tally::default(),
            bookmark: Bookmark::default(),
            store,
            request: if mode == Mode::Once { json!([root, tags]) } else { json!([root, tags, mode == Mode::Mirror]) }
                .to_string(),
            tags,
            entries: Vec::new(),
            bytes: 0,
            capacity: FIRST_BATCH,
            parsed: Vec::new(),
            finished: Vec::new(),
            seen: HashSet::new(),
            analyzer: Analyzer::default(),
            slowest_commit: Duration::ZERO,
            reported: 0,
        }
    }

    /// Where an earlier call with the same arguments stopped. One that cannot be read only costs a fresh start.
    pub fn saved_bookmark(&self) -> Result<Option<Bookmark>> {
        Ok(self.store.bookmark(&self.request)?.and_then(|text| serde_json::from_str(&text).ok()))
    }

    pub fn slowest_commit(&self) -> Duration {
        self.slowest_commit
    }

    /// The error is worded to follow the entry's name.
    pub fn push(&mut self, path: &Path, mut entry: Entry) -> Result<(), String> {
        if entry.exported && self.mode == Mode::Mirror {
            return Err("is a line of an export, which is restored only by import_documents".into());
        }
        entry.document.tags = tags::clean(entry.document.tags.iter().chain(&self.tags))?;
        if let Dating::Unreadable(date) = &entry.dating {
            self.tally.misdate(date);
        }
        let terms = Terms::of(&entry.document, &mut self.analyzer);
        self.bytes += entry.document.content.len();
        self.entries.push((path.into(), entry, terms));
        Ok(())
    }

    pub fn mark_parsed(&mut self, path: &str) {
        self.parsed.push(path.into());
    }

    pub fn mark_finished(&mut self, stamp: i64) {
        self.finished.push(stamp);
    }

    pub fn mark_mirrored(&mut self, path: &Path, stamp: i64) {
        self.mirrored.push((path.to_string_lossy().into(), stamp));
    }

    /// Whether a committed entry of this call had this id.
    pub fn has_seen(&self, id: &str) -> bool {
        self.seen.contains(&digest(id.as_bytes()))
    }

    /// The stamps of the files that earlier calls with the same arguments have done.
    pub fn saved_stamps(&self) -> Result<HashSet<i64>> {
        self.store.finished_files(&self.request)
    }

    pub fn commit_if_full(&mut self) -> Result<()> {
        if self.entries.len() >= self.capacity || self.bytes >= MAX_BATCH_BYTES {
            self.capacity = MAX_BATCH.min(self.capacity * 2);
            self.commit_with(|_| Ok(()))?;
        }
        Ok(())
    }

    pub fn commit_if_parsed(&mut self) -> Result<()> {
        if self.parsed.is_empty() { Ok(()) } else { self.commit_with(|_| Ok(())) }
    }

    /// Commits for the last time in this call. A complete import needs no bookmark.
    pub fn finish(&mut self, complete: bool) -> Result<()> {
        let request = self.request.clone();
        self.commit_with(|store| if complete { store.forget_progress(&request) } else { Ok(()) })
    }

    /// Commits the entries, the bookmark and whatever `also` changes, all or none.
    pub fn commit_with(&mut self, also: impl FnOnce(&Store) -> Result<()>) -> Result<()> {
        let (store, started) = (self.store, Instant::now());
        store.transaction(|| {
            for (path, entry, terms) in std::mem::take(&mut self.entries) {
                self.write(&path, entry, terms)?;
            }
            self.parsed.drain(..).try_for_each(|path| store.clear_attempts(&path))?;
            store.set_bookmark(&self.request, serde_json::to_string(&self.bookmark)?)?;
            if !self.finished.is_empty() {
                store.add_finished_files(&self.request, &std::mem::take(&mut self.finished))?;
            }
            self.mirrored.drain(..).try_for_each(|(path, stamp)| store.set_stamp(&self.root, &path, stamp))?;
            also(store)
        })?;
        self.bytes = 0;
        self.slowest_commit = self.slowest_commit.max(started.elapsed());
        if self.tally.handled() > self.reported && self.mode != Mode::Mirror {
            self.reported = self.tally.handled();
            let message = format!("{} documents so far, up to {}", self.tally.documents(), shown(&self.bookmark.path));
            context::progress(self.reported, None, &message);
        }
        Ok(())
    }

    fn write(&mut self, path: &Path, mut entry: Entry, mut terms: Terms) -> Result<()> {
        let has_own_id = entry.has_own_id();
        let stored = self.renames.locate(self.store, &mut entry)?;
        let id = entry.document.id.clone();
        let repeated = !self.seen.insert(digest(id.as_bytes()));
        let Some(stored) = stored else {
            self.tally.added += 1;
            return self.store.insert(entry.document, terms);
        };
        let moved = !entry.exported && stored.origin.path != entry.document.origin.path;
        let renamed_from = stored.origin.path.clone().filter(|_| moved && !has_own_id);
        let change = match entry.change_to(stored, &self.tags) {
            Ok(change) => change,
            Err(problem) => {
                self.tally.fail(path, format!("with the tags that it has already, \"{id}\" {problem}"));
                return Ok(());
            }
        };
        match (&renamed_from, &change) {
            (Some(_), _) => self.tally.renamed += 1,
            (None, Change::None | Change::Origin(_)) => self.tally.unchanged += 1,
            (None, Change::Details(_) | Change::Text(_)) => self.tally.updated += 1,
        }
        renamed_from.iter().try_for_each(|old| self.store.forget_stamp(old))?;
        let document = match change {
            Change::None => return Ok(()),
            Change::Origin(document) => return self.store.set_origin(&id, document.origin),
            Change::Details(document) => {
                terms = Terms::of(&document, &mut self.analyzer);
                document
            }
            Change::Text(document) if has_own_id && (repeated || moved) => {
                self.tally.displace(&id);
                // No followed file holds the text that this replaces, so even a mirror keeps it in the journal.
                return self
                    .store
                    .with_journal(moved || self.mode != Mode::Mirror, || self.store.replace(document, terms));
            }
            Change::Text(document) => document,
        };
        self.store.replace(document, terms)
    }
}

//! Finds the stored document that a file's entry belongs to, even if the file has been renamed.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use toolcrib_sdk::Result;

use super::entry::{Dating, Entry, id_for};
use crate::document::{Document, Origin};
use crate::store::{Sourced, Store};
use crate::tags;

/// The share of their words that two texts must have in common for one to be an edit of the other.
const MIN_SIMILARITY: f64 = 0.7;
/// Each comparison reads a whole document.
const MAX_COMPARED: usize = 20;

#[derive(Default)]
pub struct Renames {
    /// Whether each file that was asked about is gone.
    gone: HashMap<String, bool>,
    /// The documents of files that are gone. Kept, so that a thousand alike files are not each compared with all.
    by_digest: HashMap<i64, Vec<Sourced>>,
    by_title: HashMap<String, Vec<Sourced>>,
    /// The only file that has left a followed folder. Its new name and title may both differ.
    only_vanished: Option<String>,
}

impl Renames {
    pub fn after_vanishing(paths: &[String]) -> Self {
        let only_vanished = paths.first().filter(|_| paths.len() == 1).cloned();
        Self { gone: paths.iter().map(|path| (path.clone(), true)).collect(), only_vanished, ..Self::default() }
    }

    /// The document that came from this place, or else from these bytes in a file that is gone.
    pub fn find_exact(&mut self, store: &Store, origin: &Origin) -> Result<Option<Document>> {
        let (Some(path), Some(digest)) = (&origin.path, origin.digest) else { return Ok(None) };
        // An export keeps the id and the path, but not the position.
        let by_id = store.get(&id_for(path, origin.position))?;
        if let Some(stored) = by_id.filter(|stored| stored.origin.path.as_ref().is_none_or(|it| it == path)) {
            return Ok(Some(stored));
        } else if let Some(id) = store.id_at(path, origin.position)? {
            return store.get(&id);
        }
        let candidates = orphans(&mut self.by_digest, digest, &mut self.gone, || store.with_digest(digest))?;
        candidates.sort_by_key(|candidate| shared_ending(&candidate.path, path));
        while let Some(candidate) = candidates.last() {
            if let Some(stored) = still_at(store, candidate)? {
                return Ok(Some(stored));
            }
            candidates.pop();
        }
        Ok(None)
    }

    /// Gives the entry the id that it should be stored under, and returns the document that has that id now.
    pub fn locate(&mut self, store: &Store, entry: &mut Entry) -> Result<Option<Document>> {
        let has_own_id = entry.has_own_id();
        let Entry { document, exported, dating } = entry;
        let stored = match has_own_id {
            true => store.get(&document.id)?,
            false => match self.find_exact(store, &document.origin)? {
                None if document.origin.position.is_none() => self.find_edited(store, document)?,
                found => found,
            },
        };
        if let Some(stored) = &stored {
            document.id.clone_from(&stored.id);
        } else if !*exported
            && let Some(removed) = store.take_removed(has_own_id.then_some(&document.id), &document.origin)?
        {
            document.id = removed.id;
            document.tags = tags::clean(document.tags.iter().chain(&removed.tags)).unwrap_or(removed.tags);
            if *dating != Dating::Created {
                document.created_at = removed.created_at;
            }
        } else if !has_own_id && store.get(&document.id)?.is_some() {
            // An earlier file at this path was renamed, and took the id along.
            document.id = store.new_id()?;
        }
        Ok(stored)
    }

    /// The document of a file that was both moved and edited.
    fn find_edited(&mut self, store: &Store, new: &Document) -> Result<Option<Document>> {
        let path = new.origin.path.as_deref().unwrap_or_default();
        let titled = orphans(&mut self.by_title, new.title.clone(), &mut self.gone, || store.files_titled(&new.title))?;
        let is_plausible = |candidate: &&Sourced| titled.len() == 1 || shared_ending(&candidate.path, path) > 0;
        let mut candidates: Vec<_> = titled.iter().filter(is_plausible).cloned().collect();
        candidates.sort_by_key(|candidate| std::cmp::Reverse(shared_ending(&candidate.path, path)));
        if let Some(path) = &self.only_vanished {
            candidates.extend(store.id_at(path, None)?.map(|id| Sourced { id, path: path.clone() }));
        }
        for candidate in candidates.iter().take(MAX_COMPARED) {
            if let Some(stored) =
                still_at(store, candidate)?.filter(|stored| are_similar(&stored.content, &new.content))
            {
                return Ok(Some(stored));
            }
        }
        Ok(None)
    }
}

/// Those of the documents that `look_up` gives whose files are gone.
fn orphans<'a, K: std::hash::Hash + Eq>(
    known: &'a mut HashMap<K, Vec<Sourced>>,
    key: K,
    gone: &mut HashMap<String, bool>,
    look_up: impl FnOnce() -> Result<Vec<Sourced>>,
) -> Result<&'a mut Vec<Sourced>> {
    /// Bounds the memory of a long import. Forgetting costs only a look-up.
    const MAX_KNOWN: usize = 10_000;
    if !known.contains_key(&key) {
        let is_missing =
            |path: &String| fs::symlink_metadata(path).is_err_and(|error| error.kind() == ErrorKind::NotFound);
        let mut found = look_up()?;
        found.retain(|document| *gone.entry(document.path.clone()).or_insert_with_key(is_missing));
        if known.len() >= MAX_KNOWN {
            known.clear();
        }
        return Ok(known.entry(key).or_insert(found));
    }
    Ok(known.entry(key).or_default())
}

/// The candidate's document, unless another file has taken it.
fn still_at(store: &Store, candidate: &Sourced) -> Result<Option<Document>> {
    Ok(store.get(&candidate.id)?.filter(|stored| stored.origin.path.as_ref() == Some(&candidate.path)))
}

/// How many of their last names two paths have in common.
fn shared_ending(a: &str, b: &str) -> usize {
    Path::new(a).iter().rev().zip(Path::new(b).iter().rev()).take_while(|(a, b)| a == b).count()
}

fn are_similar(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| text.split_whitespace().collect::<HashSet<_>>());
    let shared = a.intersection(&b).count();
    shared as f64 >= MIN_SIMILARITY * (a.len() + b.len() - shared) as f64
}

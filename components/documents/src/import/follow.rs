//! Mirrors a followed folder: reads the files whose size or time has changed, and removes the documents of those
//! that are gone. Any number of servers may do so at once.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use toolcrib_sdk::{Result, context, fail};

use super::batch::{Batch, Mode};
use super::format::Format;
use super::renames::Renames;
use super::survey::Survey;
use super::walk::{Step, Walk};
use super::{Import, REMOVAL_BATCH, stamp};
use crate::background::Deadline;
use crate::store::{Followed, Store};

const UNPLUGGED: &str = "an empty folder has taken its place, as when a drive is unplugged";

/// Returns whether the store has caught up. What it changes is not journaled, or `toolcrib undo` after an edit to a
/// file would revert the document and leave the file.
pub fn mirror(store: &Store, folder: &Followed, deadline: Deadline) -> Result<bool> {
    if deadline.has_passed() {
        return Ok(false);
    }
    let (root, stamps) = (Path::new(&folder.path), store.stamps(&folder.path)?);
    let mut walk = match Walk::new(root, true) {
        Ok(walk) => walk,
        Err(error) => return store.set_problem(folder, Some(error.to_string())).map(|()| true),
    };
    let (mut survey, mut changed) = (Survey::default(), Vec::new());
    for step in &mut walk {
        if deadline.has_passed() {
            fail!("There was no time to list all of {}.", folder.path);
        }
        survey.note(&step);
        if let Step::File(path) = &step
            && Format::by_name(path).is_some()
            && stamps.get(&*path.to_string_lossy()) != Some(&stamp(path))
        {
            changed.push(step);
        }
    }
    let unplugged = check_folders(store, &folder.path, &walk.listed, &stamps, &mut survey)?;
    store.set_problem(folder, unplugged.then(|| UNPLUGGED.into()))?;
    let gone: Vec<_> = stamps.into_keys().filter(|path| !path.ends_with('/') && survey.is_gone(path)).collect();

    store.with_journal(false, || {
        if !changed.is_empty() {
            let mut batch = Batch::new(store, root, folder.tags.clone(), Mode::Mirror);
            batch.renames = Renames::after_vanishing(&gone);
            let mut import = Import::new(store, batch, true, deadline)?;
            let complete = import.all(changed.into_iter())?;
            if let Some((path, reason)) = import.batch.tally.first_failure() {
                context::log(context::Level::Warning, &format!("{path} was not imported: {reason}"));
            }
            // A file that is still to be read may be one of those that are gone, under a new name.
            if !complete {
                return Ok(false);
            }
        }
        remove(store, &gone).map(|_| true)
    })
}

/// Records each folder's identity while it holds something. One that is empty and has another identity is a mount
/// point without its drive, so the survey leaves it out. Returns whether the root is such a one.
pub(super) fn check_folders(
    store: &Store,
    root: &str,
    listed: &[(PathBuf, bool)],
    stamps: &HashMap<String, i64>,
    survey: &mut Survey,
) -> Result<bool> {
    let (mut changed, mut root_is_unplugged) = (Vec::new(), false);
    for (folder, is_filled) in listed {
        let (key, identity) = (format!("{}/", folder.display()), toolcrib_listing::identity_of(folder));
        let (known, identity) = (stamps.get(&key).copied(), identity.map(u64::cast_signed));
        if *is_filled {
            changed.extend(identity.filter(|_| identity != known).map(|identity| (key, identity)));
        } else if identity != known {
            survey.leave_out(folder);
            root_is_unplugged |= known.is_some() && folder == Path::new(root);
        }
    }
    if !changed.is_empty() {
        store.transaction(|| changed.iter().try_for_each(|(key, identity)| store.set_stamp(root, key, *identity)))?;
    }
    Ok(root_is_unplugged)
}

/// Removes the documents of these files, and returns how many there were.
pub(super) fn remove(store: &Store, files: &[String]) -> Result<u64> {
    let mut removed = 0;
    for files in files.chunks(REMOVAL_BATCH as usize) {
        store.transaction(|| {
            for path in files {
                store.forget_stamp(path)?;
                let documents = store.sourced_from(path)?;
                // It may have come back since the walk, and another server may have read it.
                if !documents.is_empty() && !fs::symlink_metadata(path).is_ok_and(|found| found.is_file()) {
                    documents.iter().try_for_each(|document| store.retire(&document.id))?;
                    removed += documents.len() as u64;
                }
            }
            store.forget_long_removed()
        })?;
    }
    Ok(removed)
}

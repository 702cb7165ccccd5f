//! One call of `import_documents`.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use toolcrib_sdk::{Error, Result, fail};

use super::batch::{Batch, Mode};
use super::report::{Report, Tally, shown};
use super::survey::Survey;
use super::walk::{Step, Walk};
use super::{Import, follow};
use crate::background::{self, Deadline};
use crate::bindings::scheduler::Job;
use crate::store::Store;
use crate::tags;

pub fn run(store: &Store, root: &Path, tags: Vec<String>, follow: Option<bool>) -> Result<Report> {
    store.require_index()?;
    let name = root.to_string_lossy();
    let followed = store.followed()?;
    if follow == Some(false) && store.unfollow(&name)? {
        background::wake(Job::Folders);
        return Ok(Report::of_unfollowing());
    }
    let unreadable = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => format!("{} does not exist. Find the path with list_directory.", root.display()),
        _ => format!("{} cannot be read: {error}.", root.display()),
    };
    let in_folder = fs::metadata(root).map_err(unreadable)?.is_dir();
    if follow == Some(true) && !in_folder {
        fail!("Only a folder can be followed, and {} is a file. Name its folder, or leave out `follow`.", shown(root));
    }
    // Tags that a caller gives without `follow` are for this import alone.
    let earlier_tags = followed.iter().find(|folder| folder.path == name).map(|folder| &folder.tags);
    let tags = tags::clean(earlier_tags.into_iter().flatten().chain(&tags)).map_err(|it| format!("`tags` {it}."))?;
    let mode = if follow == Some(true) || earlier_tags.is_some() { Mode::Follow } else { Mode::Once };

    let batch = Batch::new(store, root, tags.clone(), mode);
    let resumed = batch.saved_bookmark()?.is_some();
    let mut import = Import::new(store, batch, in_folder, Deadline::of_the_call())?;
    if !in_folder {
        let complete = import.all([Step::File(root.into())].into_iter()).map_err(stopped)?;
        let tally = import.batch.tally;
        if let Some((_, reason)) = tally.first_failure().filter(|_| complete && !resumed && tally.documents() == 0) {
            fail!("Nothing was imported from {}: {reason}.", shown(root));
        }
        return Ok(tally.report(complete, resumed));
    }

    let (mut walk, mut survey) = (Walk::new(root, mode == Mode::Follow).map_err(unreadable)?, Survey::default());
    let complete = import.all(walk.by_ref().inspect(|step| survey.note(step))).map_err(stopped)?;
    let mut tally = import.batch.tally;
    if mode == Mode::Follow {
        follow::check_folders(store, &name, &walk.listed, &store.stamps(&name)?, &mut survey)?;
    }
    if complete {
        let mut gone = store.sources_below(&name)?;
        gone.retain(|path| survey.is_gone(path));
        match mode {
            Mode::Follow => tally.removed += follow::remove(store, &gone)?,
            _ => note_missing(store, &gone, &mut tally)?,
        }
    }
    // Only now, so that the background does not race this call to the same files.
    if follow == Some(true) {
        store.follow(&name, &tags)?;
        background::wake(Job::Folders);
    }
    tally.followed = mode == Mode::Follow || followed.iter().any(|folder| root.starts_with(&folder.path));
    Ok(tally.report(complete, resumed))
}

fn stopped(error: Error) -> String {
    format!("The import stopped: {}. Earlier batches are saved, and calling again resumes.", error.message())
}

fn note_missing(store: &Store, files: &[String], tally: &mut Tally) -> Result<()> {
    for path in files {
        store.sourced_from(path)?.into_iter().for_each(|document| tally.miss(document));
    }
    Ok(())
}

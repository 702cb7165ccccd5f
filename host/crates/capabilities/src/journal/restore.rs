//! Carries out a plan. It runs with the user's own rights, so it follows no link on the way to a path.

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::contents::Source;
use super::entry::{self, Entry, FileEntry, Kept};
use super::plan::Effect;
use super::records::RecordStores;
use super::step::Stored;
use super::{Edit, Journal, RecordChange, Recorder};
use crate::user_files::rewrite::{self, FolderLock, Staged};
use crate::user_files::{Attributes, DatabaseLocks, Identity, Target, is_database};

/// How long a database that is in use is waited for.
const PATIENCE: Duration = Duration::from_secs(10);

/// The rest of a large tree is left to the system to write out, or it would take minutes on a slow disk.
const FILES_SYNCED: usize = 16;

pub struct Restorer<'a> {
    journal: &'a Journal,
    /// Present for an undo, which can itself be undone.
    recorder: Option<&'a Recorder>,
    /// Held to the end, so that a database and its rollback journal change together.
    locks: DatabaseLocks,
    stores: RecordStores<'a>,
    /// Where each file has been brought back, and as what, so that its other names can be linked to it.
    restored: HashMap<(Identity, Option<String>), (PathBuf, Entry)>,
}

impl<'a> Restorer<'a> {
    pub fn new(journal: &'a Journal, recorder: Option<&'a Recorder>) -> Self {
        let stores = RecordStores::new(&journal.home);
        Self { journal, recorder, locks: DatabaseLocks::default(), stores, restored: HashMap::new() }
    }

    pub fn apply(&mut self, effect: &Effect) -> Result<()> {
        match effect {
            Effect::Put { path, entry } => self.put(&Target::at(path)?, entry),
            Effect::MakeFolder(path) => {
                let target = Target::at(path)?;
                Ok(self.edit(path, Edit::Replace, || target.folder.create_dir(&target.name))?)
            }
            Effect::Move { from, to } => {
                let (source, destination) = (Target::at(from)?, Target::at(to)?);
                self.locks.lock_name(&source, PATIENCE).map_err(in_use)?;
                let rename = || source.folder.rename(&source.name, &destination.folder, &destination.name);
                Ok(self.recorder.map_or_else(rename, |recorder| recorder.rename(from, to, rename))?)
            }
            Effect::Record { record, value } => {
                let read = |stored| anyhow::Ok(io::read_to_string(self.journal.with(|store| store.read(stored))?)?);
                let (before, after) = (self.stores.read(record)?, value.as_ref().map(read).transpose()?);
                let change = RecordChange { record: record.clone(), before, after: after.clone() };
                self.recorder.map_or(Ok(()), |recorder| recorder.records(vec![change]))?;
                self.stores.write(record, after.as_deref())
            }
        }
    }

    fn edit(&self, path: &Path, edit: Edit, write: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        match self.recorder {
            Some(recorder) if edit == Edit::Remove => recorder.remove(path, write),
            Some(recorder) => recorder.edit(path, edit, write),
            None => write(),
        }
    }

    fn put(&mut self, target: &Target, entry: &Entry) -> Result<()> {
        let Target { folder, name, path } = target;
        self.locks.lock_name(target, PATIENCE).map_err(in_use)?;
        // Read first, so that nothing is removed for contents that turn out to be damaged.
        let contents = match entry {
            Entry::File(FileEntry { kept: Kept::InJournal, sha256: Some(sha256), size, .. }) => {
                Some(self.journal.with(|store| store.read(&Stored { sha256: sha256.clone(), size: *size }))?)
            }
            _ => None,
        };
        match (Entry::look(path)?, entry) {
            (Entry::Absent, _) | (Entry::File(_), Entry::File(_)) => {}
            (Entry::Folder(_), _) => self.edit(path, Edit::Remove, || folder.remove_dir(name))?,
            _ => self.edit(path, Edit::Remove, || folder.remove_file(name))?,
        }
        match (entry, contents) {
            (Entry::File(file), Some(mut contents)) => self.put_file(target, file, &mut contents)?,
            (Entry::File(file), None) => self.edit(path, Edit::WriteAt(file.size), || {
                let open = target.open_to_write()?;
                // Its extended attributes were not recorded, so they stay as they are.
                let mut access = Attributes::of(&open)?;
                (access.mode, access.owner) = (file.attributes.mode, file.attributes.owner);
                let _ = access.apply(&open);
                open.set_len(file.size).map(|()| set_time(&open, file))
            })?,
            (Entry::Folder(attributes), _) => self.edit(path, Edit::Replace, || {
                folder.create_dir(name)?;
                target.open_to_read().iter().for_each(|made| apply_or_narrow(attributes, made));
                Ok(())
            })?,
            (Entry::Link(destination), _) => self.edit(path, Edit::Replace, || link(target, destination.as_ref()))?,
            (Entry::Absent | Entry::Special, _) => {}
        }
        Ok(())
    }

    fn put_file(&mut self, target: &Target, file: &FileEntry, contents: &mut Box<dyn Source>) -> Result<()> {
        let (now, key) = (Entry::look(&target.path)?, (file.identity, file.sha256.clone()));
        let is_intact = |(path, entry): &&(PathBuf, Entry)| Entry::look(path).is_ok_and(|now| now.is_same_as(entry));
        let twin = self.restored.get(&key).filter(|_| file.links > 1 && now == Entry::Absent).filter(is_intact);
        let twin = twin.and_then(|(path, _)| Target::at(path).ok());
        // In place, programs that have the file open and its other names see it change back too.
        let same_file = matches!(&now, Entry::File(now) if now.identity == file.identity || now.links > 1);
        let counters = self.locks.counters_in_use(target);
        let settle = |open: &std::fs::File| {
            set_time(open, file);
            if self.restored.len() < FILES_SYNCED { open.sync_all() } else { Ok(()) }
        };
        self.edit(&target.path, Edit::Replace, || {
            if twin.is_some_and(|twin| twin.folder.hard_link(&twin.name, &target.folder, &target.name).is_ok()) {
                return Ok(());
            }
            if let Some(open) = same_file.then(|| target.open_to_write().ok()).flatten() {
                rewrite::in_place(&open, contents, file.size)?;
                if let Some(counters) = counters.filter(|_| target.open_to_read().is_ok_and(|it| is_database(&it))) {
                    counters.continue_in(&open)?;
                }
                let _ = file.attributes.apply(&open);
                return settle(&open);
            }
            let lock = FolderLock::take(&target.folder, || Ok(()))?;
            let mut staged = Staged::create(target, &lock, true)?;
            io::copy(&mut contents.take(file.size), &mut staged.file)?;
            apply_or_narrow(&file.attributes, &staged.file);
            settle(&staged.file).and_then(|()| staged.commit())
        })
        .context("it cannot be written")?;
        self.restored.insert(key, (target.path.clone(), Entry::look(&target.path)?));
        Ok(())
    }
}

/// Earlier steps know a file by its time, so that comes back too. Only its owner may set it.
fn set_time(open: &std::fs::File, file: &FileEntry) {
    let _ = open.set_modified(entry::time(file.modified));
}

/// What cannot be given back to its owner and group stays this user's alone.
fn apply_or_narrow(attributes: &Attributes, file: &std::fs::File) {
    if attributes.apply(file).is_err()
        && let Ok(mut own) = Attributes::of(file)
    {
        own.mode = attributes.mode & 0o700;
        let _ = own.apply(file);
    }
}

fn link(target: &Target, destination: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return target.folder.symlink_contents(destination, &target.name);
    #[cfg(not(unix))]
    target.folder.symlink_file(destination, &target.name)
}

fn in_use(_: io::Error) -> anyhow::Error {
    anyhow::anyhow!("it belongs to a SQLite database that another program is using; close that program first")
}

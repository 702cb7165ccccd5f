//! `toolcrib:tool/files`: replacing and moving files atomically, within the write grants.
//!
//! Every server takes an advisory lock on the file's folder while it compares and renames,
//! so two edits cannot both succeed from the same starting bytes.

use std::io::{self, Cursor, ErrorKind, Read, Write};
use std::path::Path;

use cap_fs_ext::MetadataExt;
use cap_std::fs::{Dir, Metadata};
use toolcrib_model::Access;
use toolcrib_sandbox::{Call, State};
use wasmtime::component::Linker;

use self::toolcrib::tool::files::{self, Error, Expected};
use super::quota::ENTRY_COST;
use super::{Folders, WRITE, access, host_path};
use crate::boundaries::Folder;
use crate::capability::{Has, View, view};
use crate::journal::Edit;
use crate::user_files::rewrite::{self, FolderLock, Staged};
use crate::user_files::{Attributes, Forbidden, Target, is_escape};

wasmtime::component::bindgen!({ path: "../../../wit", interfaces: "import toolcrib:tool/files@1.0.0;" });

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    files::add_to_linker::<_, Has<Folders>>(linker, view)
}

/// A path within a write grant.
struct Granted<'a> {
    folder: &'a Folder,
    root: Dir,
    relative: &'a Path,
}

impl files::Host for View<'_, Folders> {
    fn replace(&mut self, path: String, contents: Vec<u8>, expected: Expected) -> Result<(), Error> {
        let path = host_path(&path);
        let granted = granted(self.grant, self.call, &path)?;
        self.spend_on_new(&granted, contents.len() as u64)?;
        // Writing through a link changes the file that it names, and leaves the link.
        let replaced = self.with_parents(&granted, true).and_then(|target| {
            self.grant.check_hard_links(self.call, &target, true, &mut self.state.hard_links)?;
            self.with_name_locked(&target, |view| replace(view.call, &target, &contents, &expected))
        });
        replaced.map_err(|error| self.explain(&path, &error))?.then_some(()).ok_or(Error::Conflict)
    }

    fn move_to(&mut self, source: String, destination: String) -> Result<(), Error> {
        let (source, destination) = (host_path(&source), host_path(&destination));
        let (from, to) = (granted(self.grant, self.call, &source)?, granted(self.grant, self.call, &destination)?);
        let from = self.target(&from, from.relative, false);
        let from = from.and_then(|from| from.folder.symlink_metadata(&from.name).map(|_| from));
        let from = from.map_err(|error| self.explain(&source, &error))?;
        self.spend_on_new(&to, 0)?;
        let moved = self.with_parents(&to, false).and_then(|to| {
            let lock = FolderLock::take(&to.folder, || self.call.check_running())?;
            if to.metadata()?.is_some() {
                return Ok(false);
            }
            self.rename(&from, &to)?;
            lock.sync();
            Ok(true)
        });
        moved.map_err(|error| self.explain(&destination, &error))?.then_some(()).ok_or(Error::Conflict)
    }
}

fn granted<'a>(grant: &'a Folders, call: &Call, path: &'a Path) -> Result<Granted<'a>, Error> {
    let found = grant.find(path, true).and_then(|(folder, relative)| Some((folder, folder.open().ok()?, relative)));
    let (folder, root, relative) = found.ok_or_else(|| Error::Denied(grant.deny(call, path, WRITE)))?;
    if relative.file_name().is_none() {
        return Err(Error::Failed(format!("{} is a granted folder itself", path.display())));
    }
    Ok(Granted { folder, root, relative })
}

impl View<'_, Folders> {
    fn target(&mut self, Granted { folder, root, .. }: &Granted, relative: &Path, follow: bool) -> io::Result<Target> {
        self.resolve(root, (&folder.named, &folder.real), relative, follow, true)
    }

    /// Makes the folders that are missing on the way.
    fn with_parents(&mut self, granted: &Granted, follow: bool) -> io::Result<Target> {
        match self.target(granted, granted.relative, follow) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            found => return found,
        }
        let parents: Vec<_> =
            granted.relative.ancestors().skip(1).filter(|parent| parent.file_name().is_some()).collect();
        for parent in parents.into_iter().rev() {
            match self.target(granted, parent, false).and_then(|parent| self.make_folder(&parent)) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
        }
        self.target(granted, granted.relative, follow)
    }

    fn spend_on_new(&self, granted: &Granted, bytes: u64) -> Result<(), Error> {
        let entries = granted.relative.components().count() as u64;
        self.state.quota.spend(bytes + entries * ENTRY_COST, self.call).map_err(Error::Denied)
    }

    fn explain(&self, path: &Path, error: &io::Error) -> Error {
        match Forbidden::of(error) {
            Some(what) => Error::Denied(self.call.deny(Access::FORBIDDEN, what)),
            None if is_escape(error) => Error::Denied(self.grant.deny(self.call, path, WRITE)),
            None => Error::Failed(format!("{}: {error}", path.display())),
        }
    }
}

/// False if the path did not hold what was expected.
fn replace(call: &Call, target: &Target, contents: &[u8], expected: &Expected) -> io::Result<bool> {
    let lock = FolderLock::take(&target.folder, || call.check_running())?;
    let old = target.metadata()?;
    if !holds(target, old.as_ref(), expected)? {
        return Ok(false);
    }
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let open = old.as_ref().map(|_| target.open_to_write()).transpose()?;
    // Writing takes time, in which a program that ignores the lock may save the file.
    let is_untouched = || {
        let stamp = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
        call.check_running()?;
        io::Result::Ok(
            matches!(expected, Expected::Anything) || target.metadata()?.as_ref().map(stamp) == old.as_ref().map(stamp),
        )
    };
    access::edit(call, &target.path, Edit::Replace, || {
        let staged = match old.as_ref().zip(open.as_ref()) {
            None => Staged::create(target, &lock, false)?,
            Some((old, open)) => match stage_like(target, &lock, old, open) {
                Some(staged) => staged,
                None if is_untouched()? => {
                    rewrite::in_place(open, &mut Cursor::new(contents), contents.len() as u64)?;
                    return open.sync_all().map(|()| true);
                }
                None => return Ok(false),
            },
        };
        (&staged.file).write_all(contents)?;
        staged.file.sync_all()?;
        if !is_untouched()? {
            return Ok(false);
        }
        staged.commit()?;
        lock.sync();
        Ok(true)
    })
}

/// An empty file that can take the old one's place and change nobody's access. Without one, it is written in place.
fn stage_like<'a>(target: &'a Target, lock: &FolderLock, old: &Metadata, open: &std::fs::File) -> Option<Staged<'a>> {
    let access = Attributes::of(open).ok().filter(|_| Attributes::ARE_COMPLETE && old.nlink() == 1)?;
    Staged::create(target, lock, true).ok().filter(|staged| access.without_privileges().apply(&staged.file).is_ok())
}

fn holds(target: &Target, old: Option<&Metadata>, expected: &Expected) -> io::Result<bool> {
    Ok(match (expected, old) {
        (Expected::Anything, _) | (Expected::Nothing, None) => true,
        (Expected::Contents(bytes), Some(old)) if old.is_file() && old.len() == bytes.len() as u64 => {
            let mut found = Vec::with_capacity(bytes.len());
            target.open_to_read()?.take(old.len() + 1).read_to_end(&mut found)?;
            found == *bytes
        }
        _ => false,
    })
}

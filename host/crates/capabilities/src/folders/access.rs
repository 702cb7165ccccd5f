//! The one place that a guest's changes to files pass through, whichever interface they come by.
//!
//! Each is checked against the fence, takes SQLite's locks if it touches a database, and runs inside the journal.

use std::io::{self, ErrorKind};
use std::path::Path;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use toolcrib_sandbox::Call;

use super::Folders;
use crate::capability::View;
use crate::journal::{Edit, Recorder};
use crate::user_files::{Attributes, Holder, Target, identity};

/// Runs one write to `path`, after the journal has kept what it would destroy.
pub fn edit<T>(call: &Call, path: &Path, edit: Edit, write: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    call.check_running()?;
    match Recorder::of(call) {
        Some(recorder) => recorder.edit(path, edit, write),
        None => write(),
    }
}

impl View<'_, Folders> {
    /// Finds what `relative` leads to, unless the fence forbids that or the way there. `base` has these two paths.
    pub(super) fn resolve(
        &mut self,
        base: &Dir,
        (named, real): (&Path, &Path),
        relative: &Path,
        follow: bool,
        write: bool,
    ) -> io::Result<Target> {
        self.grant.check_fence(&toolcrib_model::normalize(&named.join(relative)), false, write)?;
        let target = Target::within(base, real, relative, follow)?;
        self.grant.check_target(&target, write).map(|()| target)
    }

    /// Runs a change to a name, with the lock that it needs if that is a database's.
    pub(super) fn with_name_locked<T>(
        &mut self,
        target: &Target,
        change: impl FnOnce(&mut Self) -> io::Result<T>,
    ) -> io::Result<T> {
        let locked = self.state.databases.lock_name(target, self.call.time_left());
        let outcome = locked.and_then(|()| self.call.check_running()).and_then(|()| change(self));
        self.state.databases.release(Holder::Operation, None);
        outcome
    }

    pub(super) fn make_folder(&mut self, target: &Target) -> io::Result<()> {
        if target.metadata()?.is_some() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        self.grant.check_fence(&target.path, true, true)?;
        edit(self.call, &target.path, Edit::Replace, || target.folder.create_dir(&target.name))
    }

    pub(super) fn remove_folder(&mut self, target: &Target) -> io::Result<()> {
        if !target.metadata()?.ok_or(ErrorKind::NotFound)?.is_dir() {
            return target.folder.remove_dir(&target.name);
        }
        let removed = edit(self.call, &target.path, Edit::Remove, || target.folder.remove_dir(&target.name));
        if removed.as_ref().is_err_and(|error| error.kind() == ErrorKind::DirectoryNotEmpty) {
            self.grant.check_removal(self.call, target)?;
        }
        removed
    }

    pub(super) fn remove_file(&mut self, target: &Target) -> io::Result<()> {
        let remove = || target.folder.remove_file_or_symlink(&target.name);
        if target.metadata()?.is_none_or(|found| found.is_dir()) {
            return remove();
        }
        self.with_name_locked(target, |view| {
            Recorder::of(view.call).map_or_else(remove, |recorder| recorder.remove(&target.path, remove))
        })?;
        target.without_suffix("-journal").iter().for_each(|database| self.state.databases.committed(database));
        Ok(())
    }

    pub(super) fn rename(&mut self, from: &Target, to: &Target) -> io::Result<()> {
        self.grant.check_move(self.call, from, to)?;
        let source = from.metadata()?.ok_or(ErrorKind::NotFound)?;
        if source.is_file() && to.metadata()?.is_some_and(|old| old.is_file()) {
            let old = to.open_to_write()?;
            // Writing a new file and renaming it is how programs save, and WASI cannot give it the old one's access.
            if self.state.created.contains(&identity(&source)) {
                let access = Attributes::of(&old)?.without_privileges();
                edit(self.call, &from.path, Edit::APPEND, || access.apply(&from.open_to_read()?)).map_err(|error| {
                    crate::user_files::forbidden(format!(
                        "replace {} by a rename, since it could not keep its owner and permissions ({error}); write it in place",
                        to.path.display()
                    ))
                })?;
            }
        }
        let rename = || from.folder.rename(&from.name, &to.folder, &to.name);
        self.with_name_locked(from, |view| {
            view.state.databases.lock_name(to, view.call.time_left())?;
            Recorder::of(view.call).map_or_else(rename, |recorder| recorder.rename(&from.path, &to.path, rename))
        })
    }
}

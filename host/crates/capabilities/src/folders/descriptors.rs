//! What the host knows about a guest's open folders and files, and the checks on using them.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::{Dir, Metadata};
use toolcrib_model::{Access, GrantKey, normalize};
use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::filesystem::types::{Descriptor, ErrorCode};
use wasmtime_wasi::p2::{FsError, FsResult};

use super::{Folders, READ, WRITE};
use crate::capability::View;
use crate::journal::Tracked;
use crate::user_files::{Forbidden, Holder, Level, Target, identity};

pub type Handle = Resource<Descriptor>;

/// SQLite reads its change counter here, and otherwise whole pages, whose size is a multiple of the second.
const CHANGE_COUNTER: u64 = 24;
const SMALLEST_PAGE: u64 = 512;

/// An open folder.
pub enum Place {
    /// The empty `/`, which stands for everything that was not granted.
    Outside,
    Inside {
        /// As the guest spells it.
        path: PathBuf,
        /// With no link in it, wherever that matters to the fence or the journal.
        real: Tracked,
        writable: bool,
    },
}

pub struct OpenFile {
    pub file: Arc<std::fs::File>,
    /// With no link in it, if it is open for writing.
    pub path: Tracked,
    pub writable: bool,
    /// Until a look at its header has shown otherwise.
    pub may_be_database: bool,
}

/// An operation on a path, kept to explain its failure.
pub struct Attempt {
    pub path: PathBuf,
    access: &'static GrantKey,
}

impl View<'_, Folders> {
    /// Refuses at once what the folder's grant does not cover.
    pub(super) fn attempt(&self, folder: &Handle, path: &str, access: &'static GrantKey) -> FsResult<Attempt> {
        let (base, allowed) = match self.state.places.get(&folder.rep()) {
            Some(Place::Inside { path, writable, .. }) => (path.as_path(), *writable || access == READ),
            Some(Place::Outside) => (Path::new("/"), false),
            None => return Err(ErrorCode::NotDirectory.into()),
        };
        let attempt = Attempt { path: base.join(path), access };
        if allowed { Ok(attempt) } else { Err(self.refuse(&attempt)) }
    }

    /// Checks the grant and the fence, and finds what the path leads to.
    pub(super) fn reach(
        &mut self,
        folder: &Handle,
        path: &str,
        follow: bool,
        access: &'static GrantKey,
    ) -> FsResult<(Attempt, Target)> {
        let attempt = self.attempt(folder, path, access)?;
        let target = self.target_of(folder, path, follow, access == WRITE);
        let target = self.conclude_io(&attempt, target)?;
        // Paths lose this slash, which says that the name must be a folder's.
        if path.ends_with('/') && target.metadata()?.is_some_and(|found| found.is_file()) {
            return Err(ErrorCode::NotDirectory.into());
        }
        Ok((attempt, target))
    }

    /// Checks a path that is only looked at. With no fence, that costs no system call.
    pub(super) fn look(&mut self, folder: &Handle, path: &str, follow: bool) -> FsResult<Attempt> {
        if self.grant.fence.applies(false) {
            Ok(self.reach(folder, path, follow, READ)?.0)
        } else {
            self.attempt(folder, path, READ)
        }
    }

    pub(super) fn target_of(&mut self, folder: &Handle, path: &str, follow: bool, write: bool) -> io::Result<Target> {
        let (Ok(Descriptor::Dir(open)), Some(Place::Inside { path: named, real, .. })) =
            (self.table.get(folder), self.state.places.get_mut(&folder.rep()))
        else {
            return Err(io::ErrorKind::NotADirectory.into());
        };
        if path.is_empty() {
            return Err(io::ErrorKind::NotFound.into());
        }
        let (base, named, real) =
            (Dir::from_std_file(open.dir.try_clone()?), named.clone(), real.now(self.call).to_owned());
        self.resolve(&base, (&named, &real), path.as_ref(), follow, write)
    }

    /// Wasmtime answers "not permitted" when a path leaves its folder, by `..` or by a link.
    pub(super) fn conclude<T>(&self, attempt: &Attempt, outcome: FsResult<T>) -> FsResult<T> {
        outcome.map_err(|error| match error.downcast_ref() {
            Some(ErrorCode::NotPermitted) => self.refuse(attempt),
            _ => error,
        })
    }

    pub(super) fn conclude_io<T>(&self, attempt: &Attempt, outcome: io::Result<T>) -> FsResult<T> {
        self.conclude(attempt, outcome.map_err(|error| self.for_guest(error)))
    }

    /// Records a refusal of the host's own as a denial.
    pub(super) fn for_guest(&self, error: io::Error) -> FsError {
        match (Forbidden::of(&error), error.kind()) {
            (Some(what), _) => {
                self.call.deny(Access::FORBIDDEN, what);
                ErrorCode::Access.into()
            }
            (None, io::ErrorKind::ReadOnlyFilesystem) if error.raw_os_error().is_none() => ErrorCode::Access.into(),
            _ => error.into(),
        }
    }

    fn refuse(&self, attempt: &Attempt) -> FsError {
        self.grant.deny(self.call, &normalize(&attempt.path), attempt.access);
        ErrorCode::Access.into()
    }

    /// Takes a reader's lock when a file that is a database is read as SQLite would. Its header is free to read.
    pub(super) fn before_read(&mut self, file: &Handle, offset: u64) -> FsResult<()> {
        let as_sqlite_would = offset == CHANGE_COUNTER || (offset > 0 && offset.is_multiple_of(SMALLEST_PAGE));
        if as_sqlite_would { self.lock_if_database(file, Level::Shared) } else { Ok(()) }
    }

    /// Takes a writer's lock if the file is a database, and gives the path for the journal.
    pub(super) fn before_write(&mut self, file: &Handle) -> FsResult<Tracked> {
        let open = self.state.files.get(&file.rep()).filter(|open| open.writable).ok_or(ErrorCode::BadDescriptor)?;
        let path = open.path.clone();
        self.lock_if_database(file, Level::Exclusive).map(|()| path)
    }

    fn lock_if_database(&mut self, file: &Handle, level: Level) -> FsResult<()> {
        let (locks, holder) = (&mut self.state.databases, Holder::Descriptor(file.rep()));
        let open = self.state.files.get_mut(&file.rep()).filter(|open| open.may_be_database || !locks.is_empty());
        let Some(open) = open else { return Ok(()) };
        let locked = locks.lock_file(&open.file, open.path.now(self.call), level, holder, self.call.time_left());
        open.may_be_database = !matches!(locked, Ok(false));
        locked.map(drop).map_err(|error| self.for_guest(error))
    }

    /// The file beside a path such as `shop.db.lock`, if the guest has that file open.
    pub(super) fn open_owner_of(&mut self, folder: &Handle, path: &str, suffix: &str) -> Option<Target> {
        let owner = path.strip_suffix(suffix).filter(|_| !self.state.files.is_empty())?;
        let owner = self.target_of(folder, owner, true, false).ok()?;
        let wanted = identity(&owner.metadata().ok()??);
        let is_it = |open: &OpenFile| Metadata::from_file(&open.file).is_ok_and(|found| identity(&found) == wanted);
        self.state.files.values().any(is_it).then_some(owner)
    }
}

//! `toolcrib:tool/files`: replacing and moving files atomically, within the write grants.
//!
//! Every server takes an advisory lock on the file's folder while it compares and renames,
//! so two edits cannot both succeed from the same starting bytes.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use cap_std::fs::{Dir, Metadata, OpenOptions};
use toolcrib_sandbox::{Call, State};
use wasmtime::component::Linker;

use self::toolcrib::tool::files::{self, Error, Expected};
use super::quota::ENTRY_COST;
use super::{Folders, WRITE, host_path, is_escape};
use crate::capability::{Has, View, view};

wasmtime::component::bindgen!({ path: "../../../wit", interfaces: "import toolcrib:tool/files@1.0.0;" });

/// A lock is held for one comparison and one rename, so the wait is short.
const LOCK_RETRY: Duration = Duration::from_millis(1);

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    files::add_to_linker::<_, Has<Folders>>(linker, view)
}

/// A path within a write grant.
struct Target {
    root: Dir,
    relative: PathBuf,
}

impl files::Host for View<'_, Folders> {
    fn replace(&mut self, path: String, contents: Vec<u8>, expected: Expected) -> Result<(), Error> {
        let path = host_path(&path);
        let mut target = self.target(&path)?;
        self.spend_on_new(&target, contents.len() as u64)?;
        let replaced = target.follow_link().and_then(|()| target.replace(&contents, &expected, self.call));
        replaced.map_err(|error| self.explain(&path, &error))?.then_some(()).ok_or(Error::Conflict)
    }

    fn move_to(&mut self, source: String, destination: String) -> Result<(), Error> {
        let (source, destination) = (host_path(&source), host_path(&destination));
        let (from, to) = (self.target(&source)?, self.target(&destination)?);
        from.root.symlink_metadata(&from.relative).map_err(|error| self.explain(&source, &error))?;
        self.spend_on_new(&to, 0)?;
        let moved = from.move_to(&to, self.call);
        moved.map_err(|error| self.explain(&destination, &error))?.then_some(()).ok_or(Error::Conflict)
    }
}

impl View<'_, Folders> {
    fn target(&self, path: &Path) -> Result<Target, Error> {
        let grant = self.grant;
        let found = grant.find(path, true).and_then(|(folder, relative)| Some((folder.open().ok()?, relative)));
        let (root, relative) = found.ok_or_else(|| Error::Denied(grant.deny(self.call, path, WRITE)))?;
        if relative.file_name().is_none() {
            return Err(Error::Failed(format!("{} is a granted folder itself", path.display())));
        }
        Ok(Target { root, relative: relative.to_owned() })
    }

    fn spend_on_new(&self, target: &Target, bytes: u64) -> Result<(), Error> {
        let entries = target.relative.components().count() as u64;
        self.state.quota.spend(bytes + entries * ENTRY_COST, self.call).map_err(Error::Denied)
    }

    fn explain(&self, path: &Path, error: &io::Error) -> Error {
        if is_escape(error) {
            return Error::Denied(self.grant.deny(self.call, path, WRITE));
        }
        Error::Failed(format!("{}: {error}", path.display()))
    }
}

impl Target {
    /// Writing through a link changes the file that it names, and leaves the link.
    fn follow_link(&mut self) -> io::Result<()> {
        if self.root.symlink_metadata(&self.relative).is_ok_and(|metadata| metadata.is_symlink()) {
            self.relative = self.root.canonicalize(&self.relative)?;
        }
        Ok(())
    }

    fn parent(&self) -> io::Result<(Dir, &OsStr)> {
        let name = self.relative.file_name().ok_or(ErrorKind::IsADirectory)?;
        let parent = Path::new(".").join(self.relative.parent().unwrap_or(Path::new("")));
        let folder = self.root.open_dir(&parent).or_else(|error| {
            if error.kind() != ErrorKind::NotFound {
                return Err(error);
            }
            self.root.create_dir_all(&parent)?;
            self.root.open_dir(&parent)
        })?;
        Ok((folder, name))
    }

    /// False if the path did not hold what was expected.
    fn replace(&self, contents: &[u8], expected: &Expected, call: &Call) -> io::Result<bool> {
        let (folder, name) = self.parent()?;
        let lock = FolderLock::take(&folder, call)?;
        let old = existing(&folder, name)?;
        if !holds(&folder, name, old.as_ref(), expected)? {
            return Ok(false);
        }
        if let Some(old) = &old {
            if !old.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            // A rename needs only the folder's permission, which would override a read-only file's.
            if old.permissions().readonly() {
                return Err(io::Error::other("the file is read-only"));
            }
        }
        let staged = Staged::write(&folder, contents, old.as_ref(), lock.is_held())?;
        // Writing took time, in which a program that ignores the lock may have saved the file.
        let stamp = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
        let untouched = existing(&folder, name)?.as_ref().map(stamp) == old.as_ref().map(stamp);
        if !untouched && !matches!(expected, Expected::Anything) {
            return Ok(false);
        }
        call.check_running()?;
        folder.rename(&staged.name, &folder, name)?;
        lock.sync();
        Ok(true)
    }

    /// False if the destination exists.
    fn move_to(&self, destination: &Self, call: &Call) -> io::Result<bool> {
        let (folder, name) = destination.parent()?;
        let lock = FolderLock::take(&folder, call)?;
        if existing(&folder, name)?.is_some() {
            return Ok(false);
        }
        self.root.rename(&self.relative, &folder, name)?;
        lock.sync();
        Ok(true)
    }
}

fn existing(folder: &Dir, name: &OsStr) -> io::Result<Option<Metadata>> {
    match folder.symlink_metadata(name) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    }
}

fn holds(folder: &Dir, name: &OsStr, old: Option<&Metadata>, expected: &Expected) -> io::Result<bool> {
    Ok(match (expected, old) {
        (Expected::Anything, _) | (Expected::Nothing, None) => true,
        (Expected::Contents(bytes), Some(old)) if old.is_file() && old.len() == bytes.len() as u64 => {
            let mut found = Vec::with_capacity(bytes.len());
            folder.open(name)?.take(old.len() + 1).read_to_end(&mut found)?;
            found == *bytes
        }
        _ => false,
    })
}

/// The new bytes, on disk under a temporary name that is removed unless it has been renamed.
struct Staged<'a> {
    folder: &'a Dir,
    name: OsString,
}

impl<'a> Staged<'a> {
    fn write(folder: &'a Dir, contents: &[u8], old: Option<&Metadata>, locked: bool) -> io::Result<Self> {
        // Under the lock one name will do, and the next write then clears what a crash left behind.
        let unique = if locked { String::new() } else { format!("-{}", uuid::Uuid::new_v4().simple()) };
        let staged = Self { folder, name: format!(".toolcrib{unique}.tmp").into() };
        let _ = folder.remove_file(&staged.name);
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::mode(&mut options, if old.is_some() { 0o600 } else { 0o666 });
        let mut file = folder.open_with(&staged.name, options.write(true).create_new(true))?;
        file.write_all(contents)?;
        if let Some(old) = old {
            #[cfg(unix)]
            {
                use cap_std::fs::MetadataExt;
                // Only a privileged server can keep another user's ownership.
                let _ = std::os::unix::fs::fchown(&file, Some(old.uid()), Some(old.gid()));
            }
            file.set_permissions(without_set_id(old))?;
        }
        file.sync_all()?;
        Ok(staged)
    }
}

/// Writing to a file clears its set-user-ID and set-group-ID bits, and so does replacing it.
fn without_set_id(old: &Metadata) -> cap_std::fs::Permissions {
    #[cfg(unix)]
    {
        use cap_std::fs::{Permissions, PermissionsExt};
        Permissions::from_mode(old.permissions().mode() & 0o777)
    }
    #[cfg(not(unix))]
    old.permissions()
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        let _ = self.folder.remove_file(&self.name);
    }
}

/// Empty where folders cannot be locked, as on Windows; the comparison then stands alone.
struct FolderLock(Option<std::fs::File>);

impl FolderLock {
    fn take(folder: &Dir, call: &Call) -> io::Result<Self> {
        let Ok(handle) = folder.open(".").map(cap_std::fs::File::into_std) else { return Ok(Self(None)) };
        loop {
            match handle.try_lock() {
                Ok(()) => return Ok(Self(Some(handle))),
                Err(std::fs::TryLockError::Error(_)) => return Ok(Self(None)),
                Err(std::fs::TryLockError::WouldBlock) => call.check_running()?,
            }
            std::thread::sleep(LOCK_RETRY);
        }
    }

    fn is_held(&self) -> bool {
        self.0.is_some()
    }

    /// Makes the rename durable. It has happened either way, so a failure is not reported as one.
    fn sync(&self) {
        if let Some(folder) = &self.0 {
            let _ = folder.sync_all();
        }
    }
}

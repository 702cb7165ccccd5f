//! Giving a file new contents: under another name and then by a rename, or in place.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::time::Duration;

use cap_std::fs::{Dir, OpenOptions};
use toolcrib_model::Digest;

use super::Target;

/// A lock is held for one comparison and one rename, so the wait is short.
const LOCK_RETRY: Duration = Duration::from_millis(1);

/// A new file beside its target, which is removed unless it has taken the target's place.
pub struct Staged<'a> {
    target: &'a Target,
    name: String,
    pub file: File,
}

impl<'a> Staged<'a> {
    /// A `private` file is for this user alone until it is given other attributes.
    pub fn create(target: &'a Target, lock: &FolderLock, private: bool) -> io::Result<Self> {
        // Under the lock one name will do, and the next write then clears what a crash left behind.
        let name = match lock.0 {
            Some(_) => staged_name(target),
            None => format!(".toolcrib-{}.tmp", uuid::Uuid::new_v4().simple()),
        };
        let _ = target.folder.remove_file(&name);
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::mode(&mut options, if private { 0o600 } else { 0o666 });
        #[cfg(not(unix))]
        let _ = private;
        let file = target.folder.open_with(&name, options.write(true).create_new(true))?.into_std();
        Ok(Self { target, name, file })
    }

    pub fn commit(self) -> io::Result<()> {
        self.target.folder.rename(&self.name, &self.target.folder, &self.target.name)
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        let _ = self.target.folder.remove_file(&self.name);
    }
}

pub fn staged_name(target: &Target) -> String {
    format!(".toolcrib-{}.tmp", &Digest::of(target.name.as_encoded_bytes()).as_str()[..16])
}

/// Overwrites a file with `length` bytes. Whatever is beyond its old end goes first, so a full disk changes nothing.
pub fn in_place(mut file: &File, contents: &mut (impl Read + Seek), length: u64) -> io::Result<()> {
    let old_length = file.metadata()?.len();
    let mut copy = |start: u64, end: u64| {
        contents.seek(SeekFrom::Start(start))?;
        file.seek(SeekFrom::Start(start))?;
        io::copy(&mut contents.take(end.saturating_sub(start)), &mut file)
    };
    if let Err(error) = copy(old_length, length) {
        return file.set_len(old_length).and(Err(error));
    }
    copy(0, length.min(old_length))?;
    file.set_len(length)
}

/// An advisory lock that every server takes while it compares and replaces a file in the folder.
/// It is empty where folders cannot be locked, as on Windows; the comparison then stands alone.
pub struct FolderLock(Option<File>);

impl FolderLock {
    /// Waits until `keep_waiting` fails.
    pub fn take(folder: &Dir, keep_waiting: impl Fn() -> io::Result<()>) -> io::Result<Self> {
        let Ok(handle) = folder.open(".").map(cap_std::fs::File::into_std) else { return Ok(Self(None)) };
        loop {
            match handle.try_lock() {
                Ok(()) => return Ok(Self(Some(handle))),
                Err(std::fs::TryLockError::Error(_)) => return Ok(Self(None)),
                Err(std::fs::TryLockError::WouldBlock) => keep_waiting()?,
            }
            std::thread::sleep(LOCK_RETRY);
        }
    }

    /// Makes a rename durable. It has happened either way, so a failure is not reported as one.
    pub fn sync(&self) {
        if let Some(folder) = &self.0 {
            let _ = folder.sync_all();
        }
    }
}

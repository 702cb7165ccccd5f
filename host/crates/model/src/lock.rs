//! Locks on files of the home, which the system releases however their process ends.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{Home, disk};

/// Keeps two commands from changing a home at once. Held across the writes of one change,
/// and never while a person is being asked something.
pub struct Lock {
    _file: File,
}

impl Lock {
    pub fn to_change(home: &Home) -> Result<Self> {
        Self::take(home, File::lock).with_context(|| format!("cannot take the lock in {}", home.data().display()))
    }

    /// Waits out a change in progress, so that the config and the files are read as they belong together.
    pub fn to_read(home: &Home) -> Option<Self> {
        Self::take(home, File::lock_shared).ok()
    }

    fn take(home: &Home, lock: fn(&File) -> io::Result<()>) -> io::Result<Self> {
        let file = disk::private_file().read(true).write(true).truncate(false).open(home.data().join("change.lock"))?;
        lock(&file)?;
        Ok(Self { _file: file })
    }
}

/// A file `NAME.alive` that stays locked while this lives, so that other processes can tell when it has died.
pub struct Liveness {
    /// The process id, a hyphen, and random letters.
    pub name: String,
    pub file: File,
    path: PathBuf,
}

impl Liveness {
    pub fn begin(folder: &Path) -> io::Result<Self> {
        disk::create_private_folder(folder)?;
        // Locked before it has its name, so that it is never taken for a dead process's.
        let staged = tempfile::Builder::new().prefix(&format!("{}-", std::process::id())).tempfile_in(folder)?;
        staged.as_file().lock()?;
        let name = staged.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
        let path = Self::path(folder, &name);
        Ok(Self { file: staged.persist(&path)?, name, path })
    }

    pub fn path(folder: &Path, name: &str) -> PathBuf {
        folder.join(format!("{name}.alive"))
    }

    /// The name of each that has a file in the folder, alive or not.
    pub fn names(folder: &Path) -> io::Result<Vec<String>> {
        let entries = match fs::read_dir(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?.collect::<io::Result<Vec<_>>>()?,
        };
        Ok(entries
            .iter()
            .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".alive")?.into()))
            .collect())
    }

    /// True when in doubt.
    pub fn is_alive(folder: &Path, name: &str) -> bool {
        match File::open(Self::path(folder, name)) {
            Ok(file) => matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock | TryLockError::Error(_))),
            Err(error) => error.kind() != io::ErrorKind::NotFound,
        }
    }
}

impl Drop for Liveness {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

//! The lock that keeps two commands from changing a home at once.

use std::fs::File;
use std::io;

use anyhow::{Context, Result};

use crate::{Home, disk};

/// Held across the writes of one change, and never while a person is being asked something.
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

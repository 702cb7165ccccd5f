//! `cache/`: compiled code and descriptions, by digest. Any of it may be missing, damaged or unwritable.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;
use toolcrib_model::{Digest, Home, disk};

/// Compiled code that has not been loaded for this long belongs to an old version.
const UNUSED_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

/// A half-written entry this old was left by a server that was killed.
const ABANDONED_FOR: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub(crate) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub fn new(home: &Home) -> Self {
        Self { folder: home.cache() }
    }

    pub fn code_path(&self, digest: &Digest, fingerprint: &str) -> PathBuf {
        self.folder.join(format!("{digest}-{fingerprint}.cwasm"))
    }

    /// Another release may read or check these differently, so each has its own.
    fn json_path(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{key}-{}.json", env!("CARGO_PKG_VERSION")))
    }

    pub fn read<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.json_path(key)).ok()?).ok()
    }

    /// A failure only means that the work is done again next time.
    pub fn write(&self, key: &str, value: &impl Serialize) {
        let write = || {
            let staged = self.stage()?;
            fs::write(staged.path(), serde_json::to_vec(value)?)?;
            staged.persist(self.json_path(key)).map_err(io::Error::from)
        };
        if let Err(error) = write() {
            tracing::debug!("cannot cache {key}: {error}");
        }
    }

    pub fn stage(&self) -> io::Result<NamedTempFile> {
        disk::create_private_folder(&self.folder)?;
        NamedTempFile::new_in(&self.folder)
    }

    /// A file to lock while making `key`, so that servers on one home do it once.
    pub fn lock_file(&self, key: &str) -> Option<File> {
        disk::private_file().write(true).truncate(false).open(self.folder.join(format!("{key}.lock"))).ok()
    }

    /// Removes what has long been unused.
    pub fn prune(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let limit = match name.rsplit_once('.') {
                Some((_, "cwasm" | "lock")) => UNUSED_FOR,
                Some(("", _)) if name.starts_with(".tmp") => ABANDONED_FOR,
                _ => continue,
            };
            let age =
                entry.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > limit) {
                let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
            }
        }
    }
}

/// Compiled code is followed by its CRC-32. Wasmtime checks nothing, and would run a damaged file.
pub(crate) fn checksum(code: &[u8]) -> [u8; 4] {
    crc32fast::hash(code).to_le_bytes()
}

/// Whether the file holds whole, undamaged code. It is marked as used if so.
pub fn is_intact(path: &Path) -> bool {
    let check = || -> io::Result<bool> {
        let file = File::open(path)?;
        let mut code = (&file).take(file.metadata()?.len().saturating_sub(4));
        // Through a small buffer, so that checking does not make the whole file resident.
        let (mut hasher, mut buffer) = (crc32fast::Hasher::new(), vec![0; 64 << 10]);
        while let count @ 1.. = code.read(&mut buffer)? {
            hasher.update(&buffer[..count]);
        }
        let mut stored = [0; 4];
        (&file).read_exact(&mut stored)?;
        let _ = file.set_modified(std::time::SystemTime::now());
        Ok(stored == hasher.finalize().to_le_bytes() && file.metadata()?.len() > 4)
    };
    check().unwrap_or(false)
}

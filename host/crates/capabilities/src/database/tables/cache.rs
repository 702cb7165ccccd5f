//! `cache/tables/` in the home. An entry's name is made from all that its table depends on, so it is never stale.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};
use tempfile::{NamedTempFile, TempPath};
use toolcrib_model::{Size, disk};
use toolcrib_sandbox::Call;

use super::file::{VERSION, Writer};
use crate::user_files::Target;

/// A smaller file is parsed in a few milliseconds, so no copy of its data is left behind.
const SMALLEST_KEPT: u64 = 64 << 10;
const UNUSED_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
/// No call runs this long, so a temporary file of this age belonged to a server that was killed.
const ABANDONED_FOR: Duration = Duration::from_secs(24 * 3600);
const EXTENSION: &str = "table";

#[derive(Clone)]
pub struct Cache {
    pub folder: PathBuf,
    /// For one table, and for all that are kept.
    pub quota: Size,
}

/// One reading of a user's file, as it was at one moment.
pub struct Source {
    cache: Cache,
    real: PathBuf,
    /// Shared by the entries for all versions of the file.
    prefix: String,
    /// Absent for a file that is too small to keep.
    version: Option<String>,
}

fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..16])
}

/// A file can change and keep its size and times, within one tick of the clock or through a mapping. So its contents
/// count too, by a checksum that costs little more than reading them.
fn version(call: &Call, real: &Path) -> io::Result<Option<String>> {
    let mut file = Target::at(real)?.open_to_read()?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    if metadata.len() < SMALLEST_KEPT {
        return Ok(None);
    }
    let (mut checksum, mut block) = (crc32fast::Hasher::new(), vec![0; 256 << 10]);
    while let length @ 1.. = file.read(&mut block)? {
        call.check_running()?;
        checksum.update(&block[..length]);
    }
    let stamp = |metadata: &fs::Metadata| (disk::identity(metadata), metadata.len(), disk::changed_at(metadata));
    // The readers are part of the program, and another build may read the file differently.
    let program = std::env::current_exe().and_then(fs::metadata).ok().as_ref().map(stamp);
    Ok(Some(digest(&format!("{:?}", (VERSION, program, stamp(&metadata), checksum.finalize())))))
}

impl Cache {
    pub fn source(&self, call: &Call, real: PathBuf, reading: &str) -> io::Result<Source> {
        let prefix = digest(&format!("{:?}", (&call.component, &real, reading)));
        Ok(Source { cache: self.clone(), version: version(call, &real)?, real, prefix })
    }

    /// Removes the entries that start with `superseded`, the old ones, and the least recently used beyond `room`.
    fn prune(&self, superseded: &str, mut room: u64) {
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?.elapsed().unwrap_or_default(), metadata.len(), entry.file_name()))
        };
        let mut files: Vec<_> = fs::read_dir(&self.folder).into_iter().flatten().flatten().flat_map(describe).collect();
        files.sort();
        for (age, size, name) in files {
            let text = name.to_string_lossy();
            let is_entry = text.ends_with(EXTENSION);
            if is_entry && age < UNUSED_FOR && size <= room && !text.starts_with(superseded) {
                room -= size;
            } else if is_entry || age > ABANDONED_FOR {
                let _ = fs::remove_file(self.folder.join(name));
            }
        }
    }
}

impl Source {
    fn entry(&self) -> Option<PathBuf> {
        Some(self.cache.folder.join(format!("{}-{}.{EXTENSION}", self.prefix, self.version.as_ref()?)))
    }

    /// A second name for the entry, if there is one.
    pub fn cached(&self) -> Option<TempPath> {
        let entry = self.entry()?;
        File::options().write(true).open(&entry).and_then(|file| file.set_modified(SystemTime::now())).ok()?;
        let linked = tempfile::Builder::new().make_in(&self.cache.folder, |name| fs::hard_link(&entry, name));
        Some(linked.ok()?.into_temp_path())
    }

    /// With a cache that cannot be written, the table goes in the system's temporary folder for this call.
    pub fn start(&self) -> Result<Writer, String> {
        let folder = &self.cache.folder;
        let file = disk::create_private_folder(folder).and_then(|()| NamedTempFile::new_in(folder));
        Ok(Writer::new(file.or_else(|_| NamedTempFile::new()).map_err(super::cannot_store)?, self.cache.quota))
    }

    /// Makes `table` the entry, unless the file changed while it was read. A failure costs only the next query's time.
    pub fn keep(&self, call: &Call, table: &NamedTempFile) {
        let entry = self.entry().filter(|_| version(call, &self.real).is_ok_and(|now| now == self.version));
        let size = entry.as_ref().and_then(|_| table.as_file().metadata().ok()).map_or(0, |metadata| metadata.len());
        self.cache.prune(&self.prefix, self.cache.quota.0.saturating_sub(size));
        if let Some(entry) = entry {
            let _ = table.as_file().sync_data().and_then(|()| fs::hard_link(table.path(), entry));
        }
    }
}

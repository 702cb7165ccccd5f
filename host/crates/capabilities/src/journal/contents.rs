//! Files' earlier bytes, each stored once under its SHA-256: small ones in the database, and others in `objects/`.

use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cap_std::fs::Dir;
use sha2::{Digest, Sha256};
use toolcrib_model::{JournalConfig, Liveness, disk};

use super::step::Stored;
use super::store::Store;
use crate::user_files::Target;

/// Up to this size, contents become durable in the same write as their step.
pub const LARGEST_INLINE: u64 = 256 << 10;

pub trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

/// Of the first `size` bytes, since a log may be growing.
pub fn hash(mut file: &File, size: u64) -> io::Result<String> {
    file.rewind()?;
    let (mut file, mut hasher, mut buffer) = (file.take(size), Sha256::new(), vec![0; 64 << 10]);
    while let count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hex::encode(hasher.finalize()))
}

impl Stored {
    pub fn of(bytes: &[u8]) -> Self {
        Self { sha256: hex::encode(Sha256::digest(bytes)), size: bytes.len() as u64 }
    }
}

impl Store {
    /// Keeps contents for a change. Without `bytes` they are an object, which the caller must then provide.
    /// False if there is no room for them.
    pub fn keep(&self, change: i64, stored: &Stored, bytes: Option<&[u8]>, settings: &JournalConfig) -> Result<bool> {
        const NEEDED_AGAIN: &str = "UPDATE contents SET last_change = max(last_change, ?) WHERE sha256 = ?";
        if self.run(NEEDED_AGAIN, (change, &stored.sha256))? > 0 {
            return Ok(true);
        }
        let fits = self.make_room(stored.size, settings)?;
        if fits {
            let object_size = bytes.is_none().then_some(stored.size as i64);
            self.run("INSERT INTO contents VALUES (?, ?, ?, ?)", (&stored.sha256, change, object_size, bytes))?;
        }
        Ok(fits)
    }

    /// Contents that were kept. An object is checked, because a program that had the file open could still write it.
    pub fn read(&self, Stored { sha256, size }: &Stored) -> Result<Box<dyn Source>> {
        if let Some(bytes) = self.value::<Vec<u8>>("SELECT bytes FROM contents WHERE sha256 = ?", [sha256])? {
            return Ok(Box::new(Cursor::new(bytes)));
        }
        let mut file = File::open(self.object(sha256)).context("its earlier contents are missing from the journal")?;
        ensure!(hash(&file, *size)? == *sha256, "its earlier contents are damaged in the journal");
        file.rewind()?;
        Ok(Box::new(file))
    }

    pub fn object(&self, sha256: &str) -> PathBuf {
        self.folder.join("objects").join(sha256)
    }

    /// Returns how many were removed.
    pub fn remove_unused_contents(&self) -> Result<usize> {
        let mut remove = self.sqlite.prepare_cached(
            "DELETE FROM contents WHERE last_change < (SELECT coalesce(min(id), 1 << 62) FROM changes)
             RETURNING object_size IS NOT NULL",
        )?;
        let were_objects = remove.query_map([], |row| row.get(0))?.collect::<Result<Vec<bool>, _>>()?;
        self.has_unused_objects.update(|had| had || were_objects.contains(&true));
        Ok(were_objects.len())
    }

    /// Removes the objects that have no row, and the copies that dead processes had begun. It needs a transaction.
    pub fn remove_unused_objects(&self) -> Result<()> {
        for file in fs::read_dir(self.folder.join("objects"))?.flatten() {
            let name = file.file_name().to_string_lossy().into_owned();
            let is_used = match name.split_once('.') {
                Some((writer, _)) => Liveness::is_alive(&self.folder.join("writers"), writer),
                None => self.value::<i64>("SELECT 1 FROM contents WHERE sha256 = ?", [&name])?.is_some(),
            };
            if !is_used {
                disk::remove_if_present(&file.path())?;
            }
        }
        Ok(())
    }
}

/// Makes `object` hold a file's contents. With `may_take`, the file itself may be moved there; true if it was.
pub fn provide(object: &Path, writer: &str, source: (&Target, &File), stored: &Stored, may_take: bool) -> Result<bool> {
    if fs::metadata(object).is_ok_and(|found| found.len() == stored.size) {
        return Ok(false);
    }
    let ((target, mut file), folder) = (source, object.parent().unwrap_or(object));
    let objects = Dir::open_ambient_dir(folder, cap_std::ambient_authority())?;
    let taken = may_take && target.folder.rename(&target.name, &objects, &stored.sha256).is_ok();
    if taken {
        #[cfg(unix)]
        let _ = file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600));
    } else {
        let mut copy = tempfile::Builder::new().prefix(&format!("{writer}.")).tempfile_in(folder)?;
        file.rewind()?;
        // Between two files this is `copy_file_range`, which shares the blocks where the file system can.
        io::copy(&mut file.take(stored.size), copy.as_file_mut())?;
        ensure!(hash(copy.as_file(), stored.size)? == stored.sha256, "another program is writing the file");
        copy.as_file().sync_all()?;
        copy.persist(object)?;
    }
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(taken)
}

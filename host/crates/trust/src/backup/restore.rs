//! Putting a backup in place of a home's config, components and stores.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rusqlite::ErrorCode;
use tempfile::TempDir;
use toolcrib_model::versioned::Versioned;
use toolcrib_model::{Home, Lock, disk};

use super::{Manifest, Part, VERSION, copy_database, hash, is_backup, present, write};
use crate::data;

const LARGEST_MANIFEST: u64 = 16 << 20;

/// A backup that has been unpacked and checked, and has changed nothing yet.
pub struct Restore<'a> {
    home: &'a Home,
    pub manifest: Manifest,
    unpacked: BTreeMap<String, (Part, PathBuf)>,
    _staging: TempDir,
}

impl<'a> Restore<'a> {
    pub fn unpack(home: &'a Home, file: &Path) -> Result<Self> {
        let (shown, opened) = (file.display(), File::open(file));
        let mut archive = tar::Archive::new(opened.with_context(|| format!("cannot read {shown}"))?);
        ensure!(is_backup(file), "{shown} is not a backup that `toolcrib backup` wrote");
        let damaged = || format!("{shown} is damaged or cut short, so nothing was restored");
        let (mut entries, mut listing) = (archive.entries()?, Vec::new());
        entries
            .next()
            .with_context(damaged)??
            .take(LARGEST_MANIFEST)
            .read_to_end(&mut listing)
            .with_context(damaged)?;
        let Versioned { version } = serde_json::from_slice(&listing).with_context(damaged)?;
        ensure!(
            version <= VERSION,
            "{shown} has version {version}, written by a newer toolcrib; upgrade to restore it"
        );
        let manifest: Manifest = serde_json::from_slice(&listing).with_context(damaged)?;

        let (staging, mut unpacked) = (tempfile::tempdir_in(home.data())?, BTreeMap::new());
        for (number, entry) in entries.enumerate() {
            let mut entry = entry.with_context(damaged)?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let (part, expected) = Part::of(&name).zip(manifest.files.get(&name)).with_context(damaged)?;
            let copy = staging.path().join(number.to_string());
            io::copy(&mut entry, &mut disk::private_file().write(true).open(&copy)?)
                .context("cannot unpack the backup")?;
            ensure!(hash(&copy)? == *expected, damaged());
            unpacked.insert(name, (part, copy));
        }
        ensure!(unpacked.len() == manifest.files.len(), damaged());
        Ok(Self { home, manifest, unpacked, _staging: staging })
    }

    /// The components and databases that the home has and the backup does not, which restoring takes away.
    pub fn surplus(&self) -> Result<Vec<String>> {
        let replaced = |part| matches!(part, Part::Component | Part::Database | Part::Record | Part::Private);
        let surplus =
            present(self.home)?.into_iter().filter(|(name, part)| replaced(*part) && !self.unpacked.contains_key(name));
        Ok(surplus.map(|(name, _)| name).collect())
    }

    /// Returns a backup of what it replaced.
    pub fn commit(self) -> Result<PathBuf> {
        let (home, _lock) = (self.home, Lock::to_change(self.home)?);
        let earlier =
            home.data().join(jiff::Timestamp::now().strftime("before-restore-%Y%m%dT%H%M%S%.3fZ.tar").to_string());
        let has_secrets = self.unpacked.values().any(|(part, _)| *part == Part::Secret);
        write(home, &earlier, has_secrets, true)
            .context("nothing was restored, since the present state could not be kept")?;

        let apply = || {
            for name in self.surplus()? {
                data::delete(&home.root().join(name))?;
            }
            // Running servers take a missing config for an accident, so the defaults are spelt as a file.
            if home.config().exists() && !self.unpacked.contains_key("config.toml") {
                disk::write_atomically(&home.config(), b"version = 1\n")?;
            }
            let has_trail =
                toolcrib_runtime::audit::files(home).iter().any(|file| file.metadata().is_ok_and(|it| it.len() > 0));
            for (name, (part, copy)) in self.unpacked.iter().filter(|(_, (part, _))| *part != Part::Audit || !has_trail)
            {
                put(*part, copy, &home.root().join(name)).with_context(|| format!("cannot write {name}"))?;
            }
            anyhow::Ok(())
        };
        let advice = || format!("it was restored only in part; {} has the home as it was", earlier.display());
        apply().with_context(advice).map(|()| earlier.clone())
    }
}

fn put(part: Part, copy: &Path, path: &Path) -> Result<()> {
    disk::create_private_folder(path.parent().unwrap_or(path))?;
    if part != Part::Database {
        let bytes = fs::read(copy)?;
        if fs::read(path).is_ok_and(|current| current == bytes) {
            return Ok(());
        }
        // A linked component is somebody's build, which must not be overwritten.
        if part == Part::Component && path.is_symlink() {
            fs::remove_file(path)?;
        }
        return Ok(disk::write_atomically(path, &bytes)?);
    }
    // Through SQLite, so that servers which have it open see the restored data, and no old log is replayed over it.
    let is_unusable = |error: &anyhow::Error| {
        let code = error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code);
        matches!(code, Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt | ErrorCode::ReadOnly))
    };
    match path.exists().then(|| copy_database(copy, path)) {
        Some(Ok(())) => Ok(()),
        Some(Err(error)) if !is_unusable(&error) => Err(error),
        _ => Ok(data::delete(path).and_then(|()| fs::rename(copy, path))?),
    }
}

//! A backup of a home: a tar file that begins with a manifest. It can be made and restored while servers run.

mod restore;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags};
use serde::{Deserialize, Serialize};
use toolcrib_capabilities::embeddings::hash_file as hash;
use toolcrib_model::{Home, Lock};

pub use self::restore::Restore;

/// Version 2 adds components' own folders. A backup with none is still written as version 1.
const VERSION: u32 = 2;
const MANIFEST: &str = "toolcrib-backup.json";

/// A writer holds a database for one transaction.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    version: u32,
    /// In RFC 3339.
    pub created: String,
    /// Each file's path within the home, and its SHA-256.
    pub files: BTreeMap<String, String>,
}

/// What a file of the home is, for those that a backup may hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Config,
    Component,
    /// What a component was approved as, the data that a removed one left, or the choice of embedding model.
    Record,
    Database,
    /// A file in a component's `HOME`, or in that of a removed one.
    Private,
    Audit,
    Secret,
}

impl Part {
    pub fn of(path: &str) -> Option<Self> {
        let parts: Vec<_> = path.split('/').collect();
        let is_special = |part: &&str| ["", ".", ".."].contains(part) || (cfg!(windows) && part.contains(['\\', ':']));
        Some(match parts[..] {
            _ if parts.iter().any(is_special) => return None,
            ["data", "homes", _, _, ..] | ["data", "removed", _, _, _, ..] => Self::Private,
            _ if parts.iter().any(|part| part.starts_with('.') || part.contains(['\\', ':'])) => return None,
            ["config.toml"] => Self::Config,
            ["components", _] => Self::Component,
            ["data", "approved", _] | ["data", "removed", _, _] | ["data", "model.json"] => Self::Record,
            ["data", "audit.jsonl" | "audit.1.jsonl"] => Self::Audit,
            ["data", "secrets", "secrets.json"] | ["data", "tokens.json" | "request-state-key.json"] => Self::Secret,
            ["data", name] if name.ends_with(".db") => Self::Database,
            _ => return None,
        })
    }
}

/// Writes a backup to `file`, which may replace only another backup.
pub fn create(home: &Home, file: &Path, with_secrets: bool) -> Result<Manifest> {
    ensure!(
        !file.metadata().is_ok_and(|old| old.len() > 0) || is_backup(file),
        "{} exists and is not a backup; choose another name",
        file.display()
    );
    let _lock = Lock::to_read(home);
    write(home, file, with_secrets, false)
}

/// With `as_they_are`, a database that cannot be read is copied byte for byte.
fn write(home: &Home, file: &Path, with_secrets: bool, as_they_are: bool) -> Result<Manifest> {
    let (staging, mut files) = (tempfile::tempdir_in(home.data())?, BTreeMap::new());
    for (name, part) in present(home)?.into_iter().filter(|(_, part)| with_secrets || *part != Part::Secret) {
        let (source, copy) = (home.root().join(&name), staging.path().join(files.len().to_string()));
        let plain = || anyhow::Ok(fs::copy(&source, &copy).map(drop)?);
        let copied = match part {
            Part::Database => {
                copy_database(&source, &copy).or_else(|error| if as_they_are { plain() } else { Err(error) })
            }
            _ => plain(),
        };
        copied.with_context(|| format!("cannot copy {}", source.display()))?;
        files.insert(name, (hash(&copy)?, copy));
    }
    let hashes = files.iter().map(|(name, (hash, _))| (name.clone(), hash.clone())).collect();
    let version = if files.keys().any(|name| Part::of(name) == Some(Part::Private)) { VERSION } else { 1 };
    let manifest = Manifest { version, created: format!("{:.0}", jiff::Timestamp::now()), files: hashes };

    let write = || {
        // A temporary file is private to the user.
        let staged = tempfile::NamedTempFile::new_in(std::path::absolute(file)?.parent().unwrap_or(file))?;
        let (mut archive, listing) =
            (tar::Builder::new(io::BufWriter::new(staged.as_file())), serde_json::to_vec_pretty(&manifest)?);
        append(&mut archive, MANIFEST, listing.len() as u64, &listing[..])?;
        for (name, (_, copy)) in &files {
            append(&mut archive, name, copy.metadata()?.len(), File::open(copy)?)?;
        }
        archive.into_inner()?.into_inner().map_err(io::IntoInnerError::into_error)?.sync_all()?;
        anyhow::Ok(staged.persist(file).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", file.display())).map(|()| manifest)
}

fn append(archive: &mut tar::Builder<impl io::Write>, name: &str, size: u64, contents: impl Read) -> io::Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_size(size);
    header.set_mode(0o600);
    header.set_mtime(jiff::Timestamp::now().as_second().unsigned_abs());
    archive.append_data(&mut header, name, contents)
}

fn is_backup(file: &Path) -> bool {
    let first = || {
        Some(
            *tar::Archive::new(File::open(file).ok()?).entries().ok()?.next()?.ok()?.path_bytes()
                == *MANIFEST.as_bytes(),
        )
    };
    first() == Some(true)
}

/// The home's files that a backup may hold.
fn present(home: &Home) -> Result<Vec<(String, Part)>> {
    let mut found = Vec::from_iter(home.config().exists().then(|| ("config.toml".to_owned(), Part::Config)));
    let mut folders = ["components", "data", "data/secrets", "data/approved", "data/removed", "data/homes"]
        .map(String::from)
        .to_vec();
    while let Some(folder) = folders.pop() {
        let entries = match fs::read_dir(home.root().join(&folder)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            entries => entries.with_context(|| format!("cannot read {folder} in {}", home.root().display()))?,
        };
        for path in entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<PathBuf>>>()? {
            let name = format!("{folder}/{}", path.file_name().unwrap_or_default().to_string_lossy());
            match Part::of(&name) {
                Some(part) if path.is_file() => found.push((name, part)),
                _ if ["data/removed", "data/homes"].iter().any(|top| folder.starts_with(top)) && path.is_dir() => {
                    folders.push(name)
                }
                _ => {}
            }
        }
    }
    Ok(found)
}

/// Copies one moment of a database, under SQLite's own locks at both ends.
pub(crate) fn copy_database(from: &Path, to: &Path) -> Result<()> {
    let (source, mut destination) =
        (Connection::open_with_flags(from, OpenFlags::SQLITE_OPEN_READ_WRITE)?, Connection::open(to)?);
    source.busy_timeout(BUSY_TIMEOUT).and(destination.busy_timeout(BUSY_TIMEOUT))?;
    let done = Backup::new(&source, &mut destination)?.step(-1)?;
    ensure!(done == StepResult::Done, "another program is keeping it locked");
    Ok(destination.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?)
}

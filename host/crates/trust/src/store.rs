//! The home's side of moving its store to PostgreSQL and back: its documents' files, and the config's `store`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::{Connection, OpenFlags};
use toml_edit::{DocumentMut, value};
use toolcrib_capabilities::store::{COMPONENT, SharedStore, database_of};
use toolcrib_model::{Config, Digest, Home, Lock, disk};

use crate::backup::copy_database;

/// The documents of one space, in the home's own store or in its copy of a shared one.
pub fn documents_file(home: &Home, space: Option<&str>, store: Option<&SharedStore>) -> PathBuf {
    database_of(&home.clone().in_space(space.map(Into::into)), COMPONENT, store)
}

/// The spaces that have such a file. `None` is the common one.
pub fn spaces(home: &Home, store: Option<&SharedStore>) -> BTreeSet<Option<String>> {
    let files = std::fs::read_dir(home.data()).into_iter().flatten().flatten();
    let spaces = files.filter_map(|file| {
        let name = file.file_name().into_string().ok()?;
        let (_, space) = Home::split_data_name(name.split(['+', '.']).next()?);
        (documents_file(home, space, store) == file.path()).then(|| space.map(Into::into))
    });
    spaces.collect()
}

/// Puts a copy of one database in place of another. Returns where that was moved to, if there was one.
pub fn replace(from: &Path, to: &Path) -> Result<Option<PathBuf>> {
    let kept = to.with_extension(jiff::Timestamp::now().strftime("before-move-%Y%m%dT%H%M%S%.3fZ").to_string());
    let existed = to.exists();
    let replace = || {
        if existed {
            crate::data::relocate(to, &kept)?;
        }
        copy_database(from, to)
    };
    replace().with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))?;
    Ok(existed.then_some(kept))
}

/// The SHA-256 of each record, by its key.
pub fn record_digests(file: &Path) -> Result<BTreeMap<String, String>> {
    let sqlite = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let mut query = sqlite.prepare("SELECT key, value FROM toolcrib_records")?;
    let rows =
        query.query_map([], |row| Ok((row.get(0)?, Digest::of(row.get::<_, String>(1)?.as_bytes()).to_string())))?;
    Ok(rows.collect::<Result<_, _>>()?)
}

/// Writes the config's `store`, or removes it.
pub fn configure(home: &Home, url: Option<&str>) -> Result<()> {
    let _lock = Lock::to_change(home)?;
    let mut document: DocumentMut = Config::read(home)?.parse()?;
    match url {
        Some(url) => document["store"] = value(url),
        None => drop(document.remove("store")),
    }
    disk::write_atomically(&home.config(), document.to_string().as_bytes())
        .with_context(|| format!("cannot write {}", home.config().display()))
}

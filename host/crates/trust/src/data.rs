//! A component's database, once the component is gone. It moves to `data/removed/NAME/TIME-SHA256.db`,
//! where nothing that later takes the name can reach it.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::{Connection, OpenFlags};
use toolcrib_model::{Digest, Home, disk};

/// A database and the files that SQLite keeps beside it. The database is first, so that a server which
/// opens the old name during a move finds a new database, never the old one without its log.
const PARTS: [&str; 3] = ["", "-wal", "-shm"];

pub struct Data<'a> {
    home: &'a Home,
    component: &'a str,
}

/// What became of a component's data, for the operator to be told.
pub enum DataChange {
    SetAside(PathBuf),
    Restored(PathBuf),
    /// Other bytes left data under this name, and it was not handed over.
    Withheld,
}

/// A database that was set aside.
pub struct Kept {
    pub path: PathBuf,
    /// The bytes that it belonged to, if that was known.
    pub owner: Option<Digest>,
}

impl<'a> Data<'a> {
    pub fn of(home: &'a Home, component: &'a str) -> Self {
        Self { home, component }
    }

    pub fn exists(&self) -> bool {
        self.current().exists()
    }

    /// Newest first.
    pub fn kept(&self) -> Vec<Kept> {
        let files = fs::read_dir(self.archive()).into_iter().flatten().flatten();
        let kept = files.filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let (_, owner) = name.strip_suffix(".db")?.split_once('-')?;
            Some(Kept { path: entry.path(), owner: Digest::try_from(owner.to_owned()).ok() })
        });
        let mut kept: Vec<_> = kept.collect();
        kept.sort_by(|a, b| b.path.cmp(&a.path));
        kept
    }

    /// Moves the database out of reach, if there is one, and says where to.
    pub fn set_aside(&self, owner: Option<&Digest>) -> Result<Option<PathBuf>> {
        if !self.exists() {
            return Ok(None);
        }
        let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.6fZ");
        let to = self.archive().join(format!("{time}-{}.db", owner.map_or("unknown", Digest::as_str)));
        disk::create_private_folder(&self.archive())
            .and_then(|()| relocate(&self.current(), &to))
            .with_context(|| format!("cannot move {} to {}", self.current().display(), to.display()))?;
        Ok(Some(to))
    }

    /// Gives a component back the data that these very bytes left, or with `inherit` the last that any left.
    pub fn hand_over(&self, digest: &Digest, inherit: bool) -> Result<Option<DataChange>> {
        let kept = self.kept();
        anyhow::ensure!(!inherit || !kept.is_empty(), "no data is kept under the name `{}`", self.component);
        if kept.is_empty() || (self.exists() && !inherit) {
            return Ok(None);
        }
        let Some(Kept { path, .. }) = kept.into_iter().find(|kept| inherit || kept.owner.as_ref() == Some(digest))
        else {
            return Ok(Some(DataChange::Withheld));
        };
        self.set_aside(Some(digest))?;
        delete(&self.current())
            .and_then(|()| relocate(&path, &self.current()))
            .with_context(|| format!("cannot move {} to {}", path.display(), self.current().display()))?;
        Ok(Some(DataChange::Restored(path)))
    }

    /// Deletes the database, and all that were kept under this name.
    pub fn purge(&self) -> Result<()> {
        let purge = || {
            delete(&self.current())?;
            if self.archive().exists() { fs::remove_dir_all(self.archive()) } else { Ok(()) }
        };
        purge().with_context(|| format!("cannot delete the data of `{}`", self.component))
    }

    fn current(&self) -> PathBuf {
        self.home.database(self.component)
    }

    fn archive(&self) -> PathBuf {
        self.home.data().join("removed").join(self.component)
    }
}

fn relocate(from: &Path, to: &Path) -> io::Result<()> {
    // With the log folded in, a crash between the renames loses nothing. A damaged file moves as it is.
    let _ = Connection::open_with_flags(from, OpenFlags::SQLITE_OPEN_READ_WRITE)
        .and_then(|sqlite| sqlite.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(())));
    PARTS.iter().try_for_each(|suffix| match fs::rename(part(from, suffix), part(to, suffix)) {
        Err(error) if error.kind() == ErrorKind::NotFound && !suffix.is_empty() => Ok(()),
        moved => moved,
    })
}

/// Removes a file, with those that SQLite keeps beside it.
pub(crate) fn delete(database: &Path) -> io::Result<()> {
    PARTS.iter().try_for_each(|suffix| disk::remove_if_present(&part(database, suffix)))
}

fn part(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

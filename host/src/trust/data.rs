//! A component's database, once the component is gone. It moves to `data/removed/NAME/TIME-SHA256.db`,
//! where nothing that later takes the name can reach it.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::{Connection, OpenFlags};

use crate::catalog::Digest;
use crate::disk;
use crate::home::Home;

/// A database and the files that SQLite keeps beside it. The database is first, so that a server which
/// opens the old name during a move finds a new database, never the old one without its log.
const PARTS: [&str; 3] = ["", "-wal", "-shm"];

pub struct Data<'a> {
    home: &'a Home,
    component: &'a str,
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
        let files = fs::read_dir(self.shelf()).into_iter().flatten().flatten();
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
        let to = self.shelf().join(format!("{time}-{}.db", owner.map_or("unknown", Digest::as_str)));
        disk::create_private_folder(&self.shelf())
            .and_then(|()| relocate(&self.current(), &to))
            .with_context(|| format!("cannot move {} to {}", self.current().display(), to.display()))?;
        Ok(Some(to))
    }

    /// Makes a kept database the component's own. One that it has now is set aside, as `owner`'s.
    pub fn restore(&self, kept: &Kept, owner: &Digest) -> Result<()> {
        self.set_aside(Some(owner))?;
        delete(&self.current())
            .and_then(|()| relocate(&kept.path, &self.current()))
            .with_context(|| format!("cannot move {} to {}", kept.path.display(), self.current().display()))
    }

    /// Deletes the database, and all that were kept under this name.
    pub fn purge(&self) -> Result<()> {
        let purge = || {
            delete(&self.current())?;
            if self.shelf().exists() { fs::remove_dir_all(self.shelf()) } else { Ok(()) }
        };
        purge().with_context(|| format!("cannot delete the data of `{}`", self.component))
    }

    fn current(&self) -> PathBuf {
        self.home.database(self.component)
    }

    fn shelf(&self) -> PathBuf {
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

fn delete(database: &Path) -> io::Result<()> {
    PARTS.iter().try_for_each(|suffix| disk::remove_if_present(&part(database, suffix)))
}

fn part(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

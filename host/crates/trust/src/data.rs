//! A component's database and its `HOME`, once the component is gone. They move to `data/removed/NAME/TIME-SHA256.db`
//! and `.home`, where nothing that later takes the name can reach them.

use std::collections::BTreeSet;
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

/// Data that was set aside.
pub struct Kept {
    /// The database or the folder. The other, if there is one, differs in its ending.
    pub path: PathBuf,
    /// The bytes that it belonged to, if that was known.
    pub owner: Option<Digest>,
}

impl<'a> Data<'a> {
    pub fn of(home: &'a Home, component: &'a str) -> Self {
        Self { home, component }
    }

    /// Runs `act` on the data of each space, now or set aside, and last on the common data. Returns the last that it gave.
    fn in_each_space<T>(&self, act: impl Fn(&Data) -> Result<Option<T>>) -> Result<Option<T>> {
        let data = self.home.data();
        let entries =
            [data.join("homes"), data.join("removed"), data].into_iter().flat_map(fs::read_dir).flatten().flatten();
        let names = entries.filter_map(|entry| Some(entry.file_name().to_str()?.split('.').next()?.to_owned()));
        let spaced: BTreeSet<_> = names.filter(|name| name.starts_with(&format!("{}@", self.component))).collect();
        let mut all = spaced.iter().map(String::as_str).chain([self.component]);
        all.try_fold(None, |last, component| Ok(act(&Data { home: self.home, component })?.or(last)))
    }

    pub fn exists(&self) -> bool {
        self.in_each_space(|data| Ok(data.exists_here().then_some(()))).is_ok_and(|found| found.is_some())
    }

    fn exists_here(&self) -> bool {
        self.current().exists() || fs::read_dir(self.folder()).is_ok_and(|mut entries| entries.next().is_some())
    }

    /// Newest first.
    pub fn kept(&self) -> Vec<Kept> {
        let files = fs::read_dir(self.archive()).into_iter().flatten().flatten();
        let kept = files.filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let (_, owner) = name.strip_suffix(".db").or(name.strip_suffix(".home"))?.split_once('-')?;
            Some(Kept { path: entry.path(), owner: Digest::try_from(owner.to_owned()).ok() })
        });
        let mut kept: Vec<_> = kept.collect();
        kept.sort_by(|a, b| b.path.cmp(&a.path));
        kept
    }

    /// Moves the data out of reach, if there is any, and says where to.
    pub fn set_aside(&self, owner: Option<&Digest>) -> Result<Option<PathBuf>> {
        self.in_each_space(|data| data.set_aside_here(owner))
    }

    fn set_aside_here(&self, owner: Option<&Digest>) -> Result<Option<PathBuf>> {
        if !self.exists_here() {
            return Ok(None);
        }
        let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.6fZ");
        let stem = self.archive().join(format!("{time}-{}", owner.map_or("unknown", Digest::as_str)));
        let to = ["db", "home"].map(|ending| stem.with_added_extension(ending));
        disk::create_private_folder(&self.archive())
            .with_context(|| format!("cannot create {}", self.archive().display()))?;
        move_data(&[self.current(), self.folder()], &to)?;
        Ok(to.into_iter().find(|path| path.exists()))
    }

    /// Gives a component back the data that these very bytes left, or with `inherit` the last that any left.
    pub fn hand_over(&self, digest: &Digest, inherit: bool) -> Result<Option<DataChange>> {
        let change = self.in_each_space(|data| data.hand_over_here(digest, inherit))?;
        anyhow::ensure!(!inherit || change.is_some(), "no data is kept under the name `{}`", self.component);
        Ok(change)
    }

    fn hand_over_here(&self, digest: &Digest, inherit: bool) -> Result<Option<DataChange>> {
        let kept = self.kept();
        if kept.is_empty() || (self.exists_here() && !inherit) {
            return Ok(None);
        }
        let Some(Kept { path, .. }) = kept.into_iter().find(|kept| inherit || kept.owner.as_ref() == Some(digest))
        else {
            return Ok(Some(DataChange::Withheld));
        };
        self.set_aside_here(Some(digest))?;
        self.delete_current().with_context(|| format!("cannot replace the data of `{}`", self.component))?;
        move_data(&["db", "home"].map(|ending| path.with_extension(ending)), &[self.current(), self.folder()])?;
        Ok(Some(DataChange::Restored(path)))
    }

    /// Deletes the data, and all that was kept under this name.
    pub fn purge(&self) -> Result<()> {
        let purge = |data: &Data| Ok(data.delete_current().and_then(|()| delete_folder(&data.archive())).map(Some)?);
        self.in_each_space(purge).map(drop).with_context(|| format!("cannot delete the data of `{}`", self.component))
    }

    fn delete_current(&self) -> io::Result<()> {
        delete(&self.current()).and_then(|()| delete_folder(&self.folder()))
    }

    fn folder(&self) -> PathBuf {
        self.home.private_folder(self.component)
    }

    fn current(&self) -> PathBuf {
        self.home.database(self.component)
    }

    fn archive(&self) -> PathBuf {
        self.home.data().join("removed").join(self.component)
    }
}

/// Moves a database and a folder, whichever exist.
fn move_data(from: &[PathBuf; 2], to: &[PathBuf; 2]) -> Result<()> {
    for (from, to) in from.iter().zip(to).filter(|(from, _)| from.exists()) {
        let move_folder = || disk::create_private_folder(to.parent().unwrap_or(to)).and_then(|()| fs::rename(from, to));
        let moved = if from.is_dir() { move_folder() } else { relocate(from, to) };
        moved.with_context(|| format!("cannot move {} to {}", from.display(), to.display()))?;
    }
    Ok(())
}

fn delete_folder(folder: &Path) -> io::Result<()> {
    if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }
}

pub(crate) fn relocate(from: &Path, to: &Path) -> io::Result<()> {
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

//! The SQLite locks that one instance, or one undo, holds on users' databases.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use cap_std::fs::{Metadata, OpenOptions};

use super::sqlite_header::Counters;
use super::sqlite_lock::{DatabaseLock, Level, is_database};
use super::{Identity, Target, forbidden, identity, lease};

/// As long as Python's `sqlite3` waits by default.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// The files that SQLite keeps beside a database, and the lock that changing each takes.
const COMPANIONS: [(&str, Level); 3] =
    [("-journal", Level::Reserved), ("-wal", Level::Exclusive), ("-shm", Level::Exclusive)];

/// What a lock is held for. It is released when nothing needs it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holder {
    /// An open file, by its index in the resource table.
    Descriptor(u32),
    /// The folder `NAME.lock`, which SQLite on WASI makes in place of a lock.
    LockFolder,
    /// One change to a name.
    Operation,
}

#[derive(Default)]
pub struct DatabaseLocks {
    held: HashMap<Identity, (DatabaseLock, HashSet<Holder>)>,
    /// SQLite retries a refused lock dozens of times, so after one full wait each try is answered at once.
    was_refused: bool,
}

impl DatabaseLocks {
    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    /// Locks an open file, if it is a database, and says whether it is. `path` is for the refusal.
    pub fn lock_file(
        &mut self,
        file: &File,
        path: &Path,
        level: Level,
        holder: Holder,
        time_left: Duration,
    ) -> io::Result<bool> {
        let key = identity(&Metadata::from_file(file)?);
        if !self.held.contains_key(&key) && !is_database(file) {
            return Ok(false);
        }
        let deadline = self.deadline(time_left);
        let raised = self.hold(key, file, holder)?.raise(level, deadline)?;
        self.granted(raised, path).map(|()| true)
    }

    /// Takes the lock that replacing, moving or deleting this needs, if it is a database or one's companion.
    pub fn lock_name(&mut self, target: &Target, time_left: Duration) -> io::Result<()> {
        let Ok(file) = open(target) else { return self.lock_companion(target, time_left) };
        self.lock_file(&file, &target.path, Level::Exclusive, Holder::Operation, time_left)?;
        self.lock_companion(target, time_left)
    }

    /// Takes the lock that writing this needs, if it is a database's companion.
    pub fn lock_companion(&mut self, target: &Target, time_left: Duration) -> io::Result<()> {
        let owner = COMPANIONS.iter().find_map(|(suffix, level)| Some((target.without_suffix(suffix)?, *level)));
        let Some((Ok(file), database, level)) = owner.map(|(database, level)| (open(&database), database, level))
        else {
            return Ok(());
        };
        self.lock_file(&file, &database.path, level, Holder::Operation, time_left).map(drop)
    }

    /// Takes a reader's lock in place of making the folder `NAME.lock`. False if `database` is not one.
    pub fn make_lock_folder(&mut self, database: &Target, time_left: Duration) -> io::Result<bool> {
        let Ok(file) = open(database) else { return Ok(false) };
        let metadata = Metadata::from_file(&file)?;
        // A new database is an empty file.
        if metadata.len() > 0 && !is_database(&file) {
            return Ok(false);
        }
        let (key, deadline) = (identity(&metadata), self.deadline(time_left));
        if self.held.get(&key).is_some_and(|(_, holders)| holders.contains(&Holder::LockFolder)) {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        self.held.remove(&key);
        let mut lock = DatabaseLock::new(file.try_clone()?, is_writable(&file));
        self.granted(lock.take_turn(deadline)? && lock.raise(Level::Shared, deadline)?, &database.path)?;
        self.held.insert(key, (lock, [Holder::LockFolder].into()));
        Ok(true)
    }

    /// Ends the transaction's locks. False if no lock stands for this folder.
    pub fn remove_lock_folder(&mut self, database: &Target) -> bool {
        let key = self.key(database).filter(|key| self.held[key].1.contains(&Holder::LockFolder));
        key.and_then(|key| self.held.remove(&key)).is_some()
    }

    /// Deleting the rollback journal commits, after which others may read again.
    pub fn committed(&mut self, database: &Target) {
        let held = self.key(database).and_then(|key| self.held.get_mut(&key));
        if let Some((lock, _)) = held.filter(|(lock, _)| lock.level > Level::Shared) {
            let _ = lock.lower(Level::Shared);
        }
    }

    /// Whether the database's journal belongs to another program's transaction, and must not be rolled back.
    pub fn another_is_writing(&self, database: &Target) -> bool {
        self.key(database).is_some_and(|key| self.held[&key].0.another_is_writing())
    }

    /// The counters of a database that is locked here, unless no other program can have cached any of it.
    pub fn counters_in_use(&self, database: &Target) -> Option<Counters> {
        let file = &self.held[&self.key(database)?].0.file;
        Counters::read(file).ok().filter(|_| lease::is_open_elsewhere(file) != Some(false))
    }

    /// Passes the locks of one holder to another, or releases them.
    pub fn release(&mut self, holder: Holder, heir: Option<Holder>) {
        self.held.retain(|_, (_, holders)| {
            if holders.remove(&holder) {
                holders.extend(heir);
            }
            !holders.is_empty()
        });
    }

    /// At most half of the time left, so that the caller hears why and not "timed out".
    fn deadline(&self, time_left: Duration) -> Instant {
        Instant::now() + if self.was_refused { Duration::ZERO } else { LONGEST_WAIT.min(time_left / 2) }
    }

    fn granted(&mut self, granted: bool, path: &Path) -> io::Result<()> {
        self.was_refused = !granted;
        if granted { Ok(()) } else { Err(in_use(path)) }
    }

    fn key(&self, database: &Target) -> Option<Identity> {
        Some(identity(&database.metadata().ok()??)).filter(|key| self.held.contains_key(key))
    }

    fn hold(&mut self, key: Identity, file: &File, holder: Holder) -> io::Result<&mut DatabaseLock> {
        let writable = is_writable(file);
        if self.held.get(&key).is_none_or(|(lock, _)| writable && !lock.writable) {
            let holders = self.held.remove(&key).map(|(_, holders)| holders).unwrap_or_default();
            self.held.insert(key, (DatabaseLock::new(file.try_clone()?, writable), holders));
        }
        let (lock, holders) = self.held.get_mut(&key).expect("it has just been made");
        holders.insert(holder);
        Ok(lock)
    }
}

/// Opens a database for locking: for writing too if that is allowed, since only then can it be locked for writing.
fn open(target: &Target) -> io::Result<File> {
    let metadata = target.metadata()?.filter(Metadata::is_file).ok_or(io::ErrorKind::NotFound)?;
    let file = target.open_to_read()?;
    if metadata.len() > 0 && !is_database(&file) {
        return Ok(file);
    }
    Ok(target.open(OpenOptions::new().read(true).write(true)).unwrap_or(file))
}

fn is_writable(#[cfg_attr(not(unix), expect(unused))] file: &File) -> bool {
    #[cfg(unix)]
    return rustix::fs::fcntl_getfl(file).is_ok_and(|flags| flags.intersects(rustix::fs::OFlags::RWMODE));
    #[cfg(not(unix))]
    true
}

fn in_use(path: &Path) -> io::Error {
    forbidden(format!(
        "use the SQLite database {} directly while another program is using it; read it with query_sql, or try again later",
        path.display()
    ))
}

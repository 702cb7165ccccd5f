//! A component's own database: durable, shared between servers, and kept open between calls.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use rusqlite::hooks::Wal;
use rusqlite::wal::CheckpointMode;
use rusqlite::{ErrorCode, OpenFlags};
use toolcrib_model::{Size, disk};

use super::connection::{BUSY_RETRY, Connection, Deadline, confine};
use super::records::Records;
use super::wit::Error;

/// Opening costs more than most queries, but each idle connection holds its page cache.
const MAX_IDLE: usize = 2;

/// A write-ahead log that grew in a large transaction is cut back to this.
const JOURNAL_SIZE: i64 = 16 << 20;

/// SQLite's own interval between checkpoints.
const CHECKPOINT_PAGES: i32 = 1000;

const CACHED_STATEMENTS: usize = 64;

/// A file's identity, and the time of its last change.
type Stamp = Option<((u64, u64), SystemTime)>;

pub struct Store {
    pub path: PathBuf,
    pub quota: Size,
    idle: Mutex<Vec<(rusqlite::Connection, Records, Stamp)>>,
}

/// The way back to the store for a connection in use.
pub struct Lease {
    store: Arc<Store>,
    /// Of the file that the connection has open.
    file: Stamp,
    pub records: Records,
}

impl Store {
    pub fn new(path: PathBuf, quota: Size) -> Self {
        Self { path, quota, idle: Mutex::default() }
    }

    pub fn connect(self: &Arc<Self>, deadline: &Arc<dyn Deadline>) -> Result<Connection, Error> {
        // If the file was removed, or a copy was put in its place, idle connections know only the old one.
        let current = self.stamp();
        let idle =
            std::iter::from_fn(|| self.idle.lock().pop()).find(|(.., file)| current.is_some() && *file == current);
        let connect = || {
            let (sqlite, records, file) = match idle {
                Some(idle) => idle,
                None => self.open_patiently(&**deadline).map(|(sqlite, records)| (sqlite, records, self.stamp()))?,
            };
            Connection::serve(sqlite, Some(Lease { store: Arc::clone(self), file, records }), deadline)
        };
        connect().map_err(|error| Error::Failed(format!("cannot open the database {}: {error}", self.path.display())))
    }

    fn stamp(&self) -> Stamp {
        std::fs::metadata(&self.path).ok().map(|file| (disk::identity(&file), disk::changed_at(&file)))
    }

    /// Switching a new file to WAL fails at once, without waiting, when another server is doing the same.
    fn open_patiently(&self, deadline: &dyn Deadline) -> rusqlite::Result<(rusqlite::Connection, Records)> {
        loop {
            match self.open() {
                Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && !deadline.is_over() => {
                    std::thread::sleep(BUSY_RETRY);
                }
                opened => return opened,
            }
        }
    }

    fn open(&self) -> rusqlite::Result<(rusqlite::Connection, Records)> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut sqlite = rusqlite::Connection::open_with_flags(&self.path, flags)?;
        sqlite.busy_timeout(BUSY_RETRY)?;
        sqlite.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        sqlite.pragma_update(None, "journal_mode", "wal")?;
        sqlite.pragma_update(None, "synchronous", "full")?;
        sqlite.pragma_update(None, "journal_size_limit", JOURNAL_SIZE)?;
        let page_size: u32 = sqlite.pragma_query_value(None, "page_size", |row| row.get(0))?;
        let most_pages = (self.quota.0 / u64::from(page_size)).max(1) as i64;
        sqlite.pragma_update(None, "max_page_count", most_pages)?;
        sqlite.wal_hook(Some(move |log: &mut Wal, pages| {
            checkpoint(log, pages, most_pages);
            Ok(())
        }))?;
        let records = Records::add_to(&mut sqlite, self.path.file_stem().unwrap_or_default().to_string_lossy().into())?;
        super::backup::add_to(&mut sqlite, self.path.clone(), records.clone())?;
        confine(&mut sqlite, true)?;
        Ok((sqlite, records))
    }
}

/// An open reader keeps the log from being reused, so that rewriting one row could fill the disk.
/// Once the log is as large as the quota, each commit therefore waits for the readers.
fn checkpoint(log: &mut Wal, pages: i32, most_pages: i64) {
    if pages >= CHECKPOINT_PAGES {
        let mode = if i64::from(pages) > most_pages { CheckpointMode::TRUNCATE } else { CheckpointMode::PASSIVE };
        // The commit stands either way, and the next one tries again.
        let _ = log.checkpoint_v2(mode);
    }
}

impl Lease {
    pub fn quota(&self) -> Size {
        self.store.quota
    }

    pub fn has_log(&self) -> bool {
        let mut log = self.store.path.clone().into_os_string();
        log.push("-wal");
        std::fs::metadata(log).is_ok_and(|log| log.len() > 0)
    }

    pub fn give_back(self, sqlite: rusqlite::Connection) {
        self.records.tie_to(None);
        let (now, mut idle) = (self.store.stamp(), self.store.idle.lock());
        if idle.len() < MAX_IDLE && now.map(|(identity, _)| identity) == self.file.map(|(identity, _)| identity) {
            idle.push((sqlite, self.records, now));
        }
    }
}

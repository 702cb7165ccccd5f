//! A component's own database: durable, shared between servers, and kept open between calls.

use std::path::PathBuf;
use std::sync::Arc;

use super::wit::Error;
use parking_lot::Mutex;
use rusqlite::hooks::Wal;
use rusqlite::wal::CheckpointMode;
use rusqlite::{ErrorCode, OpenFlags};
use toolcrib_model::{Size, disk};
use toolcrib_sandbox::Call;

use super::connection::{BUSY_RETRY, Connection, confine};

/// Opening costs more than most queries, but each idle connection holds its page cache.
const MAX_IDLE: usize = 2;

/// A write-ahead log that grew in a large transaction is cut back to this.
const JOURNAL_SIZE: i64 = 16 << 20;

/// SQLite's own interval between checkpoints.
const CHECKPOINT_PAGES: i32 = 1000;

const CACHED_STATEMENTS: usize = 64;

type FileIdentity = Option<(u64, u64)>;

pub struct Store {
    path: PathBuf,
    quota: Size,
    idle: Mutex<Vec<(rusqlite::Connection, FileIdentity)>>,
}

/// The way back to the store for a connection in use.
pub struct Lease {
    store: Arc<Store>,
    file: FileIdentity,
}

impl Store {
    pub fn new(path: PathBuf, quota: Size) -> Self {
        Self { path, quota, idle: Mutex::default() }
    }

    pub fn connect(self: &Arc<Self>, call: &Arc<Call>) -> Result<Connection, Error> {
        // If the file was removed or restored from a backup, idle connections hold the old one.
        let current = self.identity();
        let idle =
            std::iter::from_fn(|| self.idle.lock().pop()).find(|(_, file)| current.is_some() && *file == current);
        let connect = || {
            let (sqlite, file) = match idle {
                Some(idle) => idle,
                None => (self.open_patiently(call)?, self.identity()),
            };
            Connection::serve(sqlite, Some(Lease { store: Arc::clone(self), file }), call)
        };
        connect().map_err(|error| Error::Failed(format!("cannot open the database {}: {error}", self.path.display())))
    }

    fn identity(&self) -> FileIdentity {
        std::fs::metadata(&self.path).ok().as_ref().map(disk::identity)
    }

    /// Switching a new file to WAL fails at once, without waiting, when another server is doing the same.
    fn open_patiently(&self, call: &Call) -> rusqlite::Result<rusqlite::Connection> {
        loop {
            match self.open() {
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && call.check_running().is_ok() =>
                {
                    std::thread::sleep(BUSY_RETRY);
                }
                opened => return opened,
            }
        }
    }

    fn open(&self) -> rusqlite::Result<rusqlite::Connection> {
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
        confine(&mut sqlite, true)?;
        Ok(sqlite)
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

    pub fn give_back(self, sqlite: rusqlite::Connection) {
        let mut idle = self.store.idle.lock();
        if idle.len() < MAX_IDLE {
            idle.push((sqlite, self.file));
        }
    }
}

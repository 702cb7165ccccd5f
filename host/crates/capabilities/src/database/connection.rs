//! A SQLite connection that is safe to hand to a guest.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rusqlite::OpenFlags;
use rusqlite::config::DbConfig;
use rusqlite::hooks::AuthContext;
use rusqlite::limits::Limit;
use rusqlite::wal::CheckpointMode;
use toolcrib_sandbox::Call;

use super::authorize::authorize;
use super::private::Lease;
use super::wit::Error;
use super::{aggregates, math, regexp};

/// All of SQLite's memory in one process. Sorts and temporary tables count, since none go to disk.
pub const HEAP_LIMIT: u64 = 1 << 30;

/// One string, blob or row.
pub const LARGEST_VALUE: i32 = 64 << 20;
const LONGEST_SQL: i32 = 1 << 20;

/// Virtual-machine steps between looks at the deadline: usually a few microseconds, but a step on a huge value is slow.
const STEPS_BETWEEN_CHECKS: i32 = 500;

pub const BUSY_RETRY: Duration = Duration::from_millis(2);

/// How long a connection's work may go on.
pub trait Deadline: Send + Sync {
    fn time_left(&self) -> Duration;

    fn is_over(&self) -> bool {
        self.time_left().is_zero()
    }
}

impl Deadline for Call {
    fn time_left(&self) -> Duration {
        Call::time_left(self)
    }

    fn is_over(&self) -> bool {
        Call::is_over(self)
    }
}

/// A denial from it says only what was refused. Whoever has the call records and explains that.
pub struct Connection {
    /// Present until the connection is dropped.
    sqlite: Option<rusqlite::Connection>,
    /// Where the private database's connection goes back to. Others are read-only.
    pub(super) lease: Option<Lease>,
}

impl Connection {
    pub(super) fn read_only(path: &Path, deadline: &Arc<dyn Deadline>) -> Result<Self, Error> {
        if path.is_absolute() && !path.is_file() {
            return Err(Error::Failed(format!("{} is not an existing file", path.display())));
        }
        // The path has been resolved, so a link in it now was put there since.
        let flags =
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NOFOLLOW | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let open = || {
            let mut sqlite = rusqlite::Connection::open_with_flags(path, flags)?;
            sqlite.pragma_update(None, "query_only", true)?;
            confine(&mut sqlite, false)?;
            Self::serve(sqlite, None, deadline)
        };
        open().map_err(|error| Error::Failed(format!("cannot open {}: {error}", path.display())))
    }

    /// Ties a confined connection to one call's deadline and cancellation.
    pub(super) fn serve(
        mut sqlite: rusqlite::Connection,
        lease: Option<Lease>,
        deadline: &Arc<dyn Deadline>,
    ) -> rusqlite::Result<Self> {
        let (running, waiting) = (Arc::clone(deadline), Arc::clone(deadline));
        sqlite.progress_handler(STEPS_BETWEEN_CHECKS, Some(move || running.is_over()))?;
        let mut give_up = Instant::now();
        sqlite.busy_handler(Some(move |retries| {
            if retries == 0 {
                // Half of the time left, so that the caller hears "locked" and not "timed out".
                give_up = Instant::now() + waiting.time_left() / 2;
            }
            std::thread::sleep(BUSY_RETRY);
            Instant::now() < give_up && !waiting.is_over()
        }))?;
        Ok(Self { sqlite: Some(sqlite), lease })
    }

    pub(super) fn sqlite(&self) -> &rusqlite::Connection {
        self.sqlite.as_ref().expect("it is taken only on drop")
    }
}

/// Applies the limits, and last the authorizer, after which the host's own pragmas are refused too.
pub fn confine(sqlite: &mut rusqlite::Connection, writable: bool) -> rusqlite::Result<()> {
    sqlite.pragma_update(None, "hard_heap_limit", HEAP_LIMIT as i64)?;
    sqlite.pragma_update(None, "temp_store", "memory")?;
    sqlite.pragma_update(None, "cell_size_check", true)?;
    sqlite.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    // Otherwise a misspelt "column" is silently read as a string.
    sqlite.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    sqlite.set_limit(Limit::SQLITE_LIMIT_LENGTH, LARGEST_VALUE)?;
    sqlite.set_limit(Limit::SQLITE_LIMIT_SQL_LENGTH, LONGEST_SQL)?;
    sqlite.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    sqlite.set_limit(Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 1000)?;
    sqlite.set_limit(Limit::SQLITE_LIMIT_TRIGGER_DEPTH, 50)?;
    math::add(sqlite)?;
    aggregates::add(sqlite)?;
    regexp::add(sqlite)?;
    sqlite.authorizer(Some(move |context: AuthContext<'_>| authorize(&context, writable)))
}

impl Drop for Connection {
    fn drop(&mut self) {
        // Closing rolls back whatever is open, so only a connection that is kept needs care.
        let (Some(mut sqlite), Some(lease)) = (self.sqlite.take(), self.lease.take()) else { return };
        let released = sqlite
            .progress_handler(0, None::<fn() -> bool>)
            .and(sqlite.busy_handler(None::<fn(i32) -> bool>))
            // The one setting that a guest can change and the file does not hold.
            .and(sqlite.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY, true));
        if released.is_ok() && sqlite.is_autocommit() {
            // With the log folded in, the file alone is the database, and a plain copy of it is whole.
            if lease.has_log() {
                let _ = sqlite.wal_checkpoint_v2(None::<&str>, CheckpointMode::TRUNCATE);
            }
            lease.give_back(sqlite);
        }
    }
}

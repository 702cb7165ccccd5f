//! A SQLite connection that is safe to hand to a guest.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::wit::Error;
use rusqlite::OpenFlags;
use rusqlite::config::DbConfig;
use rusqlite::hooks::AuthContext;
use rusqlite::limits::Limit;
use toolcrib_sandbox::Call;

use super::authorize::authorize;
use super::math;
use super::private::Lease;

/// All of SQLite's memory in this process. Sorts and temporary tables count, since none go to disk.
pub const HEAP_LIMIT: u64 = 1 << 30;

/// One string, blob or row.
pub const LARGEST_VALUE: i32 = 64 << 20;
const LONGEST_SQL: i32 = 1 << 20;

/// Virtual-machine steps between looks at the deadline: usually a few microseconds, but a step on a huge value is slow.
const STEPS_BETWEEN_CHECKS: i32 = 500;

pub const BUSY_RETRY: Duration = Duration::from_millis(2);

pub struct Connection {
    /// Present until the connection is dropped.
    sqlite: Option<rusqlite::Connection>,
    /// Where the private database's connection goes back to. Others are read-only.
    pub(super) lease: Option<Lease>,
    pub(super) call: Arc<Call>,
}

impl Connection {
    pub(super) fn read_only(path: &Path, call: &Arc<Call>) -> Result<Self, Error> {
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
            Self::serve(sqlite, None, call)
        };
        open().map_err(|error| Error::Failed(format!("cannot open {}: {error}", path.display())))
    }

    /// Ties a confined connection to one call's deadline and cancellation.
    pub(super) fn serve(
        mut sqlite: rusqlite::Connection,
        lease: Option<Lease>,
        call: &Arc<Call>,
    ) -> rusqlite::Result<Self> {
        let (running, waiting) = (Arc::clone(call), Arc::clone(call));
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
        Ok(Self { sqlite: Some(sqlite), lease, call: Arc::clone(call) })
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
            lease.give_back(sqlite);
        }
    }
}

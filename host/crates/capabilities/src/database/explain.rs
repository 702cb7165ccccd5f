//! SQLite's errors, with the cause that its own words leave out.

use super::wit::Error;
use rusqlite::{ErrorCode, ffi};
use toolcrib_model::Size;

use super::connection::{Connection, HEAP_LIMIT, LARGEST_VALUE};

impl Connection {
    pub(super) fn explain(&self, error: rusqlite::Error) -> Error {
        let message = match &error {
            rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
            rusqlite::Error::MultipleStatement => "only one statement can be run at a time".to_owned(),
            other => other.to_string(),
        };
        let Some(ffi::Error { code, extended_code }) = error.sqlite_error().copied() else {
            return Error::Failed(message);
        };
        Error::Failed(match (code, &self.lease) {
            (ErrorCode::AuthorizationForStatementDenied, None) => return self.read_only_denial(),
            (ErrorCode::AuthorizationForStatementDenied, Some(_)) => {
                let what = "use ATTACH, VACUUM, temporary objects, extensions or pragmas that set up the connection";
                return Error::Denied(what.into());
            }
            (ErrorCode::ReadOnly, None) if extended_code.get() == ffi::SQLITE_READONLY => {
                return self.read_only_denial();
            }
            (ErrorCode::ReadOnly, None) if extended_code.get() == ffi::SQLITE_READONLY_ROLLBACK => {
                "a program crashed while writing to the database, and only a writer can roll its journal back. \
                 Open it once with that program, or with `sqlite3`"
                    .to_owned()
            }
            (ErrorCode::ReadOnly | ErrorCode::CannotOpen, None) => {
                "the database is in WAL mode, and its -wal and -shm files can be neither used nor created. Keep its \
                 own program running, make its folder writable, or use a copy"
                    .to_owned()
            }
            (ErrorCode::DiskFull, Some(lease)) => format!(
                "{message}: the disk is full, or the database has reached its `database_quota` of {}",
                lease.quota()
            ),
            (ErrorCode::ConstraintViolation, Some(lease))
                if extended_code.get() == ffi::SQLITE_CONSTRAINT_COMMITHOOK =>
            {
                return Error::Denied(lease.records.take_refusal());
            }
            (ErrorCode::TooBig, _) => format!("{message}: the limit is {}", Size(LARGEST_VALUE as u64)),
            (ErrorCode::OutOfMemory, _) => {
                format!("{message}: SQLite may use {} in all. Sort or group fewer rows", Size(HEAP_LIMIT))
            }
            _ => message,
        })
    }

    pub(super) fn read_only_denial(&self) -> Error {
        let what = "change a read-only database, or use ATTACH, VACUUM or pragmas that set up its connection";
        Error::Denied(what.into())
    }
}

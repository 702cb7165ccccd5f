//! The SQL function `toolcrib_backup()`, by which a standard component keeps a copy of its database before it
//! migrates it. The copy is `NAME.db.before-migration`, and holds what was last committed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rusqlite::backup::{Backup, StepResult};
use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, OpenFlags};
use toolcrib_model::disk;

use super::records::Records;

pub fn add_to(sqlite: &mut Connection, path: PathBuf, records: Records) -> rusqlite::Result<()> {
    sqlite.create_scalar_function(c"toolcrib_backup", 0, FunctionFlags::SQLITE_DIRECTONLY, move |_| {
        // The copy is outside the quota, so other components may not make one.
        let copied =
            if records.is_tied() { copy(&path) } else { Err(anyhow::anyhow!("it is for standard components")) };
        let failed = |error| rusqlite::Error::UserFunctionError(format!("no backup was made: {error:#}").into());
        copied.map(|()| true).map_err(failed)
    })
}

/// The caller holds the write lock, so no other server is using the staging file.
fn copy(path: &Path) -> Result<()> {
    let (backup, staged) = (path.with_added_extension("before-migration"), path.with_added_extension("partial-backup"));
    let write = || {
        disk::private_file().write(true).truncate(true).open(&staged)?;
        let source = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let mut destination = Connection::open(&staged)?;
        ensure!(Backup::new(&source, &mut destination)?.step(-1)? == StepResult::Done, "the database is locked");
        drop(destination);
        Ok(std::fs::rename(&staged, &backup)?)
    };
    write()
        .inspect_err(|_| drop(std::fs::remove_file(&staged)))
        .with_context(|| format!("cannot write {}", backup.display()))
}

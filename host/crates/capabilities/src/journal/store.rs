//! The journal's database, which every process on the home shares: adding changes, recovering and pruning them.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior};
use toolcrib_model::{JournalConfig, Liveness, disk};

use super::entry::nanoseconds;
use super::step::{Recorded, Step};
use crate::user_files::Target;
use crate::user_files::rewrite::{FolderLock, staged_name};

/// Kept in `PRAGMA user_version`. It covers the tables, the JSON of steps, and `objects/`.
const VERSION: i64 = 1;

/// Other processes hold the database for one step, or for one pruning.
const BUSY_TIMEOUT: Duration = Duration::from_secs(20);

/// A short log is soon overwritten and not extended, which makes syncing it quicker. Syncing is left to [`Store::log`].
const SETTINGS: &str = "
    PRAGMA journal_mode = wal; PRAGMA synchronous = normal; PRAGMA wal_autocheckpoint = 256;
    PRAGMA journal_size_limit = 4194304; PRAGMA cache_size = -256";

/// Who made a change.
pub struct Author {
    pub tool: String,
    pub request_id: Arc<str>,
    pub token: Option<String>,
}

pub struct Store {
    pub sqlite: Connection,
    pub folder: PathBuf,
    /// Its file's time of modification is that of this process's last write to a user's file.
    pub writer: Liveness,
    /// Files are removed only after the commit that drops their rows, which could still fail.
    pub has_unused_objects: Cell<bool>,
}

impl Store {
    pub fn open(folder: PathBuf) -> Result<Self> {
        let path = folder.join("journal.db");
        let open = || {
            disk::create_private_folder(&folder.join("objects"))?;
            disk::private_file()
                .write(true)
                .create_new(true)
                .open(&path)
                .map(drop)
                .or_else(|error| if error.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })?;
            let mut sqlite = Connection::open(&path)?;
            sqlite.busy_timeout(BUSY_TIMEOUT)?;
            let version =
                |sqlite: &Connection| sqlite.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0));
            let found = version(&sqlite)?;
            ensure!(found <= VERSION, "it has version {found}, written by a newer toolcrib; upgrade to use it");
            if found == 0 {
                sqlite.pragma_update(None, "auto_vacuum", "full")?;
            }
            // Switching a new file to WAL fails at once, without waiting, when another server is doing the same.
            let started = Instant::now();
            while let Err(error) = sqlite.execute_batch(SETTINGS) {
                ensure!(
                    error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && started.elapsed() < BUSY_TIMEOUT,
                    error
                );
                std::thread::sleep(Duration::from_millis(2));
            }
            if found == 0 {
                let creating = sqlite.transaction_with_behavior(TransactionBehavior::Immediate)?;
                if version(&creating)? == 0 {
                    creating.execute_batch(include_str!("schema.sql"))?;
                    creating.pragma_update(None, "user_version", VERSION)?;
                }
                creating.commit()?;
            }
            sqlite.set_prepared_statement_cache_capacity(32);
            let writer = Liveness::begin(&folder.join("writers"))?;
            let store = Self { sqlite, writer, folder: folder.clone(), has_unused_objects: Cell::new(false) };
            store.transaction(|| store.recover().and_then(|()| store.forget_dead_writers())).map(|()| store)
        };
        open().with_context(|| format!("cannot open the journal {}", path.display()))
    }

    /// False once the operator has deleted the folder.
    pub fn is_still_there(&self) -> bool {
        Liveness::path(&self.folder.join("writers"), &self.writer.name).exists()
    }

    pub fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.run("BEGIN IMMEDIATE", [])?;
        let outcome = work().and_then(|value| self.run("COMMIT", []).map(|_| value));
        if outcome.is_err() {
            let _ = self.run("ROLLBACK", []);
        } else if self.has_unused_objects.take() && self.run("BEGIN IMMEDIATE", []).is_ok() {
            let _ = self.remove_unused_objects();
            self.run("COMMIT", [])?;
        }
        outcome
    }

    pub fn run(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<usize> {
        Ok(self.sqlite.prepare_cached(sql)?.execute(parameters)?)
    }

    /// The first column of the first row, if there is one.
    pub fn value<T: rusqlite::types::FromSql>(
        &self,
        sql: &str,
        parameters: impl rusqlite::Params,
    ) -> Result<Option<T>> {
        Ok(self.sqlite.prepare_cached(sql)?.query_row(parameters, |row| row.get(0)).optional()?.flatten())
    }

    /// The write-ahead log. Syncing it makes every commit so far durable, and SQLite holds no lock on this file.
    pub fn log(&self) -> Result<File> {
        Ok(File::options().append(true).open(self.folder.join("journal.db-wal"))?)
    }

    /// Adds a change with no steps. `needs` is an older change that it will read.
    pub fn begin(&self, author: &Author, needs: Option<i64>, settings: &JournalConfig) -> Result<i64> {
        self.recover()?;
        self.run(
            "INSERT INTO changes (time, tool, request_id, token, writer, needs) VALUES (?, ?, ?, ?, ?, ?)",
            (
                nanoseconds(SystemTime::now()),
                &author.tool,
                &*author.request_id,
                &author.token,
                &self.writer.name,
                needs,
            ),
        )?;
        let change = self.sqlite.last_insert_rowid();
        self.make_room(0, settings).map(|_| change)
    }

    pub fn add_step(&self, change: i64, step: Step) -> Result<Recorded> {
        self.run("INSERT INTO steps (change, step) VALUES (?, ?)", (change, serde_json::to_string(&step)?))?;
        Ok(Recorded { id: self.sqlite.last_insert_rowid(), step, interrupted: None, in_doubt: false })
    }

    pub fn remove_step(&self, id: i64) -> Result<()> {
        self.run("DELETE FROM steps WHERE id = ?", [id]).map(drop)
    }

    /// Oldest first.
    pub fn steps(&self, change: i64) -> Result<Vec<Recorded>> {
        let interrupted = self.value("SELECT interrupted FROM changes WHERE id = ?", [change])?;
        let mut rows = self.sqlite.prepare_cached("SELECT id, step FROM steps WHERE change = ? ORDER BY id")?;
        let read = |row: &rusqlite::Row| {
            let step = serde_json::from_str(row.get_ref(1)?.as_str()?).context("a step in the journal is damaged")?;
            Ok(Recorded { id: row.get(0)?, step, interrupted, in_doubt: false })
        };
        let mut steps: Vec<_> = rows.query_and_then([change], read)?.collect::<Result<_>>()?;
        steps.last_mut().into_iter().for_each(|last| last.in_doubt = interrupted.is_some());
        Ok(steps)
    }

    /// Marks the changes of processes that died as interrupted.
    pub fn recover(&self) -> Result<()> {
        let writers = self.folder.join("writers");
        let mut rows =
            self.sqlite.prepare_cached("SELECT id, writer FROM changes WHERE writer IS NOT NULL AND writer != ?")?;
        let unfinished = rows.query_map([&self.writer.name], |row| Ok((row.get(0)?, row.get(1)?)))?;
        for (change, writer) in unfinished.collect::<Result<Vec<(i64, String)>, _>>()? {
            if Liveness::is_alive(&writers, &writer) {
                continue;
            }
            let last_write = fs::metadata(Liveness::path(&writers, &writer)).and_then(|file| file.modified());
            let last_write = last_write.map_or(0, nanoseconds);
            self.run("UPDATE changes SET writer = NULL, interrupted = ? WHERE id = ?", [last_write, change])?;
            // It may have died with a new version half written beside the file.
            for recorded in self.steps(change)? {
                if let Step::Set { path, .. } = recorded.step
                    && let Ok(target) = Target::at(&path)
                    && target.folder.exists(staged_name(&target))
                    && let Ok(_lock) = FolderLock::take(&target.folder, || Err(ErrorKind::WouldBlock.into()))
                {
                    let _ = target.folder.remove_file(staged_name(&target));
                }
            }
        }
        Ok(())
    }

    fn forget_dead_writers(&self) -> Result<()> {
        let writers = self.folder.join("writers");
        for name in Liveness::names(&writers)?.iter().filter(|name| !Liveness::is_alive(&writers, name)) {
            if self.value::<i64>("SELECT id FROM changes WHERE writer = ?", [name])?.is_none() {
                disk::remove_if_present(&Liveness::path(&writers, name))?;
                self.has_unused_objects.set(true);
            }
        }
        Ok(())
    }

    /// Drops changes, oldest first, while they are too old or `wanted` more bytes would not fit. False if they still do not.
    pub fn make_room(&self, wanted: u64, settings: &JournalConfig) -> Result<bool> {
        const OLDEST: &str = "SELECT id, time FROM changes WHERE id < (
            SELECT coalesce(min(coalesce(needs, id)), 1 << 62) FROM changes INDEXED BY unfinished_changes WHERE writer IS NOT NULL
        ) ORDER BY id LIMIT 1";
        let expired = SystemTime::now().checked_sub(settings.max_age).map_or(i64::MIN, nanoseconds);
        loop {
            let fits = self.size()?.saturating_add(wanted) <= settings.max_size.0;
            let oldest = self.sqlite.prepare_cached(OLDEST)?.query_row([], |row| Ok((row.get(0)?, row.get(1)?)));
            let Some((change, _)) = oldest.optional()?.filter(|(_, time): &(i64, i64)| !fits || *time < expired) else {
                return Ok(fits || (self.remove_unused_contents()? > 0 && self.make_room(wanted, settings)?));
            };
            self.run("DELETE FROM steps WHERE change = ?", [change])?;
            self.run("DELETE FROM changes WHERE id = ?", [change])?;
            self.remove_unused_contents()?;
        }
    }

    fn size(&self) -> Result<u64> {
        let number = |sql| anyhow::Ok(self.value::<i64>(sql, [])?.unwrap_or(0) as u64);
        let pages = number("PRAGMA page_count")? - number("PRAGMA freelist_count")?;
        Ok(pages * number("PRAGMA page_size")?
            + number("SELECT sum(object_size) FROM contents WHERE object_size IS NOT NULL")?)
    }
}

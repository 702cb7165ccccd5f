//! The documents, in the component's private database. All SQL lives in this module.

mod followed;
mod imports;
mod matching;
mod migration;
mod parts;
mod passages;
mod read;
mod sharing;
mod sources;
mod starters;
mod vectors;
mod write;

use std::cell::Cell;

use jiff::Timestamp;
use toolcrib_sdk::database::{Database, Value};
use toolcrib_sdk::{Result, fail};

pub use followed::Followed;
pub use matching::{Scope, Scored};
pub use parts::Excerpt;
pub use passages::document_of;
pub use read::{Cursor, Extent, Listed, Summary};
pub use sources::Sourced;
pub use write::Terms;

/// Kept in `PRAGMA user_version`. It covers `schema.sql` and the way that terms are made.
const VERSION: i64 = 1;

pub struct Store {
    database: Database,
    /// Why it lacks the tables of `index.sql`, if it does.
    unmigrated: Option<String>,
    /// Whether changes go into the host's journal.
    undoable: Cell<bool>,
    /// Whether it is a copy of a store that servers share.
    is_shared: bool,
}

impl Store {
    /// Opens the store, creating it on first use.
    pub fn open() -> Result<Self> {
        let is_shared = crate::bindings::records::is_shared();
        let store = Self { database: Database::private()?, unmigrated: None, undoable: Cell::new(true), is_shared };
        if !store.exists()? {
            // Another server may create it while this one waits for the lock.
            store.local_transaction(|| if store.exists()? { Ok(()) } else { store.create() })?;
        }
        let store = Self { unmigrated: store.migrate()?, ..store };
        store.synchronise().map(|()| store)
    }

    /// Runs `read` on the store as it is at one moment, whatever other servers write meanwhile.
    pub fn snapshot<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        self.database.execute("BEGIN", [])?;
        let outcome = read()?;
        self.database.execute("COMMIT", [])?;
        Ok(outcome)
    }

    /// Runs `work` under the write lock. Its changes are on disk, all or none, when this returns.
    pub fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.local_transaction(|| if self.is_shared { self.write_shared(usize::MAX, work) } else { work() })
    }

    /// The same, for changes to what each server works out for itself, such as the index.
    fn local_transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.database.transaction(|_| work())
    }

    fn exists(&self) -> Result<bool> {
        let version = self.row("PRAGMA user_version", [])?.map_or(Ok(0), |mut row| row.integer())?;
        if version > VERSION {
            fail!(
                "The document store has version {version}, written by a newer toolcrib; this one reads up to \
                 version {VERSION}. Upgrade toolcrib. Nothing was changed."
            );
        }
        Ok(version > 0)
    }

    fn create(&self) -> Result<()> {
        self.database.script(include_str!("schema.sql"))?;
        self.database.script(&format!("PRAGMA user_version = {VERSION}"))?;
        self.create_index()?;
        let mut analyzer = Default::default();
        starters::all().try_for_each(|document| {
            let terms = Terms::of(&document, &mut analyzer);
            self.insert(document, terms)
        })
    }

    /// Makes the tables of `additions.sql`, unless they exist.
    pub fn create_additions(&self) -> Result<()> {
        if !self.has_additions()? {
            self.database.script(include_str!("additions.sql"))?;
        }
        Ok(())
    }

    /// Looks for the last thing that `additions.sql` makes.
    fn has_additions(&self) -> Result<bool> {
        Ok(self.row("SELECT 1 FROM sqlite_schema WHERE name = 'restore_record'", [])?.is_some())
    }

    fn rows(&self, sql: &str, parameters: impl Into<Vec<Value>>) -> Result<impl Iterator<Item = Row>> {
        Ok(self.database.query(sql, parameters)?.into_iter().map(|row| Row(row.into_iter())))
    }

    fn row(&self, sql: &str, parameters: impl Into<Vec<Value>>) -> Result<Option<Row>> {
        Ok(self.rows(sql, parameters)?.next())
    }

    fn integer(&self, sql: &str, parameters: impl Into<Vec<Value>>) -> Result<i64> {
        self.row(sql, parameters)?.ok_or(DAMAGED)?.integer()
    }
}

/// Hands out a row's values from left to right.
struct Row(std::vec::IntoIter<Value>);

const DAMAGED: &str = "The document store is damaged: a row does not match its schema.";

impl Row {
    fn optional_text(&mut self) -> Option<String> {
        if let Some(Value::Text(text)) = self.0.next() { Some(text) } else { None }
    }

    fn optional_integer(&mut self) -> Option<i64> {
        self.0.next()?.as_i64()
    }

    fn text(&mut self) -> Result<String> {
        Ok(self.optional_text().ok_or(DAMAGED)?)
    }

    fn integer(&mut self) -> Result<i64> {
        Ok(self.optional_integer().ok_or(DAMAGED)?)
    }

    fn blob(&mut self) -> Result<Vec<u8>> {
        if let Some(Value::Blob(bytes)) = self.0.next() { Ok(bytes) } else { Err(DAMAGED.into()) }
    }

    fn real(&mut self) -> Result<f64> {
        Ok(self.0.next().and_then(|value| value.as_f64()).ok_or(DAMAGED)?)
    }

    fn time(&mut self) -> Result<Timestamp> {
        Ok(Timestamp::from_microsecond(self.integer()?).map_err(|_| DAMAGED)?)
    }

    fn tags(&mut self) -> Result<Vec<String>> {
        Ok(serde_json::from_str(&self.text()?).map_err(|_| DAMAGED)?)
    }
}

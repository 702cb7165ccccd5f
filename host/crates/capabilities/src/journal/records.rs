//! Undoing changes to a standard component's database, with no knowledge of its tables.
//!
//! The component reports a change with the SQL function `toolcrib_journal`. Its view `toolcrib_records (key, value)`
//! gives each record as JSON, and inserting into that view puts one back, or deletes it for a `NULL` value.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::{Connection, OpenFlags, OptionalExtension};
use toolcrib_model::Home;

use super::step::RecordName;

/// An import holds the store for one batch.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

pub struct RecordChange {
    pub(super) record: RecordName,
    pub(super) before: Option<String>,
    pub(super) after: Option<String>,
}

impl RecordChange {
    pub fn new(component: &str, key: String, label: String, before: Option<String>, after: Option<String>) -> Self {
        Self { record: RecordName { component: component.into(), key, label }, before, after }
    }
}

pub struct RecordStores<'a> {
    home: &'a Home,
    open: HashMap<String, Connection>,
}

impl<'a> RecordStores<'a> {
    pub fn new(home: &'a Home) -> Self {
        Self { home, open: HashMap::new() }
    }

    pub fn read(&mut self, record: &RecordName) -> Result<Option<String>> {
        let found =
            self.of(record)?
                .query_row("SELECT value FROM toolcrib_records WHERE key = ?", [&record.key], |row| row.get(0));
        found.optional().context("its store cannot be read")
    }

    pub fn write(&mut self, record: &RecordName, value: Option<&str>) -> Result<()> {
        let written = self.of(record)?.execute("INSERT INTO toolcrib_records VALUES (?, ?)", (&record.key, value));
        written.map(drop).context("its store cannot be written")
    }

    fn of(&mut self, record: &RecordName) -> Result<&Connection> {
        Ok(match self.open.entry(record.component.clone()) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(place) => {
                let sqlite =
                    Connection::open_with_flags(self.home.database(place.key()), OpenFlags::SQLITE_OPEN_READ_WRITE);
                let sqlite = sqlite.context("its store cannot be opened")?;
                sqlite.busy_timeout(BUSY_TIMEOUT)?;
                place.insert(sqlite)
            }
        })
    }
}

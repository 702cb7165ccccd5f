//! Adds the passage index to a store that an earlier release wrote.
//!
//! One transaction makes the tables and queues every document, so a kill leaves either the old store or the new one.
//! Passages are then made in batches, and a document is searched whole until it has its own.

use toolcrib_sdk::{Result, fail};

use super::Store;
use crate::background;

/// Covers `index.sql`, how passages are cut, and how vectors are encoded.
const INDEX_VERSION: i64 = 1;

impl Store {
    /// Returns why the store is still without the index, if it is. It then works as it did before.
    pub(super) fn migrate(&self) -> Result<Option<String>> {
        if self.has_passage_tables()? {
            return Ok(None);
        } else if background::is_read_only() {
            return Ok(Some("A read-only server does not migrate the document store.".into()));
        }
        let migrated = self.local_transaction(|| {
            // Another server may have migrated it while this one waited for the lock.
            if !self.has_passage_tables()? {
                self.create_index()?;
                // It copies what was last committed. Coming last, it is not made if the store has no room to migrate.
                self.row("SELECT toolcrib_backup()", [])?;
            }
            Ok(())
        });
        Ok(migrated.err().map(|error| format!("The document store could not be migrated: {}.", error.message())))
    }

    pub(super) fn create_index(&self) -> Result<()> {
        self.database.script(include_str!("index.sql"))?;
        self.database.execute("INSERT INTO passage_index VALUES (?, NULL)", [INDEX_VERSION.into()])?;
        Ok(())
    }

    fn has_passage_tables(&self) -> Result<bool> {
        if self.row("SELECT 1 FROM sqlite_schema WHERE name = 'passage_index'", [])?.is_none() {
            return Ok(false);
        }
        let version = self.integer("SELECT version FROM passage_index", [])?;
        if version > INDEX_VERSION {
            fail!(
                "The document store's index has version {version}, written by a newer toolcrib; this one reads up to \
                 version {INDEX_VERSION}. Upgrade toolcrib. Nothing was changed."
            );
        }
        Ok(true)
    }

    pub fn has_index(&self) -> bool {
        self.unmigrated.is_none()
    }

    pub fn require_index(&self) -> Result<()> {
        self.unmigrated.as_deref().map_or(Ok(()), |reason| Err(reason.into()))
    }
}

//! Keeps this database a copy of the store that servers share, where the config has one.
//!
//! A reader first takes in what others have written. A writer does so under the shared lock, and its changes are
//! committed there before they are here. If it dies between the two, it takes them in later as it would another's.

use toolcrib_sdk::{Result, fail};

use super::Store;
use crate::background::{self, Deadline};
use crate::bindings::records::{self, Change};
use crate::bindings::scheduler::Job;

/// The most that one commit sends, when a whole store is being moved.
const BATCH_BYTES: usize = 8 << 20;

const REMOVE_SHARING: &str =
    "DROP TRIGGER share_new_document; DROP TRIGGER share_removal; DROP TABLE unshared; DROP TABLE shared_revision";

impl Store {
    /// Brings the copy up to date. Each step is kept, so a store too large for one call gets there in several.
    pub(super) fn synchronise(&self) -> Result<()> {
        let is_copy = self.is_copy()?;
        if !self.is_shared {
            return if is_copy { self.local_transaction(|| self.stop_being_a_copy()) } else { Ok(()) };
        }
        let (latest, may_write) = (records::revision().map_err(unavailable)?, !background::is_read_only());
        if !is_copy && latest == 0 && !may_write {
            return Ok(());
        } else if !is_copy || self.revision()? > latest {
            self.local_transaction(|| self.become_a_copy())?;
        }
        let deadline = Deadline::within(std::time::Duration::MAX);
        while self.revision()? < latest || (may_write && self.has_unshared()?) {
            if deadline.has_passed() {
                background::wake(Job::Shared);
                fail!("This server is still copying the shared document store. Try again shortly.");
            } else if self.revision()? < latest {
                self.local_transaction(|| self.take_in_changes())?;
            } else {
                self.local_transaction(|| self.write_shared(BATCH_BYTES, || Ok(())))?;
            }
        }
        Ok(())
    }

    fn is_copy(&self) -> Result<bool> {
        Ok(self.row("SELECT 1 FROM sqlite_schema WHERE name = 'shared_revision'", [])?.is_some())
    }

    fn stop_being_a_copy(&self) -> Result<()> {
        if self.is_copy()? { Ok(self.database.script(REMOVE_SHARING)?) } else { Ok(()) }
    }

    /// What this database holds fills a shared store that is empty, and gives way to one that is not.
    fn become_a_copy(&self) -> Result<()> {
        let latest = records::lock().map_err(unavailable)?;
        // Another call may have done it meanwhile. A copy that is ahead is of a store that has been restored from a backup.
        if self.is_copy()? && self.revision()? <= latest {
            records::unlock();
            return Ok(());
        }
        self.stop_being_a_copy()?;
        self.create_additions()?;
        if latest > 0 {
            self.database.execute("INSERT INTO toolcrib_records SELECT id, NULL FROM documents", [])?;
        }
        self.database.script(include_str!("sharing.sql"))?;
        self.database.execute("INSERT INTO unshared SELECT id FROM documents", [])?;
        self.commit_shared(latest, BATCH_BYTES)
    }

    /// Runs `work` with every other server's changes in, and shares at most `most_bytes` of its own. Call it in a transaction.
    pub(super) fn write_shared<T>(&self, most_bytes: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let latest = records::lock().map_err(unavailable)?;
        let write = || {
            while self.revision()? < latest {
                self.take_in_changes()?;
            }
            let outcome = work()?;
            self.commit_shared(latest, most_bytes).map(|()| outcome)
        };
        write().inspect_err(|_| records::unlock())
    }

    /// Releases the lock, which was taken at the revision `locked_at`.
    fn commit_shared(&self, locked_at: u64, most_bytes: usize) -> Result<()> {
        let (mut changes, mut bytes) = (Vec::new(), 0);
        while bytes < most_bytes {
            let sql = "SELECT id, (SELECT value FROM toolcrib_records WHERE key = unshared.id) FROM unshared LIMIT 1";
            let Some(mut row) = self.row(sql, [])? else { break };
            let change = Change { key: row.text()?, value: row.optional_text() };
            self.database.execute("DELETE FROM unshared WHERE id = ?", [(&change.key).into()])?;
            bytes += change.value.as_ref().map_or(0, String::len);
            changes.push(change);
        }
        if changes.is_empty() {
            records::unlock();
            return Ok(());
        }
        let latest = records::commit(&changes).map_err(unavailable)?;
        if self.revision()? == locked_at { self.set_revision(latest) } else { Ok(()) }
    }

    fn take_in_changes(&self) -> Result<()> {
        let before = self.revision()?;
        let (changes, reached) = records::changes(before).map_err(unavailable)?;
        if changes.is_empty() && records::revision().map_err(unavailable)? != before {
            fail!("The shared document store has changed in a way that this server cannot follow. Try again.");
        }
        for Change { key, value } in changes {
            self.database.execute("INSERT INTO toolcrib_records VALUES (?, ?)", [(&key).into(), value.into()])?;
            self.database.execute("DELETE FROM unshared WHERE id = ?", [key.into()])?;
        }
        // At once, so that a search gives the same passages here as where the documents were written.
        while self.has_index() && self.unindexed_count()? > 0 {
            self.index_some()?;
        }
        background::request_embedding(self);
        self.set_revision(reached)
    }

    fn has_unshared(&self) -> Result<bool> {
        Ok(self.row("SELECT 1 FROM unshared LIMIT 1", [])?.is_some())
    }

    fn revision(&self) -> Result<u64> {
        Ok(self.integer("SELECT revision FROM shared_revision", [])? as u64)
    }

    fn set_revision(&self, revision: u64) -> Result<()> {
        Ok(self.database.execute("UPDATE shared_revision SET revision = ?", [(revision as i64).into()]).map(drop)?)
    }
}

fn unavailable(reason: String) -> toolcrib_sdk::Error {
    format!("The documents cannot be used now: {reason}.").into()
}

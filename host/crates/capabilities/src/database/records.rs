//! The SQL function `toolcrib_journal(key, label, before, after)`, by which a standard component makes a change
//! to one of its records undoable. The calls of one transaction reach the journal just before it commits.

use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::functions::FunctionFlags;
use toolcrib_sandbox::Call;

use crate::journal::{RecordChange, Recorder};

/// Stays with its connection, and is tied to each call in turn.
#[derive(Clone, Default)]
pub struct Records(Arc<Mutex<Pending>>);

#[derive(Default)]
struct Pending {
    call: Option<Arc<Call>>,
    changes: Vec<RecordChange>,
    refusal: String,
}

impl Records {
    /// `name` is that of the database's file, without its ending.
    pub fn add_to(sqlite: &mut rusqlite::Connection, name: String) -> rusqlite::Result<Self> {
        let records = Self::default();
        let [Self(adding), Self(committing), Self(dropping)] = std::array::from_fn(|_| records.clone());
        let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DIRECTONLY;
        sqlite.create_scalar_function(c"toolcrib_journal", 4, flags, move |given| {
            let Pending { call, changes, .. } = &mut *adding.lock();
            if call.as_deref().and_then(Recorder::of).is_some() {
                changes.push(RecordChange::new(&name, given.get(0)?, given.get(1)?, given.get(2)?, given.get(3)?));
            }
            Ok(true)
        })?;
        sqlite.commit_hook(Some(move || {
            let Pending { call, changes, refusal } = &mut *committing.lock();
            let recorder = call.as_deref().and_then(Recorder::of).filter(|_| !changes.is_empty());
            let recorded = recorder.map_or(Ok(()), |recorder| recorder.records(std::mem::take(changes)));
            // True turns the commit into a rollback.
            recorded.map_err(|error| *refusal = error.to_string()).is_err()
        }))?;
        sqlite.rollback_hook(Some(move || dropping.lock().changes.clear()))?;
        Ok(records)
    }

    pub fn tie_to(&self, call: Option<&Arc<Call>>) {
        *self.0.lock() = Pending { call: call.cloned(), ..Pending::default() };
    }

    /// Whether a standard component's call has the connection.
    pub fn is_tied(&self) -> bool {
        self.0.lock().call.is_some()
    }

    /// Why the journal stopped the last commit.
    pub fn take_refusal(&self) -> String {
        std::mem::take(&mut self.0.lock().refusal)
    }
}

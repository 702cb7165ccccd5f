//! `data/journal/`: what was at each path before a call changed it, so that any change can be taken back.
//!
//! A *change* is one client's call with all its nested calls, and is a list of *steps*. Each step is stored before
//! it is carried out. Undoing runs the steps backwards, first on a model of the disk to find conflicts.

mod contents;
mod entry;
mod history;
mod overlay;
mod path_locks;
mod plan;
mod recorder;
mod records;
mod restore;
mod step;
mod store;
mod summary;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use parking_lot::Mutex;
use toolcrib_model::Home;

pub use self::history::{Change, Selection, Undo};
pub use self::plan::Conflict;
pub use self::recorder::{Edit, Recorder, Report, Tracked};
pub use self::records::RecordChange;
pub use self::store::Author;
use self::store::Store;
pub use self::summary::{Action, Difference, Kind, Version};

/// Longer than one write usually takes. A longer one that is killed needs `undo --force`.
const ONE_WRITE: Duration = Duration::from_secs(1);

/// One process's access to a home's journal. Nothing is opened until it is used.
pub struct Journal {
    home: Home,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    store: Option<Store>,
    /// How many writes to users' files are under way.
    writing: usize,
}

impl Journal {
    pub fn new(home: &Home) -> Arc<Self> {
        Arc::new(Self { home: home.clone(), state: Mutex::default() })
    }

    fn folder(&self) -> PathBuf {
        self.home.data().join("journal")
    }

    fn lock(&self, paths: &[&Path]) -> Vec<std::fs::File> {
        path_locks::lock(&self.folder().join("locks"), paths)
    }

    fn with<T>(&self, work: impl FnOnce(&mut Store) -> Result<T>) -> Result<T> {
        let slot = &mut self.state.lock().store;
        let store = match slot.take().filter(Store::is_still_there) {
            Some(store) => store,
            None => Store::open(self.folder())?,
        };
        work(slot.insert(store))
    }

    /// Runs a write to a user's file, and keeps the time of this process's last one where it outlives a crash.
    /// That time tells a killed call's own writes from those that came after.
    fn writing<T>(&self, write: impl FnOnce() -> T) -> T {
        let count = |more: isize| {
            let State { store, writing } = &mut *self.state.lock();
            *writing = writing.saturating_add_signed(more);
            let until = SystemTime::now() + if *writing > 0 { ONE_WRITE } else { Duration::ZERO };
            store.iter().for_each(|store| _ = store.writer.file.set_modified(until));
        };
        count(1);
        let outcome = write();
        count(-1);
        outcome
    }
}

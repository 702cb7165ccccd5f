//! What is installed: discovery, descriptions, the compile cache, and reloading.

mod assemble;
pub mod cache;
pub mod code;
pub mod compiler;
mod discover;
mod follow;
mod foreign;
mod loader;
mod offers;
mod package;
mod policy;
mod reload;
mod revocation;
mod snapshot;
mod view;
mod watch;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::watch::{Receiver, channel};
use tokio::time::Instant;
use toolcrib_capabilities::calls::Calls;

pub use self::code::Code;
pub use self::loader::{DescribeOutcome, Loader};
pub use self::offers::Prompt;
pub use self::policy::Policy;
pub(crate) use self::reload::Overrides;
use self::reload::Reloader;
pub use self::snapshot::{Component, Problem, Snapshot, Tool};
use self::watch::Watcher;
use crate::servers::Registration;

/// Some clients read the tool list once, and give a server 10 s to start.
const FIRST_LIST_TIMEOUT: Duration = Duration::from_secs(8);

/// A server that lives this long is not a one-off command, so compiling ahead will pay.
const WARM_AFTER: Duration = Duration::from_secs(1);

/// What is installed, as a sequence of snapshots that follows the disk.
pub struct Catalog {
    /// Compiles and describes its components.
    pub loader: Arc<Loader>,
    snapshots: Receiver<Arc<Snapshot>>,
    started: Instant,
}

impl Catalog {
    /// Reads the home, and follows its changes from then on.
    pub(crate) fn open(
        loader: Arc<Loader>,
        overrides: Overrides,
        registration: Option<Arc<Registration>>,
    ) -> Result<Self> {
        let mut watcher = Watcher::new(&loader.host.home);
        watcher.refresh();
        let (published, snapshots) = channel(Arc::default());
        let reloader = Reloader::start(overrides, Arc::clone(&loader), registration, published)?;
        loader.spawn(async move {
            if let Err(error) = reloader.run(watcher).await {
                tracing::error!("changes will need a restart: {error:#}");
            }
        });
        Ok(Self { loader, snapshots, started: Instant::now() })
    }

    /// Soon compiles, in the background, whatever is not yet in the cache.
    pub fn warm_up(&self) {
        let (loader, snapshots) = (Arc::clone(&self.loader), self.snapshots.clone());
        self.loader.spawn(async move {
            tokio::time::sleep(WARM_AFTER).await;
            let mut components: Vec<_> = snapshots.borrow().components.values().cloned().collect();
            // Interpreters take longest by far, and they are the ones that call other tools.
            components.sort_by_key(|component| !component.grants.get::<Calls>().tools.is_empty());
            let codes: Vec<_> = components.into_iter().map(|component| Arc::clone(&component.code)).collect();
            if let Err(error) = loader.warm(&codes).await {
                tracing::debug!("stopped compiling ahead: {error:#}");
            }
        });
    }

    /// What is served now.
    pub fn current(&self) -> Arc<Snapshot> {
        Arc::clone(&self.snapshots.borrow())
    }

    /// Each snapshot after the current one.
    pub fn subscribe(&self) -> Receiver<Arc<Snapshot>> {
        let mut snapshots = self.snapshots.clone();
        snapshots.mark_unchanged();
        snapshots
    }

    /// The snapshot to list. Just after start-up, it waits for drop-ins that were never seen before.
    pub async fn listable(&self) -> Arc<Snapshot> {
        let complete = self.wait_for(|snapshot| snapshot.pending.is_empty());
        tokio::time::timeout_at(self.started + FIRST_LIST_TIMEOUT, complete).await.unwrap_or_else(|_| self.current())
    }

    /// The first snapshot, from the current one on, that satisfies `condition`.
    pub async fn wait_for(&self, condition: impl Fn(&Snapshot) -> bool) -> Arc<Snapshot> {
        let mut snapshots = self.snapshots.clone();
        let found = snapshots.wait_for(|snapshot| condition(snapshot)).await.map(|snapshot| Arc::clone(&snapshot));
        found.unwrap_or_else(|_| self.current())
    }
}

impl Drop for Catalog {
    fn drop(&mut self) {
        self.loader.closed.cancel();
    }
}

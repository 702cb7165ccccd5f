//! Hears of changes anywhere below a set of folders, which may come and go as drives do.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout};
use toolcrib_model::disk;

/// A round waits for the folders to be still this long, since editors save by renaming and then writing.
const QUIET: Duration = Duration::from_millis(300);
/// A file that never goes still must not hold up the others.
const MAX_WAITS: u32 = 5;

/// How often each folder is checked for having been mounted or replaced, of which no watch tells. If the system has
/// no watches left, everything below is checked this often too.
const CHECK_ROOTS: Duration = Duration::from_secs(2);
/// Network drives and the targets of links change without notice.
const CHECK_EVERYTHING: Duration = Duration::from_secs(60);

/// Each folder's device and inode, unless it is missing.
type Roots = BTreeMap<PathBuf, Option<(u64, u64)>>;

#[derive(Default)]
pub struct FolderWatcher {
    roots: Roots,
    /// None if the system refused.
    native: Option<RecommendedWatcher>,
    events: Arc<Events>,
    last_change: Option<Instant>,
}

#[derive(Default)]
struct Events {
    arrived: Notify,
    unhandled: AtomicBool,
}

impl FolderWatcher {
    /// Watches these folders from now on. True if that took new watches.
    pub async fn watch(&mut self, folders: Vec<PathBuf>) -> bool {
        let roots = identify(folders).await;
        if roots == self.roots {
            return false;
        }
        let present: Vec<_> = roots.iter().filter(|(_, found)| found.is_some()).map(|(root, _)| root.clone()).collect();
        let events = Arc::clone(&self.events);
        self.native = spawn_blocking(move || start(&present, events)).await.ok().and_then(|started| {
            started.inspect_err(|error| tracing::warn!("folders cannot be watched, so they are polled: {error}")).ok()
        });
        self.roots = roots;
        true
    }

    /// Call it before looking at the folders.
    pub fn forget_changes(&mut self) {
        self.events.unhandled.store(false, Ordering::Relaxed);
    }

    /// Returns when something may have changed. Safe to cancel.
    pub async fn changed(&mut self) {
        if self.roots.is_empty() {
            return std::future::pending().await;
        }
        let since = *self.last_change.get_or_insert_with(Instant::now);
        loop {
            if self.events.unhandled.load(Ordering::Relaxed) {
                self.settle().await;
                break;
            }
            if timeout(CHECK_ROOTS, self.events.arrived.notified()).await.is_err()
                && (self.native.is_none()
                    || since.elapsed() > CHECK_EVERYTHING
                    || identify(self.roots.keys().cloned().collect()).await != self.roots)
            {
                break;
            }
        }
        self.last_change = None;
    }

    async fn settle(&self) {
        for _ in 0..MAX_WAITS {
            if timeout(QUIET, self.events.arrived.notified()).await.is_err() {
                return;
            }
            sleep(QUIET).await;
        }
    }
}

/// On a thread of its own, because a network drive that has gone can block for minutes.
async fn identify(folders: Vec<PathBuf>) -> Roots {
    if folders.is_empty() {
        return Roots::new();
    }
    let identity = |folder: &Path| folder.metadata().ok().map(|found| disk::identity(&found));
    let all = move || folders.iter().map(|folder| (folder.clone(), identity(folder))).collect();
    spawn_blocking(all).await.unwrap_or_default()
}

fn start(folders: &[PathBuf], events: Arc<Events>) -> notify::Result<RecommendedWatcher> {
    let handler = move |_: notify::Result<Event>| {
        events.unhandled.store(true, Ordering::Relaxed);
        events.arrived.notify_one();
    };
    let config = notify::Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
    let mut watcher = RecommendedWatcher::new(handler, config)?;
    // A folder that is itself a link is watched where it really is.
    folders.iter().try_for_each(|folder| watcher.watch(&folder.canonicalize()?, RecursiveMode::Recursive))?;
    Ok(watcher)
}

//! Hears of changes to the config, the secrets and the components. It costs nothing while there are none.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::{Event, EventKindMask, PollWatcher, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;
use tokio::sync::Notify;
use toolcrib_model::{Home, Secrets};

/// A file is read once it has been still this long, so that a copy in progress is seldom seen.
const QUIET: Duration = Duration::from_millis(60);

/// A file that never goes still must not hold up the others.
const MAX_WAITS: u32 = 8;

/// Where the system has no notifications left to give.
const POLL: Duration = Duration::from_millis(500);

pub struct Watcher {
    home: Home,
    inner: Option<Box<dyn notify::Watcher + Send>>,
    watched: BTreeSet<PathBuf>,
    /// The names that matter, beside those ending in `.wasm`.
    names: Arc<Mutex<BTreeSet<OsString>>>,
    changed: Arc<Notify>,
}

impl Watcher {
    pub fn new(home: &Home) -> Self {
        let (names, changed) = (Arc::<Mutex<BTreeSet<OsString>>>::default(), Arc::new(Notify::new()));
        let handler = || {
            let (names, changed) = (Arc::clone(&names), Arc::clone(&changed));
            move |event: notify::Result<Event>| {
                if event.map_or(true, |event| matters(&event, &names.lock())) {
                    changed.notify_one();
                }
            }
        };
        // Not reads: reloading makes them, and so does every call that opens the default workspace.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let inner = match RecommendedWatcher::new(handler(), config.clone()) {
            Ok(native) => Some(Box::new(native) as Box<dyn notify::Watcher + Send>),
            Err(_) => PollWatcher::new(handler(), config.with_poll_interval(POLL)).ok().map(|poll| Box::new(poll) as _),
        };
        Self { home: home.clone(), inner, watched: BTreeSet::new(), names, changed }
    }

    /// Watches the folders as they are now, including those that linked files live in.
    pub fn refresh(&mut self) {
        let components = fs::read_dir(self.home.components()).into_iter().flatten().flatten();
        let links =
            components.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink())).map(|entry| entry.path());
        let request = crate::servers::request_file(&self.home);
        let mut files = vec![self.home.config(), self.home.components(), Secrets::path(&self.home), request];
        files.extend(
            links.chain([self.home.config()]).filter_map(|link| Some(link.parent()?.join(fs::read_link(&link).ok()?))),
        );
        *self.names.lock() = files.iter().filter_map(|file| file.file_name()).map(OsString::from).collect();

        let folders: BTreeSet<_> =
            files.iter().filter_map(|file| file.parent()).map(Path::to_owned).chain([self.home.components()]).collect();
        let Some(inner) = &mut self.inner else { return };
        for stale in self.watched.difference(&folders) {
            let _ = inner.unwatch(stale);
        }
        // Again each time, since a folder may have been deleted and made anew.
        for folder in folders.iter().filter(|folder| folder.is_dir()) {
            if let Err(error) = inner.watch(folder, RecursiveMode::NonRecursive) {
                tracing::warn!("changes in {} will need a restart: {error}", folder.display());
            }
        }
        self.watched = folders;
    }

    /// What to wait on for the next change.
    pub fn changes(&self) -> Changes {
        Changes(Arc::clone(&self.changed))
    }
}

pub struct Changes(Arc<Notify>);

impl Changes {
    /// Returns at the first sign of a change. Safe to cancel.
    pub async fn begun(&self) {
        self.0.notified().await;
    }

    pub async fn settled(&self) {
        for _ in 0..MAX_WAITS {
            if tokio::time::timeout(QUIET, self.0.notified()).await.is_err() {
                return;
            }
        }
    }
}

fn matters(event: &Event, names: &BTreeSet<OsString>) -> bool {
    let known = |path: &PathBuf| {
        path.extension().is_some_and(|end| end == "wasm") || path.file_name().is_some_and(|name| names.contains(name))
    };
    event.need_rescan() || event.paths.iter().any(known)
}

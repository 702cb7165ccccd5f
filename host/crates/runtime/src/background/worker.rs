//! The loop that runs one job of one component in one server.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep_until};
use toolcrib_capabilities::background::Background;
use toolcrib_capabilities::folders::{Folders, host_path};
use toolcrib_model::{Home, text};

use super::folders::FolderWatcher;
use crate::{Component, Job, Plan, Request, Runtime, Snapshot};

/// After a failure the pause doubles, from the first to the longest.
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

/// Between rounds of a shared job, so that `toolcrib model embed` can take its lock, and others the database's.
const BETWEEN_ROUNDS: Duration = Duration::from_millis(25);

/// How soon a server takes over a shared job from one that has died.
const TAKE_OVER: Duration = Duration::from_secs(2);

/// Bounds the system's watches that one component can use up.
const MAX_WATCHED: usize = 256;

struct Worker {
    name: String,
    job: Job,
    folders: FolderWatcher,
    /// The last failure, and the pause that it led to.
    failure: Option<(String, Duration)>,
}

pub async fn run(
    runtime: Weak<Runtime>,
    (name, job): (String, Job),
    woken: Arc<Notify>,
    mut snapshots: watch::Receiver<Arc<Snapshot>>,
) {
    let mut worker = Worker { name, job, folders: FolderWatcher::default(), failure: None };
    loop {
        let served = Arc::clone(&snapshots.borrow_and_update());
        let Some(alive) = runtime.upgrade() else { return };
        let pause = match served
            .components
            .get(Home::split_data_name(&worker.name).0)
            .filter(|it| it.grants.get::<Background>().may_run())
        {
            Some(component) => worker.round(&alive, component).await,
            None => {
                worker.folders = FolderWatcher::default();
                None
            }
        };
        drop(alive);
        let next_round = Instant::now() + pause.unwrap_or_default();
        tokio::select! {
            () = worker.folders.changed() => {}
            () = woken.notified() => {}
            () = sleep_until(next_round), if pause.is_some() => {}
            () = policy_changed(&worker.name, served, &mut snapshots) => {}
        }
    }
}

impl Worker {
    /// Returns the pause until the next round, if one is due without being asked for.
    async fn round(&mut self, runtime: &Arc<Runtime>, component: &Component) -> Option<Duration> {
        let mut request = Request::default();
        request.background = true;
        self.folders.forget_changes();
        let Plan { remaining, watch, problem } = match runtime.work(&self.name, self.job, request).await {
            Ok(Some(plan)) => plan,
            Ok(None) => return Some(TAKE_OVER),
            Err(failure) => return Some(self.retry(failure.message)),
        };
        if self.job == Job::Folders {
            let (wanted, granted) = (watch.iter().map(|folder| host_path(folder)), component.grants.get::<Folders>());
            // A folder that is missing now may come back, but a link may not lead out of the grant.
            let wanted = wanted.filter(|folder| granted.locate(folder).is_some()).take(MAX_WATCHED).collect();
            let began = self.folders.watch(wanted).await;
            component.grants.get::<Background>().watching.store(!began, Ordering::Relaxed);
            if began {
                // What changed before the new watches began was not heard.
                return Some(Duration::ZERO);
            }
        }
        if let Some(problem) = problem {
            return Some(self.retry(problem));
        }
        self.failure = None;
        (remaining > 0).then_some(BETWEEN_ROUNDS)
    }

    fn retry(&mut self, problem: String) -> Duration {
        let earlier = self.failure.take();
        if earlier.as_ref().is_none_or(|(earlier, _)| *earlier != problem) {
            let problem = text::shorten(&problem, 500);
            tracing::warn!(component = self.name, "background work failed: {}", text::one_line(&problem));
        }
        let pause = earlier.map_or(FIRST_RETRY, |(_, pause)| LONGEST_RETRY.min(pause * 2));
        self.failure.insert((problem, pause)).1
    }
}

/// Waits until the component may see other files than it did in `served`.
async fn policy_changed(name: &str, mut served: Arc<Snapshot>, snapshots: &mut watch::Receiver<Arc<Snapshot>>) {
    while snapshots.changed().await.is_ok() {
        let earlier = std::mem::replace(&mut served, Arc::clone(&snapshots.borrow_and_update()));
        if !earlier.lists_the_same_as(&served) || earlier.config.text() != served.config.text() {
            return;
        }
        // While a config has a fault, the same grants are made again every second.
        if let (Some(old), Some(new)) = (earlier.components.get(name), served.components.get(name)) {
            let was_watching = old.grants.get::<Background>().watching.load(Ordering::Relaxed);
            new.grants.get::<Background>().watching.fetch_or(was_watching, Ordering::Relaxed);
        }
    }
    std::future::pending().await
}

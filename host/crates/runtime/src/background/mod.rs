//! Decides when components do their background work: when one is woken, when its plan says, and when a folder that
//! it watches changes. A server in which no component has ever asked runs nothing, and has no timer.

mod folders;
mod worker;

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use notify::{Event, EventKindMask, PollWatcher, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::{Notify, mpsc};
use toolcrib_capabilities::background;
use toolcrib_model::{Home, disk};

use crate::{Job, Runtime};

/// A server that lives this long is not a one-off command, so work that it begins may get somewhere.
const START_AFTER: Duration = Duration::from_secs(1);

/// Where the system has no notifications left to give.
const POLL: Duration = Duration::from_secs(2);

impl Runtime {
    /// Soon starts to run the background work of the components that have the grant for it.
    pub fn start_background_work(self: &Arc<Self>) {
        self.catalog().loader.spawn(supervise(Arc::downgrade(self), self.home().clone()));
    }
}

async fn supervise(runtime: Weak<Runtime>, home: Home) {
    tokio::time::sleep(START_AFTER).await;
    let (wake, mut woken) = mpsc::unbounded_channel();
    let _watcher = hear_requests(&home, &wake)
        .inspect_err(|error| tracing::warn!("new background work will wait for a restart: {error}"));
    background::requested(&home).into_iter().for_each(|request| drop(wake.send(request)));

    let mut workers = HashMap::<(String, Job), Arc<Notify>>::new();
    while let Some(request) = woken.recv().await {
        let Some(alive) = runtime.upgrade() else { return };
        if let Some(worker) = workers.get(&request) {
            worker.notify_one();
        } else {
            let signal = Arc::clone(workers.entry(request.clone()).or_default());
            alive.catalog().loader.spawn(worker::run(runtime.clone(), request, signal, alive.catalog().subscribe()));
        }
    }
}

/// Sends each component and job whose file is written, by this process or another.
fn hear_requests(home: &Home, wake: &mpsc::UnboundedSender<(String, Job)>) -> notify::Result<Box<dyn Watcher + Send>> {
    let handler = || {
        let wake = wake.clone();
        move |event: notify::Result<Event>| {
            let paths = event.map(|event| event.paths).unwrap_or_default();
            paths.iter().filter_map(|path| background::woken_by(path)).for_each(|request| drop(wake.send(request)));
        }
    };
    let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
    let mut watcher: Box<dyn Watcher + Send> = match RecommendedWatcher::new(handler(), config.clone()) {
        Ok(native) => Box::new(native),
        Err(_) => Box::new(PollWatcher::new(handler(), config.with_poll_interval(POLL))?),
    };
    let folder = background::folder(home);
    disk::create_private_folder(&folder)?;
    watcher.watch(&folder, RecursiveMode::NonRecursive)?;
    Ok(watcher)
}

//! Keeps the catalog in step with the disk.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::watch;
use tokio::task::{JoinSet, spawn_blocking};
use toolcrib_model::{Config, Connected, Digest, Lock, Skipped};

use super::assemble::{Assembly, DescribeOutcomes};
use super::code::Location;
use super::discover::{DropIn, discover};
use super::follow::{ConfigFollower, Reading};
use super::revocation::Outstanding;
use super::watch::Watcher;
use super::{Code, DescribeOutcome, Loader, Policy, Problem, Snapshot};
use crate::servers::{self, Registration};

/// How often a fault is tried again. What mends one, such as a folder coming back, need not be a change to the home.
const RETRY: Duration = Duration::from_secs(1);

/// What the command line says in place of the config.
#[derive(Default)]
pub struct Overrides {
    /// Unless it is empty.
    pub workspace: Vec<PathBuf>,
    pub read_only: bool,
}

pub struct Reloader {
    overrides: Overrides,
    /// The overriding workspace, as `toolcrib workspace` has changed it.
    workspace: Vec<PathBuf>,
    loader: Arc<Loader>,
    config: ConfigFollower,
    reading: Reading,
    policy: Policy,
    outstanding: Outstanding,
    registration: Option<Arc<Registration>>,
    /// A command's request that the next snapshot answers, and the last one that was answered.
    request: Option<u64>,
    confirmed: u64,
    drop_ins: Vec<DropIn>,
    outcomes: DescribeOutcomes,
    /// Code that should be described, and has not been started on.
    wanted: Vec<Arc<Code>>,
    published: watch::Sender<Arc<Snapshot>>,
}

impl Reloader {
    /// Publishes the first snapshot. At start-up there is no last good config, so a bad one is an error.
    pub fn start(
        overrides: Overrides,
        loader: Arc<Loader>,
        registration: Option<Arc<Registration>>,
        published: watch::Sender<Arc<Snapshot>>,
    ) -> Result<Self> {
        let (host, _lock) = (&loader.host, Lock::to_read(&loader.host.home));
        let request = servers::requested(&host.home).ok();
        let config = Config::load(&host.home, &toolcrib_capabilities::keys())?;
        let workspace = Connected::load(&host.home)?.workspace_for(&host.home, &overrides.workspace);
        let mut reloader = Self {
            policy: Policy::new(host, overrides.apply_to(&config), &workspace)?,
            config: ConfigFollower::new(config),
            overrides,
            workspace,
            loader,
            reading: Reading::default(),
            outstanding: Outstanding::default(),
            registration,
            request,
            confirmed: 0,
            drop_ins: Vec::new(),
            outcomes: DescribeOutcomes::new(),
            wanted: Vec::new(),
            published,
        };
        reloader.scan();
        reloader.publish();
        Ok(reloader)
    }

    /// Runs for the life of the server. `watcher` must have been watching since before `start`.
    pub async fn run(mut self, mut watcher: Watcher) -> Result<()> {
        let changes = watcher.changes();
        let mut describing = JoinSet::<(Digest, DescribeOutcome)>::new();
        loop {
            for code in self.wanted.drain(..) {
                let loader = Arc::clone(&self.loader);
                describing.spawn(async move { (code.digest.clone(), loader.describe(&code).await) });
            }
            let has_faults = self.reading.retry || self.request.is_some() || !self.policy.problems.is_empty();
            let reason_to_reload = async {
                tokio::select! {
                    () = changes.begun() => {}
                    () = tokio::time::sleep(RETRY), if has_faults => {}
                }
            };
            tokio::select! {
                Some(described) = describing.join_next() => {
                    let (digest, outcome) = described?;
                    self.outcomes.entry(digest).and_modify(|(_, known)| *known = Some(outcome));
                }
                () = reason_to_reload => {
                    changes.settled().await;
                    let reload = move || {
                        watcher.refresh();
                        self.reload();
                        (self, watcher)
                    };
                    (self, watcher) = spawn_blocking(reload).await?;
                }
            }
            self.publish();
        }
    }

    fn reload(&mut self) {
        let (host, _lock) = (&self.loader.host, Lock::to_read(&self.loader.host.home));
        let request = servers::requested(&host.home);
        self.reading = self.config.read(host);
        match Connected::load(&host.home) {
            Ok(connected) => self.workspace = connected.workspace_for(&host.home, &self.overrides.workspace),
            Err(error) => self.failed_to_read(&error),
        }
        let (config, resident) = (self.overrides.apply_to(&self.config.applied), self.policy.resident.clone());
        self.policy = Policy::despite_faults(&self.loader.host, config, &self.workspace, resident);
        self.scan();
        self.reading.retry |= request.is_err();
        self.request = request.ok().filter(|_| !self.reading.unread);
    }

    fn failed_to_read(&mut self, error: &anyhow::Error) {
        let problem = self.reading.problem.take().or(Some(format!("{error:#}")));
        self.reading = Reading { problem, retry: true, unread: true };
    }

    fn scan(&mut self) {
        match discover(&self.loader.host, &self.loader.cache) {
            Ok(drop_ins) => self.drop_ins = drop_ins,
            Err(error) => self.failed_to_read(&error),
        }
        let mut known = std::mem::take(&mut self.outcomes);
        for DropIn { name, path, digest } in &self.drop_ins {
            let Ok(digest) = digest else { continue };
            // Bytes that are switched off or not approved are not even compiled.
            let table = self.policy.config.components.get(name);
            let unwanted = table.is_some_and(|table| {
                table.enabled == Some(false) || table.sha256.as_ref().is_some_and(|pin| pin != digest)
            });
            if unwanted || self.outcomes.contains_key(digest) {
                continue;
            }
            let same_file = |(code, _): &(Arc<Code>, _)| matches!(&code.location, Location::File(old) if old == path);
            let entry = known.remove(digest).filter(same_file).unwrap_or_else(|| {
                let (code, cached) =
                    (Code::new(Location::File(path.clone()), digest.clone()), self.loader.cache.read(digest.as_str()));
                if matches!(cached, None | Some(DescribeOutcome::Broken { certain: false, .. })) {
                    self.wanted.push(Arc::clone(&code));
                }
                (code, cached)
            });
            self.outcomes.insert(digest.clone(), entry);
        }
    }

    fn publish(&mut self) {
        let previous = Arc::clone(&self.published.borrow());
        let mut snapshot = Assembly::run(&self.loader.host, &self.policy, &previous, &self.drop_ins, &self.outcomes);
        snapshot.problems.extend(self.reading.problem.iter().map(|problem| Problem::new(None, problem)));
        for problem in snapshot.problems.iter().filter(|problem| !previous.problems.contains(problem)) {
            tracing::warn!("{problem}");
        }
        for (name, component) in &snapshot.components {
            if previous.components.get(name).is_none_or(|old| old.code.digest != component.code.digest) {
                for Skipped { name: export, reason } in &component.description.skipped {
                    tracing::warn!("{}", Problem::new(Some(name), &format!("`{export}` is not served: {reason}")));
                }
            }
        }
        let terms = snapshot.components.values().filter_map(|it| Some((Arc::clone(&it.name), it.kept_terms.clone()?)));
        self.loader.kept.renew(terms.collect());
        self.published.send_replace(Arc::new(snapshot));
        self.outstanding.replace_with(&self.policy);
        let confirm = |request: u64| self.registration.as_ref().is_none_or(|it| it.confirm(request).is_ok());
        if let Some(request) = self.request.take_if(|request| *request == self.confirmed || confirm(*request)) {
            self.confirmed = request;
        }
    }
}

impl Overrides {
    fn apply_to(&self, config: &Config) -> Config {
        let mut config = config.clone();
        config.read_only |= self.read_only;
        config
    }
}

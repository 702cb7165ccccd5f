//! Keeps the catalog in step with the disk.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::watch;
use tokio::task::{JoinSet, spawn_blocking};
use toolcrib_model::{Digest, Lock, Skipped};

use super::assemble::{Assembly, DescribeOutcomes};
use super::code::Location;
use super::discover::{DropIn, discover};
use super::watch::Watcher;
use super::{Code, DescribeOutcome, Loader, Policy, Problem, Snapshot};

pub struct Reloader {
    workspace: Vec<PathBuf>,
    loader: Arc<Loader>,
    /// The last config that was good, and what is wrong with the one on disk.
    policy: Policy,
    config_problem: Option<Problem>,
    drop_ins: Vec<DropIn>,
    outcomes: DescribeOutcomes,
    /// Code that should be described, and has not been started on.
    wanted: Vec<Arc<Code>>,
    published: watch::Sender<Arc<Snapshot>>,
}

impl Reloader {
    /// Publishes the first snapshot. At start-up there is no last good config, so a bad one is an error.
    pub fn start(workspace: &[PathBuf], loader: Arc<Loader>, published: watch::Sender<Arc<Snapshot>>) -> Result<Self> {
        let (host, _lock) = (&loader.host, Lock::to_read(&loader.host.home));
        let mut reloader = Self {
            policy: Policy::new(host, host.config()?, workspace)?,
            workspace: workspace.to_owned(),
            loader,
            config_problem: None,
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
            tokio::select! {
                Some(described) = describing.join_next() => {
                    let (digest, outcome) = described?;
                    self.outcomes.entry(digest).and_modify(|(_, known)| *known = Some(outcome));
                }
                () = changes.begun() => {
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
        let policy = host.config().and_then(|config| Policy::new(host, config, &self.workspace));
        self.config_problem = match policy {
            Ok(policy) => {
                self.policy = policy;
                None
            }
            Err(error) => Some(Problem::new(None, &format!("keeping the last good config: {error:#}"))),
        };
        self.scan();
    }

    fn scan(&mut self) {
        self.drop_ins = discover(&self.loader.host, &self.loader.cache);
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

    fn publish(&self) {
        let previous = Arc::clone(&self.published.borrow());
        let mut snapshot = Assembly::run(&self.loader.host, &self.policy, &previous, &self.drop_ins, &self.outcomes);
        snapshot.problems.extend(self.config_problem.clone());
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
        self.published.send_replace(Arc::new(snapshot));
    }
}

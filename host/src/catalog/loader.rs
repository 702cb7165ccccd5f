//! From bytes to a runnable program and a description, through the cache.

use std::fs::TryLockError;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use tokio::sync::{OnceCell, Semaphore};
use tokio::task::spawn_blocking;

use super::cache::{self, Cache};
use super::compiler::{self, Priority, Rejected};
use super::{Code, Description, Digest};
use crate::capability::Grants;
use crate::config::Timeout;
use crate::dispatch::{self, MOST_INSTANCES, Request};
use crate::failure::Cause;
use crate::home::Home;
use crate::sandbox::{Call, Compiled, Limits, Program, Sandbox};

/// Describing is a matter of milliseconds, and the first tool list waits for it.
const DESCRIBE_TIMEOUT: Timeout = Timeout(Duration::from_secs(5));

/// Components being compiled and described at once. Each compiler already uses every core.
const MOST_DESCRIBING: u32 = 4;

const LOCK_RETRY: Duration = Duration::from_millis(20);

/// What was learnt by running a component with no grants.
#[derive(Clone, Serialize, Deserialize)]
pub enum Finding {
    Described(Arc<Description>),
    Broken {
        reason: String,
        /// False if the machine may have been at fault, so that the next server tries again.
        certain: bool,
    },
}

pub struct Loader {
    home: Home,
    pub(super) cache: Cache,
    /// Made on first use, so that listing tools does not wait for it.
    sandbox: OnceCell<Arc<Sandbox>>,
    describing: Semaphore,
}

impl Loader {
    pub fn new(home: &Home) -> Arc<Self> {
        let describing = Semaphore::new(MOST_DESCRIBING as usize);
        Arc::new(Self { home: home.clone(), cache: Cache::new(home), sandbox: OnceCell::new(), describing })
    }

    async fn sandbox(&self) -> Result<Arc<Sandbox>> {
        let home = self.home.clone();
        let create =
            async || spawn_blocking(move || Sandbox::new(&home, MOST_INSTANCES + MOST_DESCRIBING)).await?.map(Arc::new);
        self.sandbox.get_or_try_init(create).await.cloned()
    }

    /// The code, ready to run. If the caller stops waiting, the work goes on for the next one.
    pub async fn program(self: &Arc<Self>, code: &Arc<Code>) -> Result<Arc<Program>> {
        if let Some(program) = code.program.get() {
            return Ok(Arc::clone(program));
        }
        let (loader, code) = (Arc::clone(self), Arc::clone(code));
        tokio::spawn(async move { code.program.get_or_try_init(|| loader.load(&code)).await.cloned() }).await?
    }

    async fn load(&self, code: &Code) -> Result<Arc<Program>> {
        let sandbox = self.sandbox().await?;
        let path = self.cache.code_path(&code.digest, &sandbox.fingerprint());
        let mut uncached = None;
        if !is_intact(&path).await {
            // `toolcrib call` shows a notice between these two lines.
            tracing::info!(component = code.name(), "compiling");
            let _done = Compiling(code);
            let _lock = self.lock(code).await;
            if !is_intact(&path).await {
                match self.compile_into(&path, code, Priority::Now).await {
                    Ok(()) => {}
                    Err(error) if error.is::<Rejected>() => return Err(error),
                    Err(error) => {
                        uncached = Some(compiler::compile(code, Priority::Now, Stdio::piped()).await?);
                        tracing::warn!(
                            "cannot write to {}, so every start compiles again: {error:#}",
                            self.home.cache().display()
                        );
                    }
                }
            }
        }
        let link = move || sandbox.link(&uncached.as_deref().map_or(Compiled::File(&path), Compiled::Bytes));
        spawn_blocking(link).await?
    }

    async fn compile_into(&self, path: &Path, code: &Code, priority: Priority) -> Result<()> {
        let staged = self.cache.stage()?;
        tracing::debug!(digest = code.digest.as_str(), "compiling");
        compiler::compile(code, priority, staged.reopen()?.into()).await?;
        staged.persist(path)?;
        Ok(())
    }

    /// Waits while another server compiles the same code.
    async fn lock(&self, code: &Code) -> Option<std::fs::File> {
        let file = self.cache.lock_file(code.digest.as_str())?;
        while let Err(TryLockError::WouldBlock) = file.try_lock() {
            tokio::time::sleep(LOCK_RETRY).await;
        }
        Some(file)
    }

    /// Fills the cache with otherwise idle processor time, so that first calls are quick too.
    pub async fn warm(&self, codes: &[Arc<Code>]) -> Result<()> {
        // Not each code's own lock: a call must never wait behind work at the lowest priority.
        let Some(_lock) = self.cache.lock_file("warming").filter(|file| file.try_lock().is_ok()) else { return Ok(()) };
        let fingerprint = self.sandbox().await?.fingerprint();
        for code in codes {
            let path = self.cache.code_path(&code.digest, &fingerprint);
            let in_hand = self.cache.lock_file(code.digest.as_str()).is_some_and(|file| file.try_lock().is_err());
            if !in_hand && !path.exists() {
                self.compile_into(&path, code, Priority::Background).await?;
            }
        }
        self.cache.prune();
        Ok(())
    }

    /// What the component says about itself, from the cache or by compiling and running it.
    pub async fn describe(self: &Arc<Self>, code: &Arc<Code>) -> Finding {
        if let Some(known @ (Finding::Described(_) | Finding::Broken { certain: true, .. })) =
            self.cache.read(code.digest.as_str())
        {
            return known;
        }
        let described = self.description_text(code).await.and_then(|text| {
            Description::parse(&text)
                .map_err(|error| anyhow!(Rejected(format!("{error:#}; only its author can fix that"))))
        });
        let finding = match described {
            Ok(description) => Finding::Described(Arc::new(description)),
            Err(error) => Finding::Broken { reason: format!("{error:#}"), certain: error.is::<Rejected>() },
        };
        self.cache.write(code.digest.as_str(), &finding);
        finding
    }

    /// What bytes that may no longer be at hand said about themselves.
    pub fn cached_description(&self, digest: &Digest) -> Option<Arc<Description>> {
        match self.cache.read(digest.as_str())? {
            Finding::Described(description) => Some(description),
            Finding::Broken { .. } => None,
        }
    }

    /// The description as the component wrote it.
    pub async fn description_text(self: &Arc<Self>, code: &Arc<Code>) -> Result<String> {
        let _turn = self.describing.acquire().await?;
        let program = self.program(code).await?;
        let (linked, source) = (Arc::clone(&program), Arc::clone(code));
        let describe_plain =
            move || linked.plain().map(|exports| Ok(exports.describe(&source.bytes()?).map_err(Rejected)?));
        if let Some(described) = spawn_blocking(describe_plain).await? {
            return described;
        }
        let grants = Grants { limits: Limits { timeout: DESCRIBE_TIMEOUT, ..Limits::default() }, ..Grants::default() };
        let call = Call::new("describe".into(), Arc::new(grants), Request::default(), None);
        let running = Arc::clone(&call);
        match dispatch::run(&call, async move { program.describe(&running).await }).await {
            Ok(text) => Ok(text),
            Err(failure) if failure.cause == Cause::TimedOut => {
                bail!(
                    "it did not describe itself within {DESCRIBE_TIMEOUT}; `describe` must return at once, using no grants"
                )
            }
            Err(failure) => bail!("it failed to describe itself: {}", crate::text::shorten(&failure.message, 1000)),
        }
    }
}

/// Logs the end of a compile, however it ends.
struct Compiling<'a>(&'a Code);

impl Drop for Compiling<'_> {
    fn drop(&mut self) {
        tracing::info!(component = self.0.name(), "done compiling");
    }
}

async fn is_intact(path: &Path) -> bool {
    let path = path.to_owned();
    spawn_blocking(move || cache::is_intact(&path)).await.unwrap_or(false)
}

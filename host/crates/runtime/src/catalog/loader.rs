//! From bytes to a runnable program and a description, through the cache.

use std::fs::TryLockError;
use std::path::Path;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use tokio::sync::{OnceCell, Semaphore};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio_util::sync::CancellationToken;
use toolcrib_model::{Cause, Description, Digest, Limits, Timeout, text};
use toolcrib_sandbox::{Call, Compiled, Program, Request, Sandbox};

use super::Code;
use super::cache::{self, Cache};
use super::code::Location;
use super::compiler::{self, Priority, Rejected};
use super::package::read_package;
use crate::admission::MAX_INSTANCES;
use crate::kept::{KeptInstances, MAX_KEPT};
use crate::{Host, Observer, schedule};

/// Describing is a matter of milliseconds, and the first tool list waits for it.
const DESCRIBE_TIMEOUT: Timeout = Timeout(Duration::from_secs(5));

/// Components being compiled and described at once. Each compiler already uses every core.
const MAX_DESCRIBING: u32 = 4;

const LOCK_RETRY: Duration = Duration::from_millis(20);

/// What was learnt by running a component with no grants.
#[derive(Clone, Serialize, Deserialize)]
pub enum DescribeOutcome {
    /// It can be served.
    Described(Arc<Description>),
    /// It cannot.
    Broken {
        /// What the operator is told.
        reason: String,
        /// False if the machine may have been at fault, so that the next server tries again.
        certain: bool,
    },
}

/// Compiles, links and describes components, through the home's cache.
pub struct Loader {
    pub(crate) host: Host,
    pub(crate) observers: Vec<Arc<dyn Observer>>,
    /// Ends the tasks that `spawn` has started.
    pub(super) closed: CancellationToken,
    pub(super) cache: Cache,
    /// The JavaScript engine, if the program has one.
    pub(super) engine: Option<Arc<Code>>,
    pub(crate) kept: Arc<KeptInstances>,
    /// Made on first use, so that listing tools does not wait for it.
    sandbox: OnceCell<Arc<Sandbox>>,
    describing: Semaphore,
}

impl Loader {
    /// A loader on its own, for looking at components without serving them.
    pub fn new(host: &Host) -> Arc<Self> {
        Self::observed(host.clone(), Vec::new())
    }

    pub(crate) fn observed(host: Host, observers: Vec<Arc<dyn Observer>>) -> Arc<Self> {
        let (cache, describing) = (Cache::new(&host.home), Semaphore::new(MAX_DESCRIBING as usize));
        let engine = |(bytes, digest)| Code::new(Location::Embedded("the JavaScript engine", bytes), digest);
        Arc::new(Self {
            engine: host.engine.clone().map(engine),
            kept: Arc::default(),
            host,
            observers,
            closed: CancellationToken::new(),
            cache,
            sandbox: OnceCell::new(),
            describing,
        })
    }

    /// Starts a task that ends with the runtime, if not before.
    pub(crate) fn spawn<T: Send + 'static>(
        &self,
        task: impl Future<Output = T> + Send + 'static,
    ) -> JoinHandle<Option<T>> {
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(task))
    }

    async fn sandbox(&self) -> Result<Arc<Sandbox>> {
        let create =
            || Sandbox::new(MAX_INSTANCES + MAX_DESCRIBING + MAX_KEPT, toolcrib_capabilities::link).map(Arc::new);
        let create = async || spawn_blocking(create).await?;
        self.sandbox.get_or_try_init(create).await.cloned()
    }

    /// The code, ready to run. If the caller stops waiting, the work goes on for the next one.
    pub async fn program(self: &Arc<Self>, code: &Arc<Code>) -> Result<Arc<Program>> {
        if let Some(program) = code.program.get() {
            return Ok(Arc::clone(program));
        }
        let (loader, code) = (Arc::clone(self), Arc::clone(code));
        let load = async move { code.program.get_or_try_init(|| loader.load(&code)).await.cloned() };
        self.spawn(load).await?.ok_or_else(|| anyhow!("the runtime has been dropped"))?
    }

    async fn load(&self, code: &Arc<Code>) -> Result<Arc<Program>> {
        if code.is_package() { self.load_package(code).await } else { self.load_component(code).await }
    }

    pub(super) async fn load_component(&self, code: &Arc<Code>) -> Result<Arc<Program>> {
        let sandbox = self.sandbox().await?;
        let path = self.cache.code_path(&code.digest, &sandbox.fingerprint());
        let mut uncached = None;
        if !is_intact(&path).await {
            tracing::info!(component = code.name(), "compiling");
            self.observers.iter().for_each(|observer| observer.compiling(code.name(), false));
            let compiled = self.compile(&path, code).await;
            self.observers.iter().for_each(|observer| observer.compiling(code.name(), true));
            tracing::info!(component = code.name(), "done compiling");
            uncached = compiled?;
        }
        let link = move || sandbox.link(&uncached.as_deref().map_or(Compiled::File(&path), Compiled::Bytes));
        spawn_blocking(link).await?
    }

    /// Compiles into the cache, or returns the compiled code if the cache cannot be written.
    async fn compile(&self, path: &Path, code: &Arc<Code>) -> Result<Option<Vec<u8>>> {
        let _lock = self.lock(code).await;
        if is_intact(path).await {
            return Ok(None);
        }
        match self.compile_into(path, code, Priority::Now).await {
            Err(error) if !error.is::<Rejected>() => {
                let compiled = compiler::compile(self.host.helper.as_deref(), code, Priority::Now, None).await?;
                let cache = self.host.home.cache();
                tracing::warn!("cannot write to {}, so every start compiles again: {error:#}", cache.display());
                Ok(Some(compiled))
            }
            cached => cached.map(|()| None),
        }
    }

    async fn compile_into(&self, path: &Path, code: &Arc<Code>, priority: Priority) -> Result<()> {
        let staged = self.cache.stage()?;
        tracing::debug!(digest = code.digest.as_str(), "compiling");
        compiler::compile(self.host.helper.as_deref(), code, priority, Some(staged.reopen()?)).await?;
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
    pub(super) async fn warm(&self, codes: &[Arc<Code>]) -> Result<()> {
        // Not each code's own lock: a call must never wait behind work at the lowest priority.
        let Some(_lock) = self.cache.lock_file("warming").filter(|file| file.try_lock().is_ok()) else { return Ok(()) };
        let fingerprint = self.sandbox().await?.fingerprint();
        for code in codes.iter().filter_map(|code| if code.is_package() { self.engine.as_ref() } else { Some(code) }) {
            let path = self.cache.code_path(&code.digest, &fingerprint);
            let being_compiled =
                self.cache.lock_file(code.digest.as_str()).is_some_and(|file| file.try_lock().is_err());
            if !being_compiled && !path.exists() {
                self.compile_into(&path, code, Priority::Background).await?;
            }
        }
        self.cache.prune();
        Ok(())
    }

    /// What the component says about itself, from the cache or by compiling and running it.
    pub async fn describe(self: &Arc<Self>, code: &Arc<Code>) -> DescribeOutcome {
        if let Some(known @ (DescribeOutcome::Described(_) | DescribeOutcome::Broken { certain: true, .. })) =
            self.cache.read(code.digest.as_str())
        {
            return known;
        }
        let described = self.description_text(code).await.and_then(|text| {
            Description::parse(&text, &toolcrib_capabilities::keys())
                .map_err(|error| anyhow!(Rejected(format!("{error:#}; only its author can fix that"))))
        });
        let outcome = match described {
            Ok(description) => DescribeOutcome::Described(Arc::new(description)),
            Err(error) => DescribeOutcome::Broken { reason: format!("{error:#}"), certain: error.is::<Rejected>() },
        };
        self.cache.write(code.digest.as_str(), &outcome);
        outcome
    }

    /// The cached description of a version whose file may be gone.
    pub fn cached_description(&self, digest: &Digest) -> Option<Arc<Description>> {
        match self.cache.read(digest.as_str())? {
            DescribeOutcome::Described(description) => Some(description),
            DescribeOutcome::Broken { .. } => None,
        }
    }

    /// The description as the component wrote it.
    pub async fn description_text(self: &Arc<Self>, code: &Arc<Code>) -> Result<String> {
        let _turn = self.describing.acquire().await?;
        if code.is_package() {
            return read_package(code, |package| Ok(package.manifest.description.to_string())).await;
        }
        let program = self.program(code).await?;
        let (linked, code) = (Arc::clone(&program), Arc::clone(code));
        let from_types = move || code.bytes().map(|bytes| linked.describe_from_types(&bytes));
        if let Some(described) = spawn_blocking(from_types).await?? {
            return Ok(described.map_err(Rejected)?);
        }
        let grants = toolcrib_capabilities::no_grants(Limits { timeout: DESCRIBE_TIMEOUT, ..Limits::default() });
        let call = Call::new("describe".into(), Arc::new(grants), Request::default(), None);
        let running = Arc::clone(&call);
        match schedule::run(&call, async move { program.describe(&running).await }).await {
            Ok(text) => Ok(text),
            Err(failure) if failure.cause == Cause::TimedOut => {
                bail!(
                    "it did not describe itself within {DESCRIBE_TIMEOUT}; `describe` must return at once, using no grants"
                )
            }
            Err(failure) => bail!("it failed to describe itself: {}", text::shorten(&failure.message, 1000)),
        }
    }
}

async fn is_intact(path: &Path) -> bool {
    let path = path.to_owned();
    spawn_blocking(move || cache::is_intact(&path)).await.unwrap_or(false)
}

//! Wasmtime: loading compiled code, and running it in a fresh instance for each call, or in a kept one.
//!
//! An instance reaches only what the caller of [`Sandbox::new`] links. This crate knows no capability by name.

mod backlog;
mod call;
mod captured;
mod clock;
pub mod engine;
mod format;
mod grants;
mod instance;
mod memory;
mod program;
mod request;
mod spent;
mod state;
mod stdio;
mod ticker;
mod trap;
pub mod wit;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use wasmtime::Engine;
use wasmtime::component::{Component, Linker};

pub use self::backlog::Backlog;
pub use self::call::{Call, CurrentCall, ToolCaller};
pub use self::format::package::Archive;
pub use self::format::worker::{Job, Plan};
pub use self::grants::{Grant, Grants};
pub use self::instance::KeptInstance;
use self::instance::Launcher;
pub use self::memory::ServerMemory;
pub use self::program::Program;
pub use self::request::{Event, MAX_DEPTH, Protocol, Request, new_id};
use self::spent::Spent;
pub use self::state::State;
use self::ticker::Ticker;

/// Adds the capabilities' interfaces to a linker that has WASI.
pub type Link = fn(&mut Linker<State>) -> wasmtime::Result<()>;

/// Code from this binary's own compiler. Loading it runs it natively, so nothing else may be passed.
pub enum Compiled<'a> {
    /// A cache entry whose checksum has been verified.
    File(&'a Path),
    Bytes(&'a [u8]),
}

pub struct Sandbox {
    pooled: Option<Backend>,
    on_demand: Backend,
    link: Link,
    ticker: Arc<Ticker>,
    spent: Arc<Spent>,
}

struct Backend {
    engine: Engine,
    linker: OnceLock<Linker<State>>,
}

impl Sandbox {
    /// `instances` is the most that will ever be alive at once: a pool fails when full.
    pub fn new(instances: u32, link: Link) -> Result<Self> {
        let (pooled, on_demand) = (engine::pooled(instances + spent::MAX_WAITING), engine::on_demand()?);
        let engines: Vec<_> = pooled.iter().chain([&on_demand]).cloned().collect();
        let ticker = Arc::new(Ticker::start(move || engines.iter().for_each(Engine::increment_epoch))?);
        let backend = |engine| Backend { engine, linker: OnceLock::new() };
        Ok(Self { pooled: pooled.map(backend), on_demand: backend(on_demand), link, ticker, spent: Arc::default() })
    }

    /// Names the compiled code that this sandbox can run.
    pub fn fingerprint(&self) -> String {
        engine::fingerprint(&self.on_demand.engine)
    }

    pub fn link(&self, code: &Compiled) -> Result<Arc<Program>> {
        let pooled = self.pooled.as_ref().and_then(|backend| Some((backend, backend.load(code).ok()?)));
        let (backend, component) = match pooled {
            Some(fits) => fits,
            None => (&self.on_demand, self.on_demand.load(code)?),
        };
        let linked = backend.linker(self.link).instantiate_pre(&component).map_err(|error| {
            anyhow!("it needs an import that toolcrib does not provide; build it without that, or compose it with a component that exports it ({error:#})")
        })?;
        let launcher =
            Launcher { linked, archive: None, ticker: Arc::clone(&self.ticker), spent: Arc::clone(&self.spent) };
        Ok(Arc::new(Program::new(launcher)))
    }
}

impl Backend {
    #[expect(unsafe_code, reason = "Wasmtime cannot check compiled code")]
    fn load(&self, code: &Compiled) -> wasmtime::Result<Component> {
        // SAFETY: the bytes come from our own compiler process, directly or through the cache, which is
        // private to the user, can never be granted, and whose files are replaced and never rewritten.
        unsafe {
            match code {
                Compiled::File(path) => Component::deserialize_file(&self.engine, path),
                Compiled::Bytes(bytes) => Component::deserialize(&self.engine, bytes),
            }
        }
    }

    fn linker(&self, link: Link) -> &Linker<State> {
        self.linker.get_or_init(|| {
            let mut linker = Linker::new(&self.engine);
            // Sockets are linked with the rest of WASI, and stay closed: nothing ever opens them.
            let parts = [wasmtime_wasi::p2::add_to_linker_async, format::package::link, link];
            let linked = parts.iter().try_for_each(|add| add(&mut linker));
            linked.map(|()| linker).expect("no interface is linked twice")
        })
    }
}

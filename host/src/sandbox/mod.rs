//! Wasmtime: loading compiled code, and running it in a fresh instance for each call.

mod call;
pub mod engine;
mod limits;
mod plain;
mod program;
mod provider;
mod resident;
mod spent;
mod state;
mod streams;
mod ticker;
mod trap;
pub mod wit;

use std::fs::File;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail};
use wasmtime::Engine;
use wasmtime::component::{Component, Linker};

pub use self::call::Call;
pub use self::limits::Limits;
pub use self::program::Program;
use self::resident::Resident;
pub use self::spent::sweep;
pub use self::state::State;
use self::ticker::Ticker;
use crate::capability;
use crate::home::Home;

/// Code from this binary's own compiler. Loading it runs it natively, so nothing else may be passed.
pub enum Compiled<'a> {
    /// A cache entry whose checksum has been verified.
    File(&'a Path),
    Bytes(&'a [u8]),
}

pub struct Sandbox {
    pooled: Option<Runtime>,
    on_demand: Runtime,
    ticker: Arc<Ticker>,
    resident: Arc<Resident>,
    empty_folder: Arc<File>,
}

struct Runtime {
    engine: Engine,
    linker: OnceLock<Linker<State>>,
}

impl Sandbox {
    /// `instances` is the most that will ever be alive at once: a pool fails when full.
    pub fn new(home: &Home, instances: u32) -> Result<Self> {
        let (pooled, on_demand) = (engine::pooled(instances + spent::MOST), engine::on_demand()?);
        let engines: Vec<_> = pooled.iter().chain([&on_demand]).cloned().collect();
        let resident = Arc::new(Resident::default());
        let idle = Arc::clone(&resident);
        let ticker = Ticker::start(move || engines.iter().for_each(Engine::increment_epoch), move || idle.trim())?;
        let runtime = |engine| Runtime { engine, linker: OnceLock::new() };
        Ok(Self {
            pooled: pooled.map(runtime),
            on_demand: runtime(on_demand),
            ticker: Arc::new(ticker),
            resident,
            empty_folder: Arc::new(empty_folder(home).context("cannot make an empty folder for sandboxes")?),
        })
    }

    /// Names the compiled code that this sandbox can run.
    pub fn fingerprint(&self) -> String {
        engine::fingerprint(&self.on_demand.engine)
    }

    pub fn link(&self, code: &Compiled) -> Result<Arc<Program>> {
        let pooled = self.pooled.as_ref().and_then(|runtime| Some((runtime, runtime.load(code).ok()?)));
        let (runtime, component) = match pooled {
            Some(fits) => fits,
            None => (&self.on_demand, self.on_demand.load(code)?),
        };
        let linked = runtime.linker().instantiate_pre(&component).or_else(|error| {
            let text = format!("{error:#}");
            let import = text.split('`').nth(1).unwrap_or_default();
            if import.starts_with("wasi:") && import.contains("@0.3") {
                bail!("it imports `{import}`, but toolcrib serves WASI 0.2; build it for wasm32-wasip2");
            }
            Err(anyhow!("it needs the import `{import}`, which toolcrib does not provide; build it without that, or compose it with a component that exports it ({})", error.root_cause()))
        })?;
        let program = Arc::new(Program::new(linked, Arc::clone(&self.ticker), Arc::clone(&self.empty_folder)));
        if let Compiled::File(_) = code {
            self.resident.add_mapped(&program);
        }
        Ok(program)
    }
}

impl Runtime {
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

    fn linker(&self) -> &Linker<State> {
        self.linker.get_or_init(|| {
            let mut linker = Linker::new(&self.engine);
            capability::link(&mut linker).expect("no interface is linked twice");
            linker
        })
    }
}

/// A handle to a folder that has been removed, so that nothing can ever appear in it.
fn empty_folder(home: &Home) -> std::io::Result<File> {
    let folder = tempfile::tempdir().or_else(|_| tempfile::tempdir_in(home.data()))?;
    Ok(cap_std::fs::Dir::open_ambient_dir(folder.path(), cap_std::ambient_authority())?.into_std_file())
}

//! Loading packages, which all run on the one compiled JavaScript engine.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::task::spawn_blocking;
use toolcrib_model::package::Package;
use toolcrib_model::{Denial, Failure, Limits};
use toolcrib_sandbox::{Archive, Call, Program, Request};

use super::compiler::Rejected;
use super::{Code, Loader};
use crate::schedule;

const NO_ENGINE: &str =
    "this binary was built without the JavaScript engine; install Python 3 with pip, and build it again";

/// Runs `read` on the package that has this code's digest.
pub(super) async fn read_package<T: Send + 'static>(
    code: &Arc<Code>,
    read: impl FnOnce(Package) -> Result<T> + Send + 'static,
) -> Result<T> {
    let code = Arc::clone(code);
    spawn_blocking(move || {
        let bytes = code.bytes()?;
        let package = Package::parse(&bytes).map_err(|error| Rejected(error.to_string()))?;
        read(package.context("the file changed while it was being loaded; try again")?)
    })
    .await?
}

impl Loader {
    pub(super) async fn load_package(&self, code: &Arc<Code>) -> Result<Arc<Program>> {
        let cache = self.host.home.cache();
        let archive = read_package(code, move |package| archive(&package, &cache)).await?;
        Ok(Arc::new(self.engine().await?.running(archive)))
    }

    async fn engine(&self) -> Result<&Arc<Program>> {
        let engine = self.engine.as_ref().context(NO_ENGINE)?;
        engine.program.get_or_try_init(|| self.load_component(engine)).await
    }

    /// Compiles the JavaScript engine, unless that has been done.
    pub async fn prepare_engine(&self) -> Result<()> {
        self.engine().await.map(drop)
    }

    /// Starts a package that has no description yet, and returns what its engine reports, as JSON, with its denials.
    /// It reaches nothing but the folder `scratch`, and has the variables `env`.
    pub async fn probe(
        &self,
        package: &Package<'_>,
        (scratch, env): (&Path, Vec<(String, String)>),
        limits: Limits,
    ) -> Result<(Result<String, Failure>, Vec<Denial>)> {
        let program = self.engine().await?.running(archive(package, &self.host.home.cache())?);
        let grants = toolcrib_capabilities::scratch_grants(limits, scratch, env);
        let call = Call::new("probe".into(), Arc::new(grants), Request::default(), None);
        let running = Arc::clone(&call);
        let outcome = schedule::run(&call, async move { program.describe(&running).await }).await;
        Ok((outcome, call.denials.take().0))
    }
}

/// The installed file could be rewritten in place, so instances read from a copy that has no name.
fn archive(package: &Package, cache: &Path) -> Result<Archive> {
    let copy = || {
        let mut file = tempfile::tempfile_in(cache).or_else(|_| tempfile::tempfile())?;
        file.write_all(package.archive).map(|()| file)
    };
    Ok(Archive::new(serde_json::to_string(&package.manifest.start)?, copy().context("cannot write a temporary file")?))
}

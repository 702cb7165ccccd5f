//! The science build: the python component with numpy, pandas and matplotlib, installed in the home.
//!
//! It stands in for the built-in component's code and tool descriptions. The name and the default grants stay those
//! of the built-in one, so installing it never widens what a script may reach.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use toolcrib_model::{Description, Digest, Home, disk, versioned};
use toolcrib_runtime::{Code, Host, Loader, Standard};

/// The standard component that it replaces.
pub const COMPONENT: &str = "python";

pub const REINSTALL: &str = "run scripts/install-science again, or `toolcrib science remove`";

const VERSION: u32 = 1;

/// `installed.json`, beside the component's file.
#[derive(Serialize, Deserialize)]
pub struct Installed {
    version: u32,
    /// The release of toolcrib that installed it.
    pub release: String,
    digest: Digest,
    /// As the component wrote it, so that listing tools need not run it.
    description: serde_json::Value,
}

fn code_file(home: &Home) -> PathBuf {
    home.data().join("science").join(COMPONENT).with_extension("wasm")
}

fn record_file(home: &Home) -> PathBuf {
    code_file(home).with_file_name("installed.json")
}

impl Installed {
    pub fn load(home: &Home) -> Result<Option<Self>> {
        let installed = versioned::load(&record_file(home), VERSION, "the built-in Python is served instead")?;
        ensure!(installed.is_none() || code_file(home).is_file(), "{} is missing", code_file(home).display());
        Ok(installed)
    }

    /// Reads the whole component, so servers leave this to the compiler.
    pub fn verify(&self, home: &Home) -> Result<()> {
        let file = code_file(home);
        let is_intact = Code::from_file(&file).is_ok_and(|code| code.digest == self.digest);
        ensure!(is_intact, "{} is not the file that was installed", file.display());
        Ok(())
    }

    /// What is served in place of `built_in`.
    pub fn replacing(&self, home: &Home, built_in: &Standard) -> Result<Standard> {
        let mut description = Description::parse(&self.description.to_string(), &toolcrib_capabilities::keys())?;
        let names = |of: &Description| of.tools.iter().map(|tool| tool.name.clone()).collect::<Vec<_>>();
        ensure!(
            names(&description) == names(&built_in.description),
            "it is not a build of the `{COMPONENT}` component; `toolcrib install` adds other components"
        );
        description.grants = built_in.description.grants.clone();
        let file = Some((code_file(home), self.digest.clone()));
        Ok(Standard { name: built_in.name, code: None, file, description: Arc::new(description) })
    }
}

/// Compiles the component into the home's cache, and only then lets it replace the built-in one.
pub async fn install(host: &Host, file: &Path) -> Result<()> {
    let (code, loader) = (Code::from_file(file)?, Loader::new(host));
    let description = serde_json::from_str(&loader.description_text(&code).await?)?;
    let release = env!("CARGO_PKG_VERSION").to_owned();
    let installed = Installed { version: VERSION, release, digest: code.digest.clone(), description };
    installed.replacing(&host.home, host.standard(COMPONENT).context("this binary has no python component")?)?;

    let (target, bytes) = (code_file(&host.home), code.bytes()?);
    disk::create_private_folder(target.parent().expect("it is in the home"))
        .and_then(|()| disk::write_atomically(&target, &bytes))
        .with_context(|| format!("cannot write {}", target.display()))?;
    versioned::save(&record_file(&host.home), &installed)
}

/// Returns whether it was installed.
pub fn remove(home: &Home) -> Result<bool> {
    let was_installed = record_file(home).exists();
    for file in [record_file(home), code_file(home)] {
        disk::remove_if_present(&file).with_context(|| format!("cannot remove {}", file.display()))?;
    }
    Ok(was_installed)
}

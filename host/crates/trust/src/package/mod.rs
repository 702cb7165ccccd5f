//! Makes a package of an npm server or a JavaScript project: one `.wasm` file, which the built-in engine runs.
//! The only place where any of its code runs meanwhile is the sandbox, with no grants.

mod archive;
mod description;
mod invocation;
mod manifest;
pub mod npm;
mod probe;
mod survey;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use toolcrib_model::package::{NpmRelease, Package, Protocol, Start};
use toolcrib_model::{Description, Home, Permission, Size};
use toolcrib_runtime::Loader;
use toolcrib_runtime::code::LARGEST_FILE;

pub use self::invocation::{Invocation, is_secret_name};
use self::manifest::PackageJson;
pub use self::survey::Limitation;
use self::survey::Survey;

/// What comes with a package, besides its bytes.
#[derive(Default)]
pub struct Extras {
    /// The `env` settings to give it.
    pub settings: Vec<Permission>,
    pub limitations: Vec<Limitation>,
}

/// Packs the files under `root`. The program is in its folder `folder`, which is empty or ends with `/`.
pub(crate) async fn pack(
    loader: &Loader,
    home: &Home,
    (root, folder): (&Path, &str),
    (npm, invocation): (Option<NpmRelease>, &Invocation),
) -> Result<(Vec<u8>, Extras)> {
    let manifest = PackageJson::read(&root.join(folder))?;
    let (protocol, main) = manifest.program(invocation.bin.as_deref())?;
    let mut survey = Survey::new(&manifest, folder);
    let files = archive::zip(root, npm.is_none(), &mut |path, contents| survey.read(path, contents))?;
    let too_large = format!("it is too large: the limit is {}, compressed", Size(LARGEST_FILE));
    ensure!((files.len() as u64) < LARGEST_FILE, too_large);

    let start =
        Start { protocol, main: format!("{folder}{main}"), args: invocation.args.clone(), renamed: BTreeMap::new() };
    let mut package = Package::new(start, npm, &files);
    let probed = probe::run(loader, scratch_folder(home)?.path(), &mut package, invocation, &survey).await?;
    let mut extras = Extras::default();
    package.manifest.description = match protocol {
        Protocol::Module => probed.answer,
        Protocol::Stdio => {
            let grants = survey.suggest(invocation, &probed.needed_secrets);
            extras =
                Extras { settings: invocation.settings(&probed.needed_secrets), limitations: survey.limitations() };
            description::of_server(probed.answer, &manifest.description, grants, &mut package.manifest.start.renamed)?
        }
    };
    Description::parse(&package.manifest.description.to_string(), &toolcrib_capabilities::keys())?;
    Ok((package.to_bytes(), extras))
}

/// The cache clears away what an interrupted command leaves in it.
pub(crate) fn scratch_folder(home: &Home) -> Result<TempDir> {
    TempDir::new_in(home.cache()).or_else(|_| TempDir::new()).context("cannot make a temporary folder")
}

//! `toolcrib update`.

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, bail};
use toolcrib_model::Digest;
use toolcrib_model::package::{Manifest, Package};
use toolcrib_runtime::{Host, Loader};
use toolcrib_trust::package::Invocation;
use toolcrib_trust::source::{Fetching, Source};
use toolcrib_trust::{Configured, Installed, Profile};

use super::approve::approve;
use super::{consent, help, review, terminal};

/// Fetch newer versions of components from npm, an OCI registry or a URL, and review what changed
#[derive(clap::Args)]
#[command(after_help = help::examples("toolcrib update\ntoolcrib update memory"))]
pub struct Update {
    /// The component [default: all of them]
    name: Option<String>,

    /// Approve without asking. A component gets no new grants
    #[arg(long, short)]
    yes: bool,
}

impl Update {
    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        let drop_ins = || Installed::names(host).into_iter().filter(|name| host.standard(name).is_none()).collect();
        let names: Vec<_> = self.name.clone().map_or_else(drop_ins, |name| vec![name]);
        if names.is_empty() {
            terminal::note("no components are installed, and the standard ones are updated with toolcrib itself");
        }
        let (loader, mut updated, mut status) = (Loader::new(host), false, ExitCode::SUCCESS);
        for name in &names {
            match self.update(host, &loader, name).await {
                Ok(changed) => updated |= changed,
                Err(error) => {
                    terminal::error(format!("`{name}` was not updated: {error:#}"));
                    status = ExitCode::FAILURE;
                }
            }
        }
        if updated {
            consent::name_clients_to_restart(&host.home);
        }
        Ok(status)
    }

    async fn update(&self, host: &Host, loader: &Arc<Loader>, name: &str) -> Result<bool> {
        let Installed::DropIn(code) = Installed::find(host, name)? else {
            bail!("it is a standard component, which is updated with toolcrib itself");
        };
        let (config, bytes) = (host.config()?, code.bytes()?);
        // A file that nobody has approved must not say where the next one comes from.
        if Configured::of(host, &config, name).holds_back(&code.digest) {
            bail!("its file has changed; review that first, with `toolcrib approve {name}`");
        }
        let approved = Profile::approved(&host.home, name)?.filter(|approved| approved.sha256 == code.digest);
        let source = match Source::of_newer(approved.as_ref().and_then(|it| it.source.as_deref()), &bytes) {
            Ok(source) => source,
            Err(reason) if self.name.is_some() => bail!(reason),
            Err(reason) => {
                terminal::status("Skipped", format!("{name}: {reason}"));
                return Ok(false);
            }
        };

        let manifest = |bytes: &[u8]| anyhow::Ok(Package::parse(bytes)?.map(|package| package.manifest));
        let old = manifest(&bytes)?;
        let mut invocation =
            Invocation::new(host, &config, name, &[], old.as_ref().map_or(&[], |old| &old.start.args))?;
        invocation.bin = old.as_ref().and_then(|old| old.npm.as_ref()?.bin.clone());
        let fetched =
            review::fetch(&source, &Fetching { home: &host.home, config: &config, loader, invocation: &invocation })
                .await?;
        let tree = |manifest: Option<Manifest>| Some(manifest?.npm?.tree);
        let (old_tree, new_tree) = (tree(old), tree(manifest(&fetched.bytes)?));
        if Digest::of(&fetched.bytes) == code.digest || (old_tree.is_some() && old_tree == new_tree) {
            terminal::status("Unchanged", format!("{name} is up to date, at {}", fetched.origin));
            return Ok(false);
        }

        if let Some((old, new)) = old_tree.zip(new_tree) {
            review::show(&review::section(&format!("Packages that change in {name}"), changed_packages(&old, &new)));
        }
        let mut new = review::fetched_profile(&host.home, loader, name, &fetched).await?;
        new.policy = new.policy.or(approved.and_then(|approved| approved.policy));
        approve(host, loader, name, (&new, Some(&fetched)), self.yes).await?;
        terminal::status("Updated", format!("{name} to {}", fetched.origin));
        Ok(true)
    }
}

/// Each package's name, and its old and new versions. A tree's entries are `VERSION INTEGRITY`, by path.
fn changed_packages(old: &BTreeMap<String, String>, new: &BTreeMap<String, String>) -> Vec<[String; 2]> {
    let paths: BTreeSet<_> = old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path)).collect();
    let row = |path: &String| {
        let [was, is] =
            [old, new].map(|tree| tree.get(path).and_then(|entry| entry.split(' ').next()).unwrap_or("none"));
        [path.rsplit("node_modules/").next().unwrap_or_default().to_owned(), format!("{was} to {is}")]
    };
    paths.into_iter().map(row).collect()
}

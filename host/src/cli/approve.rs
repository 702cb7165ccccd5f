//! `toolcrib approve`.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use toolcrib_runtime::{Host, Loader};
use toolcrib_trust::assess::Assessor;
use toolcrib_trust::data::Data;
use toolcrib_trust::source::Fetched;
use toolcrib_trust::{Configured, Installed, Predecessor, Profile, Replacement, difference};

use super::{consent, review, terminal};

const EXAMPLES: &str = "toolcrib approve weather";

/// Review a component that has changed, and pin its grants to it
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Approve {
    /// The component
    name: String,

    /// Approve without asking. It gets no new grants, and keeps its old ones unless it is unrelated
    #[arg(long, short)]
    yes: bool,
}

impl Approve {
    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        let name = &self.name;
        let Installed::DropIn(code) = Installed::find(host, name)? else {
            bail!("`{name}` is a standard component, and those are never pinned");
        };
        let (config, loader) = (host.config()?, Loader::new(host));
        if Configured::of(host, &config, name).pin.as_ref() == Some(&code.digest) {
            terminal::status("Unchanged", format!("{name} is the file that its grants are pinned to"));
            return Ok(ExitCode::SUCCESS);
        }
        let new = review::profile(&host.home, &loader, name, &code).await?;
        approve(host, &loader, name, (&new, None), self.yes).await?;
        terminal::status("Approved", name);
        consent::name_clients_to_restart(&host.home);
        Ok(ExitCode::SUCCESS)
    }
}

/// Shows how a new version differs, and pins it if the operator agrees. It is in place already unless it was `fetched`.
pub async fn approve(
    host: &Host,
    loader: &Arc<Loader>,
    name: &str,
    (new, fetched): (&Profile, Option<&Fetched>),
    yes: bool,
) -> Result<()> {
    let (config, replacement) = (host.config()?, Replacement::plan(host, loader, name, new).await?);
    let (configured, last) = (replacement.inherited(), Profile::approved(&host.home, name)?);
    let old = match &replacement.predecessor {
        Predecessor::None => last.as_ref(),
        Predecessor::Version(old) => old.as_ref(),
        Predecessor::Unrelated(old) => Some(old),
    };

    let assessor = Assessor::new(host, &config, name, &configured)?;
    let kept = assessor.assess_all(configured.granted.iter().cloned());
    let asks = assessor.assess_all(new.asks().into_iter().filter(|permission| !configured.has(permission)));
    let pinned = configured.pin.as_ref().map_or_else(|| "nothing: any file has its grants".into(), ToString::to_string);
    let title = if old.is_some() { "Changes" } else { "No earlier version is on record, so this is all of it" };
    let source = fetched.map(|fetched| fetched.origin.clone()).unwrap_or_default();
    review::show(
        &[
            review::heading(
                name,
                &new.description,
                &[("pinned to", pinned), ("now", new.sha256.to_string()), ("source", source)],
            ),
            review::difference(title, &difference::between(old, new)),
            review::asks("It keeps", &kept),
            review::asks("It also asks for", &asks),
        ]
        .concat(),
    );

    if let Predecessor::Unrelated(_) = replacement.predecessor {
        terminal::warning("the new file shares no tool with the old, so it will not get its grants or its data");
    } else if Data::of(&host.home, name).exists() {
        terminal::note("the new file takes over the component's data");
    }
    fetched.iter().flat_map(|it| &it.extras.limitations).for_each(|limitation| terminal::warning(&limitation.text));
    if !yes {
        ensure!(terminal::is_interactive(), "nothing was approved; run this at a terminal, or give --yes");
        ensure!(terminal::confirm("Approve the new file?", false)?, "nothing was approved");
    }
    let chosen = if yes { Vec::new() } else { consent::choose(&asks, false)? };

    let settings = fetched.iter().flat_map(|fetched| fetched.extras.settings.iter().cloned());
    let given: Vec<_> = settings.chain(chosen.iter().cloned()).collect();
    let changes = replacement.commit(fetched.map(|fetched| &*fetched.bytes), &given)?;
    changes.iter().for_each(|change| consent::report_data(name, change));
    consent::report(name, &asks, &chosen);
    consent::secrets(host, name, &chosen, Some(new))
}

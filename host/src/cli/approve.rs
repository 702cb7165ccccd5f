//! `toolcrib approve`.

use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use super::{consent, review, terminal};
use crate::catalog::Loader;
use crate::config::Config;
use crate::home::Home;
use crate::trust::data::Data;
use crate::trust::offer::Scales;
use crate::trust::{Edit, Installed, Profile, Standing, difference};

const EXAMPLES: &str = "toolcrib approve weather";

/// Review a component that has changed, and pin its grants to it
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Approve {
    /// The component
    name: String,

    /// Approve without asking. It keeps the grants that it has, and gets no new ones
    #[arg(long, short)]
    yes: bool,
}

impl Approve {
    pub async fn run(self, home: &Home) -> Result<ExitCode> {
        let name = &self.name;
        let Installed::DropIn(code) = Installed::find(home, name)? else {
            bail!("`{name}` is a standard component, and those are never pinned");
        };
        let (config, loader) = (Config::load(home)?, Loader::new(home));
        let standing = Standing::of(home, &config, name);
        if standing.pin.as_ref() == Some(&code.digest) {
            terminal::status("Unchanged", format!("{name} is the file that its grants are pinned to"));
            return Ok(ExitCode::SUCCESS);
        }
        let new = review::profile(home, &loader, name, &code).await?;
        let old = match &standing.pin {
            Some(pin) => Profile::recall(home, &loader, name, pin)?,
            None => Profile::approved(home, name)?,
        };

        let scales = Scales::new(home, &config, name, &standing)?;
        let kept = scales.weigh_all(standing.granted.iter().cloned());
        let asks = scales.weigh_all(new.asks().into_iter().filter(|permission| !standing.has(permission)));
        let pinned =
            standing.pin.as_ref().map_or_else(|| "nothing: any file has its grants".into(), ToString::to_string);
        let title = if old.is_some() { "Changes" } else { "No earlier version is on record, so this is all of it" };
        review::show(
            &[
                review::heading(name, &new.description, &[("pinned to", pinned), ("now", new.sha256.to_string())]),
                review::difference(title, &difference::between(old.as_ref(), &new)),
                review::asks("It keeps", &kept),
                review::asks("It also asks for", &asks),
            ]
            .concat(),
        );

        let data = Data::of(home, name);
        let stranger = standing.pin.is_some() && old.as_ref().is_some_and(|old| !old.resembles(&new));
        match (data.exists(), stranger) {
            (true, true) => terminal::note("the new file shares no tool with the old, so it will not get its data"),
            (true, false) => terminal::note("the new file takes over the component's data"),
            (false, _) => {}
        }
        if !self.yes {
            ensure!(terminal::is_interactive(), "nothing was approved; run this at a terminal, or give --yes");
            ensure!(terminal::confirm("Approve the new file?", false)?, "nothing was approved");
        }
        let chosen = if self.yes { Vec::new() } else { consent::choose(&asks, false)? };

        // What is pinned is what was shown. If the file has changed again, it stays held back.
        let mut edit = Edit::begin(home, name)?;
        ensure!(edit.standing == standing, "the grants of `{name}` were changed meanwhile; try again");
        edit.pin(&new.sha256);
        chosen.iter().for_each(|permission| edit.add(permission));
        edit.check().context("nothing was approved")?;
        if stranger {
            consent::set_data_aside(&data, standing.pin.as_ref())?;
        }
        edit.write()?;
        consent::hand_over_data(&data, name, &new.sha256, false)?;
        new.save(home, name)?;
        drop(edit);

        terminal::status("Approved", name);
        consent::report(name, &asks, &chosen);
        consent::secrets(home, name, &chosen, Some(&new))?;
        consent::name_clients_to_restart(home);
        Ok(ExitCode::SUCCESS)
    }
}

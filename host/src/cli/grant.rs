//! `toolcrib grant`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::grant_flags::{GrantFlags, for_config};
use super::terminal::{self, usage};
use super::{consent, help, review};
use crate::catalog::Loader;
use crate::config::SecretConfig;
use crate::home::Home;
use crate::trust::data::Data;
use crate::trust::offer::{Ask, Scales, State};
use crate::trust::{Edit, Installed, Permission, Profile};

const EXAMPLES: &str = "\
toolcrib grant weather --net https://api.open-meteo.com --read ~/maps
toolcrib grant weather --asked
toolcrib grant weather --header https://api.example.org 'Authorization: Bearer ${TOKEN}'
toolcrib grant files --write ~/reports";

/// Let a component reach something, and pin its grants to its present file
#[derive(clap::Args)]
#[command(after_help = help::examples(EXAMPLES))]
pub struct Grant {
    name: String,

    /// Grant everything that it asks for, except another component's secrets
    #[arg(long)]
    asked: bool,

    /// Let its grants hold for any file of that name, as while you are writing it
    #[arg(long)]
    no_pin: bool,

    /// Give it the data that a removed component of that name left
    #[arg(long)]
    inherit_data: bool,

    #[command(flatten)]
    flags: GrantFlags,

    /// A SQLite file that it may query, read-only, under that name
    #[arg(long, value_name = "NAME=FILE")]
    databases: Vec<String>,

    /// A setting. NAME alone gives it the value of the secret of that name
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,

    /// A secret that it asks for, used in the way that it asks
    #[arg(long, value_name = "NAME")]
    secret: Vec<String>,

    /// A header that the host adds to its requests for an origin, such as 'Authorization: Bearer ${TOKEN}'
    #[arg(long, num_args = 2, value_names = ["ORIGIN", "HEADER"])]
    header: Vec<String>,
}

impl Grant {
    pub async fn run(self, home: &Home) -> Result<ExitCode> {
        let name = &self.name;
        let mut wanted = self.flags.permissions()?;
        wanted.extend(self.env.iter().map(|setting| env(setting)));
        wanted.extend(self.databases.iter().map(|entry| named_database(entry)).collect::<Result<Vec<_>>>()?);
        wanted.extend(self.header.chunks(2).map(|pair| header(&pair[0], &pair[1])).collect::<Result<Vec<_>>>()?);
        if wanted.is_empty() && self.secret.is_empty() && !self.asked && !self.no_pin && !self.inherit_data {
            return Err(usage(format!(
                "say what to grant, such as --net ORIGIN, --read DIR or --asked; `toolcrib inspect {name}` shows what it asks for"
            )));
        }
        let (profile, asked) = match Installed::find(home, name)? {
            Installed::Standard(standard) => (None, Permission::asked(&standard.description.grants)),
            Installed::DropIn(code) => {
                let profile = review::profile(home, &Loader::new(home), name, &code).await?;
                (Some(profile.clone()), profile.asks())
            }
        };
        for secret in &self.secret {
            wanted.extend(uses_of(secret, &asked, name)?);
        }

        let mut edit = Edit::begin(home, name)?;
        let before = edit.standing.clone();
        let held_back = profile.as_ref().is_some_and(|profile| before.holds_back(&profile.sha256));
        ensure!(
            !held_back || self.no_pin,
            "`{name}` is held back, because its file is not the one that its grants are pinned to. \
             Nothing was granted; review it first with `toolcrib approve {name}`"
        );
        let scales = Scales::new(home, &edit.config, name, &before)?;
        let named: Vec<_> = wanted.into_iter().map(|permission| scales.weigh(permission)).collect();
        if let Some(refused) = named.iter().find(|ask| ask.state == State::Refused) {
            bail!("nothing was granted: {}", refused.note);
        }
        let asked = asked.into_iter().filter(|ask| self.asked && !named.iter().any(|named| named.permission == *ask));
        let asks: Vec<_> = asked.map(|permission| scales.weigh(permission)).collect();
        let chosen = consent::choose(&asks, true)?;
        let given: Vec<_> = named.iter().map(|ask| ask.permission.clone()).chain(chosen.clone()).collect();

        match &profile {
            Some(_) if self.no_pin => edit.unpin(),
            Some(profile) => edit.pin(&profile.sha256),
            None => {}
        }
        given.iter().for_each(|permission| edit.add(permission));
        edit.check().context("nothing was granted")?;
        let gains_database = given.contains(&Permission::Database) && !before.has(&Permission::Database);
        match &profile {
            Some(profile) if gains_database || self.inherit_data => {
                settle_data(home, name, profile, self.inherit_data)?
            }
            None if self.inherit_data => bail!("`{name}` is a standard component, which has only its own data"),
            _ => {}
        }
        edit.write()?;
        profile.iter().try_for_each(|profile| profile.save(home, name))?;
        drop(edit);

        named.iter().for_each(report);
        consent::report(name, &asks, &chosen);
        asks.iter().filter(|ask| ask.state == State::Refused).for_each(|ask| terminal::warning(&ask.note));
        match &profile {
            Some(_) if held_back => {
                terminal::warning(format!("`{name}` was held back; now any file of that name has its grants"))
            }
            Some(_) if self.no_pin => {
                terminal::status("Unpinned", format!("{name}: any file of that name has its grants"))
            }
            Some(profile) if before.pin.is_none() => {
                terminal::status("Pinned", format!("{name} to sha256 {}", profile.sha256));
            }
            _ => {}
        }
        consent::secrets(home, name, &given, profile.as_ref())?;
        Ok(ExitCode::SUCCESS)
    }
}

fn report(Ask { permission, state, note }: &Ask) {
    match state {
        State::Granted => terminal::status("Unchanged", format!("it has {permission}")),
        _ if note.is_empty() => terminal::status("Granted", permission),
        _ => terminal::status("Granted", format!("{permission} ({note})")),
    }
}

/// A database under this name may be that of a component which was deleted by hand.
fn settle_data(home: &Home, name: &str, profile: &Profile, inherit: bool) -> Result<()> {
    let data = Data::of(home, name);
    if let Some(last) = Profile::approved(home, name)?.filter(|last| !last.resembles(profile)) {
        consent::set_data_aside(&data, Some(&last.sha256))?;
    }
    consent::hand_over_data(&data, name, &profile.sha256, inherit)
}

fn env(setting: &str) -> Permission {
    match setting.split_once('=') {
        Some((name, value)) => Permission::Env { name: name.into(), value: value.into() },
        None => Permission::Env { name: setting.into(), value: format!("${{{setting}}}") },
    }
}

fn named_database(entry: &str) -> Result<Permission> {
    let (name, path) = entry.split_once('=').ok_or_else(|| usage("write --databases NAME=FILE"))?;
    Ok(Permission::NamedDatabase { name: name.into(), path: for_config(Path::new(path))? })
}

fn header(origin: &str, line: &str) -> Result<Permission> {
    let (header, value) = line.split_once(':').unwrap_or((line, ""));
    let origin = origin.parse().map_err(|reason: String| usage(reason))?;
    let secret = SecretConfig { origin, header: header.trim().into(), value: value.trim().into(), optional: false };
    // Without a reference, the shell has most likely expanded it, and the token would land in the config.
    Some(Permission::Header(secret)).filter(|permission| !permission.secrets().is_empty()).ok_or_else(|| {
        usage("a header must name a secret, in single quotes: --header ORIGIN 'Authorization: Bearer ${TOKEN}'")
    })
}

fn uses_of(secret: &str, asked: &[Permission], component: &str) -> Result<Vec<Permission>> {
    let uses = asked.iter().filter(|permission| permission.secrets().iter().any(|used| used.name == secret));
    Some(uses.cloned().collect::<Vec<_>>()).filter(|uses| !uses.is_empty()).ok_or_else(|| {
        anyhow!("`{component}` does not ask for that secret; say how it is to be used, with --header or --env")
    })
}

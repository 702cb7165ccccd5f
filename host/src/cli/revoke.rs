//! `toolcrib revoke`.

use std::process::ExitCode;

use anyhow::{Result, bail};

use super::grant_flags::GrantFlags;
use super::terminal::{self, usage};
use crate::home::Home;
use crate::text;
use crate::trust::{Edit, Installed, Permission, Standing};

const EXAMPLES: &str = "toolcrib revoke weather --net https://api.open-meteo.com";

/// Take grants away from a component
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Revoke {
    /// The component
    name: String,

    /// Take away every grant
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    flags: GrantFlags,

    /// A SQLite file, by the name that it was granted under
    #[arg(long, value_name = "NAME")]
    databases: Vec<String>,

    /// A setting
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,

    /// Every header and setting that uses this secret. The secret stays stored
    #[arg(long, value_name = "NAME")]
    secret: Vec<String>,
}

impl Revoke {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let (name, named) = (&self.name, self.flags.permissions()?);
        let by_name = [("databases", &self.databases), ("env", &self.env), ("secret", &self.secret)];
        if named.is_empty() && by_name.iter().all(|(_, names)| names.is_empty()) && !self.all {
            return Err(usage(format!(
                "say what to revoke, such as --net ORIGIN or --all; `toolcrib inspect {name}` shows what it has"
            )));
        }
        let mut edit = Edit::begin(home, name)?;
        // Grants can be taken from a file that is broken or missing.
        if !edit.config.components.contains_key(name) && !Installed::path(home, name).exists() {
            Installed::find(home, name)?;
        }

        let before = edit.standing.clone();
        let mut revoked = if self.all { before.granted.clone() } else { Vec::new() };
        let mut select = |what: String, matches: &dyn Fn(&Permission) -> bool| {
            if !before.granted.iter().any(matches) {
                bail!("`{name}` has no grant `{what}`, so nothing was revoked. It has {}.", listed(&before));
            }
            let fresh: Vec<_> = before.granted.iter().filter(|held| matches(held) && !revoked.contains(held)).collect();
            revoked.extend(fresh.into_iter().cloned());
            Ok(())
        };
        for permission in &named {
            select(permission.to_string(), &|held| before.same(held, permission))?;
        }
        for (flag, entry) in by_name.iter().flat_map(|(flag, names)| names.iter().map(move |entry| (*flag, entry))) {
            let entry = entry.split_once('=').map_or(entry.as_str(), |(name, _)| name);
            select(format!("{flag} {entry}"), &|held| match held {
                _ if flag == "secret" => held.secrets().iter().any(|secret| secret.name == entry),
                Permission::Env { name, .. } | Permission::NamedDatabase { name, .. } => {
                    held.key() == flag && name == entry
                }
                _ => false,
            })?;
        }

        revoked.iter().for_each(|permission| edit.remove(permission));
        let after = Standing::of(home, &edit.write()?, name);
        let (remaining, gone): (Vec<_>, Vec<_>) = revoked.iter().partition(|permission| after.has(permission));
        gone.iter().for_each(|permission| terminal::status("Revoked", permission));
        if let Some(permission) = remaining.first() {
            bail!("`{name}` still has {permission}, which one of its endpoint settings grants; revoke that with --env");
        }
        terminal::status("Remaining", listed(&after));
        warn_if_not_in_effect(&edit);
        Ok(ExitCode::SUCCESS)
    }
}

/// Taking away works on a config that is wrong elsewhere, but servers will not read it.
pub fn warn_if_not_in_effect(edit: &Edit) {
    if let Err(error) = edit.check() {
        terminal::warning(format!("running servers keep their last good config until this is fixed: {error:#}"));
    }
}

fn listed(standing: &Standing) -> String {
    let grants: Vec<_> = standing.granted.iter().map(ToString::to_string).collect();
    if grants.is_empty() { "no grants".into() } else { text::one_line(&grants.join("; ")).into_owned() }
}

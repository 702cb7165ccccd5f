//! `toolcrib revoke`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use toolcrib_model::{Entry, Form, Permission, text};
use toolcrib_runtime::Host;
use toolcrib_trust::{Configured, Edit, Installed};

use super::grant_flags::{GrantFlags, permission};
use super::terminal::{self, usage};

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
    flags: GrantFlags<true>,

    /// Every header and setting that uses this secret. The secret stays stored
    #[arg(long, value_name = "NAME")]
    secret: Vec<String>,
}

impl Revoke {
    pub fn run(self, host: &Host) -> Result<ExitCode> {
        let name = &self.name;
        if self.flags.0.is_empty() && self.secret.is_empty() && !self.all {
            return Err(usage(format!(
                "say what to revoke, such as --net ORIGIN or --all; `toolcrib inspect {name}` shows what it has"
            )));
        }
        let mut edit = Edit::begin(host, name)?;
        // Grants can be taken from a file that is broken or missing.
        if !edit.config.components.contains_key(name) && !Installed::path(&host.home, name).exists() {
            Installed::find(host, name)?;
        }

        let before = edit.configured.clone();
        let mut revoked = if self.all { before.granted.clone() } else { Vec::new() };
        let mut select = |what: String, matches: &dyn Fn(&Permission) -> bool| {
            if !before.granted.iter().any(matches) {
                bail!("`{name}` has no grant `{what}`, so nothing was revoked. It has {}.", listed(&before));
            }
            let fresh: Vec<_> = before.granted.iter().filter(|held| matches(held) && !revoked.contains(held)).collect();
            revoked.extend(fresh.into_iter().cloned());
            Ok(())
        };
        for (key, text) in &self.flags.0 {
            if let Form::Files | Form::Settings = key.form {
                let wanted = text.split('=').next().unwrap_or_default();
                let is_named = |held: &Permission| matches!(&held.entry, Entry::Named { name, .. } if name == wanted);
                select(format!("{} {wanted}", key.name), &|held| held.key == *key && is_named(held))?;
            } else {
                let named = permission(key, text)?;
                select(named.to_string(), &|held| before.same(held, &named))?;
            }
        }
        for secret in self.secret.iter().filter_map(|secret| secret.split('=').next()) {
            select(format!("secret {secret}"), &|held| held.draws_on(secret))?;
        }

        revoked.iter().for_each(|permission| edit.remove(permission));
        let after = Configured::of(host, &edit.write()?, name);
        let (remaining, gone): (Vec<_>, Vec<_>) = revoked.iter().partition(|permission| after.has(permission));
        gone.iter().for_each(|permission| terminal::status("Revoked", permission));
        if let Some(permission) = remaining.first() {
            bail!("`{name}` still has {permission}, which one of its endpoint settings grants; revoke that with --env");
        }
        terminal::status("Remaining", listed(&after));
        warn_if_not_in_effect(edit.check().err());
        Ok(ExitCode::SUCCESS)
    }
}

/// Taking away works on a config that is wrong elsewhere, but servers will not read it.
pub fn warn_if_not_in_effect(config_error: Option<anyhow::Error>) {
    if let Some(error) = config_error {
        terminal::warning(format!("running servers keep their last good config until this is fixed: {error:#}"));
    }
}

fn listed(configured: &Configured) -> String {
    let grants: Vec<_> = configured.granted.iter().map(ToString::to_string).collect();
    if grants.is_empty() { "no grants".into() } else { text::one_line(&grants.join("; ")).into_owned() }
}

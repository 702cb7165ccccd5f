//! `toolcrib revoke`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use toolcrib_capabilities::folders::{READ, WRITE};
use toolcrib_model::{Entry, Form, Permission, text};
use toolcrib_runtime::{Host, await_servers};
use toolcrib_trust::{Configured, Edit, Installed};

use super::grant_flags::{GrantFlags, permission};
use super::terminal::{self, usage};

const EXAMPLES: &str = "toolcrib revoke weather --net https://api.open-meteo.com";

/// Take grants away from a component
///
/// Taking `--write` away leaves the folder readable, unless `--read` names it too. The command returns when every
/// running server has applied the change and stopped the calls that had the grant.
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
        let mut edit = Edit::begin_taking_away(host, name)?;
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
        let mut unreadable = Vec::new();
        for (key, text) in &self.flags.0 {
            if let Form::Files | Form::Settings = key.form {
                let wanted = text.split('=').next().unwrap_or_default();
                let is_named = |held: &Permission| matches!(&held.entry, Entry::Named { name, .. } if name == wanted);
                select(format!("{} {wanted}", key.name), &|held| held.key == *key && is_named(held))?;
            } else {
                let named = permission(key, text)?;
                if *key == READ {
                    unreadable.push(named.clone());
                    if self.flags.0.contains(&(WRITE, text.clone())) && !before.has(&named) {
                        continue;
                    }
                }
                select(named.to_string(), &|held| before.same(held, &named))?;
            }
        }
        for secret in self.secret.iter().filter_map(|secret| secret.split('=').next()) {
            select(format!("secret {secret}"), &|held| held.draws_on(secret))?;
        }

        revoked.iter().for_each(|permission| edit.remove(permission));
        for written in revoked.iter().filter(|permission| permission.key == WRITE && !self.all) {
            let read = Permission { key: READ, entry: written.entry.clone() };
            if !unreadable.iter().any(|named| before.same(named, &read)) {
                edit.add(&read);
            }
        }
        let (after, config_error) = (Configured::of(host, &edit.write()?, name), edit.check().err());
        drop(edit);
        await_servers(&host.home)?;
        let (remaining, gone): (Vec<_>, Vec<_>) = revoked.iter().partition(|permission| after.has(permission));
        gone.iter().for_each(|permission| terminal::status("Revoked", permission));
        if let Some(permission) = remaining.first() {
            bail!("`{name}` still has {permission}, which one of its endpoint settings grants; revoke that with --env");
        }
        terminal::status("Remaining", listed(&after));
        warn_of_mistake(config_error);
        Ok(ExitCode::SUCCESS)
    }
}

/// Taking away works on a config that is wrong elsewhere, and running servers apply it.
pub fn warn_of_mistake(config_error: Option<anyhow::Error>) {
    if let Some(error) = config_error {
        terminal::warning(format!("no server will start until this is fixed: {error:#}"));
    }
}

fn listed(configured: &Configured) -> String {
    let grants: Vec<_> = configured.granted.iter().map(ToString::to_string).collect();
    if grants.is_empty() { "no grants".into() } else { text::one_line(&grants.join("; ")).into_owned() }
}

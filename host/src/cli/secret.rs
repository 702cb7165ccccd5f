//! `toolcrib secret`.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Read};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use http::HeaderValue;
use serde::Serialize;
use toolcrib_model::{Lock, Permission, Secrets, secrets, text};
use toolcrib_runtime::Host;
use toolcrib_trust::secret_uses;

use super::terminal::{self, Table, usage};

/// Room for any key or certificate chain, and a guard against piping in the wrong file.
const LARGEST_VALUE: usize = 64 << 10;

const EXAMPLES: &str = "\
toolcrib secret set GITHUB_TOKEN
gh auth token | toolcrib secret set GITHUB_TOKEN";

/// Keep tokens in a private file, for the config to use as ${NAME}
#[derive(clap::Subcommand)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub enum Secret {
    /// Store a secret, typed at a hidden prompt or piped in
    Set {
        /// Such as WEATHER_TOKEN
        name: String,
        /// Discouraged: the shell's history and the process list show it
        #[arg(hide = true, allow_hyphen_values = true)]
        value: Option<String>,
    },
    /// List the secrets that are stored, and who uses them. Values are never shown
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Delete a stored secret
    Remove {
        /// As `secret list` shows it
        name: String,
    },
}

#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    used_by: BTreeSet<&'a str>,
}

impl Secret {
    pub fn run(self, host: &Host) -> Result<ExitCode> {
        match self {
            Self::Set { name, value } => set(host, &name, value),
            Self::List { json } => list(host, json),
            Self::Remove { name } => remove(host, &name),
        }
        .map(|()| ExitCode::SUCCESS)
    }
}

fn set(host: &Host, name: &str, given: Option<String>) -> Result<()> {
    secrets::check_name(name).map_err(usage)?;
    let value = match given {
        Some(value) => {
            terminal::warning("a value on the command line stays in the shell's history; leave it out to be prompted");
            value
        }
        None if terminal::is_interactive() => terminal::ask_hidden(&format!("{name} (hidden)"))?,
        None if io::stdin().is_terminal() => bail!("cannot prompt while stderr is redirected; pipe the value in"),
        None => io::read_to_string(io::stdin().take(LARGEST_VALUE as u64 + 1)).context("cannot read the value")?,
    };
    store(host, name, value)
}

pub fn store(host: &Host, name: &str, value: String) -> Result<()> {
    ensure!(
        value.len() <= LARGEST_VALUE,
        "the value is longer than {} KiB, so nothing was stored",
        LARGEST_VALUE >> 10
    );
    let value = value.trim_end_matches(['\r', '\n']);
    ensure!(!value.is_empty(), "the value is empty, so nothing was stored; type it at a terminal, or pipe it in");
    let _lock = Lock::to_change(&host.home)?;
    // Servers refuse a config with such a header, so storing this would stop them from starting.
    let in_header = |(_, used): &(_, Permission)| used.key.form == toolcrib_model::Form::Headers && used.draws_on(name);
    ensure!(
        HeaderValue::from_str(value).is_ok() || !uses(host).iter().any(in_header),
        "{name} is sent in a header, which cannot hold a line break or control character; nothing was stored"
    );
    let mut secrets = Secrets::load(&host.home)?;
    let verb = if secrets.is_stored(name) { "Replaced" } else { "Stored" };
    secrets.set(name, value);
    secrets.save(&host.home)?;
    terminal::status(verb, name);
    Ok(())
}

fn list(host: &Host, json: bool) -> Result<()> {
    let (secrets, uses) = (Secrets::load(&host.home)?, uses(host));
    let users = |name| uses.iter().filter(move |(_, used)| used.draws_on(name)).map(|(component, _)| &**component);
    let all: Vec<_> = secrets.names().map(|name| Listed { name, used_by: users(name).collect() }).collect();
    if json {
        terminal::print_json(&all)?;
    } else if all.is_empty() {
        terminal::note("no secrets are stored; add one with `toolcrib secret set NAME`");
    } else {
        let mut table = Table::new(&["name", "used by"]);
        all.into_iter().for_each(|Listed { name, used_by }| table.row([name, &Vec::from_iter(used_by).join(", ")]));
        terminal::print(table)?;
    }
    for (component, used) in &uses {
        for secret in used.secrets().iter().filter(|secret| !secret.optional && !secrets.is_stored(secret.name)) {
            terminal::warning(format!("`{component}` needs {}, which is not stored", text::one_line(secret.name)));
        }
    }
    Ok(())
}

fn remove(host: &Host, name: &str) -> Result<()> {
    secrets::check_name(name).map_err(usage)?;
    let lock = Lock::to_change(&host.home)?;
    let mut secrets = Secrets::load(&host.home)?;
    ensure!(secrets.remove(name), "no secret named {name} is stored.{}", text::did_you_mean(name, secrets.names()));
    secrets.save(&host.home)?;
    drop(lock);
    toolcrib_runtime::await_servers(&host.home)?;
    terminal::status("Removed", name);
    for (component, used) in uses(host) {
        if used.secrets().iter().any(|secret| secret.name == name && !secret.optional) {
            terminal::warning(match used.key.form {
                toolcrib_model::Form::Files => format!("`{component}` loses the database {} without it", used.target()),
                _ => format!("`{component}` is disabled without it"),
            });
        }
    }
    Ok(())
}

/// Secrets can be managed while the config is broken.
fn uses(host: &Host) -> Vec<(String, Permission)> {
    secret_uses(host, &host.config().unwrap_or_default())
}

//! `toolcrib token`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use serde_json::json;
use toolcrib_mcp::tokens::Tokens;
use toolcrib_model::{Home, text};

use super::terminal::{self, Table};

/// Room for an e-mail address.
const LONGEST_NAME: usize = 64;

const EXAMPLES: &str = "\
toolcrib token create laptop
toolcrib token revoke laptop";

/// Manage the bearer tokens that `serve --http` accepts
///
/// Running servers follow at once.
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Token {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Create a token and print it, this once
    Create {
        /// Who or what will use it. The audit trail records this name
        #[arg(value_parser = checked_name)]
        name: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List the tokens' names
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Stop accepting a token, and end its calls and streams
    Revoke {
        /// The token's name
        name: String,
    },
}

impl Token {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        match self.action {
            Action::Create { name, json } => create(home, &name, json)?,
            Action::List { json } => list(home, json)?,
            Action::Revoke { name } => revoke(home, &name)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Lower case, so that no name can pass for `TOOLCRIB_TOKEN` in the audit trail.
fn checked_name(name: &str) -> Result<String, String> {
    let plain = name.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '-' | '_' | '.' | '@'));
    if plain && (1..=LONGEST_NAME).contains(&name.len()) {
        return Ok(name.to_owned());
    }
    Err(format!("use up to {LONGEST_NAME} lower-case letters, digits, `-`, `_`, `.` and `@`"))
}

fn create(home: &Home, name: &str, json: bool) -> Result<()> {
    let token = Tokens::change(home, |tokens| tokens.create(name))?;
    terminal::status("Created", format!("token `{name}`. Copy it now: only its hash is kept"));
    if json { terminal::print_json(&json!({"name": name, "token": token})) } else { terminal::print(token) }
}

fn list(home: &Home, json: bool) -> Result<()> {
    let tokens = Tokens::load(home)?.map(|stored| stored.tokens).unwrap_or_default();
    if json {
        let rows = tokens.iter().map(|(name, token)| json!({"name": name, "created": token.created}));
        return terminal::print_json(&rows.collect::<Vec<_>>());
    }
    if tokens.is_empty() {
        terminal::note("there are no named tokens; make one with `toolcrib token create NAME`");
        return Ok(());
    }
    let mut table = Table::new(&["NAME", "CREATED"]);
    for (name, token) in &tokens {
        table.row([name.as_str(), &token.created]);
    }
    terminal::print(table)
}

fn revoke(home: &Home, name: &str) -> Result<()> {
    let was_last = Tokens::change(home, |Tokens { tokens, .. }| {
        if tokens.remove(name).is_none() {
            let suggestion = text::did_you_mean(name, tokens.keys().map(String::as_str));
            bail!("no token is named `{name}`.{suggestion} `toolcrib token list` shows them");
        }
        Ok(tokens.is_empty())
    })?;
    toolcrib_runtime::await_servers(home)?;
    terminal::status("Revoked", format!("token `{name}`"));
    if was_last {
        terminal::note(format!(
            "that was the last one, and servers still require a token. To serve loopback without, delete {} and restart",
            Tokens::path(home).display()
        ));
    }
    Ok(())
}

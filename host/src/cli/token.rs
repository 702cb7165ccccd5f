//! `toolcrib token`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde_json::json;
use toolcrib_capabilities::store::SharedStore;
use toolcrib_mcp::Files;
use toolcrib_mcp::tokens::Tokens;
use toolcrib_model::{Config, Scope, expand_tilde, normalize, text};
use toolcrib_runtime::Host;

use super::terminal::{self, Table, usage};

/// Room for an e-mail address.
const LONGEST_NAME: usize = 64;

const EXAMPLES: &str = "\
toolcrib token create laptop
toolcrib token create ada --space ada --workspace /srv/people/ada --expires 90d
toolcrib token create reports --tools 'query_*' --tools calculate --read-only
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
        #[command(flatten)]
        limits: Limits,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List the tokens' names and limits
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

#[derive(clap::Args)]
struct Limits {
    /// It may use only the tools that match; repeat for more
    #[arg(long, value_name = "GLOB")]
    tools: Vec<String>,
    /// It may change no file and no document
    #[arg(long)]
    read_only: bool,
    /// It has this space's documents, in place of the common ones
    #[arg(long)]
    space: Option<String>,
    /// It reaches this folder alone, which is made on first use
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// It stops working after a span such as 90d, or at a time such as 2027-06-30 or 2027-06-30T12:00Z
    #[arg(long, value_name = "TIME", value_parser = expiry)]
    expires: Option<Timestamp>,
}

impl Token {
    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        let files = Files { home: host.home.clone(), store: SharedStore::of(&host.home, &valid_config(host)?)? };
        match self.action {
            Action::Create { name, limits, json } => create(host, &files, &name, limits, json).await?,
            Action::List { json } => list(&files, json).await?,
            Action::Revoke { name } => revoke(&files, &name).await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// A token can be revoked while the config has a mistake, unless that could hide where the tokens are.
fn valid_config(host: &Host) -> Result<Config> {
    host.config().or_else(|error| {
        let text = Config::read(&host.home)?;
        let valid = Config::valid_parts(&text, &host.home, &toolcrib_capabilities::keys()).map(|(valid, _)| valid);
        valid.filter(|valid| valid.store.is_some()).or((!text.contains("postgres")).then(Config::default)).ok_or(error)
    })
}

fn expiry(text: &str) -> Result<Timestamp, String> {
    let after_span = || Timestamp::now().checked_add(humantime::parse_duration(text).ok()?).ok();
    let local = || jiff::tz::TimeZone::system().to_timestamp(text.parse().ok()?).ok();
    let time = after_span().or_else(|| text.parse().ok()).or_else(local);
    time.filter(|time| *time > Timestamp::now())
        .ok_or_else(|| "give a span such as 90d, or a time to come such as 2099-06-30".into())
}

/// Lower case, so that no name can pass for `TOOLCRIB_TOKEN` in the audit trail.
fn checked_name(name: &str) -> Result<String, String> {
    let plain = name.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '-' | '_' | '.' | '@'));
    if plain && (1..=LONGEST_NAME).contains(&name.len()) {
        return Ok(name.to_owned());
    }
    Err(format!("use up to {LONGEST_NAME} lower-case letters, digits, `-`, `_`, `.` and `@`"))
}

async fn create(host: &Host, files: &Files, name: &str, limits: Limits, json: bool) -> Result<()> {
    let Limits { tools, read_only, space, workspace, expires } = limits;
    let workspace =
        workspace.map(|folder| anyhow::Ok(normalize(&std::path::absolute(expand_tilde(&folder)?)?))).transpose()?;
    let scope = Scope { tools, read_only, space, workspace };
    scope.check().map_err(usage)?;
    if let Some(folder) = &scope.workspace {
        let boundaries = toolcrib_capabilities::Boundaries::new(&host.home, &host.config()?, &[]);
        boundaries.folders(folder, true).map_err(|error| usage(error.to_string()))?;
    }
    let standard = || host.standard.iter().flat_map(|standard| &standard.description.tools).map(|tool| &*tool.name);
    for glob in scope.tools.iter().filter(|glob| !glob.contains("__")) {
        let alone = Scope { tools: vec![glob.clone()], ..Scope::default() };
        if !standard().any(alone.tool_filter()) {
            terminal::warning(format!("`{glob}` matches no standard tool.{}", text::did_you_mean(glob, standard())));
        }
    }
    let token = Tokens::change(files, |tokens| tokens.create(name, scope, expires)).await?;
    terminal::status("Created", format!("token `{name}`. Copy it now: only its hash is kept"));
    if json { terminal::print_json(&json!({"name": name, "token": token})) } else { terminal::print(token) }
}

async fn list(files: &Files, json: bool) -> Result<()> {
    let tokens = files.load::<Tokens>().await?.map(|stored| stored.tokens).unwrap_or_default();
    if json {
        let rows = tokens.iter().map(|(name, token)| {
            let mut row = serde_json::Map::from_iter([("name".into(), json!(name))]);
            row.extend(
                json!(token)
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|(key, _)| *key != "sha256")
                    .map(|(key, value)| (key.clone(), value.clone())),
            );
            row
        });
        return terminal::print_json(&rows.collect::<Vec<_>>());
    }
    if tokens.is_empty() {
        terminal::note("there are no named tokens; make one with `toolcrib token create NAME`");
        return Ok(());
    }
    let mut table = Table::new(&["NAME", "CREATED", "EXPIRES", "LIMITS"]);
    for (name, token) in &tokens {
        table.row([name.as_str(), &token.created, token.expires.as_deref().unwrap_or("never"), &token.scope.summary()]);
    }
    terminal::print(table)
}

async fn revoke(files: &Files, name: &str) -> Result<()> {
    let was_last = Tokens::change(files, |Tokens { tokens, .. }| {
        if tokens.remove(name).is_none() {
            let suggestion = text::did_you_mean(name, tokens.keys().map(String::as_str));
            bail!("no token is named `{name}`.{suggestion} `toolcrib token list` shows them");
        }
        Ok(tokens.is_empty())
    })
    .await?;
    toolcrib_runtime::await_servers(&files.home)?;
    terminal::status("Revoked", format!("token `{name}`"));
    if was_last && files.store.is_none() {
        terminal::note(format!(
            "that was the last one, and servers still require a token. To serve loopback without, delete {} and restart",
            files.path::<Tokens>().display()
        ));
    }
    Ok(())
}

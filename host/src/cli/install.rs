//! `toolcrib install`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use toolcrib_model::{Digest, LONGEST_TOOL_NAME};
use toolcrib_runtime::{Host, Loader};
use toolcrib_trust::assess::Assessor;
use toolcrib_trust::data::Data;
use toolcrib_trust::package::{Invocation, Limitation};
use toolcrib_trust::source::{Fetching, Source};
use toolcrib_trust::wassette::PolicyFile;
use toolcrib_trust::{Configured, Predecessor, Profile, Replacement, difference};

use super::{consent, help, review, secret, terminal};

const EXAMPLES: &str = "\
toolcrib install npm:@modelcontextprotocol/server-memory
toolcrib install npm:@modelcontextprotocol/server-filesystem -- ~/notes
toolcrib install npm:tavily-mcp --env TAVILY_API_KEY
toolcrib install weather.wasm
toolcrib install https://example.org/weather.wasm --name forecast
toolcrib install oci://registry.example.org/tools/weather:1.2 --yes";

/// Install a component or an npm MCP server, and decide what it may reach
#[derive(clap::Args)]
#[command(after_help = help::examples(EXAMPLES))]
pub struct Install {
    /// npm:PACKAGE[@VERSION], a .wasm file, a folder with a package.json, an https:// URL, or oci://REGISTRY/REPOSITORY
    /// with :TAG or @sha256:DIGEST
    source: Source,

    /// The name to install it under; its tools become NAME__TOOL [default: from SOURCE]
    #[arg(long)]
    name: Option<String>,

    /// Grant what it asks for, and replace what has the name, without asking
    #[arg(long, short)]
    yes: bool,

    /// Refuse it unless the file has this SHA-256
    #[arg(long, value_name = "DIGEST", value_parser = |text: &str| Digest::try_from(text.to_owned()))]
    sha256: Option<Digest>,

    /// A Wassette policy that lists the grants to ask for [default: the one beside SOURCE]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,

    #[command(flatten)]
    start: ServerStart,
}

/// How an npm server is started.
#[derive(clap::Args)]
#[command(next_help_heading = "For an npm server")]
pub struct ServerStart {
    /// A variable. A key is stored as a secret, and the server gets a stand-in. NAME alone uses the secret of that name
    #[arg(long, value_name = "NAME[=VALUE]", value_parser = variable)]
    pub env: Vec<(String, String)>,

    /// Which program to run, of a package that has several
    #[arg(long, value_name = "NAME")]
    pub bin: Option<String>,

    /// The server's own arguments
    #[arg(last = true)]
    pub args: Vec<String>,
}

fn variable(text: &str) -> Result<(String, String), std::convert::Infallible> {
    Ok(text
        .split_once('=')
        .map_or_else(|| (text.into(), format!("${{{text}}}")), |(name, value)| (name.into(), value.into())))
}

impl Install {
    /// As `adopt` installs a client's server.
    pub fn of_server(source: Source, name: String, start: ServerStart, yes: bool) -> Self {
        Self { source, name: Some(name), yes, sha256: None, policy: None, start }
    }

    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        self.install(host, |_| Ok(())).await?;
        consent::name_clients_to_restart(&host.home);
        Ok(ExitCode::SUCCESS)
    }

    /// `accept` may refuse a package for what it cannot do.
    pub async fn install(self, host: &Host, accept: impl Fn(&[Limitation]) -> Result<()>) -> Result<()> {
        let name = self.name.clone().unwrap_or_else(|| match &self.source {
            Source::Npm(spec) if host.standard(&self.source.name()).is_some() => spec.component_names()[1].clone(),
            source => source.name(),
        });
        let usable = host
            .check_name(&name)
            .map_err(anyhow::Error::msg)
            .and_then(|()| toolcrib_trust::Installed::check_case(host, &name));
        usable.map_err(|reason| {
            terminal::usage(format!("cannot install it as `{name}`: {reason}. Choose another name with --name."))
        })?;
        let (config, loader) = (host.config()?, Loader::new(host));
        let ServerStart { env, bin, args } = &self.start;
        let has_start = !env.is_empty() || bin.is_some() || !args.is_empty();
        if has_start && !self.source.is_package() {
            return Err(terminal::usage(
                "--env, --bin and arguments are for npm servers; give a component settings with `grant --env`",
            ));
        }
        let mut invocation = Invocation::new(host, &config, &name, env, args)?;
        invocation.bin.clone_from(bin);
        let policy = self.policy.as_deref().map(PolicyFile::read).transpose()?;
        let fetching = Fetching { home: &host.home, config: &config, loader: &loader, invocation: &invocation };
        let fetched = review::fetch(&self.source, &fetching).await?;
        if let Some((expected, found)) =
            self.sha256.as_ref().map(|it| (it, Digest::of(&fetched.bytes))).filter(|(a, b)| *a != b)
        {
            bail!("{} has the SHA-256 {found}, not {expected}; nothing was installed", fetched.origin);
        }
        accept(&fetched.extras.limitations)?;
        let mut profile = review::fetched_profile(&host.home, &loader, &name, &fetched).await?;
        profile.policy = policy.or(profile.policy);

        let replacement = Replacement::plan(host, &loader, &name, &profile).await?;
        let configured = replacement.inherited();
        let assessor = Assessor::new(host, &config, &name, &configured)?.with_secrets(&invocation.new_secrets);
        let asked = profile.asks();
        let (kept, asks) = (assessor.beyond(&asked), assessor.assess_all(asked));

        let mut shown = review::heading(&name, &profile.description, &review::provenance(&profile));
        shown += &review::contents(&format!("{name}__"), &profile.description);
        if let Predecessor::Version(Some(old)) = &replacement.predecessor {
            shown += &review::difference("Changes", &difference::between(Some(old), &profile));
        }
        shown += &(review::left_out(&profile) + &review::asks("It keeps", &kept) + &review::asks("It asks for", &asks));
        review::show(&(shown + if asks.is_empty() { "\nIt asks for no grants.\n" } else { "" }));

        fetched.extras.limitations.iter().for_each(|limitation| terminal::warning(&limitation.text));

        self.confirm_replacing(host, &name, &replacement)?;
        let chosen = consent::choose(&asks, self.yes)?;
        let changes = replacement.commit(Some(&fetched.bytes), &[&fetched.extras.settings[..], &chosen].concat())?;
        changes.iter().for_each(|change| consent::report_data(&name, change));
        // Only now, so that no key is stored for an install that fails, and the old version never gets a new key.
        invocation.new_secrets.into_iter().try_for_each(|(secret, value)| secret::store(host, &secret, value))?;

        terminal::status("Installed", format!("{name}, pinned to these bytes"));
        consent::report(&name, &asks, &chosen);
        if !self.yes && !terminal::is_interactive() && asks.iter().any(|ask| ask.is_open()) {
            terminal::note("with no terminal to ask at, nothing was granted; --yes grants what it asks for");
        }
        warn_of_absent_tools(&name, &profile, &configured);
        consent::secrets(host, &name, &[configured.granted.clone(), chosen].concat(), Some(&profile))
    }

    fn confirm_replacing(&self, host: &Host, name: &str, replacement: &Replacement) -> Result<()> {
        let at_stake = match (replacement.before.granted.is_empty(), Data::of(&host.home, name).exists()) {
            (true, false) => None,
            (true, true) => Some("data"),
            (false, false) => Some("grants"),
            (false, true) => Some("grants and data"),
        };
        let consequence = match (&replacement.predecessor, at_stake) {
            (Predecessor::None, _) => return Ok(()),
            (Predecessor::Version(_), None) => return Ok(()),
            (Predecessor::Version(_), Some(things)) => format!("and takes over its {things}"),
            (Predecessor::Unrelated(_), None) => "with which it shares no tool".to_owned(),
            (Predecessor::Unrelated(_), Some(things)) => {
                format!("with which it shares no tool, and does not get its {things}")
            }
        };
        terminal::warning(format!("this replaces the installed `{name}`, {consequence}"));
        if !self.yes {
            ensure!(
                terminal::is_interactive(),
                "nothing was changed; give --yes to replace it, or --name to have both"
            );
            ensure!(terminal::confirm("Replace it?", false)?, "nothing was changed; give --name to have both");
        }
        Ok(())
    }
}

fn warn_of_absent_tools(name: &str, profile: &Profile, configured: &Configured) {
    if !configured.enabled {
        terminal::warning(format!("the config has `enabled = false` for `{name}`, so it is not served"));
    }
    let names = profile.description.tools.iter().map(|tool| format!("{name}__{}", tool.name));
    for tool in names.filter(|tool| tool.len() > LONGEST_TOOL_NAME) {
        terminal::warning(format!("`{tool}` is too long a name to be served; install it under a shorter --name"));
    }
}

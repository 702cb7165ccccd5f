//! `toolcrib install`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use toolcrib_model::{Config, Digest, LONGEST_TOOL_NAME};
use toolcrib_runtime::{Host, Loader};
use toolcrib_trust::assess::Assessor;
use toolcrib_trust::data::Data;
use toolcrib_trust::source::Source;
use toolcrib_trust::wassette::PolicyFile;
use toolcrib_trust::{Configured, Predecessor, Profile, Replacement, difference};

use super::terminal::{self, Progress};
use super::{consent, help, review};

const EXAMPLES: &str = "\
toolcrib install weather.wasm
toolcrib install https://example.org/weather.wasm --name forecast
toolcrib install oci://registry.example.org/tools/weather:1.2 --yes";

/// Install a component, and decide what it may reach
#[derive(clap::Args)]
#[command(after_help = help::examples(EXAMPLES))]
pub struct Install {
    /// A .wasm file, an https:// URL, or oci://REGISTRY/REPOSITORY with :TAG or @sha256:DIGEST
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
}

impl Install {
    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        let name = self.name.clone().unwrap_or_else(|| self.source.name());
        let usable = host
            .check_name(&name)
            .map_err(anyhow::Error::msg)
            .and_then(|()| toolcrib_trust::Installed::check_case(host, &name));
        usable.map_err(|reason| {
            terminal::usage(format!("cannot install it as `{name}`: {reason}. Choose another name with --name."))
        })?;
        let (config, loader) = (host.config()?, Loader::new(host));
        let (bytes, profile) = self.obtain(host, &config, &loader, &name).await?;

        let replacement = Replacement::plan(host, &loader, &name, &profile).await?;
        let configured = replacement.inherited();
        let (assessor, asked) = (Assessor::new(host, &config, &name, &configured)?, profile.asks());
        let (kept, asks) = (assessor.beyond(&asked), assessor.assess_all(asked));

        let mut shown = review::heading(&name, &profile.description, &review::provenance(&profile));
        shown += &review::contents(&format!("{name}__"), &profile.description);
        if let Predecessor::Version(Some(old)) = &replacement.predecessor {
            shown += &review::difference("Changes", &difference::between(Some(old), &profile));
        }
        shown += &(review::left_out(&profile) + &review::asks("It keeps", &kept) + &review::asks("It asks for", &asks));
        review::show(&(shown + if asks.is_empty() { "\nIt asks for no grants.\n" } else { "" }));

        self.confirm_replacing(host, &name, &replacement)?;
        let chosen = consent::choose(&asks, self.yes)?;
        replacement.commit(Some(&bytes), &chosen)?.iter().for_each(|change| consent::report_data(&name, change));

        terminal::status("Installed", format!("{name}, pinned to these bytes"));
        consent::report(&name, &asks, &chosen);
        if !self.yes && !terminal::is_interactive() && asks.iter().any(|ask| ask.is_open()) {
            terminal::note("with no terminal to ask at, nothing was granted; --yes grants what it asks for");
        }
        warn_of_absent_tools(&name, &profile, &configured);
        consent::secrets(host, &name, &[configured.granted.clone(), chosen].concat(), Some(&profile))?;
        consent::name_clients_to_restart(&host.home);
        Ok(ExitCode::SUCCESS)
    }

    /// Fetches, compiles and describes it, so that no server has to.
    async fn obtain(
        &self,
        host: &Host,
        config: &Config,
        loader: &Arc<Loader>,
        name: &str,
    ) -> Result<(Vec<u8>, Profile)> {
        let policy = self.policy.as_deref().map(PolicyFile::read).transpose()?;
        let fetched = review::fetch(&self.source, config).await?;
        let (code, _file) = fetched.as_code(&host.home)?;
        if let Some(expected) = self.sha256.as_ref().filter(|expected| **expected != code.digest) {
            bail!("{} has the SHA-256 {}, not {expected}; nothing was installed", fetched.origin, code.digest);
        }
        let _progress = Progress::spinner("Compiling", name);
        let mut profile = Profile::describe(loader, &code).await.with_context(|| fetched.origin.clone())?;
        // The description may have been in the cache without the code.
        loader.program(&code).await.with_context(|| fetched.origin.clone())?;
        (profile.source, profile.policy) = (Some(fetched.origin), policy.or(fetched.policy));
        Ok((fetched.bytes, profile))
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

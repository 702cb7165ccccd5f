//! `toolcrib install`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::terminal::{self, Progress};
use super::{consent, help, review};
use crate::catalog::{Code, Digest, LONGEST_TOOL_NAME, Loader, discover};
use crate::config::Config;
use crate::home::Home;
use crate::trust::data::Data;
use crate::trust::offer::Scales;
use crate::trust::source::Source;
use crate::trust::wassette::PolicyFile;
use crate::trust::{Edit, Installed, Permission, Profile, Standing, difference};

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

/// What had the name before.
enum Predecessor {
    /// Nothing, or these very bytes.
    None,
    /// By all appearances another version, whose grants and data carry over.
    Version(Option<Profile>),
    /// It shares no tool with the new one, so nothing carries over.
    Stranger,
}

/// How things stand under a name. The operator's answers hold only while this does.
#[derive(PartialEq)]
struct Place {
    standing: Standing,
    file: Option<Digest>,
}

impl Install {
    pub async fn run(self, home: &Home) -> Result<ExitCode> {
        let name = self.name.clone().unwrap_or_else(|| self.source.name());
        discover::check_name(&name).map_err(|reason| {
            terminal::usage(format!("cannot install it as `{name}`: {reason}. Choose another name with --name."))
        })?;
        let (config, loader) = (Config::load(home)?, Loader::new(home));
        let (bytes, profile) = self.obtain(home, &config, &loader, &name).await?;

        let place = Place::of(home, &name, Standing::of(home, &config, &name));
        let predecessor = place.predecessor(home, &loader, &name, &profile).await?;
        let mut standing = place.standing.clone();
        if matches!(predecessor, Predecessor::Stranger) {
            standing.granted.clear();
        }
        let (scales, asked) = (Scales::new(home, &config, &name, &standing)?, profile.asks());
        let (kept, asks) = (scales.beyond(&asked), scales.weigh_all(asked));

        let mut shown = review::heading(&name, &profile.description, &review::provenance(&profile));
        shown += &review::contents(&format!("{name}__"), &profile.description);
        if let Predecessor::Version(Some(old)) = &predecessor {
            shown += &review::difference("Changes", &difference::between(Some(old), &profile));
        }
        shown += &(review::left_out(&profile) + &review::asks("It keeps", &kept) + &review::asks("It asks for", &asks));
        review::show(&(shown + if asks.is_empty() { "\nIt asks for no grants.\n" } else { "" }));

        self.confirm_replacing(home, &name, &place, &predecessor)?;
        let chosen = consent::choose(&asks, self.yes)?;
        place.fill(home, &name, &bytes, &profile, &predecessor, &chosen)?;

        terminal::status("Installed", format!("{name}, pinned to these bytes"));
        consent::report(&name, &asks, &chosen);
        if !self.yes && !terminal::is_interactive() && asks.iter().any(|ask| ask.is_open()) {
            terminal::note("with no terminal to ask at, nothing was granted; --yes grants what it asks for");
        }
        warn_of_absent_tools(&name, &profile, &standing);
        consent::secrets(home, &name, &[standing.granted.clone(), chosen].concat(), Some(&profile))?;
        consent::name_clients_to_restart(home);
        Ok(ExitCode::SUCCESS)
    }

    /// Fetches, compiles and describes it, so that no server has to.
    async fn obtain(
        &self,
        home: &Home,
        config: &Config,
        loader: &Arc<Loader>,
        name: &str,
    ) -> Result<(Vec<u8>, Profile)> {
        let policy = self.policy.as_deref().map(PolicyFile::read).transpose()?;
        let fetched = review::fetch(&self.source, config).await?;
        let (code, _file) = fetched.as_code(home)?;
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

    fn confirm_replacing(&self, home: &Home, name: &str, place: &Place, predecessor: &Predecessor) -> Result<()> {
        let at_stake = match (place.standing.granted.is_empty(), Data::of(home, name).exists()) {
            (true, false) => None,
            (true, true) => Some("data"),
            (false, false) => Some("grants"),
            (false, true) => Some("grants and data"),
        };
        let consequence = match (predecessor, at_stake) {
            (Predecessor::None, _) => return Ok(()),
            (Predecessor::Version(_), None) => return Ok(()),
            (Predecessor::Version(_), Some(things)) => format!("and takes over its {things}"),
            (Predecessor::Stranger, None) => "with which it shares no tool".to_owned(),
            (Predecessor::Stranger, Some(things)) => {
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

impl Place {
    fn of(home: &Home, name: &str, standing: Standing) -> Self {
        Self { standing, file: Code::from_file(&Installed::path(home, name)).ok().map(|code| code.digest.clone()) }
    }

    /// The bytes that the grants and the data are for.
    fn owner(&self) -> Option<&Digest> {
        self.standing.pin.as_ref().or(self.file.as_ref())
    }

    async fn predecessor(&self, home: &Home, loader: &Arc<Loader>, name: &str, new: &Profile) -> Result<Predecessor> {
        let Some(owner) = self.owner().filter(|owner| **owner != new.sha256) else { return Ok(Predecessor::None) };
        let mut old = Profile::recall(home, loader, name, owner)?;
        if old.is_none() && self.file.as_ref() == Some(owner) {
            old = review::profile(home, loader, name, &Code::from_file(&Installed::path(home, name))?).await.ok();
        }
        Ok(match old {
            Some(old) if !old.resembles(new) => Predecessor::Stranger,
            old => Predecessor::Version(old),
        })
    }

    /// The pin is written before the file, so at no moment, and after no crash, do one version's bytes
    /// have the other's grants: in between, the component is held back.
    fn fill(
        &self,
        home: &Home,
        name: &str,
        bytes: &[u8],
        profile: &Profile,
        predecessor: &Predecessor,
        chosen: &[Permission],
    ) -> Result<()> {
        let staged = Installed::stage(home, bytes)?;
        let mut edit = Edit::begin(home, name)?;
        ensure!(Self::of(home, name, edit.standing.clone()) == *self, "`{name}` was changed meanwhile; try again");
        let stranger = matches!(predecessor, Predecessor::Stranger);
        if stranger {
            self.standing.granted.iter().for_each(|permission| edit.remove(permission));
        }
        edit.pin(&profile.sha256);
        chosen.iter().for_each(|permission| edit.add(permission));
        edit.check().context("nothing was installed")?;

        // Data with no component is left over from one that was deleted by hand.
        let (data, approved) = (Data::of(home, name), Profile::approved(home, name)?);
        let owner = self.owner().or(approved.as_ref().map(|approved| &approved.sha256));
        if stranger || (self.owner().is_none() && owner != Some(&profile.sha256)) {
            consent::set_data_aside(&data, owner)?;
        }
        edit.write()?;
        consent::hand_over_data(&data, name, &profile.sha256, false)?;
        let path = Installed::path(home, name);
        staged
            .persist(&path)
            .map_err(|error| error.error)
            .with_context(|| format!("cannot write {}", path.display()))?;
        profile.save(home, name)
    }
}

fn warn_of_absent_tools(name: &str, profile: &Profile, standing: &Standing) {
    if !standing.enabled {
        terminal::warning(format!("the config has `enabled = false` for `{name}`, so it is not served"));
    }
    let names = profile.description.tools.iter().map(|tool| format!("{name}__{}", tool.name));
    for tool in names.filter(|tool| tool.len() > LONGEST_TOOL_NAME) {
        terminal::warning(format!("`{tool}` is too long a name to be served; install it under a shorter --name"));
    }
}

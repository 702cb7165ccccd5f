//! `toolcrib grant`.

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail, ensure};
use toolcrib_capabilities::database::DATABASE;
use toolcrib_capabilities::net::SECRETS;
use toolcrib_model::{Entry, Permission, SecretConfig};
use toolcrib_runtime::{Host, Loader, Standard};
use toolcrib_trust::assess::{Assessment, Assessor, State};
use toolcrib_trust::data::{Data, DataChange};
use toolcrib_trust::{Configured, Edit, Installed, Profile};

use super::grant_flags::{GrantFlags, permission};
use super::terminal::{self, usage};
use super::{consent, help, review};

const EXAMPLES: &str = "\
toolcrib grant weather --net https://api.open-meteo.com --read ~/maps
toolcrib grant weather --asked
toolcrib grant weather --header https://api.example.org 'Authorization: Bearer ${TOKEN}'
toolcrib grant files --write ~/reports";

/// Let a component reach something, and pin its grants to its present file
#[derive(clap::Args)]
#[command(after_help = help::examples(EXAMPLES))]
pub struct Grant {
    /// The component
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
    flags: GrantFlags<false>,

    /// A secret that it asks for, used in the way that it asks
    #[arg(long, value_name = "NAME")]
    secret: Vec<String>,

    /// A header that the host adds to its requests for an origin, such as 'Authorization: Bearer ${TOKEN}'
    #[arg(long, num_args = 2, value_names = ["ORIGIN", "HEADER"])]
    header: Vec<String>,

    /// Put a stand-in for a secret in the variable of that name. The host swaps it in requests to this origin alone
    #[arg(long, num_args = 2, value_names = ["ORIGIN", "SECRET"])]
    stand_in: Vec<String>,
}

/// What the grants are for.
enum Subject<'a> {
    Standard(&'a Standard),
    DropIn(Box<Profile>),
    /// A file that its author only tries, with `call --component`.
    Absent,
}

impl Grant {
    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        let (name, mut wanted) = (&self.name, self.spelt_out()?);
        let subject = self.subject(host).await?;
        let (profile, asked) = match &subject {
            Subject::Standard(standard) => (None, toolcrib_capabilities::asked(&standard.description.grants)),
            Subject::DropIn(profile) => (Some(&**profile), profile.asks()),
            Subject::Absent => (None, Vec::new()),
        };
        for secret in &self.secret {
            wanted.extend(uses_of(secret, &asked, name)?);
        }

        let mut edit = Edit::begin(host, name)?;
        let before = edit.configured.clone();
        ensure!(
            self.no_pin || profile.is_none_or(|profile| !before.holds_back(&profile.sha256)),
            "`{name}` is held back, because its file is not the one that its grants are pinned to. \
             Nothing was granted; review it first with `toolcrib approve {name}`"
        );
        let assessor = Assessor::new(host, &edit.config, name, &before)?;
        let asks = assessor.assess_all(asked.into_iter().filter(|ask| self.asked && !wanted.contains(ask)));
        let named = assessor.assess_all(wanted.iter().cloned());
        if let Some(refused) = named.iter().find(|ask| ask.state == State::Refused) {
            bail!("nothing was granted: {}", refused.note);
        }
        let chosen = consent::choose(&asks, true)?;
        wanted.extend(chosen.iter().cloned());

        match profile {
            Some(profile) if !self.no_pin => edit.pin(&profile.sha256),
            _ if before.pin.is_some() => edit.unpin(),
            _ => {}
        }
        wanted.iter().for_each(|permission| edit.add(permission));
        edit.check().context("nothing was granted")?;
        profile.iter().try_for_each(|profile| self.settle_data(host, profile, &before, &wanted))?;
        edit.write()?;
        profile.iter().try_for_each(|profile| profile.save(&host.home, name))?;
        drop(edit);

        named.iter().for_each(report);
        consent::report(name, &asks, &chosen);
        asks.iter().filter(|ask| ask.state == State::Refused).for_each(|ask| terminal::warning(&ask.note));
        self.report_pin(&subject, &before);
        consent::secrets(host, name, &wanted, profile)?;
        Ok(ExitCode::SUCCESS)
    }

    /// The grants that the flags give in full.
    fn spelt_out(&self) -> Result<Vec<Permission>> {
        let mut wanted: Vec<_> = self.flags.0.iter().map(|(key, text)| permission(key, text)).collect::<Result<_>>()?;
        wanted.extend(self.header.chunks(2).map(|pair| header(&pair[0], &pair[1])).collect::<Result<Vec<_>>>()?);
        for pair in self.stand_in.chunks(2) {
            let origin = pair[0].parse().map_err(|reason: String| usage(reason))?;
            wanted.push(Permission {
                key: SECRETS,
                entry: Entry::Header(SecretConfig::stand_in(origin, &pair[1], false)),
            });
        }
        if wanted.is_empty() && self.secret.is_empty() && !self.asked && !self.no_pin && !self.inherit_data {
            return Err(usage(format!(
                "say what to grant, such as --net ORIGIN, --read DIR or --asked; \
                 `toolcrib inspect {}` shows what it asks for",
                self.name
            )));
        }
        Ok(wanted)
    }

    async fn subject<'a>(&self, host: &'a Host) -> Result<Subject<'a>> {
        let name = &self.name;
        let absent = host.check_name(name).is_ok() && !Installed::path(&host.home, name).exists();
        match Installed::find(host, name) {
            Ok(Installed::Standard(_)) if self.inherit_data => {
                bail!("`{name}` is a standard component, which has only its own data")
            }
            Ok(Installed::Standard(standard)) => Ok(Subject::Standard(standard)),
            Ok(Installed::DropIn(code)) => {
                Ok(Subject::DropIn(review::profile(&host.home, &Loader::new(host), name, &code).await?.into()))
            }
            Err(error) if !absent || self.asked || self.inherit_data || !self.secret.is_empty() => Err(error),
            Err(_) if self.no_pin => Ok(Subject::Absent),
            Err(error) => bail!("{error}\nFor a file that you try with `call --component`, add --no-pin."),
        }
    }

    fn settle_data(&self, host: &Host, profile: &Profile, before: &Configured, given: &[Permission]) -> Result<()> {
        let database = Permission { key: DATABASE, entry: Entry::On };
        let (data, had_access) = (Data::of(&host.home, &self.name), before.has(&database));
        let report = |change: Option<DataChange>| change.iter().for_each(|it| consent::report_data(&self.name, it));
        // A database that it could not yet open may be that of a component which was deleted by hand.
        let last = Profile::approved(&host.home, &self.name)?;
        if let Some(last) = last.filter(|last| !had_access && !last.resembles(profile)) {
            report(data.set_aside(Some(&last.sha256))?.map(DataChange::SetAside));
        }
        if self.inherit_data || (!had_access && given.contains(&database)) {
            report(data.hand_over(&profile.sha256, self.inherit_data)?);
        }
        Ok(())
    }

    fn report_pin(&self, subject: &Subject, before: &Configured) {
        let (name, loose) = (&self.name, "any file of that name has its grants");
        match subject {
            Subject::Standard(_) => {}
            Subject::Absent => terminal::warning(format!("`{name}` is not installed; {loose}")),
            Subject::DropIn(profile) if before.holds_back(&profile.sha256) => {
                terminal::warning(format!("`{name}` was held back; now {loose}"));
            }
            Subject::DropIn(_) if self.no_pin => terminal::status("Unpinned", format!("{name}: {loose}")),
            Subject::DropIn(profile) if before.pin.is_none() => {
                terminal::status("Pinned", format!("{name} to sha256 {}; --no-pin allows any file", profile.sha256));
            }
            Subject::DropIn(_) => {}
        }
    }
}

fn report(Assessment { permission, state, note }: &Assessment) {
    match state {
        State::Granted => terminal::status("Unchanged", format!("it has {permission}")),
        _ if note.is_empty() => terminal::status("Granted", permission),
        _ => terminal::status("Granted", format!("{permission} ({note})")),
    }
}

fn header(origin: &str, line: &str) -> Result<Permission> {
    let (header, value) = line.split_once(':').unwrap_or((line, ""));
    let origin = origin.parse().map_err(|reason: String| usage(reason))?;
    let secret = SecretConfig {
        origin,
        header: Some(header.trim().into()),
        env: None,
        value: value.trim().into(),
        optional: false,
    };
    // Without a reference, the shell has most likely expanded it, and the token would land in the config.
    Some(Permission { key: SECRETS, entry: Entry::Header(secret) })
        .filter(|permission| !permission.secrets().is_empty())
        .ok_or_else(|| {
            usage("a header must name a secret, in single quotes: --header ORIGIN 'Authorization: Bearer ${TOKEN}'")
        })
}

fn uses_of(secret: &str, asked: &[Permission], component: &str) -> Result<Vec<Permission>> {
    let uses = asked.iter().filter(|permission| permission.draws_on(secret));
    Some(uses.cloned().collect::<Vec<_>>()).filter(|uses| !uses.is_empty()).ok_or_else(|| {
        anyhow!(
            "`{component}` does not ask for that secret; say how it is to be used, with --stand-in, --header or --env"
        )
    })
}

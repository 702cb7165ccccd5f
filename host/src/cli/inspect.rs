//! `toolcrib inspect`.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use toolcrib_model::{Config, Description, Permission, expand_tilde, normalize, text};
use toolcrib_runtime::{Code, Host, Loader, Policy, code};
use toolcrib_trust::assess::{Assessment, Assessor, State};
use toolcrib_trust::source::{Fetching, Source};
use toolcrib_trust::verdict::{AccessCheck, Verdict};
use toolcrib_trust::{Configured, Installed, Profile};
use url::Url;

use super::review;
use super::terminal::{self, Cell, Progress, Style, Table, usage};

/// No component has this name, so a file that is not installed borrows the grants of none.
const NOBODY: &str = "";

const EXAMPLES: &str = "\
toolcrib inspect weather.wasm
toolcrib inspect weather --check https://api.open-meteo.com/v1/forecast";

/// Show a component's tools, imports and grants
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Inspect {
    /// An installed or standard component, or anything that `install` takes
    #[arg(value_name = "NAME|FILE")]
    subject: String,

    /// Say whether it may reach this, and by which grant. The status is 1 if it may not
    #[arg(long, value_name = "URL|PATH")]
    check: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

struct Report {
    name: String,
    /// One word for programs, and the same for people.
    status: (&'static str, String),
    description: Arc<Description>,
    /// Absent for a standard component.
    profile: Option<Profile>,
    configured: Configured,
    prefix: String,
    imports: Vec<String>,
}

impl Inspect {
    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        let (subject, config) = (self.subject.as_str(), host.config()?);
        let installed = host.check_name(subject).is_ok() && Installed::path(&host.home, subject).exists();
        let spelt_as_file = subject.contains(['/', '\\', '.', ':']) || Path::new(subject).is_file();
        let is_name = installed || host.standard(subject).is_some() || !spelt_as_file;
        let report = match &self.check {
            Some(target) if is_name => return self.check(host, config, target),
            Some(_) => return Err(usage("--check needs the name of an installed component: a file has no grants")),
            None if is_name => Report::of_installed(host, &config, subject).await?,
            None => Report::of_source(host, &config, &subject.parse().map_err(|reason: String| usage(reason))?).await?,
        };
        report.print(host, &config, self.json).map(|()| ExitCode::SUCCESS)
    }

    fn check(&self, host: &Host, config: Config, target: &str) -> Result<ExitCode> {
        let component = self.subject.as_str();
        let (installed, configured) = (Installed::find(host, component)?, Configured::of(host, &config, component));
        let assessor = Assessor::new(host, &config, component, &configured)?;
        let (_, grants) = Policy::new(host, config, &[])?.of(component);
        let (status, explanation) = status(component, &installed, &configured, grants.as_ref().err());
        let grants = grants.unwrap_or_else(|_| toolcrib_capabilities::no_grants(Default::default()).into());
        let checker = AccessCheck {
            component,
            net: grants.get(),
            folders: grants.get(),
            configured: &configured,
            assessor: &assessor,
        };

        let (target, mut verdicts) = if target.contains("://") {
            let url = Url::parse(target).map_err(|error| usage(format!("`{target}` is not a URL: {error}")))?;
            (target.to_owned(), vec![checker.url(&url)])
        } else {
            let path = normalize(&std::path::absolute(expand_tilde(Path::new(target))?)?);
            (path.display().to_string(), vec![checker.path(&path, false), checker.path(&path, true)])
        };
        for verdict in verdicts.iter_mut().filter(|_| status != "served") {
            let reason = format!("it is {explanation}");
            *verdict = Verdict { access: verdict.access, allowed: false, rule: None, reason, grant: None };
        }

        let allowed = verdicts[0].allowed;
        if self.json {
            let rule = &verdicts[0].rule;
            let answer = json!({"component": component, "target": target, "allowed": allowed, "rule": rule, "verdicts": verdicts});
            terminal::print_json(&answer)?;
        } else {
            let mut table = Table::default();
            for Verdict { access, allowed, reason, grant, .. } in &verdicts {
                let (word, colour) =
                    if *allowed { ("allowed", Style::new().green()) } else { ("denied", Style::new().red()) };
                table.row([Cell::styled(word, colour.bold()), access.into(), reason.into()]);
                grant.iter().for_each(|grant| table.row(["", "", grant]));
            }
            terminal::print(table)?;
        }
        Ok(if allowed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn status(
    name: &str,
    installed: &Installed,
    configured: &Configured,
    missing: Option<&String>,
) -> (&'static str, String) {
    match (installed, missing) {
        _ if !configured.enabled => ("off", "turned off, by `enabled = false`".into()),
        (Installed::DropIn(code), _) if configured.holds_back(&code.digest) => {
            ("held_back", format!("held back, because its file has changed; review it with `toolcrib approve {name}`"))
        }
        (_, Some(secret)) => ("missing_secret", format!("disabled until you run `toolcrib secret set {secret}`")),
        (Installed::Standard(_), None) => ("served", "served; a standard component, never pinned".into()),
        _ if configured.pin.is_some() => ("served", "served; its grants are pinned to this file".into()),
        _ => ("served", "served; not pinned, so any file of this name has its grants".into()),
    }
}

impl Report {
    async fn of_installed(host: &Host, config: &Config, name: &str) -> Result<Self> {
        let (installed, configured) = (Installed::find(host, name)?, Configured::of(host, config, name));
        let (table, grants) = Policy::new(host, host.config()?, &[])?.of(name);
        let (description, profile, code) = match &installed {
            Installed::Standard(found) => (Arc::clone(&found.description), None, Code::of_standard(found)),
            Installed::DropIn(code) => {
                let profile = review::profile(&host.home, &Loader::new(host), name, code).await?;
                (Arc::clone(&profile.description), Some(profile), Some(Arc::clone(code)))
            }
        };
        let imports = code::imports(&code.map(|code| code.bytes()).transpose()?.unwrap_or_default());
        let prefix = if table.prefix.unwrap_or(profile.is_some()) { format!("{name}__") } else { String::new() };
        let status = status(name, &installed, &configured, grants.as_ref().err());
        Ok(Self { name: name.into(), status, description, profile, configured, prefix, imports })
    }

    async fn of_source(host: &Host, config: &Config, source: &Source) -> Result<Self> {
        let (name, loader) = (source.name(), Loader::new(host));
        let fetching = Fetching { home: &host.home, config, loader: &loader, invocation: &Default::default() };
        let fetched = review::fetch(source, &fetching).await?;
        fetched.extras.limitations.iter().for_each(|limitation| terminal::warning(&limitation.text));
        let ((code, _file), imports) = (fetched.as_code(&host.home)?, code::imports(&fetched.bytes));
        let _progress = Progress::spinner("Compiling", &name);
        let mut profile = match Profile::describe(&loader, &code).await {
            Ok(profile) => profile,
            Err(error) if imports.is_empty() => return Err(error).context(fetched.origin),
            Err(error) => bail!("{}: {error:#}\nIt imports: {}", fetched.origin, text::one_line(&imports.join(", "))),
        };
        (profile.source, profile.policy) = (Some(fetched.origin), fetched.policy);
        Ok(Self {
            status: ("not_installed", String::new()),
            description: Arc::clone(&profile.description),
            profile: Some(profile),
            configured: Configured::of(host, config, NOBODY),
            prefix: String::new(),
            name,
            imports,
        })
    }

    fn print(&self, host: &Host, config: &Config, json: bool) -> Result<()> {
        let Self { name, status, description, profile, configured, prefix, imports } = self;
        let assessor =
            Assessor::new(host, config, if status.0 == "not_installed" { NOBODY } else { name }, configured)?;
        let asked = profile.as_ref().map_or_else(|| toolcrib_capabilities::asked(&description.grants), Profile::asks);
        let (unasked, asks) = (assessor.beyond(&asked), assessor.assess_all(asked));
        if json {
            return terminal::print_json(&self.to_json(&asks)?);
        }
        let mut facts = profile.as_ref().map(review::provenance).unwrap_or_default();
        facts.push(("status", status.1.clone()));
        let sections = [
            review::heading(name, description, &facts),
            review::contents(prefix, description),
            review::section("Imports", imports.iter().map(|import| [import])),
            profile.as_ref().map(review::left_out).unwrap_or_default(),
            if asks.is_empty() { "\nIt asks for no grants.\n".into() } else { review::asks("It asks for", &asks) },
            review::asks("It has, without asking", &unasked),
        ];
        terminal::write(sections.concat())
    }

    fn to_json(&self, asks: &[Assessment]) -> Result<Value> {
        let asked = asks.iter().map(|Assessment { permission, state, note }| {
            let mut entry = permission.to_json();
            entry["granted"] = json!(*state == State::Granted);
            entry["refused"] = json!(*state == State::Refused);
            entry["note"] = json!(note);
            entry
        });
        let mut report = json!({
            "name": self.name,
            "status": self.status.0,
            "standard": self.profile.is_none(),
            "sha256": self.profile.as_ref().map(|profile| &profile.sha256),
            "pinned_to": self.configured.pin,
            "source": self.profile.as_ref().map(|profile| &profile.source),
            "imports": self.imports,
            "asked": asked.collect::<Value>(),
            "granted": self.configured.granted.iter().map(Permission::to_json).collect::<Value>(),
            "settings": self.description.grants.settings,
        });
        // The rest is the description, under its own keys.
        if let (Some(report), Value::Object(described)) =
            (report.as_object_mut(), serde_json::to_value(&self.description)?)
        {
            report.extend(described.into_iter().filter(|(key, _)| key != "grants" && key != "format"));
        }
        Ok(report)
    }
}

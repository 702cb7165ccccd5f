//! Joins the config, the standard components and the drop-ins into a snapshot.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::discover::DropIn;
use super::standard::{self, STANDARD, Standard};
use super::{Code, Component, Description, Digest, Finding, Problem, Snapshot, Tool};
use crate::capability::folders::Boundaries;
use crate::capability::net::Network;
use crate::capability::{Grants, Refusal, Surroundings};
use crate::config::{ComponentConfig, Config};
use crate::dispatch::Gate;
use crate::home::Home;
use crate::secrets::Secrets;
use crate::text;

/// Model APIs refuse longer tool names.
pub const LONGEST_TOOL_NAME: usize = 64;

/// A config in which every table has been checked and its grants resolved.
pub struct Policy {
    pub config: Arc<Config>,
    pub workspace: Vec<PathBuf>,
    /// For each standard component and each table: what is in effect, or the secret that is missing.
    tables: HashMap<String, (ComponentConfig, Result<Arc<Grants>, String>)>,
    problems: Vec<Problem>,
}

impl Policy {
    /// `workspace` is the one from the command line, if any.
    pub fn new(home: &Home, config: Config, workspace: &[PathBuf]) -> Result<Self> {
        let mut problems = Vec::new();
        let secrets = Secrets::load(home).unwrap_or_else(|error| {
            problems.push(Problem::new(None, &format!("{error:#}")));
            Secrets::default()
        });
        let boundaries = Boundaries::new(home, &config, workspace)?;
        let around =
            Surroundings { home: home.clone(), boundaries, network: Arc::new(Network::new(&config)?), secrets };

        let mut tables = HashMap::new();
        for name in config.components.keys().chain(STANDARD.iter().map(|standard| &standard.name)) {
            if tables.contains_key(name) {
                continue;
            }
            let error = |key, reason: String| {
                config.error_at(&["components", name, key], &format!("component `{name}`: {reason}"))
            };
            let mut table = config.components.get(name).cloned().unwrap_or_default();
            if let Some(standard) = standard::find(name) {
                if table.sha256.is_some() {
                    return Err(error("sha256", "standard components are never pinned; remove `sha256`".into()));
                }
                if let Some(reason) = misspelt_tool(name, &table, &standard.description) {
                    return Err(error("disabled_tools", reason));
                }
                table = table.with_defaults(&standard.description.grants).map_err(|reason| error("env", reason))?;
            }
            let grants = match Grants::resolve(name, &table, &around) {
                Ok(grants) => Ok(Arc::new(grants)),
                Err(Refusal::MissingSecret(secret)) => Err(secret),
                Err(Refusal::Invalid { .. }) if table.enabled == Some(false) => Ok(Arc::default()),
                Err(Refusal::Invalid { key, reason }) => return Err(error(key, reason)),
            };
            tables.insert(name.clone(), (table, grants));
        }
        let workspace = around.boundaries.workspace.iter().map(|folder| folder.named.clone()).collect();
        Ok(Self { config: Arc::new(config), workspace, tables, problems })
    }

    /// A component's table with its defaults, and its grants or the secret that they lack.
    pub fn of(&self, component: &str) -> (ComponentConfig, Result<Arc<Grants>, String>) {
        self.tables.get(component).cloned().unwrap_or_else(|| (ComponentConfig::default(), Ok(Arc::default())))
    }
}

fn disables(table: &ComponentConfig, component: &str, tool: &str) -> bool {
    table.disabled_tools.iter().any(|entry| short_name(component, entry) == tool)
}

fn short_name<'a>(component: &str, tool: &'a str) -> &'a str {
    tool.strip_prefix(component).and_then(|rest| rest.strip_prefix("__")).unwrap_or(tool)
}

/// A misspelt entry of `disabled_tools` would leave the tool on.
fn misspelt_tool(component: &str, table: &ComponentConfig, description: &Description) -> Option<String> {
    let names = description.tools.iter().map(|tool| tool.name.as_str());
    let entry =
        table.disabled_tools.iter().find(|entry| !names.clone().any(|name| name == short_name(component, entry)))?;
    Some(format!(
        "`disabled_tools` names `{entry}`, which is not one of its tools.{}",
        text::did_you_mean(entry, names)
    ))
}

pub struct Assembly<'a> {
    policy: &'a Policy,
    previous: &'a Snapshot,
    installed: Vec<&'a str>,
    snapshot: Snapshot,
}

/// What is known about each drop-in's bytes. `None` while they are being described.
pub type Findings = HashMap<Digest, (Arc<Code>, Option<Finding>)>;

impl<'a> Assembly<'a> {
    pub fn run(policy: &'a Policy, previous: &'a Snapshot, drop_ins: &'a [DropIn], findings: &Findings) -> Snapshot {
        let snapshot = Snapshot {
            config: Arc::clone(&policy.config),
            workspace: policy.workspace.clone(),
            problems: policy.problems.clone(),
            ..Snapshot::default()
        };
        let installed = STANDARD.iter().map(|standard| &*standard.name).chain(drop_ins.iter().map(|file| &*file.name));
        let mut assembly = Self { policy, previous, installed: installed.clone().collect(), snapshot };
        // Standard components come first, so that no drop-in can take one of their tools' names.
        STANDARD.iter().for_each(|standard| assembly.add_standard(standard));
        drop_ins.iter().for_each(|file| assembly.add_drop_in(file, findings));

        for name in policy.config.components.keys().filter(|name| !installed.clone().any(|known| known == *name)) {
            let suggestion = text::did_you_mean(name, installed.clone());
            assembly.report(
                name,
                &format!("the config has a table for it, but there is no components/{name}.wasm.{suggestion}"),
            );
        }
        assembly.snapshot
    }

    fn report(&mut self, component: &str, message: &str) {
        self.snapshot.problems.push(Problem::new(Some(component), message));
    }

    fn is_off(&self, name: &str) -> bool {
        self.policy.config.components.get(name).is_some_and(|table| table.enabled == Some(false))
    }

    fn add_standard(&mut self, Standard { name, code, description }: &Standard) {
        match (code, self.previous.components.get(name)) {
            _ if self.is_off(name) => {}
            (Some(_), Some(loaded)) => self.add(name, &loaded.code, description),
            (Some((source, digest)), None) => self.add(name, &Code::new(source.clone(), digest.clone()), description),
            (None, _) => self.report(
                name,
                "this binary was built without it; install Python 3 with pip and venv and build again, or set `enabled = false`",
            ),
        }
    }

    fn add_drop_in(&mut self, DropIn { name, digest, .. }: &DropIn, findings: &Findings) {
        if self.is_off(name) && standard::find(name).is_none() {
            return;
        }
        let digest = match digest {
            Ok(digest) => digest,
            Err(reason) => return self.report(name, &format!("{name}.wasm was not loaded: {reason}")),
        };
        let pin = self.policy.config.components.get(name).and_then(|table| table.sha256.as_ref());
        if pin.is_some_and(|pin| pin != digest) {
            let advice = format!(
                "it is held back, because its file is not the one that its grants are pinned to; review it with `toolcrib approve {name}`"
            );
            return self.report(name, &advice);
        }
        match findings.get(digest) {
            Some((code, Some(Finding::Described(description)))) => self.add(name, code, description),
            Some((_, Some(Finding::Broken { reason, .. }))) => {
                self.report(name, &format!("{name}.wasm was not loaded: {reason}"))
            }
            _ => {
                self.snapshot.pending.insert(name.clone());
                // The old version serves meanwhile, unless the grants are now pinned to the new one.
                if let (None, Some(old)) = (pin, self.previous.components.get(name)) {
                    self.add(name, &old.code, &old.description);
                }
            }
        }
    }

    fn add(&mut self, name: &str, code: &Arc<Code>, description: &Arc<Description>) {
        let (table, grants) = self.policy.of(name);
        let grants = match grants {
            Ok(grants) => grants,
            Err(secret) => {
                return self.report(
                    name,
                    &format!(
                        "it is disabled, because the secret {secret} is not set; run `toolcrib secret set {secret}`"
                    ),
                );
            }
        };
        if let Some(reason) = misspelt_tool(name, &table, description) {
            self.report(name, &reason);
        }
        let standard = standard::find(name).is_some();
        let kept_gate =
            self.previous.components.get(name).map(|old| &old.gate).filter(|gate| gate.enforces(&grants.limits));
        let prefixed = table.prefix.unwrap_or(!standard);
        let component = Arc::new(Component {
            name: name.into(),
            standard,
            code: Arc::clone(code),
            description: Arc::clone(description),
            gate: kept_gate.cloned().unwrap_or_else(|| Arc::new(Gate::new(&grants.limits))),
            grants,
            verbatim_schemas: table.verbatim_schemas,
            schemes: description.offers.schemes(prefixed.then_some(name)),
        });

        let prefix = if prefixed { format!("{name}__") } else { String::new() };
        let enabled = description.tools.iter().enumerate().filter(|(_, tool)| !disables(&table, name, &tool.name));
        let tools: Vec<_> = enabled
            .map(|(index, tool)| Tool::new(format!("{prefix}{}", tool.name), Arc::clone(&component), index))
            .collect();
        let intrudes = |tool: &&Tool| {
            self.snapshot.tools.contains_key(&tool.name) || (prefix.is_empty() && tool.name.contains("__"))
        };
        if let Some(tool) = tools.iter().find(intrudes) {
            let message = format!(
                "it was not loaded: its tool `{}` collides with another component's; remove `prefix = false`",
                tool.name
            );
            return self.report(name, &message);
        }
        if let Err(collision) = self.snapshot.add_offers(&component, &prefix, &self.installed) {
            return self.report(name, &collision);
        }
        for tool in tools {
            if tool.name.len() > LONGEST_TOOL_NAME {
                self.report(name, &format!("the tool name `{}` is longer than {LONGEST_TOOL_NAME} characters; give the file a shorter name", text::shorten(&tool.name, 100)));
            } else {
                self.snapshot.tools.insert(tool.name.clone(), Arc::new(tool));
            }
        }
        self.snapshot.components.insert(name.to_owned(), component);
    }
}

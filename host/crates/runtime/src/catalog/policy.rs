//! A config in which every table has been checked and its grants resolved.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use toolcrib_capabilities::network::Network;
use toolcrib_capabilities::{Boundaries, GrantContext, GrantError, no_grants, resolve, with_defaults};
use toolcrib_model::{ComponentConfig, Config, Description, Limits, Secrets, text};
use toolcrib_sandbox::Grants;

use super::Problem;
use crate::Host;

/// What a config allows each component.
pub struct Policy {
    pub(super) config: Arc<Config>,
    /// The workspace folders.
    pub workspace: Vec<PathBuf>,
    /// For each standard component and each table: what is in effect, or the secret that is missing.
    tables: HashMap<String, (ComponentConfig, Result<Arc<Grants>, String>)>,
    pub(super) problems: Vec<Problem>,
}

impl Policy {
    /// Checks a config. `workspace` replaces its workspace, unless it is empty.
    pub fn new(host: &Host, config: Config, workspace: &[PathBuf]) -> Result<Self> {
        let (home, mut problems) = (host.home.clone(), Vec::new());
        let secrets = Secrets::load(&home).unwrap_or_else(|error| {
            problems.push(Problem::new(None, &format!("{error:#}")));
            Secrets::default()
        });
        let boundaries = Boundaries::new(&home, &config, workspace)?;
        let context = GrantContext { home, boundaries, network: Arc::new(Network::new(&config)?), secrets };

        let mut tables = HashMap::new();
        for name in config.components.keys().map(String::as_str).chain(host.standard.iter().map(|found| found.name)) {
            if tables.contains_key(name) {
                continue;
            }
            let error = |key, reason: String| {
                config.error_at(&["components", name, key], &format!("component `{name}`: {reason}"))
            };
            let mut table = config.components.get(name).cloned().unwrap_or_default();
            if let Some(standard) = host.standard(name) {
                if table.sha256.is_some() {
                    return Err(error("sha256", "standard components are never pinned; remove `sha256`".into()));
                }
                if let Some(reason) = misspelt_tool(name, &table, &standard.description) {
                    return Err(error("disabled_tools", reason));
                }
                table = with_defaults(table, &standard.description.grants).map_err(|reason| error("env", reason))?;
            }
            let grants = match resolve(name, &table, &context) {
                Ok(grants) => Ok(Arc::new(grants)),
                Err(GrantError::MissingSecret(secret)) => Err(secret),
                Err(GrantError::Invalid { .. }) if table.enabled == Some(false) => continue,
                Err(GrantError::Invalid { key, reason }) => return Err(error(key, reason)),
            };
            tables.insert(name.to_owned(), (table, grants));
        }
        let workspace = context.boundaries.workspace.iter().map(|folder| folder.named.clone()).collect();
        Ok(Self { config: Arc::new(config), workspace, tables, problems })
    }

    /// A component's table with its defaults, and its grants or the secret that they lack.
    pub fn of(&self, component: &str) -> (ComponentConfig, Result<Arc<Grants>, String>) {
        let nothing = || (ComponentConfig::default(), Ok(no_grants(Limits::default()).into()));
        self.tables.get(component).cloned().unwrap_or_else(nothing)
    }
}

pub fn short_name<'a>(component: &str, tool: &'a str) -> &'a str {
    tool.strip_prefix(component).and_then(|rest| rest.strip_prefix("__")).unwrap_or(tool)
}

/// A misspelt entry of `disabled_tools` would leave the tool on.
pub fn misspelt_tool(component: &str, table: &ComponentConfig, description: &Description) -> Option<String> {
    let names = description.tools.iter().map(|tool| tool.name.as_str());
    let entry =
        table.disabled_tools.iter().find(|entry| !names.clone().any(|name| name == short_name(component, entry)))?;
    let suggestion = text::did_you_mean(entry, names);
    Some(format!("`disabled_tools` names `{entry}`, which is not one of its tools.{suggestion}"))
}

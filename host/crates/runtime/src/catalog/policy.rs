//! A config in which every table has been checked and its grants resolved.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use toolcrib_capabilities::embeddings::ModelCache;
use toolcrib_capabilities::network::Network;
use toolcrib_capabilities::store::SharedStore;
use toolcrib_capabilities::{
    Boundaries, Fence, GrantContext, GrantError, PathError, keys, no_grants, resolve, with_defaults,
};
use toolcrib_model::{ComponentConfig, Config, Description, Digest, Form, Limits, Secrets, text};
use toolcrib_sandbox::Grants;

use super::Problem;
use crate::Host;

/// What a config allows each component.
#[derive(Default)]
pub struct Policy {
    pub(super) config: Arc<Config>,
    /// The workspace folders.
    pub workspace: Vec<PathBuf>,
    /// For each standard component and each table: what is in effect, or the secret that is missing.
    pub(super) tables: HashMap<String, (ComponentConfig, Result<Arc<Grants>, String>)>,
    /// The components that a fault has switched off.
    pub(super) disabled: BTreeSet<String>,
    pub(super) problems: Vec<Problem>,
    secrets: Secrets,
    pub(super) named_workspace: Vec<PathBuf>,
    pub(super) resident: Resident,
    /// The first fault that lies in the config itself, and not in what is on the disk.
    mistake: Option<anyhow::Error>,
}

/// What each policy hands on to the next, so that a reload neither loads the embedding model nor connects again.
#[derive(Clone, Default)]
pub(super) struct Resident {
    models: Arc<ModelCache>,
    pub store: Option<Arc<SharedStore>>,
}

impl Policy {
    /// Checks a config, and fails if it has a mistake. `workspace` replaces its workspace, unless it is empty.
    pub fn new(host: &Host, config: Config, workspace: &[PathBuf]) -> Result<Self> {
        let resident = Resident { models: Arc::default(), store: SharedStore::of(&host.home, &config)? };
        let mut policy = Self::despite_faults(host, config, workspace, resident);
        policy.mistake.take().map_or(Ok(policy), Err)
    }

    /// Each fault costs the grant or the component that has it, and nothing else.
    pub(super) fn despite_faults(host: &Host, config: Config, workspace: &[PathBuf], resident: Resident) -> Self {
        let config = Arc::new(config);
        let mut policy =
            Self { config: Arc::clone(&config), named_workspace: workspace.into(), resident, ..Self::default() };
        let boundaries = Boundaries::new(&host.home, &config, workspace);
        for fault in &boundaries.faults {
            let error = config
                .error_at(if workspace.is_empty() { &["workspace"] } else { &["--workspace"] }, &fault.to_string());
            policy.fault(None, "", error, matches!(fault, PathError::Invalid(_)));
        }
        policy.workspace = boundaries.workspace.iter().map(|folder| folder.named.clone()).collect();
        let network = Network::new(&config).unwrap_or_else(|error| {
            let unusable = Network::unusable("the config's [network] table has a mistake");
            policy.fault(None, "no component can reach the network: ", error, true);
            unusable
        });
        let fence = Fence::new(&config).unwrap_or_else(|error| {
            policy.fault(None, "every file is excluded: ", error, true);
            Fence::around_everything()
        });
        let secrets = Secrets::load(&host.home).unwrap_or_else(|error| {
            policy.fault(None, "", error, false);
            Secrets::default()
        });
        let context = GrantContext {
            home: host.home.clone(),
            boundaries,
            network: Arc::new(network),
            models: Arc::clone(&policy.resident.models),
            store: policy.resident.store.clone(),
            secrets,
            fence: Arc::new(fence),
            read_only: config.read_only,
            standard: host.standard.iter().map(|standard| standard.name).collect(),
            helper: host.helper.clone(),
        };
        let names = config.components.keys().map(String::as_str).chain(context.standard.iter().copied());
        for name in names.collect::<BTreeSet<_>>() {
            if let Err((key, reason)) = policy.add(host, name, &context) {
                policy.disabled.insert(name.to_owned());
                policy.fault_in(name, key, "it is disabled: ", &reason, true);
            }
        }
        Self { secrets: context.secrets, ..policy }
    }

    /// A digest of everything that an instance of this code can have been given under this table.
    pub(super) fn terms(&self, table: &ComponentConfig, code: &Digest) -> Digest {
        let (config, granted) = (&self.config, table.granted.iter());
        let secrets: Vec<_> =
            granted.clone().flat_map(|held| held.secrets()).map(|it| self.secrets.get(it.name)).collect();
        let files = granted.clone().any(|held| held.folder().is_some());
        let files = files.then_some((&self.workspace, &config.exclude, &config.protect));
        let in_effect: Vec<_> = granted.map(ToString::to_string).collect();
        let settings = (&table.written, table.home, table.memory.map(|size| size.0), config.read_only);
        Digest::of(format!("{code} {:?}", (in_effect, secrets, files, settings)).as_bytes())
    }

    /// The error is a key and what is wrong there, when the component cannot run without it.
    fn add(&mut self, host: &Host, name: &str, context: &GrantContext) -> Result<(), (&'static str, String)> {
        let mut table = self.config.components.get(name).cloned().unwrap_or_default();
        if let Some(standard) = host.standard(name) {
            if table.sha256.is_some() {
                return Err(("sha256", "standard components are never pinned; remove `sha256`".into()));
            }
            if table.keep_instance == Some(true) {
                return Err((
                    "keep_instance",
                    "standard components start fresh for each call; remove `keep_instance`".into(),
                ));
            }
            if let Some(reason) = misspelt_tool(name, &table, &standard.description) {
                return Err(("disabled_tools", reason));
            }
            table = with_defaults(table, &standard.description.grants).map_err(|reason| ("env", reason))?;
        }
        let mut grants = resolve(name, &table, context);
        if let Err(GrantError::Invalid { .. } | GrantError::Unavailable { .. }) = grants {
            if table.enabled == Some(false) {
                return Ok(());
            }
            self.drop_faulty_grants(name, &mut table, context);
            grants = resolve(name, &table, context);
        }
        let grants = match grants {
            Ok(grants) => Ok(Arc::new(grants)),
            Err(GrantError::MissingSecret(secret)) => Err(secret),
            Err(GrantError::Invalid { key, reason } | GrantError::Unavailable { key, reason }) => {
                return Err((key, reason));
            }
        };
        self.tables.insert(name.to_owned(), (table, grants));
        Ok(())
    }

    /// Settings and headers stay: without one, a component would run, and do something else than was meant.
    fn drop_faulty_grants(&mut self, name: &str, table: &mut ComponentConfig, context: &GrantContext) {
        let optional =
            |key: &str| keys().iter().any(|it| it.name == key && !matches!(it.form, Form::Settings | Form::Headers));
        table.granted.retain(|permission| {
            let alone = ComponentConfig { granted: vec![permission.clone()], ..ComponentConfig::default() };
            let (key, reason, is_mistake) = match resolve(name, &alone, context) {
                Err(GrantError::Invalid { key, reason }) if optional(key) => (key, reason, true),
                Err(GrantError::Unavailable { key, reason }) => (key, reason, false),
                _ => return true,
            };
            self.fault_in(name, key, &format!("one `{key}` grant is not in effect: "), &reason, is_mistake);
            false
        });
    }

    fn fault_in(&mut self, name: &str, key: &str, consequence: &str, reason: &str, is_mistake: bool) {
        let place = ["components", name, key];
        if is_mistake && self.mistake.is_none() {
            self.mistake = Some(self.config.error_at(&place, &format!("component `{name}`: {reason}")));
        }
        self.fault(Some(name), consequence, self.config.error_at(&place, reason), false);
    }

    fn fault(&mut self, component: Option<&str>, consequence: &str, error: anyhow::Error, is_mistake: bool) {
        self.problems.push(Problem::new(component, &format!("{consequence}{error:#}")));
        self.mistake = self.mistake.take().or(is_mistake.then_some(error));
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

//! What is served at one moment. It never changes, so a call in flight keeps the version that it began with.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use toolcrib_capabilities::store::SharedStore;
use toolcrib_model::{Config, Description, Digest, Object, Schema, Schemes, Side, ToolDescription, text};
use toolcrib_sandbox::Grants;

use super::view::Views;
use super::{Code, Prompt};
use crate::Standard;
use crate::admission::CallQueue;

/// What is served at one moment.
#[derive(Default)]
pub struct Snapshot {
    /// The config that is in effect.
    pub config: Arc<Config>,
    /// The workspace folders.
    pub workspace: Vec<PathBuf>,
    /// By name.
    pub components: BTreeMap<String, Arc<Component>>,
    /// By the name that clients use.
    pub tools: BTreeMap<String, Arc<Tool>>,
    /// By the name that clients use.
    pub prompts: BTreeMap<String, Prompt>,
    /// The owner of each URI scheme.
    pub(super) schemes: BTreeMap<String, Arc<Component>>,
    /// What could not be served, and why.
    pub problems: Vec<Problem>,
    /// Drop-ins whose present bytes are still being compiled and described.
    pub pending: BTreeSet<String>,
    /// What a model is told about all this, once a server has put that into words.
    pub instructions: OnceLock<String>,
    pub(super) standard: Arc<[Standard]>,
    /// Absent from a view, which has no views of its own.
    pub(super) views: Option<Views>,
    /// Whether it is a view that leaves out tools by their names.
    pub(super) is_limited: bool,
}

/// A component that is served.
#[derive(Clone)]
pub struct Component {
    /// The name that the operator gave it.
    pub name: Arc<str>,
    /// Whether it is built in.
    pub standard: bool,
    /// Its bytes.
    pub code: Arc<Code>,
    /// What it says about itself.
    pub description: Arc<Description>,
    /// What it may reach, and its limits.
    pub grants: Arc<Grants>,
    pub(crate) queue: Arc<CallQueue>,
    /// Present if its instances are kept. It is a digest of its code and of all that an instance may have been given,
    /// so an instance is good for as long as this stays the same.
    pub(crate) kept_terms: Option<Digest>,
    pub(super) verbatim_schemas: bool,
    pub(crate) schemes: Schemes,
    /// The space whose data it has.
    pub space: Option<String>,
    /// In a view, the component as the operator granted it. Revoking reaches only grants that are still held.
    pub(super) _whole: Option<Arc<Component>>,
}

/// A tool that is served.
pub struct Tool {
    /// The name that clients use.
    pub name: String,
    /// The component that has it.
    pub component: Arc<Component>,
    index: usize,
    schemas: Arc<OnceLock<Result<Schemas, String>>>,
}

pub(crate) struct Schemas {
    pub input: Schema,
    pub output: Option<Schema>,
}

/// Something that the operator should fix. The rest is served meanwhile.
#[derive(Clone, PartialEq)]
pub struct Problem {
    /// `None` for the config as a whole.
    pub component: Option<String>,
    /// One line, safe for a terminal.
    pub message: String,
}

impl Problem {
    pub(super) fn new(component: Option<&str>, message: &str) -> Self {
        let clean = |text| text::one_line(text).into_owned();
        Self { component: component.map(clean), message: clean(message) }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.component {
            Some(name) => write!(formatter, "component `{name}`: {}", self.message),
            None => formatter.write_str(&self.message),
        }
    }
}

impl Tool {
    pub(super) fn new(name: String, component: Arc<Component>, index: usize) -> Self {
        Self { name, component, index, schemas: Arc::default() }
    }

    /// The same tool, of a view's component.
    pub(super) fn of(&self, component: &Arc<Component>) -> Self {
        Self {
            name: self.name.clone(),
            component: Arc::clone(component),
            index: self.index,
            schemas: Arc::clone(&self.schemas),
        }
    }

    /// What its component says of it.
    pub fn described(&self) -> &ToolDescription {
        &self.component.description.tools[self.index]
    }

    /// The `_meta` that its component gave it. The page of an MCP App has the URI that clients use.
    pub fn meta(&self) -> Object {
        let mut meta = self.described().extras.meta().unwrap_or_default();
        if let Some(uri) = meta.get_mut("ui").and_then(|ui| ui.get_mut("resourceUri")) {
            *uri = uri.as_str().and_then(|own| self.component.schemes.outward(own)).into();
        }
        meta
    }

    /// These were found valid when the component was described, so an error means a damaged cache.
    pub(crate) fn schemas(&self) -> Result<&Schemas, String> {
        let build = || {
            let ToolDescription { input_schema, output_schema, .. } = self.described();
            let output = output_schema.as_ref().map(|schema| Schema::new(schema, Side::Output)).transpose()?;
            Ok(Schemas { input: Schema::new(input_schema, Side::Input)?, output })
        };
        self.schemas.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    /// The input and output schemas that clients are shown.
    pub fn listed_schemas(&self) -> (Arc<Object>, Option<Arc<Object>>) {
        match self.schemas() {
            Ok(Schemas { input, output }) if !self.component.verbatim_schemas => {
                (input.listed(), output.as_ref().map(Schema::listed))
            }
            _ => (Arc::clone(&self.described().input_schema), self.described().output_schema.clone()),
        }
    }
}

impl Snapshot {
    /// Why there is no tool of this name, for the one who called it.
    pub fn explain_unknown(&self, name: &str) -> String {
        let unknown = format!("Unknown tool `{}`.", text::one_line(&text::shorten(name, 80)));
        let skipped = name.split_once("__").and_then(|(component, export)| {
            self.components.get(component)?.description.skipped.iter().find(|skipped| skipped.name == export)
        });
        if let Some(skipped) = skipped.filter(|_| !self.is_limited) {
            return format!("{unknown} That export is not served: {}.", text::one_line(&skipped.reason));
        }
        let owns = |component: &str| {
            name.split_once("__").is_some_and(|(prefix, _)| prefix == component)
                || self
                    .standard
                    .iter()
                    .find(|standard| standard.name == component)
                    .is_some_and(|found| found.description.tools.iter().any(|tool| tool.name == name))
        };
        match self.problems.iter().find(|problem| problem.component.as_deref().is_some_and(owns)) {
            Some(problem) => format!("{unknown} There is a problem with its {problem}"),
            None if self.config.read_only && self.standard.iter().any(|standard| owns(standard.name)) => {
                format!("{unknown} The server is read-only, so the tools that only write are left out.")
            }
            None => unknown + &text::did_you_mean(name, self.tools.keys().map(String::as_str)),
        }
    }

    /// The store that servers share, if the config had one when this server started.
    pub fn store(&self) -> Option<&Arc<SharedStore>> {
        self.views.as_ref()?.resident.store.as_ref()
    }

    /// Whether clients would be shown the same lists by both.
    pub fn lists_the_same_as(&self, other: &Self) -> bool {
        let same = |(a, b): (&Arc<Component>, &Arc<Component>)| {
            (&a.name, &a.code.digest, a.verbatim_schemas) == (&b.name, &b.code.digest, b.verbatim_schemas)
                && a.grants.summary() == b.grants.summary()
        };
        self.tools.keys().eq(other.tools.keys())
            && self.components.len() == other.components.len()
            && self.components.values().zip(other.components.values()).all(same)
    }
}

//! What a component says about itself. `docs/component-format.md` describes the format.

mod extras;
mod offers;
mod schemes;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU16;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

pub use self::extras::Extras;
pub use self::offers::{Offers, PromptDescription, Resource};
pub use self::schemes::{Schemes, scheme_of};
use crate::{Entry, Form, GrantKey, Object, Origin, Schema, SecretConfig, Side, text};

/// Model APIs refuse longer tool names.
pub const LONGEST_TOOL_NAME: usize = 64;

const FORMAT: u32 = 1;

/// Every description goes into a model's context, so one this large is a mistake.
const LARGEST: usize = 1 << 20;

/// Unknown keys are ignored, so that a component written for a later release still loads.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Description {
    pub format: u32,
    pub description: String,
    pub tools: Vec<ToolDescription>,
    #[serde(flatten)]
    pub offers: Offers,
    pub grants: Requests,
    /// The exports of a plain WIT component that are not served.
    pub skipped: Vec<Skipped>,
    /// The default for its `keep_instance` setting.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keep_instance: bool,
    /// It may answer as if all were well after a denial, so the host adds its denials to successful results too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hides_denials: bool,
    /// Its content blocks say all that its structured content does, so the host adds no JSON text to them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub complete_content: bool,
    /// Installing it turns on its `home` setting.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub home: bool,
}

/// An export that cannot be a tool.
#[derive(Clone, Serialize, Deserialize)]
pub struct Skipped {
    pub name: String,
    pub reason: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolDescription {
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    #[serde(default)]
    pub input_schema: Arc<Object>,
    pub output_schema: Option<Arc<Object>>,
    pub annotations: Option<Hints>,
    #[serde(flatten)]
    pub extras: Extras,
}

/// A component's own claims. Nothing is granted or trusted because of them.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hints {
    pub read_only_hint: Option<bool>,
    pub destructive_hint: Option<bool>,
    pub idempotent_hint: Option<bool>,
    pub open_world_hint: Option<bool>,
}

/// The grants that a component asks for. For a standard component they are the defaults.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Requests {
    /// Under the keys that capabilities declare.
    #[serde(flatten)]
    pub written: Object,
    pub concurrency: Option<NonZeroU16>,
    pub settings: BTreeMap<String, Setting>,
    pub secrets: Vec<SecretRequest>,
}

/// An `env` setting that a component reads.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Setting {
    pub description: String,
    /// On a standard component, setting it also grants its origin.
    pub endpoint: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SecretRequest {
    pub origin: Origin,
    /// On a standard component, the endpoint setting that the secret follows.
    pub origin_setting: Option<String>,
    pub header: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env: Option<String>,
    pub value: String,
    #[serde(default)]
    pub optional: bool,
    #[serde(default)]
    pub description: String,
}

impl Requests {
    /// What it asks for under one key, or what is wrong with that.
    pub fn entries(&self, key: &GrantKey) -> Result<Vec<Entry>, String> {
        let secret = |SecretRequest { origin, header, env, value, optional, .. }| {
            SecretConfig { origin, header, env, value, optional }.into_entry()
        };
        match self.written.get(key.name).filter(|_| key.askable) {
            _ if key.form == Form::Headers => self.secrets.iter().cloned().map(secret).collect(),
            Some(value) => key.read(value).map_err(|(_, reason)| reason),
            None => Ok(Vec::new()),
        }
    }
}

impl ToolDescription {
    /// Whether its component says that it changes nothing.
    pub fn is_read_only(&self) -> bool {
        self.annotations.is_some_and(|hints| hints.read_only_hint == Some(true))
    }
}

impl Description {
    /// Reads and checks what a component returned. `keys` are the grants that it may ask for.
    pub fn parse(json: &str, keys: &[&GrantKey]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        ensure!(json.len() <= LARGEST, "its description is larger than 1 MiB");
        let Versioned { format } = serde_json::from_str(json).context("its description is not JSON with a `format`")?;
        ensure!(format <= FORMAT, "its description has format {format}, which needs a newer toolcrib");
        let description: Self = serde_json::from_str(json).context("its description is not valid")?;

        for key in keys {
            description.grants.entries(key).map_err(|reason| anyhow!("its description is not valid: {reason}"))?;
        }
        let mut names = BTreeSet::new();
        for tool in &description.tools {
            let name = text::shorten(&tool.name, 80);
            ensure!(
                is_valid_name(&tool.name),
                "the tool name `{name}` must be a letter followed by letters, digits, `_` or `-`"
            );
            ensure!(names.insert(&tool.name), "it has two tools named `{name}`");
            let schemas = [
                (Some(&tool.input_schema), Side::Input, "input"),
                (tool.output_schema.as_ref(), Side::Output, "output"),
            ];
            for (written, side, which) in schemas {
                let checked = written.map(|written| Schema::new(written, side)?.validator().map(drop));
                checked
                    .transpose()
                    .map_err(|reason| anyhow!("the {which} schema of `{name}` is not valid: {reason}"))?;
            }
        }
        description.offers.check()?;
        Ok(description)
    }
}

/// The names that every model API accepts.
pub fn is_valid_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_' || letter == '-')
}

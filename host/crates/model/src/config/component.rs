//! A `[components.NAME]` table.

use std::collections::BTreeMap;
use std::num::NonZeroU16;

use serde::Deserialize;
use serde_json::Value;

use super::{Size, Timeout};
use crate::{Digest, Entry, GrantKey, Permission};

/// The fields below, to suggest in place of a misspelt key.
pub const KEYS: &str = "enabled sha256 disabled_tools prefix verbatim_schemas keep_instance home \
    timeout memory max_result max_log write_quota database_quota concurrency queue";

/// `None` is a key that was not written, which keeps its default.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct ComponentConfig {
    pub enabled: Option<bool>,
    pub sha256: Option<Digest>,
    pub disabled_tools: Vec<String>,
    /// `false` serves the tools without `NAME__`.
    pub prefix: Option<bool>,
    /// Lists schemas as the component wrote them, not rewritten for picky clients.
    pub verbatim_schemas: bool,
    /// Whether an instance lasts from one call to the next. The default is the description's.
    pub keep_instance: Option<bool>,
    /// Gives it a private folder, as `HOME`.
    pub home: bool,

    pub timeout: Option<Timeout>,
    pub memory: Option<Size>,
    pub max_result: Option<Size>,
    pub max_log: Option<Size>,
    pub write_quota: Option<Size>,
    pub database_quota: Option<Size>,
    pub concurrency: Option<NonZeroU16>,
    pub queue: Option<u32>,

    /// The keys that capabilities declare, as they were written.
    #[serde(flatten)]
    pub written: BTreeMap<String, Value>,
    /// What those keys grant.
    #[serde(skip)]
    pub granted: Vec<Permission>,
}

impl ComponentConfig {
    pub fn entries(&self, key: &GrantKey) -> impl Iterator<Item = &Entry> {
        self.granted.iter().filter(move |held| held.key == key).map(|held| &held.entry)
    }

    /// The entries of a list.
    pub fn values(&self, key: &GrantKey) -> impl Iterator<Item = &str> {
        self.entries(key).filter_map(|entry| if let Entry::Value(value) = entry { Some(&**value) } else { None })
    }

    /// The names and values of a table.
    pub fn named(&self, key: &GrantKey) -> impl Iterator<Item = (&str, &str)> {
        self.entries(key).filter_map(|entry| match entry {
            Entry::Named { name, value } => Some((&**name, &**value)),
            _ => None,
        })
    }
}

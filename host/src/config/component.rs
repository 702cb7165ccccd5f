//! A `[components.NAME]` table.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::path::PathBuf;

use serde::Deserialize;

use super::{Size, Timeout};
use crate::capability::ClientFeature;
use crate::capability::net::{Origin, Rule};
use crate::catalog::{Digest, Requests};

/// `None` is a key that was not written, which keeps a standard component's default.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ComponentConfig {
    pub enabled: Option<bool>,
    pub sha256: Option<Digest>,
    pub disabled_tools: Vec<String>,
    /// `false` serves the tools without `NAME__`.
    pub prefix: Option<bool>,
    /// Lists schemas as the component wrote them, not rewritten for picky clients.
    pub verbatim_schemas: bool,

    pub net: Option<Vec<Rule>>,
    /// Host names that may resolve to non-public addresses.
    pub intranet: Vec<String>,
    pub secrets: Option<Vec<SecretConfig>>,
    pub read: Option<Vec<PathBuf>>,
    pub write: Option<Vec<PathBuf>>,
    pub env: BTreeMap<String, String>,
    pub database: Option<bool>,
    pub databases: BTreeMap<String, PathBuf>,
    pub calls: Option<Vec<String>>,
    pub client: Option<Vec<ClientFeature>>,

    pub timeout: Option<Timeout>,
    pub memory: Option<Size>,
    pub max_result: Option<Size>,
    pub max_log: Option<Size>,
    pub write_quota: Option<Size>,
    pub database_quota: Option<Size>,
    pub concurrency: Option<NonZeroU16>,
    pub queue: Option<u32>,
}

/// A header that the host adds to requests for one origin.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecretConfig {
    pub origin: Origin,
    pub header: String,
    pub value: String,
    /// Without its secret, the header is left out and the component still runs.
    #[serde(default)]
    pub optional: bool,
}

impl ComponentConfig {
    /// What is in effect for a standard component: what it asks for, except where a key was written.
    /// The error is about the `env` key.
    pub fn with_defaults(mut self, asked: &Requests) -> Result<Self, String> {
        let mut endpoints = BTreeMap::new();
        for (name, value) in &self.env {
            if asked.settings.get(name).is_some_and(|setting| setting.endpoint) && !value.is_empty() {
                endpoints.insert(name, Origin::of_url(value).map_err(|reason| format!("{name}: {reason}"))?);
            }
        }
        self.net.get_or_insert_with(|| asked.net.clone()).extend(endpoints.values().cloned().map(Rule::Origin));
        self.secrets.get_or_insert_with(|| {
            let secrets = asked.secrets.iter().map(|secret| SecretConfig {
                origin: secret
                    .origin_setting
                    .as_ref()
                    .and_then(|name| endpoints.get(name))
                    .unwrap_or(&secret.origin)
                    .clone(),
                header: secret.header.clone(),
                value: secret.value.clone(),
                optional: secret.optional,
            });
            secrets.collect()
        });
        self.read.get_or_insert_with(|| asked.read.clone());
        self.write.get_or_insert_with(|| asked.write.clone());
        self.database.get_or_insert(asked.database);
        self.calls.get_or_insert_with(|| asked.calls.clone());
        self.client.get_or_insert_with(|| asked.client.clone());
        self.concurrency = self.concurrency.or(asked.concurrency);
        Ok(self)
    }
}

//! Stored secrets, and the `${NAME}` references to them in the config.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use crate::home::Home;

const VERSION: u32 = 1;

/// The contents of `data/secrets/secrets.json`. Not `Debug`, so that it cannot be logged.
#[derive(Serialize, Deserialize)]
pub struct Secrets {
    version: u32,
    #[serde(default)]
    secrets: BTreeMap<String, String>,
}

impl Default for Secrets {
    fn default() -> Self {
        Self { version: VERSION, secrets: BTreeMap::new() }
    }
}

/// A template with its references filled in.
pub struct Expanded {
    pub text: String,
    /// The values that went in, for scrubbing.
    pub values: Vec<String>,
}

impl Secrets {
    pub fn path(home: &Home) -> PathBuf {
        home.secrets().join("secrets.json")
    }

    pub fn load(home: &Home) -> Result<Self> {
        let path = Self::path(home);
        let bytes = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        // serde's messages quote values, so only the line is reported.
        let damaged = |error: serde_json::Error| anyhow!("{} is damaged at line {}", path.display(), error.line());
        let stored: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        let version = stored["version"].as_u64().unwrap_or_default();
        ensure!(
            version <= VERSION.into(),
            "{} has version {version}, written by a newer toolcrib; upgrade to read it",
            path.display()
        );
        serde_json::from_slice(&bytes).map_err(damaged)
    }

    /// A stored secret, or else the environment variable of that name.
    pub fn get(&self, name: &str) -> Option<String> {
        self.secrets.get(name).cloned().or_else(|| std::env::var(name).ok()).filter(|value| !value.is_empty())
    }

    /// Fills in `${NAME}` and `${NAME:-default}`; `$${` is a literal `${`. The error is a missing name.
    pub fn expand(&self, template: &str) -> Result<Expanded, String> {
        let mut expanded = Expanded { text: String::new(), values: Vec::new() };
        let mut rest = template;
        while let Some((before, after)) = rest.split_once("${")
            && let Some((reference, after)) = after.split_once('}')
        {
            expanded.text.push_str(before);
            rest = after;
            if before.ends_with('$') {
                expanded.text.push_str(&format!("{{{reference}}}"));
                continue;
            }
            let (name, default) = reference.split_once(":-").map_or((reference, None), |(a, b)| (a, Some(b)));
            match self.get(name) {
                Some(value) => {
                    expanded.text.push_str(&value);
                    expanded.values.push(value);
                }
                None => expanded.text.push_str(default.ok_or(name)?),
            }
        }
        expanded.text.push_str(rest);
        Ok(expanded)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_defaults_and_escapes_expand() {
        let secrets = Secrets { version: 1, secrets: [("KEY".into(), "k-1".into())].into() };
        let expand = |template| secrets.expand(template).map(|expanded| expanded.text);
        assert_eq!(expand("Bearer ${KEY}").unwrap(), "Bearer k-1");
        assert_eq!(expand("${NOT_SET_ANYWHERE:-x} $${KEY} $5").unwrap(), "x ${KEY} $5");
        assert_eq!(expand("${NOT_SET_ANYWHERE}").unwrap_err(), "NOT_SET_ANYWHERE");
    }
}

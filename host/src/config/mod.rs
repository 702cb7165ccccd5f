//! `config.toml`: its keys, and errors that point at a line.

mod component;
mod http;
mod values;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use toml_edit::Document;

pub use self::component::{ComponentConfig, SecretConfig};
pub use self::http::HttpConfig;
pub use self::values::{Size, Timeout};
use crate::capability::net::NetworkConfig;
use crate::home::Home;
use crate::text;

const VERSION: i64 = 1;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Checked before the rest is read, since a newer file may have keys unknown here.
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(deserialize_with = "values::one_or_many")]
    pub workspace: Vec<PathBuf>,
    pub network: NetworkConfig,
    pub audit: AuditConfig,
    pub http: HttpConfig,
    pub components: BTreeMap<String, ComponentConfig>,
    #[serde(skip)]
    source: Source,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AuditConfig {
    /// Off by default, because arguments hold users' data.
    pub arguments: bool,
}

#[derive(Default)]
struct Source {
    path: PathBuf,
    text: String,
}

impl Config {
    /// Reads the home's config. A missing file is an empty one.
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.config();
        let mut config = match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Self::parse(String::new(), path),
            read => Self::parse(read.with_context(|| format!("cannot read {}", path.display()))?, path),
        }?;
        // The operator named the file on this command line, which is approval enough.
        if let Some(table) = home.trial().and_then(|trial| config.components.get_mut(&trial.name)) {
            (table.sha256, table.enabled) = (None, None);
        }
        Ok(config)
    }

    /// Reads `text` as the file at `path`.
    pub fn parse(text: String, path: PathBuf) -> Result<Self> {
        let source = Source { path, text };
        let document =
            Document::parse(source.text.clone()).map_err(|error| source.error(error.span(), error.message()))?;
        if let Some(item) = document.get("version")
            && let Some(version) = item.as_integer().filter(|version| *version > VERSION)
        {
            let message =
                format!("version {version} was written for a newer toolcrib; this one reads version {VERSION}");
            return Err(source.error(item.span(), &message));
        }
        let config: Self = toml_edit::de::from_document(document)
            .map_err(|error| source.error(error.span(), &with_suggestion(error.message())))?;
        Ok(Self { source, ..config })
    }

    /// The file as it is written.
    pub fn text(&self) -> &str {
        &self.source.text
    }

    /// An error about the value under `keys`, with its line when the file has one.
    pub fn error_at(&self, keys: &[&str], message: &str) -> anyhow::Error {
        let span = Document::parse(self.source.text.as_str()).ok().and_then(|document| {
            keys.iter().try_fold(document.as_item(), |item, key| item.get(key)).and_then(|item| item.span())
        });
        if span.is_some() { self.source.error(span, message) } else { anyhow!("{message}") }
    }
}

impl Source {
    fn error(&self, span: Option<Range<usize>>, message: &str) -> anyhow::Error {
        let place = span.and_then(|span| self.text.get(..span.start));
        let line = place.map(|before| format!(", line {}", before.matches('\n').count() + 1)).unwrap_or_default();
        anyhow!("{}{line}: {}", self.path.display(), message.trim())
    }
}

/// Rewrites serde's "unknown field `a`, expected one of `b`, `c`" to lead with the nearest spelling.
fn with_suggestion(message: &str) -> String {
    let kind = match message.split(' ').take(2).collect::<Vec<_>>()[..] {
        ["unknown", "field"] => "key",
        ["unknown", "variant"] => "value",
        _ => return message.to_owned(),
    };
    let mut quoted = message.split('`').skip(1).step_by(2);
    let typed = quoted.next().unwrap_or_default();
    let valid: Vec<_> = quoted.collect();
    let suggestion = text::did_you_mean(typed, valid.iter().copied());
    format!("unknown {kind} `{typed}`.{suggestion} Valid here: {}.", valid.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        Config::parse(text.into(), "config.toml".into()).err().expect("the config is refused").to_string()
    }

    #[test]
    fn unknown_key_gets_its_line_and_the_nearest_spelling() {
        let message = error("[components.a]\n\ntimout = '3s'");
        assert!(message.starts_with("config.toml, line 3: unknown key `timout`. Did you mean `timeout`?"), "{message}");
    }

    #[test]
    fn bad_values_get_their_line() {
        for bad in ["timeout = 'soon'", "timeout = '0s'", "memory = '2 cups'", "net = ['ftp://a']", "concurrency = 0"] {
            assert!(error(&format!("[components.a]\n{bad}")).contains("line 2"), "{bad}");
        }
    }

    #[test]
    fn newer_version_is_refused_before_its_keys_are_judged() {
        assert!(error("version = 2\nfuture = true").contains("newer toolcrib"));
    }
}

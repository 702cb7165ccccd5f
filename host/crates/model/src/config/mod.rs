//! `config.toml`: its keys, and errors that point at a line.

mod component;
mod http;
mod oauth;
mod partial;
mod values;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use toml_edit::Document;

pub use self::component::ComponentConfig;
pub use self::http::HttpConfig;
pub use self::oauth::{OauthConfig, SecureUrl};
pub use self::values::{Size, Timeout};
use crate::{GrantKey, Home, Permission, text};

const VERSION: i64 = 1;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Checked before the rest is read, since a newer file may have keys unknown here.
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(deserialize_with = "values::one_or_many")]
    pub workspace: Vec<PathBuf>,
    pub read_only: bool,
    /// Patterns, as in `.gitignore`, of paths that no component may reach.
    pub exclude: Vec<String>,
    /// The same, of paths that no component may change.
    pub protect: Vec<String>,
    /// The most characters in one tool result. A client that is known to take fewer gets fewer.
    #[serde(deserialize_with = "values::page_size")]
    pub page_size: Option<usize>,
    /// For all calls together.
    pub memory_budget: Option<Size>,
    pub journal: JournalConfig,
    pub network: NetworkConfig,
    pub audit: AuditConfig,
    pub http: HttpConfig,
    pub oauth: Option<OauthConfig>,
    /// The URL of the PostgreSQL database that servers share. It is read when a server starts.
    pub store: Option<String>,
    pub components: BTreeMap<String, ComponentConfig>,
    #[serde(skip)]
    source: ConfigFile,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NetworkConfig {
    /// Never taken from the environment: a proxy resolves names itself, out of reach of the address check.
    pub proxy: Option<String>,
    /// Hosts, with their subdomains, that are dialled directly.
    pub no_proxy: Vec<String>,
    /// PEM files of roots to trust beside the system's.
    pub certificates: Vec<PathBuf>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AuditConfig {
    /// Off by default, because arguments hold users' data.
    pub arguments: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JournalConfig {
    pub enabled: bool,
    pub max_size: Size,
    #[serde(deserialize_with = "values::span")]
    pub max_age: Duration,
    /// Whether a change whose earlier contents cannot be kept is refused. Otherwise it goes ahead, and says so.
    pub require_undo: bool,
}

impl Default for JournalConfig {
    fn default() -> Self {
        Self {
            enabled: true,
            max_size: Size(1 << 30),
            max_age: Duration::from_secs(30 * 24 * 3600),
            require_undo: false,
        }
    }
}

#[derive(Clone, Default)]
struct ConfigFile {
    path: PathBuf,
    text: String,
}

impl Config {
    /// Reads the home's config, in which `keys` are the grants. A missing file is an empty one.
    pub fn load(home: &Home, keys: &[&'static GrantKey]) -> Result<Self> {
        Ok(Self::parse(Self::read(home)?, home.config(), keys)?.approving_trial(home))
    }

    /// The text of the home's config.
    pub fn read(home: &Home) -> Result<String> {
        match std::fs::read_to_string(home.config()) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            read => read.with_context(|| format!("cannot read {}", home.config().display())),
        }
    }

    /// The operator named a trial's file on this command line, which is approval enough.
    pub fn approving_trial(mut self, home: &Home) -> Self {
        if let Some(table) = home.trial().and_then(|trial| self.components.get_mut(&trial.name)) {
            (table.sha256, table.enabled) = (None, None);
        }
        self
    }

    /// Reads `text` as the file at `path`.
    pub fn parse(text: String, path: PathBuf, keys: &[&'static GrantKey]) -> Result<Self> {
        let source = ConfigFile { path, text };
        let document = Document::parse(source.text.clone()).map_err(|error| source.syntax_error(&error))?;
        if let Some(item) = document.get("version")
            && let Some(version) = item.as_integer().filter(|version| *version > VERSION)
        {
            let message =
                format!("version {version} was written for a newer toolcrib; this one reads version {VERSION}");
            return Err(source.error(item.span(), &message));
        }
        let mut config: Self = toml_edit::de::from_document(document)
            .map_err(|error| source.error(error.span(), &with_suggestion(error.message())))?;
        for (name, table) in &mut config.components {
            let error =
                |key, index, message: &str| source.error(source.span(&["components", name, key], index), message);
            if let Some(typed) = table.written.keys().find(|typed| keys.iter().all(|key| key.name != *typed)) {
                let valid: Vec<_> = keys.iter().map(|key| key.name).chain(component::KEYS.split(' ')).collect();
                return Err(error(typed, None, &unknown("key", typed, &valid)));
            }
            for (&key, value) in keys.iter().filter_map(|key| Some((key, table.written.get(key.name)?))) {
                let entries = key.read(value).map_err(|(at, reason)| error(key.name, at, &with_suggestion(&reason)))?;
                table.granted.extend(entries.into_iter().map(|entry| Permission { key, entry }));
            }
        }
        Ok(Self { source, ..config })
    }

    /// The file as it is written.
    pub fn text(&self) -> &str {
        &self.source.text
    }

    /// An error about the value under `keys`, with its line when the file has one.
    pub fn error_at(&self, keys: &[&str], message: &str) -> anyhow::Error {
        let span = self.source.span(keys, None);
        if span.is_some() { self.source.error(span, message) } else { anyhow!("{message}") }
    }
}

impl ConfigFile {
    /// Where the value under `keys` is, or its entry at `index`.
    fn span(&self, keys: &[&str], index: Option<usize>) -> Option<Range<usize>> {
        let document = Document::parse(self.text.as_str()).ok()?;
        let item = keys.iter().try_fold(document.as_item(), |item, key| item.get(key))?;
        index.and_then(|index| item.get(index)).unwrap_or(item).span()
    }
    /// Names a character that came with text pasted from a page or a word processor, which the eye cannot find.
    fn syntax_error(&self, error: &toml_edit::TomlError) -> anyhow::Error {
        let before = error.span().and_then(|span| self.text.get(..span.start)).unwrap_or_default();
        let line = self.text.lines().nth(before.matches('\n').count()).unwrap_or_default();
        let hint = line.chars().find_map(|found| {
            let (name, remedy) = match found {
                '\u{a0}' | '\u{202f}' => ("a no-break space", "type a plain space"),
                '\u{200b}'..='\u{200f}' | '\u{2060}' => ("an invisible character", "type the line again"),
                '‘' | '’' | '“' | '”' | '„' => ("a curly quote", "type a straight one"),
                _ if found.is_whitespace() && !found.is_ascii() => ("an unusual space", "type a plain one"),
                _ => return None,
            };
            Some(format!(". The line has {name}, U+{:04X}: {remedy}", u32::from(found)))
        });
        self.error(error.span(), &(error.message().trim().to_owned() + &hint.unwrap_or_default()))
    }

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
    unknown(kind, typed, &quoted.collect::<Vec<_>>())
}

fn unknown(kind: &str, typed: &str, valid: &[&str]) -> String {
    let suggestion = text::did_you_mean(typed, valid.iter().copied());
    format!("unknown {kind} `{typed}`.{suggestion} Valid here: {}.", valid.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        const NET: &GrantKey = &GrantKey::new("net", crate::Form::List("ORIGIN"), "");
        Config::parse(text.into(), "config.toml".into(), &[NET]).err().expect("the config is refused").to_string()
    }

    #[test]
    fn unknown_key_gets_its_line_and_the_nearest_spelling() {
        let message = error("[components.a]\n\ntimout = '3s'");
        assert!(message.starts_with("config.toml, line 3: unknown key `timout`. Did you mean `timeout`?"), "{message}");
    }

    #[test]
    fn bad_values_get_their_line() {
        for bad in ["timeout = 'soon'", "timeout = '0s'", "memory = '2 cups'", "net = [5]", "concurrency = 0"] {
            assert!(error(&format!("[components.a]\n{bad}")).contains("line 2"), "{bad}");
        }
    }

    #[test]
    fn newer_version_is_refused_before_its_keys_are_judged() {
        assert!(error("version = 2\nfuture = true").contains("newer toolcrib"));
    }
}

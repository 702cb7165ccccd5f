//! One grant, as a thing that can be asked for, shown, given and taken back.

use std::fmt;
use std::path::PathBuf;

use http::{HeaderName, HeaderValue};
use serde_json::{Value, json};

use crate::capability::ClientFeature;
use crate::capability::net::Rule;
use crate::catalog::Requests;
use crate::config::{ComponentConfig, SecretConfig};
use crate::secrets::{self, Reference};

#[derive(Clone, PartialEq)]
pub enum Permission {
    Net(Rule),
    Intranet(String),
    Read(PathBuf),
    Write(PathBuf),
    Database,
    NamedDatabase { name: String, path: PathBuf },
    Calls(String),
    Client(ClientFeature),
    Env { name: String, value: String },
    Header(SecretConfig),
}

impl Permission {
    pub fn asked(requests: &Requests) -> Vec<Self> {
        let table = ComponentConfig::default().with_defaults(requests);
        Self::granted(&table.expect("only `env` can be wrong, and there is none"))
    }

    pub fn granted(table: &ComponentConfig) -> Vec<Self> {
        let mut all = Vec::new();
        all.extend(table.net.iter().flatten().cloned().map(Self::Net));
        all.extend(table.intranet.iter().cloned().map(Self::Intranet));
        all.extend(table.read.iter().flatten().cloned().map(Self::Read));
        all.extend(table.write.iter().flatten().cloned().map(Self::Write));
        all.extend((table.database == Some(true)).then_some(Self::Database));
        all.extend(table.databases.clone().into_iter().map(|(name, path)| Self::NamedDatabase { name, path }));
        all.extend(table.calls.iter().flatten().cloned().map(Self::Calls));
        all.extend(table.client.iter().flatten().copied().map(Self::Client));
        all.extend(table.env.clone().into_iter().map(|(name, value)| Self::Env { name, value }));
        all.extend(table.secrets.iter().flatten().cloned().map(Self::Header));
        all
    }

    /// Its key in a component's table.
    pub fn key(&self) -> &'static str {
        match self {
            Self::Net(_) => "net",
            Self::Intranet(_) => "intranet",
            Self::Read(_) => "read",
            Self::Write(_) => "write",
            Self::Database => "database",
            Self::NamedDatabase { .. } => "databases",
            Self::Calls(_) => "calls",
            Self::Client(_) => "client",
            Self::Env { .. } => "env",
            Self::Header(_) => "secrets",
        }
    }

    /// What it is a grant of. The values of settings and headers are left out: they may be tokens.
    pub fn target(&self) -> String {
        match self {
            Self::Net(rule) => rule.to_string(),
            Self::Intranet(name) | Self::Calls(name) | Self::Env { name, .. } => name.clone(),
            Self::Read(path) | Self::Write(path) => path.display().to_string(),
            Self::Database => String::new(),
            Self::NamedDatabase { name, path } => format!("{name}={}", path.display()),
            Self::Client(feature) => feature.to_string(),
            Self::Header(secret) => secret.origin.to_string(),
        }
    }

    /// The secrets that it draws on.
    pub fn secrets(&self) -> Vec<Reference<'_>> {
        match self {
            Self::Env { value, .. } => secrets::references(value),
            Self::Header(SecretConfig { value, optional, .. }) => {
                let mut references = secrets::references(value);
                references.iter_mut().for_each(|reference| reference.optional |= optional);
                references
            }
            _ => Vec::new(),
        }
    }

    /// Finds faults that the server would meet only once a secret is set, when they would stop it.
    pub fn check(&self) -> Result<(), String> {
        self.secrets().iter().try_for_each(|reference| secrets::check_name(reference.name))?;
        match self {
            Self::Env { name, .. } if name.is_empty() || name.contains(['=', '\0']) => {
                Err(format!("`{name}` is not a variable's name"))
            }
            Self::Header(SecretConfig { header, .. }) if header.parse::<HeaderName>().is_err() => {
                Err(format!("`{header}` is not a header's name"))
            }
            Self::Header(SecretConfig { value, .. }) if HeaderValue::from_str(value).is_err() => {
                Err("a header's value cannot hold a line break or control character".into())
            }
            _ => Ok(()),
        }
    }

    /// The command that grants it. Only for what a component asked for, since it spells values out.
    pub fn command(&self, component: &str) -> Option<String> {
        let (flag, value) = match self {
            Self::Database => return Some(format!("toolcrib grant {component} --database")),
            Self::Env { name, value } => ("env", format!("{name}={value}")),
            Self::Header(_) => ("secret", self.secrets().first()?.name.to_owned()),
            other => (other.key(), other.target()),
        };
        let value = shlex::try_quote(&value).ok().filter(|_| !value.starts_with('-'))?;
        Some(format!("toolcrib grant {component} --{flag} {value}"))
    }

    pub fn to_json(&self) -> Value {
        let secrets: Vec<_> = self.secrets().iter().map(|reference| reference.name).collect();
        json!({"key": self.key(), "target": self.target(), "secrets": secrets, "text": self.to_string()})
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let secrets = self.secrets().iter().map(|reference| reference.name).collect::<Vec<_>>().join(" and ");
        match self {
            Self::Database => formatter.write_str("database"),
            Self::Header(SecretConfig { origin, header, .. }) if secrets.is_empty() => {
                write!(formatter, "header {header}, sent to {origin}")
            }
            Self::Header(SecretConfig { origin, header, .. }) => {
                write!(formatter, "secret {secrets}, sent to {origin} as {header}")
            }
            Self::Env { name, .. } if !secrets.is_empty() => write!(formatter, "secret {secrets}, as env {name}"),
            other => write!(formatter, "{} {}", other.key(), other.target()),
        }
    }
}

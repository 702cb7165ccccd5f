//! One grant, as a thing that can be asked for, shown, given and taken back.

use std::fmt;
use std::path::Path;

use http::{HeaderName, HeaderValue};
use serde_json::{Value, json};

use crate::secrets::{self, Reference};
use crate::{Entry, Form, GrantKey, Placement, SecretConfig};

#[derive(Clone, PartialEq)]
pub struct Permission {
    pub key: &'static GrantKey,
    pub entry: Entry,
}

impl Permission {
    pub fn value(key: &'static GrantKey, value: impl ToString) -> Self {
        Self { key, entry: Entry::Value(value.to_string()) }
    }

    pub fn named(key: &'static GrantKey, name: &str, value: &str) -> Self {
        Self { key, entry: Entry::Named { name: name.into(), value: value.into() } }
    }

    /// The folder as it is written, if this grants one.
    pub fn folder(&self) -> Option<&Path> {
        match (self.key.form, &self.entry) {
            (Form::Folders { .. }, Entry::Value(path)) => Some(Path::new(path)),
            _ => None,
        }
    }

    /// What it is a grant of. The values of settings and headers are left out: they may be tokens.
    pub fn target(&self) -> String {
        match &self.entry {
            Entry::On => String::new(),
            Entry::Named { name, value } if self.key.form == Form::Files => {
                format!("{name}={}", without_password(value))
            }
            Entry::Value(name) | Entry::Named { name, .. } => name.clone(),
            Entry::Header(secret) => secret.origin.to_string(),
        }
    }

    /// The secrets that it draws on.
    pub fn secrets(&self) -> Vec<Reference<'_>> {
        match &self.entry {
            Entry::Named { value, .. } if self.key.form == Form::Settings => secrets::references(value),
            Entry::Named { value, .. } if value.contains("://") => secrets::references(value),
            Entry::Header(SecretConfig { value, optional, .. }) => {
                let mut references = secrets::references(value);
                references.iter_mut().for_each(|reference| reference.optional |= optional);
                references
            }
            _ => Vec::new(),
        }
    }

    pub fn draws_on(&self, secret: &str) -> bool {
        self.secrets().iter().any(|reference| reference.name == secret)
    }

    /// Finds faults that the server would meet only once a secret is set, when they would stop it.
    pub fn check(&self) -> Result<(), String> {
        self.secrets().iter().try_for_each(|reference| secrets::check_name(reference.name))?;
        match &self.entry {
            Entry::Named { name, .. } | Entry::Header(SecretConfig { env: Some(name), .. })
                if self.key.form != Form::Files && (name.is_empty() || name.contains(['=', '\0'])) =>
            {
                Err(format!("`{name}` is not a variable's name"))
            }
            Entry::Header(SecretConfig { header: Some(header), .. }) if header.parse::<HeaderName>().is_err() => {
                Err(format!("`{header}` is not a header's name"))
            }
            Entry::Header(SecretConfig { header: Some(_), value, .. }) if HeaderValue::from_str(value).is_err() => {
                Err("a header's value cannot hold a line break or control character".into())
            }
            _ => Ok(()),
        }
    }

    /// The command that grants it. Only for what a component asked for, since it spells values out.
    pub fn command(&self, component: &str) -> Option<String> {
        let value = match &self.entry {
            Entry::Named { name, value } => format!("{name}={value}"),
            Entry::Header(_) => self.secrets().first()?.name.to_owned(),
            _ => self.target(),
        };
        self.key.command(component, &value)
    }

    pub fn to_json(&self) -> Value {
        let secrets: Vec<_> = self.secrets().iter().map(|reference| reference.name).collect();
        json!({"key": self.key.name, "target": self.target(), "secrets": secrets, "text": self.to_string()})
    }
}

/// A database's path or URL, cut short if a password was written into it in place of `${NAME}`.
fn without_password(database: &str) -> String {
    let Some((scheme, rest)) = database.split_once("://") else { return database.into() };
    let password = rest.rsplit_once('@').and_then(|(login, _)| login.split_once(':')).map(|(_, password)| password);
    let is_reference = |text: &str| text.starts_with("${") && text.ends_with('}') && !text.contains(':');
    if password.is_none_or(is_reference) && !rest.contains("password=") {
        database.into()
    } else {
        format!("{scheme}://…")
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let secrets = self.secrets().iter().map(|reference| reference.name).collect::<Vec<_>>().join(" and ");
        match &self.entry {
            Entry::On => formatter.write_str(self.key.name),
            Entry::Header(secret @ SecretConfig { origin, .. }) => match secret.placement() {
                Placement::Header(header) if secrets.is_empty() => {
                    write!(formatter, "header {header}, sent to {origin}")
                }
                Placement::Header(header) => write!(formatter, "secret {secrets}, sent to {origin} as {header}"),
                Placement::Env(name) => {
                    write!(formatter, "secret {secrets}, sent to {origin} for the stand-in in {name}")
                }
            },
            _ if secrets.is_empty() => write!(formatter, "{} {}", self.key.name, self.target()),
            _ => write!(formatter, "secret {secrets}, as {} {}", self.key.name, self.target()),
        }
    }
}

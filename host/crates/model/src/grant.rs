//! How a capability declares a kind of grant.
//!
//! The config key, the flags of `grant` and `revoke`, what `inspect` shows and the wording of a
//! denial all follow from one [`GrantKey`].

use serde::Deserialize;
use serde_json::Value;

use crate::Origin;

#[derive(Debug)]
pub struct GrantKey {
    /// The key in a component's table and in its description's `grants`, and the flag.
    pub name: &'static str,
    pub form: Form,
    /// The flag's help.
    pub help: &'static str,
    /// Whether a component's description may ask for it.
    pub askable: bool,
    /// Checks one entry of a list, and returns its canonical spelling.
    pub parse: fn(&str) -> Result<String, String>,
    /// What the operator should know before granting an entry, given the standard tools' names.
    pub meaning: fn(&str, &[&str]) -> String,
}

/// How a grant is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// `true` or `false`.
    Switch,
    /// A list of words, with what `--help` calls one.
    List(&'static str),
    Folders {
        writable: bool,
    },
    /// A table of names and databases: files, or URLs whose password is a secret.
    Files,
    /// A table of names and values, which may draw on secrets.
    Settings,
    /// A list of [`SecretConfig`].
    Headers,
}

/// One thing that is granted under a key.
#[derive(Clone, PartialEq)]
pub enum Entry {
    On,
    Value(String),
    Named { name: String, value: String },
    Header(SecretConfig),
}

/// A secret that the host puts into requests for one origin. It has either `header` or `env`.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecretConfig {
    pub origin: Origin,
    pub header: Option<String>,
    pub env: Option<String>,
    pub value: String,
    /// Without its secret, it is left out and the component still runs.
    #[serde(default)]
    pub optional: bool,
}

/// How a secret gets into a request.
#[derive(Clone, Copy)]
pub enum Placement<'a> {
    /// The host adds this header.
    Header(&'a str),
    /// The component gets a stand-in in this variable, and the host replaces that.
    Env(&'a str),
}

impl SecretConfig {
    /// The stand-in for `secret`, in the variable of the same name.
    pub fn stand_in(origin: Origin, secret: &str, optional: bool) -> Self {
        Self { origin, header: None, env: Some(secret.into()), value: format!("${{{secret}}}"), optional }
    }

    pub fn placement(&self) -> Placement<'_> {
        self.env
            .as_deref()
            .map_or_else(|| Placement::Header(self.header.as_deref().unwrap_or_default()), Placement::Env)
    }

    pub(crate) fn into_entry(self) -> Result<Entry, String> {
        if self.header.is_some() == self.env.is_some() {
            return Err("a secret needs either `header`, for the host to add, or `env`, for a stand-in".into());
        }
        Ok(Entry::Header(self))
    }
}

impl GrantKey {
    pub const fn new(name: &'static str, form: Form, help: &'static str) -> Self {
        Self { name, form, help, askable: true, parse: |text| Ok(text.to_owned()), meaning: |_, _| String::new() }
    }

    /// Reads the key's value. The error has the index of the entry at fault, if one is.
    pub fn read(&self, value: &Value) -> Result<Vec<Entry>, (Option<usize>, String)> {
        let text = |value: &Value| String::deserialize(value).map_err(|error| error.to_string());
        let item = |value: &Value| match self.form {
            Form::Headers => SecretConfig::deserialize(value).map_err(|error| error.to_string())?.into_entry(),
            _ => (self.parse)(&text(value)?).map(Entry::Value),
        };
        let named = |(name, value): (&String, _)| Ok(Entry::Named { name: name.clone(), value: text(value)? });
        let expected = |what| Err((None, format!("`{}` must be {what}", self.name)));
        match (self.form, value) {
            (Form::Switch, Value::Bool(on)) => Ok(Vec::from_iter(on.then_some(Entry::On))),
            (Form::Switch, _) => expected("true or false"),
            (Form::Files | Form::Settings, Value::Object(table)) => {
                table.iter().map(named).collect::<Result<_, _>>().map_err(|reason| (None, reason))
            }
            (Form::Files | Form::Settings, _) => expected("a table, such as { name = \"value\" }"),
            (_, Value::Array(items)) => {
                items.iter().enumerate().map(|(at, value)| item(value).map_err(|reason| (Some(at), reason))).collect()
            }
            _ => expected("a list, in square brackets"),
        }
    }

    /// The `toolcrib grant` command for one value, unless the value could not be pasted into a shell safely.
    /// For a secret, the value is its name, or `NAME at ORIGIN` for its stand-in.
    pub fn command(&self, component: &str, value: &str) -> Option<String> {
        if self.form == Form::Headers
            && let Some((secret, origin)) = value.split_once(" at ")
        {
            let (origin, secret) = (shlex::try_quote(origin).ok()?, shlex::try_quote(secret).ok()?);
            return Some(format!("toolcrib grant {component} --stand-in {origin} {secret}"));
        }
        let flag = if self.form == Form::Headers { "secret" } else { self.name };
        if self.form == Form::Switch {
            return Some(format!("toolcrib grant {component} --{flag}"));
        }
        let value = shlex::try_quote(value).ok().filter(|_| !value.starts_with('-'))?;
        Some(format!("toolcrib grant {component} --{flag} {value}"))
    }
}

impl PartialEq for GrantKey {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

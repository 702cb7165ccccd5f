//! Stored secrets, and the `${NAME}` references to them in the config.

use std::collections::BTreeMap;

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{Home, versioned};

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
        let advice = "restore it, or delete it and set the secrets again";
        Ok(versioned::load(&Self::path(home), VERSION, advice)?.unwrap_or_default())
    }

    /// A stored secret, or else the environment variable of that name.
    pub fn get(&self, name: &str) -> Option<String> {
        self.secrets.get(name).cloned().or_else(|| std::env::var(name).ok()).filter(|value| !value.is_empty())
    }

    pub fn is_stored(&self, name: &str) -> bool {
        self.secrets.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.secrets.keys().map(String::as_str)
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.secrets.insert(name.to_owned(), value.to_owned());
    }

    /// Returns whether it was stored.
    pub fn remove(&mut self, name: &str) -> bool {
        self.secrets.remove(name).is_some()
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        versioned::save(&Self::path(home), self)
    }

    /// Fills in `${NAME}` and `${NAME:-default}`; `$${` is a literal `${`. The error is a missing name.
    pub fn expand(&self, template: &str) -> Result<Expanded, String> {
        self.expand_with(template, |_, value| value.to_owned())
    }

    /// The same, where `spell` gives the text for a secret's name and value.
    pub fn expand_with(&self, template: &str, mut spell: impl FnMut(&str, &str) -> String) -> Result<Expanded, String> {
        let mut expanded = Expanded { text: String::new(), values: Vec::new() };
        for piece in pieces(template) {
            match piece {
                Piece::Text(text) => expanded.text.push_str(text),
                Piece::Secret { name, default } => match self.get(name) {
                    Some(value) => {
                        expanded.text.push_str(&spell(name, &value));
                        expanded.values.push(value);
                    }
                    None => expanded.text.push_str(default.ok_or(name)?),
                },
            }
        }
        Ok(expanded)
    }
}

/// A secret that a template names.
pub struct Reference<'a> {
    pub name: &'a str,
    pub optional: bool,
}

/// Exactly the secrets that [`Secrets::expand`] would read, so that none is used without being shown.
pub fn references(template: &str) -> Vec<Reference<'_>> {
    let named = pieces(template).into_iter().filter_map(|piece| match piece {
        Piece::Secret { name, default } => Some(Reference { name, optional: default.is_some() }),
        Piece::Text(_) => None,
    });
    named.collect()
}

/// A template with `spell`'s text for each secret that it names. No secret is read.
pub fn spell_references(template: &str, spell: impl Fn(&str) -> String) -> String {
    let spelt = pieces(template).into_iter().map(|piece| match piece {
        Piece::Text(text) => text.to_owned(),
        Piece::Secret { name, .. } => spell(name),
    });
    spelt.collect()
}

/// The error does not repeat the name, since a common slip is to put the value there.
pub fn check_name(name: &str) -> Result<(), String> {
    let allowed = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-' | '.');
    if name.is_empty() || name.starts_with('-') || !name.chars().all(allowed) {
        return Err("a secret's name is made of letters, digits, `_`, `-` and `.`, such as WEATHER_TOKEN".into());
    }
    Ok(())
}

enum Piece<'a> {
    Text(&'a str),
    Secret { name: &'a str, default: Option<&'a str> },
}

fn pieces(template: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut rest) = (Vec::new(), template);
    while let Some((before, after)) = rest.split_once("${")
        && let Some((reference, after)) = after.split_once('}')
    {
        pieces.push(Piece::Text(before));
        if before.ends_with('$') {
            pieces.extend(["{", reference, "}"].map(Piece::Text));
        } else {
            let (name, default) = reference.split_once(":-").map_or((reference, None), |(a, b)| (a, Some(b)));
            pieces.push(Piece::Secret { name, default });
        }
        rest = after;
    }
    pieces.push(Piece::Text(rest));
    pieces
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

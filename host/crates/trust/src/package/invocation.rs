//! The variables and arguments that the operator gives a server, with the keys among them taken out.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};
use toolcrib_capabilities::settings::ENV;
use toolcrib_model::{Config, Entry, Permission, Secrets, expand_tilde, normalize, secrets, stand_in};
use toolcrib_runtime::Host;
use url::Url;

use crate::{Configured, secret_uses};

/// A name with one of these words holds a key, unless its last word says that it only describes one.
const SECRET_WORDS: &str =
    "KEY APIKEY TOKEN SECRET PASSWORD PASSWD PASS PAT CREDENTIAL CREDENTIALS AUTH AUTHORIZATION COOKIE JWT";
const DESCRIBING_WORDS: &str = "PATH FILE DIR URL URI ENDPOINT HOST PORT ID NAME USER USERNAME TYPE MODE METHOD HEADER PREFIX LIMIT TTL TIMEOUT SECONDS MS SCRIPT";

#[derive(Clone, Default)]
pub struct Invocation {
    pub bin: Option<String>,
    /// Values may name secrets as `${NAME}`.
    pub(super) env: BTreeMap<String, String>,
    /// Keys in these are stand-ins already.
    pub(super) args: Vec<String>,
    /// The keys that were taken out, by the names to store them under.
    pub new_secrets: BTreeMap<String, String>,
    /// The variables that the config has already, and that are not written again.
    inherited: BTreeSet<String>,
    /// The vendor's prefix of each secret whose value is known.
    prefixes: BTreeMap<String, String>,
}

/// Whether a variable or a flag of this name holds a key.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let words: Vec<_> = name.split(['_', '-']).collect();
    let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    words.iter().any(|word| is_in(SECRET_WORDS, word)) && !is_in(DESCRIBING_WORDS, words[words.len() - 1])
}

/// Where a value holds a key: after `Bearer`, as a URL's password, or all of it if its name says so.
fn secret_in(name: &str, value: &str) -> Option<Range<usize>> {
    if let Some(start) = value.find("Bearer ").map(|at| at + "Bearer ".len()) {
        return Some(start..value[start..].find(['"', '\'', ' ', '\\']).map_or(value.len(), |length| start + length));
    }
    if let Some(password) = Url::parse(value).ok().as_ref().and_then(Url::password) {
        return value.find(&format!(":{password}@")).map(|at| at + 1..at + 1 + password.len());
    }
    let is_setting =
        ["true", "false", "0", "1"].contains(&value) || as_path(value).is_some_and(|path| Path::new(&path).exists());
    (is_secret_name(name) && !is_setting).then_some(0..value.len())
}

/// The absolute path that a value stands for, if it is spelt as a path. The server has neither the operator's working
/// directory nor their home.
pub(super) fn as_path(value: &str) -> Option<String> {
    let path = Path::new(value);
    let is_path = path.is_absolute() || [".", "..", "~"].iter().any(|start| path.starts_with(start));
    normalize(&std::path::absolute(expand_tilde(path).ok().filter(|_| is_path)?).ok()?).to_str().map(Into::into)
}

impl Invocation {
    /// For the component `component`, which keeps the settings that it has. `env` may name a secret as `${NAME}`.
    pub fn new(
        host: &Host,
        config: &Config,
        component: &str,
        env: &[(String, String)],
        args: &[String],
    ) -> Result<Self> {
        let (stored, uses, mut given) = (Secrets::load(&host.home)?, secret_uses(host, config), Self::default());
        for permission in Configured::of(host, config, component).granted.into_iter().filter(|held| held.key == ENV) {
            let Entry::Named { name, value } = permission.entry else { continue };
            given.inherited.insert(name.clone());
            given.env.insert(name, value);
        }
        // A key goes under its own name, unless that would change, or share, a secret that is not this component's.
        let mut take_out = |name: &str, value: &str| {
            let is_free = |name: &String| {
                let users: Vec<_> = uses.iter().filter(|(_, used)| used.draws_on(name)).map(|(user, _)| user).collect();
                let is_new = !stored.is_stored(name) || stored.get(name).as_deref() == Some(value);
                users.iter().all(|user| *user == component) && (is_new || !users.is_empty())
            };
            let prefixed = variable_name(&format!("{component}_{name}"));
            let numbered = (2..).map(|number| format!("{prefixed}_{number}"));
            let mut names = [name.to_owned(), prefixed.clone()].into_iter().chain(numbered);
            let name =
                names.find(|name| is_free(name) && !given.new_secrets.contains_key(name)).expect("some name is free");
            given.new_secrets.insert(name.clone(), value.to_owned());
            name
        };

        for (name, value) in env {
            ensure!(
                secrets::check_name(name).is_ok(),
                "write --env NAME=VALUE, where NAME is made of letters, digits and `_`"
            );
            let mut value = value.clone();
            match secret_in(name, &value).filter(|range| !range.is_empty() && secrets::references(&value).is_empty()) {
                Some(range) => {
                    // A secret's stand-in is also put in the variable of its name, which must not replace the rest of this one.
                    let secret = if range.len() == value.len() { name.clone() } else { format!("{name}_KEY") };
                    value.replace_range(range.clone(), &format!("${{{}}}", take_out(&secret, &value[range])));
                }
                None => value = as_path(&value).unwrap_or(value),
            }
            given.inherited.remove(name);
            given.env.insert(name.clone(), value);
        }
        for (index, argument) in args.iter().enumerate() {
            let after_flag =
                index.checked_sub(1).map(|at| &*args[at]).filter(|it| it.starts_with('-') && !it.contains('='));
            let (flag, lead, value) = match argument.split_once('=').filter(|_| argument.starts_with('-')) {
                Some((flag, value)) => (flag, &argument[..=flag.len()], value),
                None => (after_flag.filter(|_| !argument.starts_with('-')).unwrap_or_default(), "", &**argument),
            };
            let mut value = value.to_owned();
            if let Some(range) =
                secret_in(flag, &value).filter(|range| !range.is_empty() && stand_in::find(&value).next().is_none())
            {
                let (key, purpose) =
                    (&value[range.clone()], if flag.is_empty() { "key" } else { flag.trim_start_matches('-') });
                let name = take_out(&variable_name(&format!("{component}_{purpose}")), key);
                value.replace_range(range, &format!("{}{}", stand_in::vendor_prefix(key), stand_in::of(&name)));
            }
            given.args.push(format!("{lead}{}", as_path(&value).unwrap_or(value)));
        }

        let known = stored
            .names()
            .filter_map(|name| Some((name.to_owned(), stored.get(name)?)))
            .chain(given.new_secrets.clone());
        given.prefixes = known.map(|(name, value)| (name, stand_in::vendor_prefix(&value).to_owned())).collect();
        Ok(given)
    }

    /// The variables as the server sees them, with stand-ins for their secrets and for those that it has `needed`.
    pub(super) fn variables(&self, needed: &[String]) -> BTreeMap<String, String> {
        let spell =
            |name: &str| format!("{}{}", self.prefixes.get(name).map_or("", String::as_str), stand_in::of(name));
        let given = self.env.iter().map(|(name, template)| (name.clone(), secrets::spell_references(template, spell)));
        given.chain(needed.iter().map(|name| (name.clone(), spell(name)))).collect()
    }

    /// A variable holds its stand-in even before any origin is granted, so that the server starts and can be denied.
    pub(super) fn settings(&self, needed: &[String]) -> Vec<Permission> {
        let new = self.variables(needed).into_iter().filter(|(name, _)| !self.inherited.contains(name));
        new.map(|(name, value)| Permission::named(ENV, &name, &value.replace("${", "$${"))).collect()
    }

    /// Every value, with its variable's name, or with none for an argument.
    pub(super) fn values(&self) -> Vec<(String, String)> {
        let value = |argument: &String| {
            argument.split_once('=').filter(|_| argument.starts_with('-')).map_or(&**argument, |it| it.1).to_owned()
        };
        self.variables(&[])
            .into_iter()
            .chain(self.args.iter().map(|argument| (String::new(), value(argument))))
            .collect()
    }
}

fn variable_name(text: &str) -> String {
    text.to_ascii_uppercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_told_from_settings() {
        let found = |name, value: &'static str| secret_in(name, value).map(|range| &value[range]);
        assert_eq!(found("GITHUB_PERSONAL_ACCESS_TOKEN", "abc"), Some("abc"));
        assert_eq!(found("--api-key", "abc"), Some("abc"));
        assert_eq!(found("HEADERS", r#"{"Authorization": "Bearer abc", "Version": "1"}"#), Some("abc"));
        assert_eq!(found("", "https://me:abc@a.test/b"), Some("abc"));
        for (name, value) in
            [("TOKEN_FILE", "a"), ("USE_AUTH", "true"), ("MAX_TOKENS", "500"), ("API_URL", "https://a.test")]
        {
            assert_eq!(found(name, value), None, "{name}");
        }
    }
}

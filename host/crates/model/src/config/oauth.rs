//! The `[oauth]` table.

use std::path::PathBuf;

use serde::Deserialize;
use url::Url;

use crate::{Digest, Scope, address, expand_tilde};

/// In a scope's `space` and `workspace`, this stands for whoever signed in.
const SUBJECT: &str = "{subject}";
const LONGEST_PLAIN_SUBJECT: usize = 40;

#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OauthConfig {
    /// Exactly as tokens spell it.
    pub issuer: SecureUrl,
    /// This server's MCP endpoint, as clients address it.
    pub resource: SecureUrl,
    /// What tokens are issued for, if that is not `resource`.
    pub audience: Option<String>,
    /// A token gets the limits of the first of these that it has.
    pub scopes: Vec<OauthScope>,
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(try_from = "WrittenScope")]
pub struct OauthScope {
    pub name: String,
    template: Scope,
}

/// A misspelt limit must not be taken for none.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenScope {
    name: String,
    tools: Option<Vec<String>>,
    #[serde(default)]
    read_only: bool,
    space: Option<String>,
    workspace: Option<PathBuf>,
}

impl TryFrom<WrittenScope> for OauthScope {
    type Error = String;

    fn try_from(WrittenScope { name, tools, read_only, space, workspace }: WrittenScope) -> Result<Self, String> {
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte)) {
            return Err("a scope's name is printable ASCII, with no space, quote or backslash".into());
        } else if tools.as_ref().is_some_and(Vec::is_empty) {
            return Err("`tools` is empty; leave it out to allow every tool".into());
        }
        let workspace = workspace.as_deref().map(expand_tilde).transpose().map_err(|error| error.to_string())?;
        let scope = Self { name, template: Scope { tools: tools.unwrap_or_default(), read_only, space, workspace } };
        scope.limits_for(&"x".repeat(LONGEST_PLAIN_SUBJECT)).check().map(|()| scope)
    }
}

impl OauthScope {
    pub fn limits_for(&self, subject: &str) -> Scope {
        let (name, mut scope) = (file_name(subject), self.template.clone());
        scope.space = scope.space.map(|space| space.replace(SUBJECT, &name));
        scope.workspace = scope.workspace.map(|folder| folder.to_string_lossy().replace(SUBJECT, &name).into());
        scope
    }
}

/// A subject can be any text. One that is not a plain name is spelt by its hash, after a `_` that no plain name has.
fn file_name(subject: &str) -> String {
    let is_plain = subject.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    if is_plain && (1..=LONGEST_PLAIN_SUBJECT).contains(&subject.len()) {
        return subject.into();
    }
    format!("_{}", &Digest::of(subject.as_bytes()).as_str()[..32])
}

/// HTTPS, or plain HTTP on loopback.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct SecureUrl {
    pub text: String,
    pub url: Url,
}

impl TryFrom<String> for SecureUrl {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_secure = |url: &Url| url.scheme() == "https" || (url.scheme() == "http" && address::is_loopback(url));
        match Url::parse(&text) {
            Ok(url) if is_secure(&url) && url.fragment().is_none() => Ok(Self { text, url }),
            _ => Err(format!("`{text}` is not an https URL, and plain HTTP is for loopback alone")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_subject_can_spell_anothers_name_or_a_path() {
        let names = ["ada", "Ada", "../ada", "", "auth0|ada", &file_name("Ada")].map(file_name);
        assert_eq!(names[0], "ada");
        assert_eq!(std::collections::BTreeSet::from_iter(&names).len(), names.len());
        assert!(names.iter().all(|name| Scope::of_space(Some(name)).check().is_ok()));
    }
}

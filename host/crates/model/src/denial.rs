//! What a component tried and was refused, and how the operator could allow it.

use std::path::Path;

use parking_lot::Mutex;
use serde::{Serialize, Serializer};

use crate::{Form, GrantKey, text};

/// Bounds on what one call can add to the audit log.
const MAX_KEPT: usize = 16;
const LONGEST_TARGET: usize = 400;

const BLANKED: &str = "[secret]";

/// Where Debian, Red Hat, SUSE and Alpine keep the certificates that they trust.
const CERTIFICATE_BUNDLES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// A kind of denial. Each [`GrantKey`] has one, and a capability may declare more.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The audit log stores it, so it is part of that format.
    pub name: &'static str,
    /// The grant that would allow it.
    pub key: Option<&'static GrantKey>,
    /// Its own wording, where `{}` stands for the target.
    pub reason: Option<&'static str>,
}

impl Access {
    /// Something that no grant allows; the target says what.
    pub const FORBIDDEN: Self = Self { name: "forbidden", key: None, reason: Some("may not {}") };
}

impl From<&'static GrantKey> for Access {
    fn from(key: &'static GrantKey) -> Self {
        Self { name: key.name, key: Some(key), reason: None }
    }
}

impl PartialEq for Access {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Serialize for Access {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.name.serialize(serializer)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Denial {
    pub access: Access,
    pub target: String,
}

impl Denial {
    /// The target may come from a component, so it is made short and harmless here.
    pub fn new(access: impl Into<Access>, target: &str) -> Self {
        Self { access: access.into(), target: text::one_line(&text::shorten(target, LONGEST_TARGET)).into_owned() }
    }

    /// The same, with these values blanked. Case is ignored, since host names lose theirs.
    pub fn without<'a>(mut self, secrets: impl Iterator<Item = &'a String>) -> Self {
        for secret in secrets.map(|secret| text::one_line(secret).to_ascii_lowercase()) {
            let lowered = self.target.to_ascii_lowercase();
            for (start, _) in lowered.rmatch_indices(&secret) {
                self.target.replace_range(start..start + secret.len(), BLANKED);
            }
        }
        self
    }

    /// What was refused, as the end of "the component …".
    pub fn reason(&self) -> String {
        match self.access {
            Access { reason: Some(reason), .. } => reason.replace("{}", &self.target),
            Access { name, key: Some(GrantKey { form: Form::Switch, .. }), .. } => format!("has no `{name}` grant"),
            Access { name, .. } => format!("has no `{name}` grant for {}", self.target),
        }
    }

    /// The command that would allow it. Folders are granted, so a file is replaced by its folder.
    pub fn grant_command(&self, component: &str, is_folder: impl Fn(&Path) -> bool) -> Option<String> {
        let (key, path) = (self.access.key?, Path::new(&self.target));
        let is_file = matches!(key.form, Form::Folders { .. }) && !is_folder(path);
        let value = path.parent().filter(|_| is_file).unwrap_or(path).to_string_lossy();
        key.command(component, &value).filter(|_| !value.contains(BLANKED))
    }

    /// Whether no grant would help: Python looks for a source file to quote where componentize-py had it during the
    /// build, and HTTP libraries look for the system's certificates, although the host makes their connections.
    pub fn is_incidental(&self) -> bool {
        let is_source = |rest: &str| rest.is_empty() || (rest.starts_with('/') && rest.ends_with(".py"));
        let mut folders = ["/python", "/world", "/bundled", "/0", "/1"].iter();
        self.access.name == "read"
            && (folders.any(|folder| self.target.strip_prefix(folder).is_some_and(is_source))
                || CERTIFICATE_BUNDLES.contains(&self.target.as_str()))
    }

    /// The sentence that a model reads.
    pub fn explain(&self, component: &str) -> String {
        // Guessed from the name: looking would tell the caller what exists outside its grants.
        let command = self.grant_command(component, |path| path.extension().is_none());
        let remedy = command.map(|command| format!(" Only the operator can allow it, with: {command}"));
        format!("Denied: the component `{component}` {}.{}", self.reason(), remedy.unwrap_or_default())
    }
}

/// The denials of one call.
#[derive(Default)]
pub struct Denials(Mutex<(Vec<Denial>, u64)>);

impl Denials {
    pub fn record(&self, denial: Denial) {
        let (kept, dropped) = &mut *self.0.lock();
        if kept.contains(&denial) {
            return;
        }
        if kept.len() < MAX_KEPT { kept.push(denial) } else { *dropped += 1 }
    }

    /// The distinct denials, and how many more there was no room for.
    pub fn take(&self) -> (Vec<Denial>, u64) {
        std::mem::take(&mut self.0.lock())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALLS: &GrantKey = &GrantKey::new("calls", Form::List("TOOL"), "");

    #[test]
    fn a_suggested_command_cannot_carry_shell_syntax_or_flags() {
        let command = |target| Denial::new(CALLS, target).grant_command("a", |_| true);
        assert_eq!(command("x; rm y").unwrap(), "toolcrib grant a --calls 'x; rm y'");
        assert_eq!(command("--no-pin"), None);
    }

    #[test]
    fn repeats_are_dropped_and_a_flood_is_counted() {
        let denials = Denials::default();
        for number in [0, 0].into_iter().chain(0..20) {
            denials.record(Denial::new(CALLS, &number.to_string()));
        }
        let (kept, dropped) = denials.take();
        assert_eq!((kept.len(), dropped), (MAX_KEPT, 4));
    }
}

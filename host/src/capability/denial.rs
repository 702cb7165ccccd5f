//! What a component tried and was refused, and how the operator could allow it.

use std::path::Path;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::text;

/// Bounds on what one call can add to the audit log.
const MOST_KEPT: usize = 16;
const LONGEST_TARGET: usize = 400;

const BLANKED: &str = "[secret]";

/// The audit log stores these names, so they are part of its format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Read,
    Write,
    /// An origin.
    Net,
    /// An origin that is spelt as a non-public address.
    PrivateAddress,
    /// A host name that resolved to a non-public address.
    Intranet,
    /// The private database.
    Database,
    /// A tool.
    Call,
    /// A feature of the client.
    Client,
    /// The call's write quota.
    Quota,
    /// Something that no grant allows; the target says what.
    Forbidden,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Denial {
    pub access: Access,
    pub target: String,
}

impl Denial {
    /// The target may come from a component, so it is made short and harmless here.
    pub fn new(access: Access, target: &str) -> Self {
        Self { access, target: text::one_line(&text::shorten(target, LONGEST_TARGET)).into_owned() }
    }

    /// The same, with these values blanked. Case is ignored, since host names lose theirs.
    pub fn without(mut self, secrets: &[String]) -> Self {
        for secret in secrets.iter().map(|secret| text::one_line(secret).to_ascii_lowercase()) {
            let lowered = self.target.to_ascii_lowercase();
            for (start, _) in lowered.rmatch_indices(&secret) {
                self.target.replace_range(start..start + secret.len(), BLANKED);
            }
        }
        self
    }

    /// What was refused, as the end of "the component …".
    pub fn reason(&self) -> String {
        let target = &self.target;
        match self.access {
            Access::Read => format!("has no `read` grant for {target}"),
            Access::Write => format!("has no `write` grant for {target}"),
            Access::Net => format!("has no `net` grant for {target}"),
            Access::PrivateAddress => {
                format!("has no `net` grant for {target}, which is a private, non-public address")
            }
            Access::Intranet => {
                format!("has no `intranet` grant for {target}, which has a private, non-public address")
            }
            Access::Database => "has no `database` grant".to_owned(),
            Access::Call => format!("has no `calls` grant for the tool {target}"),
            Access::Client => format!("has no `client` grant for {target}"),
            Access::Quota => format!("reached its `write_quota` of {target} for one call"),
            Access::Forbidden => format!("may not {target}"),
        }
    }

    /// The command that would allow it. Folders are granted, so a file is replaced by its folder.
    pub fn grant_command(&self, component: &str, is_folder: impl Fn(&Path) -> bool) -> Option<String> {
        let path = Path::new(&self.target);
        let folder = || path.parent().filter(|_| !is_folder(path)).unwrap_or(path).to_string_lossy();
        let (flag, value) = match self.access {
            Access::Read => ("read", folder()),
            Access::Write => ("write", folder()),
            Access::Net | Access::PrivateAddress => ("net", self.target.as_str().into()),
            Access::Intranet => ("intranet", self.target.as_str().into()),
            Access::Call => ("calls", self.target.as_str().into()),
            Access::Client => ("client", self.target.as_str().into()),
            Access::Database => return Some(format!("toolcrib grant {component} --database")),
            Access::Quota | Access::Forbidden => return None,
        };
        // The value is pasted into a shell, and a leading dash would read as another flag.
        let value = shlex::try_quote(&value).ok().filter(|_| !value.starts_with('-') && !value.contains(BLANKED))?;
        Some(format!("toolcrib grant {component} --{flag} {value}"))
    }

    /// Whether this is Python looking for a source file to quote, where componentize-py had it during the build.
    pub fn is_incidental(&self) -> bool {
        let is_source = |rest: &str| rest.is_empty() || (rest.starts_with('/') && rest.ends_with(".py"));
        let mut folders = ["/python", "/world", "/bundled", "/0", "/1"].iter();
        self.access == Access::Read && folders.any(|folder| self.target.strip_prefix(folder).is_some_and(is_source))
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
        if kept.len() < MOST_KEPT { kept.push(denial) } else { *dropped += 1 }
    }

    /// The distinct denials, and how many more there was no room for.
    pub fn take(&self) -> (Vec<Denial>, u64) {
        std::mem::take(&mut self.0.lock())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggested_command_cannot_carry_shell_syntax_or_flags() {
        let command = |access, target| Denial::new(access, target).grant_command("a", |_| true);
        assert_eq!(command(Access::Read, "/x; rm y").unwrap(), "toolcrib grant a --read '/x; rm y'");
        assert_eq!(command(Access::Call, "--no-pin"), None);
    }

    #[test]
    fn repeats_are_dropped_and_a_flood_is_counted() {
        let denials = Denials::default();
        for number in [0, 0].into_iter().chain(0..20) {
            denials.record(Denial::new(Access::Net, &number.to_string()));
        }
        let (kept, dropped) = denials.take();
        assert_eq!((kept.len(), dropped), (MOST_KEPT, 4));
    }
}

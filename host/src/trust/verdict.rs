//! Whether a component may reach a URL or a path, by the checks that its calls go through. Nothing is contacted.

use std::path::Path;

use serde::Serialize;
use url::Url;

use crate::capability::net::Reach;
use crate::capability::{Access, Denial, Grants};
use crate::trust::offer::{Scales, State};
use crate::trust::{Permission, Standing};

#[derive(Serialize)]
pub struct Verdict {
    pub access: &'static str,
    pub allowed: bool,
    /// The grant that allows it.
    pub rule: Option<String>,
    pub reason: String,
    /// The command that would allow it.
    pub grant: Option<String>,
}

pub struct Judge<'a> {
    pub component: &'a str,
    pub grants: &'a Grants,
    pub standing: &'a Standing,
    pub scales: &'a Scales<'a>,
}

impl Judge<'_> {
    pub fn url(&self, url: &Url) -> Verdict {
        match self.grants.net.check(url) {
            Ok((rule, Reach::Private)) => allowed("net", format!("net {rule}"), ""),
            Ok((rule, Reach::PublicOnly)) => allowed("net", format!("net {rule}"), ", at public addresses only"),
            Err(denial) => self.denied("net", &denial),
        }
    }

    /// `path` is absolute.
    pub fn path(&self, path: &Path, write: bool) -> Verdict {
        let (key, access) = if write { ("write", Access::Write) } else { ("read", Access::Read) };
        let Some((folder, _)) = self.grants.folders.find(path, write) else {
            let mut verdict = self.denied(key, &Denial::new(access, &path.to_string_lossy()));
            let folder = path.parent().filter(|_| !path.is_dir()).unwrap_or(path).to_owned();
            let ask = self.scales.weigh(if write { Permission::Write(folder) } else { Permission::Read(folder) });
            if ask.state == State::Refused {
                (verdict.grant, verdict.reason) = (None, format!("{}, and cannot have: {}", verdict.reason, ask.note));
            }
            return verdict;
        };
        if self.grants.folders.locate(path).is_none() {
            let what = format!("follow a link out of the granted folder {}", folder.named.display());
            return self.denied(key, &Denial::new(Access::Forbidden, &what));
        }
        let entry = self.standing.granted.iter().find(|permission| match permission {
            Permission::Read(entry) if !write => self.standing.places(entry).contains(&folder.real),
            Permission::Write(entry) => self.standing.places(entry).iter().any(|place| folder.real.starts_with(place)),
            _ => false,
        });
        allowed(key, entry.map_or_else(|| format!("{key} {}", folder.named.display()), ToString::to_string), "")
    }

    fn denied(&self, access: &'static str, denial: &Denial) -> Verdict {
        let (reason, grant) = (format!("it {}", denial.reason()), denial.grant_command(self.component, Path::is_dir));
        Verdict { access, allowed: false, rule: None, reason, grant }
    }
}

fn allowed(access: &'static str, rule: String, condition: &str) -> Verdict {
    Verdict { access, allowed: true, reason: format!("by `{rule}`{condition}"), rule: Some(rule), grant: None }
}

//! Whether a component may reach a URL or a path, by the checks that its calls go through. Nothing is contacted.

use std::path::Path;

use serde::Serialize;
use toolcrib_capabilities::folders::{Folders, READ, WRITE};
use toolcrib_capabilities::net::Net;
use toolcrib_capabilities::network::Reach;
use toolcrib_model::{Access, Denial, Permission};
use url::Url;

use crate::Configured;
use crate::assess::{Assessor, State};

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

pub struct AccessCheck<'a> {
    pub component: &'a str,
    pub net: &'a Net,
    pub folders: &'a Folders,
    pub configured: &'a Configured,
    pub assessor: &'a Assessor<'a>,
}

impl AccessCheck<'_> {
    pub fn url(&self, url: &Url) -> Verdict {
        match self.net.check(url) {
            Ok((rule, Reach::Private)) => allowed("net", format!("net {rule}"), ""),
            Ok((rule, Reach::PublicOnly)) => allowed("net", format!("net {rule}"), ", at public addresses only"),
            Err(denial) => self.denied("net", &denial),
        }
    }

    /// `path` is absolute.
    pub fn path(&self, path: &Path, write: bool) -> Verdict {
        let (key, access) = if write { (WRITE.name, WRITE) } else { (READ.name, READ) };
        let forbidden = |what: &str| self.denied(key, &Denial::new(Access::FORBIDDEN, what));
        if write && self.folders.read_only {
            return forbidden("change anything: the config has `read_only`");
        }
        let real = self.folders.locate(path).and_then(Result::ok);
        let mut spellings = [Some(path), real.as_deref()].into_iter().flatten();
        if let Err(fenced) = spellings.try_for_each(|path| self.folders.check_fence(path, path.is_dir(), write)) {
            return forbidden(&fenced.to_string());
        }
        let Some((folder, _)) = self.folders.find(path, write) else {
            let mut verdict = self.denied(key, &Denial::new(access, &path.to_string_lossy()));
            let folder = path.parent().filter(|_| !path.is_dir()).unwrap_or(path).to_owned();
            let ask = self.assessor.assess(Permission::value(access, folder.display()));
            if ask.state == State::Refused {
                (verdict.grant, verdict.reason) = (None, format!("{}, and cannot have: {}", verdict.reason, ask.note));
            }
            return verdict;
        };
        if self.folders.locate(path).is_none() {
            return forbidden(&format!("follow a link out of the granted folder {}", folder.named.display()));
        }
        let entry = self.configured.granted.iter().find(|permission| {
            let places = permission.folder().map(|entry| self.configured.places(entry)).unwrap_or_default();
            match permission.key == WRITE {
                true => places.iter().any(|place| folder.real.starts_with(place)),
                false => !write && places.contains(&folder.real),
            }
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

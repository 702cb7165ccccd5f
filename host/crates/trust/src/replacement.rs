//! Putting new bytes under a name, as one transaction. `install` and `approve` both go through it.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use toolcrib_model::{Digest, Permission};
use toolcrib_runtime::{Code, Host, Loader};

use crate::data::{Data, DataChange};
use crate::{Configured, Edit, Installed, Profile};

/// What had the name before.
pub enum Predecessor {
    /// Nothing, or these very bytes.
    None,
    /// By all appearances another version, whose grants and data carry over.
    Version(Option<Profile>),
    /// It shares no tool with the new one, so nothing carries over.
    Unrelated(Profile),
}

/// Planned first, so that the operator can be asked about it with no lock held.
pub struct Replacement<'a> {
    host: &'a Host,
    name: &'a str,
    new: &'a Profile,
    /// The grants and the file as they were planned for. If either changes, the operator's answers lapse.
    pub before: Configured,
    file: Option<Digest>,
    pub predecessor: Predecessor,
}

impl<'a> Replacement<'a> {
    pub async fn plan(host: &'a Host, loader: &Arc<Loader>, name: &'a str, new: &'a Profile) -> Result<Self> {
        let (before, code) = (Configured::of(host, &host.config()?, name), Installed::code(&host.home, name));
        let file = code.as_ref().map(|code| code.digest.clone());
        let mut plan = Self { host, name, new, before, file, predecessor: Predecessor::None };
        let Some(owner) = plan.owner().filter(|owner| **owner != new.sha256) else { return Ok(plan) };
        let mut old = Profile::recall(&host.home, loader, name, owner)?;
        if let Some(code) = code.filter(|code: &Arc<Code>| old.is_none() && code.digest == *owner) {
            old = Installed::profile(&host.home, loader, name, &code).await.ok();
        }
        plan.predecessor = match old {
            Some(old) if !old.resembles(new) => Predecessor::Unrelated(old),
            old => Predecessor::Version(old),
        };
        Ok(plan)
    }

    /// The bytes that the grants and the data are for.
    fn owner(&self) -> Option<&Digest> {
        self.before.pin.as_ref().or(self.file.as_ref())
    }

    /// What the new bytes start with.
    pub fn inherited(&self) -> Configured {
        let mut inherited = self.before.clone();
        inherited.granted.retain(|_| !matches!(self.predecessor, Predecessor::Unrelated(_)));
        inherited
    }

    /// Pins the new bytes, with the grants that they inherit and `chosen`. `bytes` is `None` if they are in place.
    ///
    /// The pin is written before the file, so at no moment, and after no crash, do one version's bytes
    /// have the other's grants: in between, the component is held back.
    pub fn commit(&self, bytes: Option<&[u8]>, chosen: &[Permission]) -> Result<Vec<DataChange>> {
        let (home, name, digest) = (&self.host.home, self.name, &self.new.sha256);
        let staged = bytes.map(|bytes| Installed::stage(home, bytes)).transpose()?;
        let mut edit = Edit::begin(self.host, name)?;
        // Without `bytes`, what is pinned is what was shown: a file that has changed again stays held back.
        let same_file = bytes.is_none() || Installed::code(home, name).map(|code| code.digest.clone()) == self.file;
        ensure!(edit.configured == self.before && same_file, "`{name}` was changed meanwhile; try again");
        let unrelated = matches!(self.predecessor, Predecessor::Unrelated(_));
        self.before.granted.iter().filter(|_| unrelated).for_each(|permission| edit.remove(permission));
        edit.pin(digest);
        if self.new.description.home {
            edit.give_home();
        }
        chosen.iter().for_each(|permission| edit.add(permission));
        edit.check().context(if bytes.is_some() { "nothing was installed" } else { "nothing was approved" })?;

        // Data with no component is left over from one that was deleted by hand.
        let (data, approved, mut changes) = (Data::of(home, name), Profile::approved(home, name)?, Vec::new());
        let owner = self.owner().or(approved.as_ref().map(|approved| &approved.sha256));
        if unrelated || (self.owner().is_none() && owner != Some(digest)) {
            changes.extend(data.set_aside(owner)?.map(DataChange::SetAside));
        }
        edit.write()?;
        changes.extend(data.hand_over(digest, false)?);
        let path = Installed::path(home, name);
        let placed = staged.map(|staged| staged.persist(&path).map_err(|error| error.error));
        placed.transpose().with_context(|| format!("cannot write {}", path.display()))?;
        self.new.save(home, name).map(|()| changes)
    }
}

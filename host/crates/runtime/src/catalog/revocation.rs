//! Stops the calls in flight that hold a grant which has since been taken away.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use toolcrib_model::{Config, Permission};
use toolcrib_sandbox::Grants;

use super::Policy;

/// The grants of earlier policies, for as long as any call holds them.
#[derive(Default)]
pub struct Outstanding(Vec<Issued>);

struct Issued {
    component: String,
    grants: Weak<Grants>,
    permissions: Vec<Permission>,
    workspace: Vec<PathBuf>,
    config: Arc<Config>,
}

impl Outstanding {
    /// Comes after `policy` has been published, so that no new call starts with grants that are revoked here.
    pub fn replace_with(&mut self, policy: &Policy) {
        self.0.retain(|issued| {
            let grants = issued.grants.upgrade();
            grants.iter().filter(|_| !issued.is_within(policy)).for_each(|grants| grants.revoked.cancel());
            grants.is_some()
        });
        for (component, (table, grants)) in &policy.tables {
            let is_new =
                |grants: &&Arc<Grants>| self.0.iter().all(|known| known.grants.as_ptr() != Arc::as_ptr(grants));
            let Some(grants) = grants.as_ref().ok().filter(|_| !table.granted.is_empty()).filter(is_new) else {
                continue;
            };
            self.0.push(Issued {
                component: component.clone(),
                grants: Arc::downgrade(grants),
                permissions: table.granted.clone(),
                workspace: policy.workspace.clone(),
                config: Arc::clone(&policy.config),
            });
        }
    }
}

impl Issued {
    fn is_within(&self, policy: &Policy) -> bool {
        let Some((table, Ok(_))) = policy.tables.get(&self.component) else { return false };
        let (old, new) = (&self.config, &policy.config);
        let disabled_before =
            old.components.get(&self.component).map(|table| &table.disabled_tools[..]).unwrap_or_default();
        let fences_no_more = |old: &[String], new: &[String]| new.is_empty() || old == new;
        table.enabled != Some(false)
            && self.permissions.iter().all(|permission| table.granted.contains(permission))
            && table.disabled_tools.iter().all(|tool| disabled_before.contains(tool))
            && (old.read_only || !new.read_only)
            && (self.permissions.iter().all(|permission| permission.folder().is_none())
                || (self.workspace.iter().all(|folder| policy.workspace.contains(folder))
                    && fences_no_more(&old.exclude, &new.exclude)
                    && fences_no_more(&old.protect, &new.protect)))
    }
}

//! What the config gives one component.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Permission;
use crate::capability::folders::normalize;
use crate::catalog::{Digest, standard};
use crate::config::Config;
use crate::home::{Home, expand_tilde};

#[derive(Clone, PartialEq)]
pub struct Standing {
    /// As written, with a standard component's defaults.
    pub granted: Vec<Permission>,
    pub pin: Option<Digest>,
    pub enabled: bool,
    workspace: Vec<PathBuf>,
}

impl Standing {
    pub fn of(home: &Home, config: &Config, component: &str) -> Self {
        let mut table = config.components.get(component).cloned().unwrap_or_default();
        if let Some(standard) = standard::find(component) {
            table = table.clone().with_defaults(&standard.description.grants).unwrap_or(table);
        }
        let workspace = if config.workspace.is_empty() { vec![home.workspace()] } else { config.workspace.clone() };
        let granted = Permission::granted(&table);
        Self { granted, pin: table.sha256, enabled: table.enabled != Some(false), workspace }
    }

    /// Whether its grants are pinned to other bytes than these.
    pub fn holds_back(&self, digest: &Digest) -> bool {
        self.pin.as_ref().is_some_and(|pin| pin != digest)
    }

    pub fn has(&self, permission: &Permission) -> bool {
        self.granted.iter().any(|held| self.same(held, permission))
    }

    /// Equal, however a folder is spelt.
    pub fn same(&self, a: &Permission, b: &Permission) -> bool {
        match (a, b) {
            (Permission::Read(a), Permission::Read(b)) | (Permission::Write(a), Permission::Write(b)) => {
                self.places(a) == self.places(b)
            }
            _ => a == b,
        }
    }

    /// The folders that an entry of `read` or `write` stands for, whether or not they may be granted.
    pub fn places(&self, entry: &Path) -> Vec<PathBuf> {
        let expand = |path: &Path| expand_tilde(path).unwrap_or_else(|_| path.to_owned());
        let (roots, rest) = match entry.strip_prefix("$workspace") {
            Ok(rest) => (&self.workspace[..], rest.to_owned()),
            Err(_) => (&self.workspace[..1], expand(entry)),
        };
        let places = roots.iter().map(|root| normalize(&expand(root).join(&rest)));
        places.map(|place| place.canonicalize().unwrap_or(place)).collect()
    }
}

/// Every grant that draws on a secret, with its component.
pub fn secret_uses(home: &Home, config: &Config) -> Vec<(String, Permission)> {
    let standard = standard::STANDARD.iter().map(|standard| &standard.name);
    let components: BTreeSet<_> = config.components.keys().chain(standard).collect();
    let uses = components.into_iter().flat_map(|name| {
        let granted = Standing::of(home, config, name).granted.into_iter();
        granted.filter(|permission| !permission.secrets().is_empty()).map(|permission| (name.clone(), permission))
    });
    uses.collect()
}

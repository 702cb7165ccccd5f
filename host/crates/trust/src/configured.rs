//! What the config gives one component.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toolcrib_model::{Config, Digest, Permission, expand_tilde, normalize};
use toolcrib_runtime::Host;

#[derive(Clone, PartialEq)]
pub struct Configured {
    /// As written, with a standard component's defaults.
    pub granted: Vec<Permission>,
    pub pin: Option<Digest>,
    pub enabled: bool,
    workspace: Vec<PathBuf>,
}

impl Configured {
    pub fn of(host: &Host, config: &Config, component: &str) -> Self {
        let mut table = config.components.get(component).cloned().unwrap_or_default();
        if let Some(standard) = host.standard(component) {
            table = toolcrib_capabilities::with_defaults(table.clone(), &standard.description.grants).unwrap_or(table);
        }
        let workspace =
            if config.workspace.is_empty() { vec![host.home.workspace()] } else { config.workspace.clone() };
        Self { granted: table.granted, pin: table.sha256, enabled: table.enabled != Some(false), workspace }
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
        match (a.folder(), b.folder()) {
            (Some(first), Some(second)) => a.key == b.key && self.places(first) == self.places(second),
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
pub fn secret_uses(host: &Host, config: &Config) -> Vec<(String, Permission)> {
    let standard = host.standard.iter().map(|standard| standard.name);
    let components: BTreeSet<_> = config.components.keys().map(String::as_str).chain(standard).collect();
    let uses = components.into_iter().flat_map(|name| {
        let granted = Configured::of(host, config, name).granted.into_iter();
        granted.filter(|permission| !permission.secrets().is_empty()).map(|permission| (name.to_owned(), permission))
    });
    uses.collect()
}

//! What is known about one version of a component. The approved one is kept in `data/approved`, so that
//! the next can be compared with it when the file and the cache are both gone.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use toolcrib_model::{Description, Digest, Home, Permission, disk, versioned};
use toolcrib_runtime::{Code, DescribeOutcome, Loader};

use super::wassette::PolicyFile;

const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Profile {
    version: u32,
    pub sha256: Digest,
    /// Where `install` got it.
    pub source: Option<String>,
    pub description: Arc<Description>,
    pub policy: Option<PolicyFile>,
}

impl Profile {
    pub fn new(sha256: Digest, description: Arc<Description>) -> Self {
        Self { version: VERSION, sha256, source: None, description, policy: None }
    }

    /// Runs the code with no grants, unless its description is in the cache.
    pub async fn describe(loader: &Arc<Loader>, code: &Arc<Code>) -> Result<Self> {
        match loader.describe(code).await {
            DescribeOutcome::Described(description) => Ok(Self::new(code.digest.clone(), description)),
            // Later lines are the component's own words, such as a panic's, and are marked as quoted.
            DescribeOutcome::Broken { reason, .. } => bail!(reason.replace('\n', "\n| ")),
        }
    }

    /// The grants that its description and its policy file ask for.
    pub fn asks(&self) -> Vec<Permission> {
        let listed = self.policy.iter().filter_map(|policy| policy.translate().ok()).flat_map(|policy| policy.asks);
        let mut asks = Vec::new();
        for permission in toolcrib_capabilities::asked(&self.description.grants).into_iter().chain(listed) {
            if !asks.contains(&permission) {
                asks.push(permission);
            }
        }
        asks
    }

    /// Whether this could be another version of that component, going by their tools' names.
    pub fn resembles(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.description.tools, &other.description.tools);
        (ours.is_empty() && theirs.is_empty()) || ours.iter().any(|a| theirs.iter().any(|b| a.name == b.name))
    }

    /// The version last installed, granted or approved under a name. A damaged record counts as none.
    pub fn approved(home: &Home, component: &str) -> Result<Option<Self>> {
        let loaded = versioned::load(&path(home, component), VERSION, "approve the component again");
        loaded.or_else(|error| if error.is::<versioned::Damaged>() { Ok(None) } else { Err(error) })
    }

    /// The version with this digest, if it is the approved one or is still in the cache.
    pub fn recall(home: &Home, loader: &Loader, component: &str, digest: &Digest) -> Result<Option<Self>> {
        let approved = Self::approved(home, component)?.filter(|approved| approved.sha256 == *digest);
        Ok(approved.or_else(|| Some(Self::new(digest.clone(), loader.cached_description(digest)?))))
    }

    pub fn save(&self, home: &Home, component: &str) -> Result<()> {
        versioned::save(&path(home, component), self)
    }

    pub fn forget(home: &Home, component: &str) -> Result<()> {
        let path = path(home, component);
        disk::remove_if_present(&path).with_context(|| format!("cannot delete {}", path.display()))
    }
}

fn path(home: &Home, component: &str) -> PathBuf {
    home.data().join("approved").join(format!("{component}.json"))
}

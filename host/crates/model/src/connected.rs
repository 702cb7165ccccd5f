//! `data/connected.json`: the workspaces that `connect` has written into clients' configs.
//!
//! A client repeats its `--workspace` flags at each start, so later changes to those folders are kept here.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{Home, versioned};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Connected {
    version: u32,
    /// Newest first.
    pub clients: Vec<Registration>,
}

#[derive(Serialize, Deserialize)]
pub struct Registration {
    /// The client's config file.
    pub file: PathBuf,
    /// The `--workspace` flags in it.
    pub flags: Vec<PathBuf>,
    /// What a server that is started with those flags serves.
    pub folders: Vec<PathBuf>,
}

impl Connected {
    pub fn path(home: &Home) -> PathBuf {
        home.data().join("connected.json")
    }

    pub fn load(home: &Home) -> Result<Self> {
        let stored = versioned::load(&Self::path(home), VERSION, "delete it, and run `toolcrib connect` again")?;
        Ok(stored.unwrap_or(Self { version: VERSION, clients: Vec::new() }))
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        versioned::save(&Self::path(home), self)
    }

    /// The workspace of a server that was started with these flags. Empty leaves it to the config.
    pub fn workspace_for(&self, home: &Home, flags: &[PathBuf]) -> Vec<PathBuf> {
        match self.clients.iter().find(|client| client.flags == flags) {
            Some(client) if client.folders.is_empty() => vec![home.workspace()],
            Some(client) => client.folders.clone(),
            None => flags.to_owned(),
        }
    }

    /// Every folder that some server on this home serves, given the config's. Empty stands for the default.
    pub fn all_folders(&self, home: &Home, configured: &[PathBuf]) -> Vec<PathBuf> {
        let mut all = configured.to_owned();
        for folder in self.clients.iter().flat_map(|client| &client.folders) {
            if !all.iter().any(|known| crate::expand_tilde(known).is_ok_and(|known| known == *folder)) {
                all.push(folder.clone());
            }
        }
        if configured.is_empty() && !all.is_empty() && !all.contains(&home.workspace()) {
            all.push(home.workspace());
        }
        all
    }
}

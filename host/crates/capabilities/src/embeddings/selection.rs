//! `data/model.json`: the model that the operator chose. It is read on each use, so a change applies at once.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use toolcrib_inference::{POOLING_FILE, REQUIRED_FILES};
use toolcrib_model::{Digest, Home, disk, versioned};

use super::Endpoint;
use super::calibration::Calibration;

const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Selection {
    version: u32,
    pub name: String,
    pub provider: Provider,
    pub prefixes: Prefixes,
    pub calibration: Calibration,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Provider {
    Local(LocalModel),
    Endpoint(Endpoint),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LocalModel {
    pub folder: PathBuf,
    /// The SHA-256 that each file had when the model was chosen.
    pub files: BTreeMap<String, String>,
}

/// What the model was trained to see before each kind of text.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Prefixes {
    pub query: String,
    pub passage: String,
}

impl Selection {
    /// One that has not been calibrated yet.
    pub fn new(name: String, provider: Provider, prefixes: Prefixes) -> Self {
        Self { version: VERSION, name, provider, prefixes, calibration: Calibration::default() }
    }

    fn path(home: &Home) -> PathBuf {
        home.data().join("model.json")
    }

    pub fn load(home: &Home) -> Result<Option<Self>> {
        versioned::load(&Self::path(home), VERSION, "run `toolcrib model use` again")
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        versioned::save(&Self::path(home), self)
    }

    pub fn remove(home: &Home) -> Result<()> {
        let path = Self::path(home);
        disk::remove_if_present(&path).with_context(|| format!("cannot remove {}", path.display()))
    }

    /// Covers all that a passage's vector depends on. Moving a model's folder does not change it.
    pub fn id(&self) -> String {
        let provider = match &self.provider {
            Provider::Local(local) => serde_json::json!(local.files),
            Provider::Endpoint(endpoint) => serde_json::json!([endpoint.url, endpoint.model]),
        };
        let identity = serde_json::json!([provider, self.prefixes.passage, self.calibration.dimensions]);
        Digest::of(identity.to_string().as_bytes()).to_string()
    }
}

impl LocalModel {
    /// The model in a folder, as it is now.
    pub fn in_folder(folder: PathBuf) -> Result<Self> {
        let mut files = BTreeMap::new();
        for name in REQUIRED_FILES.into_iter().chain(folder.join(POOLING_FILE).exists().then_some(POOLING_FILE)) {
            let advice =
                || format!("{} has no readable {name}; a model is {}", folder.display(), REQUIRED_FILES.join(", "));
            files.insert(name.to_owned(), hash_file(&folder.join(name)).with_context(advice)?);
        }
        Ok(Self { folder, files })
    }

    pub(super) fn verify(&self) -> Result<()> {
        for (name, expected) in &self.files {
            let path = self.folder.join(name);
            let found = hash_file(&path).with_context(|| format!("cannot read {}", path.display()))?;
            ensure!(found == *expected, "{} is damaged, or has changed since it was chosen", path.display());
        }
        Ok(())
    }
}

/// A file's SHA-256, in hexadecimal.
pub fn hash_file(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 64 << 10]);
    while let count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hex::encode(hasher.finalize()))
}

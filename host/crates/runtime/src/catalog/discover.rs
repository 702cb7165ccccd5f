//! Finds the files in `components/`, and their digests.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use toolcrib_model::{Digest, disk};

use super::cache::Cache;
use super::code;
use crate::Host;

/// File times are coarse. A file changed this recently could change again and look the same.
const SETTLING: Duration = Duration::from_millis(20);

const INDEX: &str = "digests";

pub struct DropIn {
    pub name: String,
    pub path: PathBuf,
    /// Or why the file cannot be a component.
    pub digest: Result<Digest, String>,
}

/// Stands in for a file's bytes, so that start-up need not read them.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Stamp((u64, u64), u64, SystemTime);

type Index = BTreeMap<String, (Stamp, Digest)>;

/// Fails when the machine is short of something, since the components are then not gone but unseen.
pub fn discover(host: &Host, cache: &Cache) -> anyhow::Result<Vec<DropIn>> {
    let (home, folder) = (&host.home, host.home.components());
    let entries = match fs::read_dir(&folder) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
        listed => Some(anyhow::Context::with_context(listed, || format!("cannot read {}", folder.display()))?),
    };
    let files = entries.into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name().to_string_lossy().strip_suffix(".wasm")?.to_owned();
        // Copying programs stage their work under hidden names.
        (!name.starts_with('.')).then(|| (name, entry.path()))
    });
    let files: BTreeMap<_, _> =
        files.chain(home.trial().map(|trial| (trial.name.clone(), trial.file.clone()))).collect();
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let (old, mut new) = (cache.read::<Index>(INDEX).unwrap_or_default(), Index::new());
    let found = files.into_iter().map(|(name, path)| {
        let digest = host.check_name(&name).map_err(|reason| format!("{reason}; rename the file")).and_then(|()| {
            let stamp = stamp(&path);
            let digest = match old.get(&name) {
                Some((known, digest)) if Some(known) == stamp.as_ref() => digest.clone(),
                _ => Digest::of(&code::read(&path).map_err(|error| format!("{error:#}"))?),
            };
            new.extend(stamp.map(|stamp| (name.clone(), (stamp, digest.clone()))));
            Ok(digest)
        });
        DropIn { name, path, digest }
    });
    let found = found.collect();
    if new != old {
        cache.write(INDEX, &new);
    }
    Ok(found)
}

fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = fs::metadata(path).ok()?;
    let changed = disk::changed_at(&metadata);
    (changed.elapsed().ok()? > SETTLING).then(|| Stamp(disk::identity(&metadata), metadata.len(), changed))
}

//! JSON files with a `version` field. One from a newer release is refused before its contents are judged.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::disk;

/// It gives only the line, because serde's messages quote values, which may be secrets.
#[derive(Debug, thiserror::Error)]
#[error("{path} is damaged; {advice} (the fault is on line {line})")]
pub struct Damaged {
    path: PathBuf,
    line: usize,
    advice: &'static str,
}

#[derive(Deserialize)]
pub struct Versioned {
    pub version: u32,
}

/// `None` if there is no such file. `advice` says what to do about a [`Damaged`] one.
pub fn load<T: DeserializeOwned>(path: &Path, newest: u32, advice: &'static str) -> Result<Option<T>> {
    let shown = path.display();
    let bytes = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.with_context(|| format!("cannot read {shown}"))?,
    };
    let damaged = |error: serde_json::Error| Damaged { path: path.to_owned(), line: error.line(), advice };
    let Versioned { version } = serde_json::from_slice(&bytes).map_err(damaged)?;
    ensure!(version <= newest, "{shown} has version {version}, written by a newer toolcrib; upgrade to read it");
    Ok(Some(serde_json::from_slice(&bytes).map_err(damaged)?))
}

pub fn save(path: &Path, contents: &impl Serialize) -> Result<()> {
    disk::create_private_folder(path.parent().unwrap_or(path))
        .and_then(|()| disk::write_atomically(path, &serde_json::to_vec_pretty(contents)?))
        .with_context(|| format!("cannot write {}", path.display()))
}

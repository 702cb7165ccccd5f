//! What packing needs from a `package.json`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use toolcrib_model::package::Protocol;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PackageJson {
    pub name: String,
    pub description: String,
    pub dependencies: BTreeMap<String, String>,
    bin: Option<Bin>,
    /// In a project of `toolcrib new`, the module that exports its tools.
    toolcrib: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Bin {
    Only(String),
    Named(BTreeMap<String, String>),
}

impl PackageJson {
    pub fn read(folder: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(folder.join("package.json")).context("cannot read its package.json")?;
        serde_json::from_str(text.trim_start_matches('\u{feff}')).context("its package.json is not valid")
    }

    /// The script to run, chosen as `npx` chooses unless `bin` names one.
    pub fn program(&self, bin: Option<&str>) -> Result<(Protocol, String)> {
        let plain = |path: &str| path.trim_start_matches("./").to_owned();
        if let Some(module) = &self.toolcrib {
            return Ok((Protocol::Module, plain(module)));
        }
        let unscoped = self.name.rsplit('/').next().unwrap_or_default();
        let programs = match &self.bin {
            Some(Bin::Only(path)) => BTreeMap::from([(unscoped, plain(path))]),
            Some(Bin::Named(all)) if !all.is_empty() => all.iter().map(|(name, path)| (&**name, plain(path))).collect(),
            _ => bail!(
                "it has no program to run (no `bin` in its package.json), so it is a library and not an MCP server"
            ),
        };
        let only =
            programs.values().next().filter(|first| bin.is_none() && programs.values().all(|path| path == *first));
        let names = || Vec::from_iter(programs.keys().copied()).join(", ");
        let chosen = programs.get(bin.unwrap_or(unscoped)).or(only);
        Ok((
            Protocol::Stdio,
            chosen.with_context(|| format!("choose one of its programs with --bin: {}", names()))?.clone(),
        ))
    }
}

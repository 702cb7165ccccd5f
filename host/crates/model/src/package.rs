//! A package: JavaScript that the built-in engine runs, in a `.wasm` file that is pinned like any other component.
//!
//! The file is a component with no code and two custom sections: a manifest in JSON, and a ZIP archive of the files.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::versioned::Versioned;

const VERSION: u32 = 1;
const COMPONENT_HEADER: &[u8] = b"\0asm\x0d\0\x01\0";
const MANIFEST: &str = "toolcrib:package";
const FILES: &str = "toolcrib:files";
/// Lengths are written at their widest, so that the first section's name is always at the same place.
const LENGTH_BYTES: usize = 5;
const NAME_AT: usize = COMPONENT_HEADER.len() + 1 + LENGTH_BYTES + 1;
/// How much of a file [`is_package`] looks at.
pub const HEAD: usize = NAME_AT + MANIFEST.len();

#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    version: u32,
    pub start: Start,
    /// What the package said when it was packed, so that listing its tools never starts it.
    pub description: Value,
    pub npm: Option<NpmRelease>,
}

/// What the engine is told.
#[derive(Clone, Serialize, Deserialize)]
pub struct Start {
    pub protocol: Protocol,
    /// The script to run, as a path in the archive.
    pub main: String,
    pub args: Vec<String>,
    /// The server's own name for each tool or prompt that is served under another.
    #[serde(default)]
    pub renamed: BTreeMap<String, String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Protocol {
    /// An MCP server on stdin and stdout.
    Stdio,
    /// A module that exports `tools`, as the projects of `toolcrib new` do.
    Module,
}

/// Where in the npm registry a package came from.
#[derive(Clone, Serialize, Deserialize)]
pub struct NpmRelease {
    pub name: String,
    /// The version, range or tag that the operator asked for.
    pub requested: Option<String>,
    /// The program that the operator chose, of a package that has several.
    pub bin: Option<String>,
    /// Every package in the tree by its path, as `VERSION INTEGRITY`.
    pub tree: BTreeMap<String, String>,
}

pub struct Package<'a> {
    pub manifest: Manifest,
    pub archive: &'a [u8],
}

/// Whether a file that starts with these bytes is a package.
pub fn is_package(head: &[u8]) -> bool {
    head.starts_with(COMPONENT_HEADER) && head.get(NAME_AT..HEAD) == Some(MANIFEST.as_bytes())
}

impl<'a> Package<'a> {
    /// One that has not been described yet.
    pub fn new(start: Start, npm: Option<NpmRelease>, archive: &'a [u8]) -> Self {
        Self { manifest: Manifest { version: VERSION, start, description: Value::Null, npm }, archive }
    }

    /// `None` for any other kind of component.
    pub fn parse(bytes: &'a [u8]) -> Result<Option<Self>> {
        if !is_package(bytes) {
            return Ok(None);
        }
        let damaged = "it is cut short or damaged; install or copy it again";
        let (manifest, rest) = section(&bytes[COMPONENT_HEADER.len()..], MANIFEST).context(damaged)?;
        let Versioned { version } = serde_json::from_slice(manifest).context(damaged)?;
        ensure!(version <= VERSION, "it is a package of version {version}, which needs a newer toolcrib");
        let (archive, _) = section(rest, FILES).context(damaged)?;
        Ok(Some(Self { manifest: serde_json::from_slice(manifest).context(damaged)?, archive }))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let manifest = serde_json::to_vec(&self.manifest).expect("it is plain data");
        let mut bytes = COMPONENT_HEADER.to_vec();
        for (name, contents) in [(MANIFEST, &manifest[..]), (FILES, self.archive)] {
            let length = (1 + name.len() + contents.len()) as u64;
            let digit = |place| (length >> (7 * place)) as u8 & 0x7f | if place + 1 < LENGTH_BYTES { 0x80 } else { 0 };
            bytes.extend([0].into_iter().chain((0..LENGTH_BYTES).map(digit)).chain([name.len() as u8]));
            bytes.extend_from_slice(name.as_bytes());
            bytes.extend_from_slice(contents);
        }
        bytes
    }
}

/// The contents of the custom section that `bytes` starts with, and what follows it.
fn section<'a>(bytes: &'a [u8], name: &str) -> Option<(&'a [u8], &'a [u8])> {
    let (digits, rest) = bytes.strip_prefix(&[0])?.split_at_checked(LENGTH_BYTES)?;
    let length = digits.iter().rev().fold(0, |length, digit| length << 7 | u64::from(digit & 0x7f));
    let (section, rest) = rest.split_at_checked(length.try_into().ok()?)?;
    Some((section.get(1..)?.strip_prefix(name.as_bytes())?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packed() -> Vec<u8> {
        let start =
            Start { protocol: Protocol::Stdio, main: "a.js".into(), args: Vec::new(), renamed: BTreeMap::new() };
        Package::new(start, None, &[7; 300]).to_bytes()
    }

    #[test]
    fn a_package_is_read_back_whole_or_not_at_all() {
        let bytes = packed();
        assert_eq!(Package::parse(&bytes).unwrap().unwrap().archive, [7; 300]);
        assert!((HEAD..bytes.len()).all(|length| Package::parse(&bytes[..length]).is_err()));
    }

    #[test]
    fn a_newer_package_is_refused() {
        let mut bytes = packed();
        bytes[HEAD + r#"{"version":"#.len()] = b'2';
        assert!(Package::parse(&bytes).err().unwrap().to_string().contains("newer toolcrib"));
    }
}

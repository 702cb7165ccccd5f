//! Wassette's policy files, read as a list of grants to ask for. They grant nothing by themselves.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use toolcrib_capabilities::folders::{READ, WRITE};
use toolcrib_capabilities::net::NET;
use toolcrib_capabilities::settings::ENV;
use toolcrib_model::{Permission, Rule};

/// Real ones are a few hundred bytes.
pub const LARGEST: u64 = 256 << 10;

#[derive(Clone, Serialize, Deserialize)]
pub struct PolicyFile {
    pub name: String,
    text: String,
}

#[derive(Default)]
pub struct Translation {
    pub asks: Vec<Permission>,
    /// The entries that no grant can express, each with the reason.
    pub left_out: Vec<String>,
}

#[derive(Deserialize)]
struct Document {
    permissions: Option<Permissions>,
}

#[derive(Default, Deserialize)]
struct Permissions {
    storage: Option<Lists<Storage>>,
    network: Option<Lists<Network>>,
    environment: Option<Lists<Variable>>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
struct Lists<T> {
    allow: Option<Vec<T>>,
    deny: Option<Vec<T>>,
}

#[derive(Deserialize)]
struct Storage {
    uri: String,
    #[serde(default)]
    access: Vec<String>,
}

#[derive(Deserialize)]
struct Network {
    host: Option<String>,
    cidr: Option<String>,
}

#[derive(Deserialize)]
struct Variable {
    key: String,
}

impl PolicyFile {
    pub fn new(name: String, bytes: Vec<u8>) -> Result<Self> {
        let policy = Self { text: String::from_utf8(bytes).with_context(|| format!("{name} is not text"))?, name };
        policy.translate().map(|_| policy)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let metadata = fs::metadata(path)?;
            ensure!(metadata.is_file() && metadata.len() <= LARGEST, "it is not a file of at most {LARGEST} bytes");
            Ok(fs::read(path)?)
        };
        let name = path.display().to_string();
        let bytes = read().with_context(|| format!("cannot read {name}"))?;
        Self::new(name, bytes)
    }

    /// `NAME.policy.yaml`, or `policy.yaml` where there is no other component that it could be for.
    pub fn beside(component: &Path) -> Result<Option<Self>> {
        let (own, shared) = (component.with_extension("policy.yaml"), component.with_file_name("policy.yaml"));
        let alone = || {
            let files = component.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
            files.filter(|entry| entry.path().extension().is_some_and(|end| end == "wasm")).count() == 1
        };
        match () {
            () if own.exists() => Self::read(&own).map(Some),
            // Many programs use this name, so one that is not Wassette's is no fault.
            () if shared.exists() && alone() => Ok(Self::read(&shared).ok()),
            () => Ok(None),
        }
    }

    pub fn translate(&self) -> Result<Translation> {
        let Document { permissions } = serde_saphyr::from_str(&self.text)
            .map_err(|error| anyhow!("{} is not a Wassette policy: {error}", self.name))?;
        let Permissions { storage, network, environment, others } = permissions.unwrap_or_default();
        let mut translation = Translation::default();

        let (allowed, denied) = split(network);
        for entry in &allowed {
            let written = entry.host.as_deref().or(entry.cidr.as_deref()).unwrap_or("an entry with no host");
            translation.take(written, net(entry, &denied));
        }
        let (allowed, denied) = split(storage);
        for entry in &allowed {
            translation.take(&entry.uri, folder(entry, &denied).map(|permission| vec![permission]));
        }
        // Wassette runs a component without the variables that are not set, so these are optional.
        let (allowed, denied) = split(environment);
        let allowed = allowed.into_iter().filter(|variable| !denied.iter().any(|denied| denied.key == variable.key));
        translation.asks.extend(allowed.map(|Variable { key }| Permission::named(ENV, &key, &format!("${{{key}:-}}"))));

        for section in others.keys() {
            translation.take(section, Err("only storage, network and environment are read".into()));
        }
        Ok(translation)
    }
}

impl Translation {
    fn take(&mut self, written: &str, translated: Result<Vec<Permission>, String>) {
        match translated {
            Ok(asks) => self.asks.extend(asks),
            Err(reason) => self.left_out.push(format!("{written}: {reason}")),
        }
    }
}

fn split<T>(lists: Option<Lists<T>>) -> (Vec<T>, Vec<T>) {
    lists.map(|lists| (lists.allow.unwrap_or_default(), lists.deny.unwrap_or_default())).unwrap_or_default()
}

/// Granting such an entry whole would give more than the policy does.
const HAS_EXCEPTION: &str = "the policy denies a part of it, and a grant has no exceptions";

fn net(entry: &Network, denied: &[Network]) -> Result<Vec<Permission>, String> {
    let allowed = rules(entry.host.as_deref().ok_or("grants name origins, not ranges or presets")?)?;
    let denied = denied.iter().filter_map(|entry| rules(entry.host.as_deref()?).ok()).flatten();
    let covers = |a: &Rule, b: &Rule| matches!(b, Rule::Origin(origin) | Rule::Subdomains(origin) if a == b || a.matches(origin));
    if denied.into_iter().any(|denied| allowed.iter().any(|rule| covers(rule, &denied) || covers(&denied, rule))) {
        return Err(HAS_EXCEPTION.into());
    }
    Ok(allowed.into_iter().map(|rule| Permission::value(NET, rule)).collect())
}

/// A host with no scheme means HTTPS, and on this machine or a private network plain HTTP as well.
fn rules(host: &str) -> Result<Vec<Rule>, String> {
    if host == "*" {
        return Ok(vec![Rule::Public]);
    }
    let (scheme, rest) = host.split_once("://").map_or((None, host), |(scheme, rest)| (Some(scheme), rest));
    // Wassette ignores a path too.
    let rule = |scheme| format!("{scheme}://{}", rest.split('/').next().unwrap_or(rest)).parse::<Rule>();
    match rule(scheme.unwrap_or("https"))? {
        Rule::Origin(origin) if scheme.is_none() && origin.is_private() => {
            Ok(vec![rule("http")?, Rule::Origin(origin)])
        }
        only => Ok(vec![only]),
    }
}

fn folder(entry: &Storage, denied: &[Storage]) -> Result<Permission, String> {
    let allowed = path(&entry.uri).ok_or("it is not an fs:// address")?;
    if allowed.to_string_lossy().contains(['*', '?']) {
        return Err("grants name folders, not patterns".into());
    }
    // A pattern could match anywhere below its fixed start.
    let start = |path: PathBuf| path.iter().take_while(|part| !part.to_string_lossy().contains('*')).collect();
    let mut denied = denied.iter().filter_map(|entry| path(&entry.uri)).map(start);
    if denied.any(|denied: PathBuf| denied.starts_with(&allowed) || allowed.starts_with(&denied)) {
        return Err(HAS_EXCEPTION.into());
    }
    let may = |access| entry.access.iter().any(|listed| listed == access);
    match (may("read"), may("write")) {
        (_, true) => Ok(Permission::value(WRITE, allowed.display())),
        (true, false) => Ok(Permission::value(READ, allowed.display())),
        (false, false) => Err("it lists neither read nor write".into()),
    }
}

/// A relative one starts at the workspace, as it does in the config.
fn path(uri: &str) -> Option<PathBuf> {
    let path = uri.strip_prefix("fs://")?;
    let whole = path.strip_suffix("**").or(path.strip_suffix('*')).filter(|folder| folder.ends_with('/'));
    Some(Path::new(whole.unwrap_or(path)).components().collect()).filter(|_| !path.is_empty())
}

//! Has the operator's own `npm` resolve, download and verify a package. It is kept from running any program.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;
use std::str::FromStr;
use std::time::Duration;
use std::{env, fs, io};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::json;
use tokio::process::Command;
use toolcrib_model::package::NpmRelease;
use toolcrib_model::text;

use super::archive::{LARGEST_TREE, size_of, too_large};

const TIMEOUT: Duration = Duration::from_secs(600);
const SIZE_CHECK_INTERVAL: Duration = Duration::from_secs(2);

/// Preloaded into npm. Some versions run a Git dependency's scripts in spite of `--ignore-scripts`.
const NO_PROGRAMS: &str = r#"
const programs = require("node:child_process");
programs.ChildProcess.prototype.spawn = programs.spawnSync = programs.execSync = programs.execFileSync = () => {
  throw new Error("toolcrib lets npm run no other program, so it cannot fetch a dependency from Git");
};
"#;

/// With no operating system or processor, npm leaves out the optional packages that hold native code.
const FLAGS: &str = "--prefix=. --global=false --package-lock=true --lockfile-version=3 --install-strategy=hoisted \
    --ignore-scripts --no-bin-links --omit=dev --os=none --cpu=none --engine-strict=false \
    --no-audit --no-fund --no-update-notifier --logs-max=0 --loglevel=error --no-color";

/// Words that say only that a package is an MCP server.
const FILLER: [&str; 3] = ["mcp", "server", "modelcontextprotocol"];

/// `PACKAGE[@VERSION]`.
#[derive(Clone)]
pub struct Spec {
    pub name: String,
    /// A version, a range or a tag.
    pub version: Option<String>,
}

impl FromStr for Spec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, version) =
            text.rfind('@').filter(|at| *at > 0).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])));
        let is_made_of = |part: &str, marks: &str| {
            !part.is_empty()
                && !part.starts_with(['.', '-'])
                && part.chars().all(|it| it.is_ascii_alphanumeric() || marks.contains(it))
        };
        let parts: Vec<_> = name.strip_prefix('@').unwrap_or(name).split('/').collect();
        let is_name =
            parts.len() == 1 + usize::from(name.starts_with('@')) && parts.iter().all(|it| is_made_of(it, "-._~"));
        let is_version = |version: &str| is_made_of(version, "-.+^~<>=*| ") && !version.ends_with(".tgz");
        if !is_name || !version.is_none_or(is_version) {
            return Err("write npm:PACKAGE or npm:PACKAGE@VERSION, for a package in your npm registry".into());
        }
        Ok(Self { name: name.into(), version: version.map(Into::into) })
    }
}

impl Spec {
    /// Names for its component, best first: `memory`, then `memory-mcp`, for `@modelcontextprotocol/server-memory`.
    pub fn component_names(&self) -> [String; 2] {
        let short =
            self.name.rsplit('/').map(telling_words).find(|words| !words.is_empty()).unwrap_or_default().join("-");
        [short.clone(), format!("{short}-mcp")]
    }

    /// What `update` asks for: the newest in the operator's range or tag, or the newest of all after an exact version.
    pub fn newer_than(release: &NpmRelease) -> Self {
        let version = release
            .requested
            .clone()
            .filter(|requested| requested.trim_start_matches(['=', 'v']) != version_of(release));
        Self { name: release.name.clone(), version }
    }
}

/// The words of a name that tell it from other servers.
pub(super) fn telling_words(name: &str) -> Vec<&str> {
    name.split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty() && !FILLER.contains(word))
        .collect()
}

pub fn version_of(release: &NpmRelease) -> &str {
    release.tree.get(&folder_of(&release.name)).and_then(|entry| entry.split(' ').next()).unwrap_or_default()
}

pub(crate) fn folder_of(package: &str) -> String {
    format!("node_modules/{package}")
}

#[derive(Deserialize)]
struct Lockfile {
    packages: BTreeMap<String, Locked>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Locked {
    version: String,
    integrity: String,
    in_bundle: bool,
}

/// Puts the package and its dependencies into `folder/node_modules`, and leaves nothing else there.
pub(crate) async fn download(spec: &Spec, bin: Option<String>, folder: &Path) -> Result<NpmRelease> {
    let wanted = json!({"dependencies": {&spec.name: spec.version.as_deref().unwrap_or("latest")}});
    let own_files = ["package.json", "no-programs.cjs", "package-lock.json"].map(|name| folder.join(name));
    fs::write(&own_files[0], wanted.to_string()).and_then(|()| fs::write(&own_files[1], NO_PROGRAMS))?;

    // In two steps, so that the tree is checked before any of it is unpacked. `npm ci` refuses some of npm's own lock files.
    npm(folder, &["install", "--package-lock-only"]).await?;
    verifiable_tree(&own_files[2])?;
    npm(folder, &["install"]).await?;
    let mut packages = verifiable_tree(&own_files[2])?;

    own_files.iter().try_for_each(fs::remove_file)?;
    packages.retain(|path, _| folder.join(path).exists());
    let tree =
        packages.into_iter().map(|(path, Locked { version, integrity, .. })| (path, format!("{version} {integrity}")));
    Ok(NpmRelease { name: spec.name.clone(), requested: spec.version.clone(), bin, tree: tree.collect() })
}

fn verifiable_tree(lockfile: &Path) -> Result<BTreeMap<String, Locked>> {
    let Lockfile { mut packages } = serde_json::from_slice(&fs::read(lockfile)?).context("it needs npm 9 or later")?;
    packages.remove("");
    if let Some((path, _)) = packages.iter().find(|(_, locked)| locked.integrity.is_empty() && !locked.in_bundle) {
        let name = text::one_line(path.rsplit("node_modules/").next().unwrap_or_default());
        bail!("its dependency `{name}` does not come from a registry with a checksum, so it cannot be verified");
    }
    Ok(packages)
}

async fn npm(folder: &Path, arguments: &[&str]) -> Result<()> {
    let options = format!("--require ./no-programs.cjs {}", env::var("NODE_OPTIONS").unwrap_or_default());
    let mut command = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    command.current_dir(folder).args(arguments).args(FLAGS.split_whitespace()).env("NODE_OPTIONS", options);
    let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).kill_on_drop(true).spawn();
    let mut child = child.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            anyhow::anyhow!("`npm` was not found on the PATH; install Node.js, which only this step needs")
        }
        _ => anyhow::Error::new(error).context("cannot start npm"),
    })?;
    let (mut stderr, mut printed) = (child.stderr.take().expect("it was piped"), Vec::new());
    let overgrown = async {
        while size_of(folder) <= 2 * LARGEST_TREE {
            tokio::time::sleep(SIZE_CHECK_INTERVAL).await;
        }
    };
    let stopped = tokio::select! {
        _ = tokio::io::copy(&mut stderr, &mut printed) => None,
        () = overgrown => Some(too_large()),
        () = tokio::time::sleep(TIMEOUT) => Some(format!("npm did not finish within {} minutes", TIMEOUT.as_secs() / 60)),
    };
    if let Some(reason) = stopped {
        // Waited for, so that it writes nothing into the folder while that is deleted.
        child.kill().await?;
        bail!(reason);
    }
    ensure!(child.wait().await?.success(), explain(&String::from_utf8_lossy(&printed)));
    Ok(())
}

fn explain(printed: &str) -> String {
    let lines = printed.lines().map(|line| line.trim_start_matches("npm error").trim_start_matches("npm ERR!").trim());
    let lines: Vec<_> =
        lines.filter(|line| !line.is_empty() && !line.contains("log")).take(5).map(text::one_line).collect();
    format!("npm could not get it:\n| {}", lines.join("\n| "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_registry_package_can_be_named() {
        for text in ["a", "a@1.2.3", "@s/a", "@s/a@^1 || 2", "a@next"] {
            assert!(text.parse::<Spec>().is_ok(), "{text}");
        }
        for text in ["", "@s", "user/repo", "../a", "-g", "a@", "a@file:..", "a@git+ssh://b", "a@user/repo", "a@b.tgz"]
        {
            assert!(text.parse::<Spec>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_component_is_named_for_what_it_serves() {
        let name = |text: &str| text.parse::<Spec>().unwrap().component_names()[0].clone();
        assert_eq!(name("@modelcontextprotocol/server-sequential-thinking@1"), "sequential-thinking");
        assert_eq!(name("@notionhq/notion-mcp-server"), "notion");
        assert_eq!(name("@playwright/mcp"), "playwright");
    }
}

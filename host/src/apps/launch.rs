//! The command line with which a client starts the server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use toolcrib_model::{Home, expand_tilde};

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
    /// Read, and never written.
    env: BTreeMap<String, serde_json::Value>,
}

impl Launch {
    /// This binary on `home`. Flags that were added to the earlier command by hand are kept.
    pub fn replacing(earlier: Self, home: &Home, workspace: &[PathBuf]) -> Result<Self> {
        let text =
            |path: &Path| path.to_str().map(str::to_owned).with_context(|| format!("{} is not UTF-8", path.display()));
        let (_, others) = take_flag(&take_flag(&earlier.args, "--home").1, "--workspace");
        let args = if others.first().is_some_and(|first| first == "serve") { others } else { vec!["serve".into()] };
        let command = text(&std::env::current_exe().context("cannot tell where this binary is")?)?;

        let mut launch = Self { command, args, env: earlier.env };
        if !launch.uses(home) {
            launch.args.extend(["--home".into(), text(home.root())?]);
        }
        for folder in workspace {
            launch.args.extend(["--workspace".into(), text(folder)?]);
        }
        Ok(launch)
    }

    pub fn workspace(&self) -> Vec<PathBuf> {
        take_flag(&self.args, "--workspace").0
    }

    pub fn uses(&self, home: &Home) -> bool {
        let from_env = || Some(self.env.get("TOOLCRIB_HOME")?.as_str()?.into());
        let named = take_flag(&self.args, "--home").0.pop().or_else(from_env);
        expand_tilde(named.as_deref().unwrap_or(Path::new(Home::DEFAULT))).is_ok_and(|root| root == home.root())
    }
}

/// The values of a flag, and the other arguments.
fn take_flag(arguments: &[String], flag: &str) -> (Vec<PathBuf>, Vec<String>) {
    let (mut values, mut others, mut arguments) = (Vec::new(), Vec::new(), arguments.iter());
    while let Some(argument) = arguments.next() {
        match argument.split_once('=') {
            Some((name, value)) if name == flag => values.push(value.into()),
            _ if argument == flag => values.extend(arguments.next().map(PathBuf::from)),
            _ => others.push(argument.clone()),
        }
    }
    (values, others)
}

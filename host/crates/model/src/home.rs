//! Where toolcrib keeps its files.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result};

use crate::disk;

/// `~/.toolcrib`, or the folder that the operator named.
#[derive(Clone, Debug)]
pub struct Home {
    root: PathBuf,
    trial: Option<Trial>,
    space: Option<String>,
}

/// A file that one server treats as `components/NAME.wasm`, approved, so that its author can try it.
#[derive(Clone, Debug)]
pub struct Trial {
    pub name: String,
    pub file: PathBuf,
}

impl FromStr for Trial {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, file) = text.split_once('=').ok_or("expected NAME=FILE")?;
        Ok(Self { name: name.to_owned(), file: file.into() })
    }
}

impl Home {
    pub const DEFAULT: &str = "~/.toolcrib";

    /// Finds the home, creating it on first use.
    pub fn open(named: Option<&Path>) -> Result<Self> {
        let root = std::path::absolute(expand_tilde(named.unwrap_or(Path::new(Self::DEFAULT)))?)?;
        disk::create_private_folder(&root).with_context(|| {
            format!("cannot create the home folder {}; name another with --home or TOOLCRIB_HOME", root.display())
        })?;
        let home = Self { root, trial: None, space: None };
        for folder in [home.components(), home.secrets(), home.cache(), home.workspace()] {
            // On a full or read-only disk, whatever needs the folder says so, and the rest works.
            let _ = disk::create_private_folder(&folder);
        }
        Ok(home)
    }

    pub fn trying(self, trial: Option<Trial>) -> Self {
        Self { trial, ..self }
    }

    /// The same home, with the components' data of one space.
    pub fn in_space(self, space: Option<String>) -> Self {
        Self { space, ..self }
    }

    pub fn space(&self) -> Option<&str> {
        self.space.as_deref()
    }

    /// What a component's data is stored under: `NAME`, or `NAME@SPACE`.
    pub fn data_name(&self, component: &str) -> String {
        self.space.as_ref().map_or_else(|| component.to_owned(), |space| format!("{component}@{space}"))
    }

    /// The component and the space of a [`Self::data_name`].
    pub fn split_data_name(name: &str) -> (&str, Option<&str>) {
        name.split_once('@').map_or((name, None), |(component, space)| (component, Some(space)))
    }

    pub fn trial(&self) -> Option<&Trial> {
        self.trial.as_ref()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn config(&self) -> PathBuf {
        self.root.join("config.toml")
    }

    pub fn components(&self) -> PathBuf {
        self.root.join("components")
    }

    pub fn data(&self) -> PathBuf {
        self.root.join("data")
    }

    /// Whether its file system takes names that differ only in case for the same.
    pub fn ignores_case(&self) -> bool {
        let identity = |name| std::fs::metadata(self.root.join(name)).ok().map(|folder| disk::identity(&folder));
        identity("DATA").is_some_and(|folded| Some(folded) == identity("data"))
    }

    /// Keyed by the name that the operator gave the component, never by one that it declares.
    pub fn database(&self, component: &str) -> PathBuf {
        self.data().join(format!("{}.db", self.data_name(component)))
    }

    /// A component's `HOME`, keyed as its database is.
    pub fn private_folder(&self, component: &str) -> PathBuf {
        self.data().join("homes").join(self.data_name(component))
    }

    /// A folder of its own, so that servers can watch it without hearing every audit record.
    pub fn secrets(&self) -> PathBuf {
        self.data().join("secrets")
    }

    pub fn cache(&self) -> PathBuf {
        self.root.join("cache")
    }

    /// The workspace when none is named.
    pub fn workspace(&self) -> PathBuf {
        self.root.join("workspace")
    }
}

/// Replaces a leading `~` with the user's home folder.
pub fn expand_tilde(path: &Path) -> Result<PathBuf> {
    let Ok(rest) = path.strip_prefix("~") else { return Ok(path.to_owned()) };
    let home = std::env::home_dir().context("cannot tell what `~` stands for: set HOME, or give an absolute path")?;
    Ok(home.join(rest).components().collect())
}

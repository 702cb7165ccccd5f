//! A home, and what the program that opens it brings along.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use toolcrib_model::{Config, Connected, Description, Digest, Home, is_valid_name};

/// Leaves room for `__` and a tool's name within the 64 characters that model APIs allow.
const LONGEST_NAME: usize = 40;

/// What a runtime runs, and what commands that change grants work on.
#[derive(Clone)]
pub struct Host {
    /// The folder with the config, components and data.
    pub home: Home,
    /// The components that are built into the program.
    pub standard: Arc<[Standard]>,
    /// A program with the `compile` and `sql-worker` commands of `toolcrib`. Without one, components are compiled
    /// in this process, on one thread, and SQLite runs in it too, where a guest can make it lose its locks.
    pub helper: Option<PathBuf>,
    /// The JavaScript engine and its digest. Without it, npm servers and JavaScript packages cannot run.
    pub engine: Option<(&'static [u8], Digest)>,
}

/// A built-in component. It has the grants that it asks for, unless the config says otherwise.
pub struct Standard {
    /// The name of its table in the config.
    pub name: &'static str,
    /// Its bytes and their digest, unless the program was built without them.
    pub code: Option<(&'static [u8], Digest)>,
    /// A file that holds it instead, and the digest that the file must have.
    pub file: Option<(PathBuf, Digest)>,
    /// What it says about itself, known without running it.
    pub description: Arc<Description>,
}

impl Host {
    /// A host with no built-in components and no helper.
    pub fn new(home: Home) -> Self {
        Self { home, standard: Arc::default(), helper: None, engine: None }
    }

    /// Reads the config as it is now, for a command: its workspace includes those that `connect` gave to clients.
    pub fn config(&self) -> Result<Config> {
        self.with_connected(Config::load(&self.home, &toolcrib_capabilities::keys())?)
    }

    /// Adds to a config's workspace the folders that `connect` gave to clients.
    pub fn with_connected(&self, mut config: Config) -> Result<Config> {
        config.workspace = Connected::load(&self.home)?.all_folders(&self.home, &config.workspace);
        Ok(config)
    }

    /// The built-in component with this name.
    pub fn standard(&self, name: &str) -> Option<&Standard> {
        self.standard.iter().find(|standard| standard.name == name)
    }

    /// Says why a drop-in may not have this name.
    pub fn check_name(&self, name: &str) -> Result<(), String> {
        // There `Documents` would open, or delete, the database of `documents`.
        let is_twin = |standard: &&Standard| standard.name.eq_ignore_ascii_case(name) && self.home.ignores_case();
        check_name(self.standard.iter().find(is_twin).map_or(name, |twin| twin.name), &self.standard)
    }
}

/// Says why a drop-in may not have this name beside these built-in components.
pub fn check_name(name: &str, standard: &[Standard]) -> Result<(), String> {
    if standard.iter().any(|standard| standard.name == name) {
        return Err(format!("`{name}` is the name of a standard component"));
    }
    // With `__` or a last `_`, two components could spell the same tool name.
    if !is_valid_name(name) || name.contains("__") || name.ends_with('_') || name.len() > LONGEST_NAME {
        return Err(format!(
            "a component's name is a letter followed by letters, digits, `-` or single `_`, at most {LONGEST_NAME} in all"
        ));
    }
    Ok(())
}

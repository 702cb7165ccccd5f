//! A home, and what the program that opens it brings along.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use toolcrib_model::{Config, Description, Digest, Home, is_valid_name};

/// Leaves room for `__` and a tool's name within the 64 characters that model APIs allow.
const LONGEST_NAME: usize = 40;

/// What a [`Runtime`](crate::Runtime) runs, and what commands that change grants work on.
#[derive(Clone)]
pub struct Host {
    /// The folder with the config, components and data.
    pub home: Home,
    /// The components that are built into the program.
    pub standard: Arc<[Standard]>,
    /// A program whose `compile` command calls [`compiler::serve`](crate::compiler::serve). Without one, components
    /// are compiled in this process, on one thread.
    pub helper: Option<PathBuf>,
}

/// A built-in component. It has the grants that it asks for, unless the config says otherwise.
pub struct Standard {
    /// The name of its table in the config.
    pub name: &'static str,
    /// Its bytes and their digest, unless the program was built without them.
    pub code: Option<(&'static [u8], Digest)>,
    /// What it says about itself, known without running it.
    pub description: Arc<Description>,
}

impl Host {
    /// A host with no built-in components and no helper.
    pub fn new(home: Home) -> Self {
        Self { home, standard: Arc::default(), helper: None }
    }

    /// Reads the config as it is now.
    pub fn config(&self) -> Result<Config> {
        Config::load(&self.home, &toolcrib_capabilities::keys())
    }

    /// The built-in component with this name.
    pub fn standard(&self, name: &str) -> Option<&Standard> {
        self.standard.iter().find(|standard| standard.name == name)
    }

    /// Says why a drop-in may not have this name.
    pub fn check_name(&self, name: &str) -> Result<(), String> {
        check_name(name, &self.standard)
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

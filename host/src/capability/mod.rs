//! Everything that a component can reach. Each capability has its grant, its checks and its
//! linking in one place; all of them are linked for every component, and denied unless granted.

mod calls;
pub mod client;
mod context;
pub mod database;
mod denial;
pub mod folders;
pub mod net;
mod settings;

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wasmtime::component::Linker;

pub use self::denial::{Access, Denial, Denials};
use self::folders::Boundaries;
use self::net::Network;
use crate::config::ComponentConfig;
use crate::home::Home;
use crate::sandbox::{Limits, State};
use crate::secrets::Secrets;

/// What one component may reach, checked and ready for its calls. The default is nothing.
#[derive(Default)]
pub struct Grants {
    pub folders: folders::Grant,
    pub net: net::Grant,
    pub database: database::Grant,
    pub env: Vec<(String, String)>,
    /// The values in `env` that must not be recorded.
    pub env_secrets: Vec<String>,
    pub calls: Vec<String>,
    pub client: Vec<ClientFeature>,
    pub limits: Limits,
}

/// Something that a component may ask of the MCP client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClientFeature {
    Input,
    Sampling,
    Roots,
}

impl fmt::Display for ClientFeature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// What every component's grants are resolved against.
pub struct Surroundings {
    pub home: Home,
    pub boundaries: Boundaries,
    pub network: Arc<Network>,
    pub secrets: Secrets,
}

/// Why a component's table cannot take effect.
pub enum Refusal {
    /// The config is wrong at this key.
    Invalid { key: &'static str, reason: String },
    /// This secret is not set, which disables the component alone.
    MissingSecret(String),
}

impl Refusal {
    fn at(key: &'static str) -> impl Fn(String) -> Self {
        move |reason| Self::Invalid { key, reason }
    }
}

impl Grants {
    pub fn resolve(component: &str, config: &ComponentConfig, around: &Surroundings) -> Result<Self, Refusal> {
        let limits = Limits::from_config(config);
        Ok(Self {
            folders: folders::Grant::resolve(config, &around.boundaries)?,
            database: database::Grant::resolve(component, config, around)?,
            net: net::Grant::resolve(config, around)?,
            env: settings::resolve(config, &around.secrets)?,
            env_secrets: settings::secret_values(config, &around.secrets),
            calls: config.calls.clone().unwrap_or_default(),
            client: config.client.clone().unwrap_or_default(),
            limits,
        })
    }

    /// Whether a call can block its thread in the operating system, itself or through another tool.
    pub fn may_block(&self) -> bool {
        !self.folders.is_empty() || !self.database.is_empty() || !self.calls.is_empty()
    }

    /// What can be reached, one short phrase each.
    pub fn summary(&self) -> Vec<String> {
        let mut reach = self.folders.summary();
        reach.extend(self.net.summary());
        reach.extend(self.database.summary());
        if !self.calls.is_empty() {
            reach.push(format!("calls {}", self.calls.join(", ")));
        }
        reach.extend(self.client.iter().map(|feature| format!("client {feature}")));
        reach
    }
}

/// Adds WASI and every capability to the linker.
pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    // Sockets are linked with the rest of WASI, and stay closed: nothing ever opens them.
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    folders::link(linker)?;
    net::link(linker)?;
    database::link(linker)?;
    settings::link(linker)?;
    context::link(linker)?;
    calls::link(linker)
}

//! The `env` grant: settings, as environment variables and through `wasi:config/store`.

use toolcrib_model::{ComponentConfig, Form, GrantKey};
use toolcrib_sandbox::{Grant, State};
use wasmtime::StoreContextMut;
use wasmtime::component::{ComponentType, Linker, Lower};
use wasmtime_wasi::WasiCtxBuilder;

use crate::capability::{Capability, GrantContext, GrantError};

pub const ENV: &GrantKey = &GrantKey { askable: false, ..GrantKey::new("env", Form::Settings, "A setting") };

/// Pre-release versions never match each other, so each one in use is linked by name.
const VERSIONS: [&str; 3] = ["0.2.0-draft", "0.2.0-rc.1", "0.2.0"];

const SHORTEST_SECRET: usize = 6;

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "the interface declares these errors, and settings in memory have none")]
enum StoreError {
    #[component(name = "upstream")]
    Upstream(String),
    #[component(name = "io")]
    Io(String),
}

#[derive(Default)]
pub struct Settings {
    values: Vec<(String, String)>,
    /// The secrets among them, which the component could spell in a path or a host name.
    secrets: Vec<String>,
}

impl Settings {
    pub(crate) fn literal(values: Vec<(String, String)>) -> Self {
        Self { values, secrets: Vec::new() }
    }
}

impl Capability for Settings {
    const KEYS: &[&GrantKey] = &[ENV];
    type State = ();

    fn resolve(_: &str, table: &ComponentConfig, context: &GrantContext) -> Result<Self, GrantError> {
        let mut settings = Self::default();
        for (name, template) in table.named(ENV) {
            if name.is_empty() || name.contains(['=', '\0']) {
                return Err(GrantError::at(ENV)(format!("`{name}` is not a variable's name")));
            }
            let expanded = context.secrets.expand(template).map_err(GrantError::MissingSecret)?;
            // `${NAME:-}` is an optional secret: without it, the variable is not set at all.
            if !expanded.text.is_empty() || template.is_empty() {
                settings.values.push((name.into(), expanded.text));
            }
            settings.secrets.extend(expanded.values);
        }
        for (name, stand_in) in crate::net::stand_in_variables(table, &context.secrets)? {
            settings.values.retain(|(known, _)| *known != name);
            settings.values.push((name, stand_in));
        }
        // The private folder is `HOME`, if there is one.
        settings.values.retain(|(name, _)| !table.home || name != "HOME");
        // Short values and paths, such as `${HOME}`, are ordinary text.
        settings.secrets.retain(|value| value.len() >= SHORTEST_SECRET && !value.starts_with('/'));
        settings.values.sort();
        Ok(settings)
    }

    fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
        for version in VERSIONS {
            let mut store = linker.instance(&format!("wasi:config/store@{version}"))?;
            store.func_wrap("get", |store: StoreContextMut<State>, (key,): (String,)| {
                let setting = store.data().call.grants.get::<Self>().values.iter().find(|(name, _)| *name == key);
                Ok((Ok::<_, StoreError>(setting.map(|(_, value)| value.clone())),))
            })?;
            store.func_wrap("get-all", |store: StoreContextMut<State>, (): ()| {
                Ok((Ok::<_, StoreError>(store.data().call.grants.get::<Self>().values.clone()),))
            })?;
        }
        Ok(())
    }
}

impl Grant for Settings {
    fn set_up(&self, wasi: &mut WasiCtxBuilder) {
        wasi.envs(&self.values);
    }

    fn secret_values(&self) -> &[String] {
        &self.secrets
    }
}

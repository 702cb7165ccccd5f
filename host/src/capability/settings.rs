//! The `env` grant: settings, as environment variables and through `wasi:config/store`.

use wasmtime::StoreContextMut;
use wasmtime::component::{ComponentType, Linker, Lower};

use super::Refusal;
use crate::config::ComponentConfig;
use crate::sandbox::State;
use crate::secrets::Secrets;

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

pub fn resolve(config: &ComponentConfig, secrets: &Secrets) -> Result<Vec<(String, String)>, Refusal> {
    let settings = config.env.iter().map(|(name, template)| {
        if name.is_empty() || name.contains(['=', '\0']) {
            return Err(Refusal::Invalid { key: "env", reason: format!("`{name}` is not a variable's name") });
        }
        let value = secrets.expand(template).map_err(Refusal::MissingSecret)?.text;
        // `${NAME:-}` is an optional secret: without it, the variable is not set at all.
        Ok((!value.is_empty() || template.is_empty()).then(|| (name.clone(), value)))
    });
    settings.filter_map(Result::transpose).collect()
}

/// The secrets that the component is given, and could spell in a path or a host name.
pub fn secret_values(config: &ComponentConfig, secrets: &Secrets) -> Vec<String> {
    let values = config.env.values().filter_map(|template| secrets.expand(template).ok()).flat_map(|set| set.values);
    // Short values and paths, such as `${HOME}`, are ordinary text.
    values.filter(|value| value.len() >= SHORTEST_SECRET && !value.starts_with('/')).collect()
}

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    for version in VERSIONS {
        let mut store = linker.instance(&format!("wasi:config/store@{version}"))?;
        store.func_wrap("get", |store: StoreContextMut<State>, (key,): (String,)| {
            let setting = store.data().call.grants.env.iter().find(|(name, _)| *name == key);
            Ok((Ok::<_, StoreError>(setting.map(|(_, value)| value.clone())),))
        })?;
        store.func_wrap("get-all", |store: StoreContextMut<State>, (): ()| {
            Ok((Ok::<_, StoreError>(store.data().call.grants.env.clone()),))
        })?;
    }
    Ok(())
}

//! What a component may attach to a tool, resource or prompt for clients alone.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Object;

/// Keys of `_meta` that clients may take for the host's own word.
const RESERVED: &str = "toolcrib/";

/// Kept as written, so that a malformed one is left out and the component still loads.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Extras {
    #[serde(default, skip_serializing_if = "Value::is_null")]
    icons: Value,
    #[serde(default, rename = "_meta", skip_serializing_if = "Value::is_null")]
    meta: Value,
}

impl Extras {
    /// The icons that are valid, and that MCP lets a client load: from `https:` or `data:`.
    pub fn icons<T: serde::de::DeserializeOwned>(&self) -> Option<Vec<T>> {
        let icons =
            self.icons.as_array()?.iter().filter(|icon| comes_from(icon, "https:") || comes_from(icon, "data:"));
        Some(icons.filter_map(|icon| T::deserialize(icon).ok()).collect::<Vec<_>>()).filter(|icons| !icons.is_empty())
    }

    /// For what a component makes up while it runs. An icon's URL could carry data past its `net` grant.
    pub fn drop_remote_icons(&mut self) {
        self.icons.as_array_mut().into_iter().for_each(|icons| icons.retain(|icon| comes_from(icon, "data:")));
    }

    pub fn meta(&self) -> Option<Object> {
        let mut meta = self.meta.as_object()?.clone();
        meta.retain(|key, _| !key.starts_with(RESERVED));
        Some(meta).filter(|meta| !meta.is_empty())
    }
}

fn comes_from(icon: &Value, scheme: &str) -> bool {
    icon["src"].as_str().is_some_and(|source| source.starts_with(scheme))
}

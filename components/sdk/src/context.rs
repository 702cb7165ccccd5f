//! The call in progress. Outside the sandbox, as in unit tests, these report to nobody.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::bindings::toolcrib::tool::context as host;
pub use host::Level;

const SANDBOXED: bool = cfg!(target_family = "wasm");

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Info {
    pub workspace: Vec<PathBuf>,
    pub home: Option<PathBuf>,
    pub nested: bool,
    pub client: Value,
    pub answers: Map<String, Value>,
    pub state: Option<String>,
}

/// An instance serves one call, so this cannot go stale.
pub(crate) static INFO: LazyLock<Info> =
    LazyLock::new(|| if SANDBOXED { serde_json::from_str(&host::info()).unwrap_or_default() } else { Info::default() });

/// Tells the client how far the work has come. `done` should grow from report to report.
pub fn progress(done: u64, total: Option<u64>, message: &str) {
    if SANDBOXED {
        let message = Some(message).filter(|text| !text.is_empty());
        host::progress(done as f64, total.map(|total| total as f64), message);
    }
}

/// Writes to the server's log, and to the client's if it asked for logs.
pub fn log(level: Level, message: &str) {
    if SANDBOXED {
        host::log(level, message);
    }
}

/// How long until the host stops this call.
pub fn time_left() -> Duration {
    if SANDBOXED { Duration::from_millis(host::time_left()) } else { Duration::MAX }
}

/// The workspace folders that this component may read.
pub fn workspace() -> &'static [PathBuf] {
    &INFO.workspace
}

/// Whether a component made this call. A nested result is bounded by memory and not by a
/// model's context, so return all of it, or fail, rather than a piece.
pub fn is_nested() -> bool {
    INFO.nested
}

//! The call in progress. Outside the sandbox, as in unit tests, these report to nobody.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::bindings::toolcrib::tool::context as host;
pub use host::Level;

const SANDBOXED: bool = cfg!(target_family = "wasm");

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Info {
    pub workspace: Vec<PathBuf>,
    pub home: Option<PathBuf>,
    pub windows: bool,
    pub nested: bool,
    pub page_size: Option<usize>,
    pub client: Value,
    pub answers: Map<String, Value>,
    pub state: Option<String>,
}

thread_local! {
    static INFO: RefCell<Option<Rc<Info>>> = RefCell::default();
}

/// A change to the grants ends an instance, so this cannot go stale.
static WORKSPACE: LazyLock<Vec<PathBuf>> = LazyLock::new(|| info().workspace.clone());

/// What the host says of this call. It is asked at most once.
pub(crate) fn info() -> Rc<Info> {
    let ask = || if SANDBOXED { serde_json::from_str(&host::info()).unwrap_or_default() } else { Info::default() };
    INFO.with_borrow_mut(|info| Rc::clone(info.get_or_insert_with(|| ask().into())))
}

/// A kept instance serves many calls, and must not take one's answers for another's.
pub(crate) fn begin_call() {
    INFO.take();
    crate::client::begin_call();
}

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
    &WORKSPACE
}

/// Whether a component made this call. A nested result is bounded by memory and not by a
/// model's context, so return all of it, or fail, rather than a piece.
pub fn is_nested() -> bool {
    info().nested
}

/// The most that the client takes in one result, in bytes of JSON, if the host knows. The host cuts a larger result.
/// To size a page by it, use [`page::room`](crate::page::room).
pub fn page_size() -> Option<usize> {
    info().page_size
}

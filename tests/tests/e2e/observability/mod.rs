//! The log, request ids and OpenTelemetry.

mod collector;
mod ids;
mod log;
mod otlp;

use serde_json::{Value, json};
use toolcrib_tests::Home;

const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
const CALLERS_SPAN: &str = "00f067aa0ba902b7";

fn traceparent() -> String {
    format!("00-{TRACE}-{CALLERS_SPAN}-01")
}

/// A home where `unruly__relay` may make the call in [`relayed`].
fn relaying_home() -> Home {
    let home = Home::new();
    home.drop_in("unruly").configure("[components.unruly]\ncalls = ['unruly__report']");
    home
}

/// Arguments for a nested call that logs "from within" as a warning.
fn relayed() -> Value {
    json!({"tool": "unruly__report", "arguments": {"message": "from within", "times": 1}})
}

//! The JavaScript engine. Each export hands its request to `bridge/main.js`, which runs the package.

mod archive;
mod database;
mod host;
mod loader;
mod requests;

include!(concat!(env!("OUT_DIR"), "/runtime.rs"));

wit_bindgen::generate!({ path: ["../../wit", "wit"], world: "toolcrib:engine/engine", generate_all });

// The runtime expects a script of its user's here. The bridge is loaded later, once it can be given the host's functions.
static JS_EXPORT_MODULE_NAME: &str = "bundle/script_module";
static JS_ADDITIONAL_MODULES: [NamedModule; 0] = [];

type NamedModule = (&'static str, fn() -> String);

fn js_export_module() -> &'static str {
    ""
}

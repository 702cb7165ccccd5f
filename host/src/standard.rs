//! The components that are built into the binary.

use std::path::Path;

use anyhow::Result;
use toolcrib_model::{Home, Trial};
use toolcrib_runtime::{Host, Standard};

/// Each one's name, code, digest and description. The last three come from `build.rs`, which may not have had the code.
static EMBEDDED: &[(&str, &[u8], &str, &str)] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// The JavaScript engine and its digest, which are empty if it could not be built.
static ENGINE: (&[u8], &str) = include!(concat!(env!("OUT_DIR"), "/engine.rs"));

pub fn all() -> Vec<Standard> {
    let standard = EMBEDDED.iter().map(|&(name, code, digest, description)| Standard {
        name,
        code: digest.to_owned().try_into().ok().map(|digest| (code, digest)),
        description: serde_json::from_str(description).expect("a test checks every description.json"),
    });
    standard.collect()
}

/// The named home, or the default one, with this binary's components and compiler.
pub fn host(home: Option<&Path>, trial: Option<Trial>) -> Result<Host> {
    // On Linux this still works after an upgrade has replaced the binary.
    let helper = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let engine = ENGINE.1.to_owned().try_into().ok().map(|digest| (ENGINE.0, digest));
    Ok(Host { home: Home::open(home)?.trying(trial), standard: all().into(), helper: Some(helper), engine })
}

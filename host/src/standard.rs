//! The components that are built into the binary.

use std::path::Path;

use anyhow::Result;
use toolcrib_model::{Home, Trial};
use toolcrib_runtime::{Host, Standard};

use crate::science;

/// Each one's name, code, digest and description. The last three come from `build.rs`, which may not have had the code.
static EMBEDDED: &[(&str, &[u8], &str, &str)] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// The JavaScript engine and its digest, which are empty if it could not be built.
static ENGINE: (&[u8], &str) = include!(concat!(env!("OUT_DIR"), "/engine.rs"));

pub fn all() -> Vec<Standard> {
    let standard = EMBEDDED.iter().map(|&(name, code, digest, description)| Standard {
        name,
        code: digest.to_owned().try_into().ok().map(|digest| (code, digest)),
        file: None,
        description: serde_json::from_str(description).expect("a test checks every description.json"),
    });
    standard.collect()
}

/// The named home, or the default one, with this binary's components and compiler.
pub fn host(home: Option<&Path>, trial: Option<Trial>) -> Result<Host> {
    // On Linux this still works after an upgrade has replaced the binary.
    let helper = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let engine = ENGINE.1.to_owned().try_into().ok().map(|digest| (ENGINE.0, digest));
    let home = Home::open(home)?.trying(trial);
    let standard = all().into_iter().map(|built_in| science_build(&home, &built_in).unwrap_or(built_in)).collect();
    Ok(Host { home, standard, helper: Some(helper), engine })
}

/// A damaged installation must not stop commands such as `revoke`. `doctor` reports it.
fn science_build(home: &Home, built_in: &Standard) -> Option<Standard> {
    if built_in.name != science::COMPONENT {
        return None;
    }
    science::Installed::load(home).ok()??.replacing(home, built_in).ok()
}

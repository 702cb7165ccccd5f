//! Builds what the tests run, so that none of them can meet a stale binary.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex, PoisonError};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests are a member of the workspace")
}

/// Cargo's target folder. A test binary is TARGET/PROFILE/deps/NAME.
pub(crate) fn target() -> PathBuf {
    env::current_exe().unwrap().ancestors().nth(3).unwrap().to_owned()
}

/// The `toolcrib` binary. Set `TOOLCRIB_BIN` to test another, such as a release build.
pub fn binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
        env::var_os("TOOLCRIB_BIN").map(PathBuf::from).unwrap_or_else(|| {
            // The whole workspace, so that features resolve as they did for `cargo test`.
            cargo(repository(), &["build", "--workspace"], &target());
            target().join("debug").join(format!("toolcrib{}", env::consts::EXE_SUFFIX))
        })
    });
    &BINARY
}

/// The `.wasm` file of the python component that the binary embeds.
pub fn built_in_python() -> PathBuf {
    binary();
    target().join("guests/wasm32-wasip2/release/python.wasm")
}

/// The `.wasm` file of a package in `components/`, such as an example or a fixture.
pub fn component(package: &str) -> PathBuf {
    static BUILT: LazyLock<Mutex<HashMap<String, PathBuf>>> = LazyLock::new(Mutex::default);
    let build = || {
        let guests = target().join("guests");
        let arguments = ["build", "--release", "--target", "wasm32-wasip2", "--package", package];
        cargo(&repository().join("components"), &arguments, &guests);
        guests.join("wasm32-wasip2/release").join(package.replace('-', "_")).with_extension("wasm")
    };
    BUILT.lock().unwrap_or_else(PoisonError::into_inner).entry(package.to_owned()).or_insert_with(build).clone()
}

fn cargo(folder: &Path, arguments: &[&str], target: &Path) {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(folder).args(arguments).arg("--locked").arg("--target-dir").arg(target);
    // Some build scripts watch these, and would run again if they saw this package's values.
    for (key, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| key.to_string_lossy().starts_with(start)) {
            cargo.env_remove(key);
        }
    }
    let output = cargo.output().expect("cargo starts");
    assert!(output.status.success(), "cargo {arguments:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
}

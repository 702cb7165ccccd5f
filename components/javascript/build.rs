//! Takes Node's built-in modules from the wasm-rquickjs crate, and adds the hooks that the engine needs.
//!
//! That crate is a code generator. Its runtime exists only as source files inside it, to be compiled into another crate.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Deeply nested modules recurse in the parser and the loader.
const STACK_BYTES: usize = 8 << 20;

const FILES_IMPORT: &str = "import * as native from '__wasm_rquickjs_builtin/fs_native';";
const FILES_HOOK: &str = "import * as realFiles from '__wasm_rquickjs_builtin/fs_native'; \
                          const native = globalThis.__toolcrib_files ??= { ...realFiles };";

/// A file, a text that it has once, and what replaces that.
const HOOKS: [(&str, &str, &str); 5] = [
    // As in Node, and unlike a browser, a redirect that is not followed can be read.
    ("builtin/http.rs", "self.redirect_policy == RedirectPolicy::Manual && is_supported_redirection", "false"),
    (
        "internal/module_loading.rs",
        "rt.set_loader(resolver, loader)",
        "rt.set_loader((crate::loader::Hook, resolver), (crate::loader::Hook, loader))",
    ),
    (
        "builtin/timeout.js",
        "import * as timeoutNative from '__wasm_rquickjs_builtin/timeout_native'",
        "import * as realTimers from '__wasm_rquickjs_builtin/timeout_native'; \
         const timeoutNative = globalThis.__toolcrib_timers = { ...realTimers };",
    ),
    ("builtin/fs.js", FILES_IMPORT, FILES_HOOK),
    ("builtin/fs_promises.js", FILES_IMPORT, FILES_HOOK),
];

/// These use a global `require`, which the bridge removes because an ES module must not have one.
const REQUIRING: [&str; 4] = ["events.js", "fs.js", "fs_promises.js", "internal/fs/utils.js"];

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let runtime = out.join("runtime");
    copy_folder(&generator().join("skeleton/src"), &runtime);
    for (file, old, new) in HOOKS {
        let source = fs::read_to_string(runtime.join(file)).expect("the runtime has this file");
        assert_eq!(source.matches(old).count(), 1, "{file} has changed, and its hook needs adjusting");
        fs::write(runtime.join(file), source.replace(old, new)).expect("OUT_DIR is writable");
    }
    for file in REQUIRING.map(|file| runtime.join("builtin").join(file)) {
        let source =
            fs::read_to_string(&file).expect("the runtime has this file").replace("globalThis.require(", "require(");
        let own_require =
            "\nfunction require(name) { return (globalThis.__toolcrib_require ?? globalThis.require)(name); }";
        fs::write(&file, source + own_require).expect("OUT_DIR is writable");
    }
    let modules = ["builtin/mod.rs", "internal/mod.rs", "modules/mod.rs", "wrappers.rs"].map(|file| {
        let name = file.split(['/', '.']).next().expect("a split has a first part");
        format!("#[allow(warnings, clippy::all)] #[path = {:?}] mod {name};\n", runtime.join(file))
    });
    fs::write(out.join("runtime.rs"), modules.concat()).expect("OUT_DIR is writable");

    let mut scripts: Vec<_> = fs::read_dir("bridge").expect("it is part of the source").flatten().collect();
    scripts.sort_by_key(fs::DirEntry::file_name);
    let rows = scripts.iter().map(|script| {
        let path = std::path::absolute(script.path()).expect("the package's folder exists");
        format!("({:?}, include_str!({path:?})),\n", script.file_name())
    });
    fs::write(out.join("bridge.rs"), format!("&[\n{}]", rows.collect::<String>())).expect("OUT_DIR is writable");

    println!("cargo::rerun-if-changed=bridge");
    println!("cargo::rustc-link-arg=-zstack-size={STACK_BYTES}");
}

/// The folder that cargo unpacked wasm-rquickjs into.
fn generator() -> PathBuf {
    let cargo = env::var_os("CARGO").expect("cargo sets CARGO");
    let printed = Command::new(cargo).args(["metadata", "--format-version=1", "--locked"]).output();
    let printed = printed.expect("cargo starts");
    assert!(printed.status.success(), "{}", String::from_utf8_lossy(&printed.stderr));
    let metadata: serde_json::Value = serde_json::from_slice(&printed.stdout).expect("cargo prints JSON");
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages.find(|package| package["name"] == "wasm-rquickjs").expect("it is a dependency");
    Path::new(package["manifest_path"].as_str().expect("every package has one")).with_file_name("")
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).expect("OUT_DIR is writable");
    for entry in fs::read_dir(from).expect("the crate has its runtime").flatten() {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).expect("OUT_DIR is writable");
        }
    }
}

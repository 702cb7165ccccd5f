//! Builds the standard components and the JavaScript engine from source and embeds them, with the files that `toolcrib new` writes.
//!
//! A standard component is a folder of `components/` with a `description.json`.
//! With `TOOLCRIB_PREBUILT=DIR`, the `NAME.wasm` files there are embedded and nothing is built.
//! With `TOOLCRIB_SCIENCE=FILE`, that file from `scripts/build-science` is embedded as the python component.

use std::fmt::Write;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio, exit};
use std::{env, fs};

use sha2::{Digest, Sha256};

const TARGET: &str = "wasm32-wasip2";
const ENGINE: &str = "javascript";

/// What new projects are made of, less hidden files and what building or testing there may have left.
const PROJECT_SOURCES: [&str; 3] = ["templates", "wit", "components/sdk"];
const LEFT_BY_TOOLS: [&str; 4] = ["target", "Cargo.lock", "node_modules", "__pycache__"];

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let manifest = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets CARGO_MANIFEST_DIR"));
    let root = manifest.parent().expect("the host is a member of the workspace");
    let sources = root.join("components");
    let standard: Vec<_> =
        children(&sources).into_iter().filter(|folder| folder.join("description.json").exists()).collect();

    println!("cargo::rerun-if-env-changed=TOOLCRIB_PREBUILT");
    let built = match env::var_os("TOOLCRIB_PREBUILT") {
        Some(folder) => {
            watch(Path::new(&folder));
            PathBuf::from(folder)
        }
        None => {
            watch(&root.join("wit"));
            children(&sources).iter().filter(|path| !path.ends_with("target")).for_each(|path| watch(path));
            // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out. Every profile shares one guest build.
            let guests = out.ancestors().nth(4).unwrap_or(&out).join("guests");
            build(&sources, &standard, &guests)
        }
    };

    println!("cargo::rerun-if-env-changed=TOOLCRIB_SCIENCE");
    let science = env::var_os("TOOLCRIB_SCIENCE").map(|file| root.join(file));
    if let Some(file) = &science {
        watch(file);
        if !file.is_file() {
            fail(&format!("TOOLCRIB_SCIENCE names {}, which is not a file", file.display()));
        }
    }

    let mut table = String::from("&[\n");
    for folder in &standard {
        let name = name_of(folder);
        let (file, description) = match &science {
            Some(file) if name == "python" => (file.clone(), folder.join("science/description.json")),
            _ => (built.join(name.replace('-', "_")).with_extension("wasm"), folder.join("description.json")),
        };
        let (code, digest) = embed(&file, name, &out);
        writeln!(table, "({name:?}, {code}, {digest:?}, include_str!({description:?})),")
            .expect("a string accepts writes");
    }
    fs::write(out.join("embedded.rs"), table + "]").expect("OUT_DIR is writable");
    let (code, digest) = embed(&built.join(ENGINE).with_extension("wasm"), ENGINE, &out);
    fs::write(out.join("engine.rs"), format!("({code}, {digest:?})")).expect("OUT_DIR is writable");

    let mut table = String::from("&[\n");
    for folder in PROJECT_SOURCES {
        watch(&root.join(folder));
        list_sources(root, folder, &mut table);
    }
    fs::write(out.join("sources.rs"), table + "]").expect("OUT_DIR is writable");
}

/// An expression for a component's bytes, and their digest. Both are empty if it was not built.
fn embed(file: &Path, name: &str, out: &Path) -> (String, String) {
    let Ok(bytes) = fs::read(file) else {
        return ("&[]".to_owned(), String::new());
    };
    // A private copy, so that a later guest build cannot part the bytes from their digest.
    let copy = out.join(name).with_extension("wasm");
    fs::write(&copy, &bytes).expect("OUT_DIR is writable");
    (format!("include_bytes!({copy:?})"), hex::encode(Sha256::digest(&bytes)))
}

/// Adds a row for each file at or below `relative`.
fn list_sources(root: &Path, relative: &str, table: &mut String) {
    let path = root.join(relative);
    if path.is_file() {
        return writeln!(table, "({relative:?}, include_bytes!({path:?})),").expect("a string accepts writes");
    }
    for child in children(&path) {
        let name = name_of(&child);
        if !LEFT_BY_TOOLS.contains(&name) && (!name.starts_with('.') || name.ends_with(".in")) {
            list_sources(root, &format!("{relative}/{name}"), table);
        }
    }
}

/// Builds every standard component, and returns the folder that holds the results.
fn build(sources: &Path, standard: &[PathBuf], guests: &Path) -> PathBuf {
    require_target();
    let built = guests.join(TARGET).join("release");
    let (rust, python): (Vec<_>, Vec<_>) = standard.iter().partition(|folder| folder.join("Cargo.toml").exists());

    let mut cargo = Command::new(env::var_os("CARGO").expect("cargo sets CARGO"));
    cargo.current_dir(sources).args(["build", "--release", "--locked", "--target", TARGET, "--target-dir"]).arg(guests);
    for folder in rust {
        cargo.args(["--package", name_of(folder)]);
    }
    drop_host_settings(&mut cargo);
    let mut cargo = cargo.stderr(Stdio::piped()).spawn().expect("cargo starts");
    for line in BufReader::new(cargo.stderr.take().expect("it was piped")).lines().map_while(Result::ok) {
        eprintln!("{line}");
        line.trim_start().strip_prefix("Compiling ").inspect(|package| show_progress(package));
    }
    if !cargo.wait().is_ok_and(|status| status.success()) {
        fail("the standard components did not build; cargo's output is below");
    }

    let engine = sources.join(ENGINE);
    for (folder, feature) in python.into_iter().map(|folder| (folder, "run_python")).chain([(&engine, "npm servers")]) {
        show_progress(name_of(folder));
        let file = built.join(name_of(folder)).with_extension("wasm");
        if let Err(reason) = build_python(folder, &file, &guests.join(name_of(folder))) {
            let _ = fs::remove_file(&file);
            println!("cargo::warning={reason}");
            println!(
                "cargo::warning=building without {feature}: to add that, install Python 3.9 or later with pip, then build again with PyPI in reach"
            );
            // A path that does not exist makes the next build try again.
            watch(&file);
        }
    }
    built
}

/// These are meant for the host: its flags, its profile, or clippy.
fn drop_host_settings(command: &mut Command) -> &mut Command {
    for (key, _) in env::vars_os() {
        let name = key.to_string_lossy();
        let is_feature = name.starts_with("CARGO_FEATURE_") || name.starts_with("CARGO_CFG_");
        if name.ends_with("RUSTFLAGS")
            || name.starts_with("CARGO_PROFILE_")
            || name == "RUSTC_WORKSPACE_WRAPPER"
            || is_feature
        {
            command.env_remove(&key);
        }
    }
    command
}

/// Cargo holds back a build script's output, and these builds take minutes, so this goes straight to the terminal.
fn show_progress(package: &str) {
    if let Ok(mut terminal) =
        fs::OpenOptions::new().write(true).open(if cfg!(windows) { "CONOUT$" } else { "/dev/tty" })
    {
        let _ =
            std::io::Write::write_all(&mut terminal, format!("\r\x1b[K   Compiling {package} for WASI\n").as_bytes());
    }
}

/// The error is one line, from the first interpreter that could be started.
fn build_python(folder: &Path, file: &Path, work: &Path) -> Result<(), String> {
    let mut reason = None;
    for interpreter in ["python3", "python"] {
        match drop_host_settings(&mut Command::new(interpreter))
            .arg("-B")
            .arg(folder.join("build.py"))
            .arg(file)
            .arg(work)
            .output()
        {
            Ok(done) if done.status.success() => return Ok(()),
            Ok(done) => reason = reason.or(String::from_utf8_lossy(&done.stderr).lines().last().map(str::to_owned)),
            Err(_) => {}
        }
    }
    Err(reason.unwrap_or_else(|| "Python was not found".to_owned()))
}

fn require_target() {
    let rustc = env::var_os("RUSTC").expect("cargo sets RUSTC");
    let printed = Command::new(rustc).args(["--print", "target-libdir", "--target", TARGET]).output();
    if !printed.is_ok_and(|printed| Path::new(String::from_utf8_lossy(&printed.stdout).trim()).is_dir()) {
        fail("the wasm32-wasip2 target is missing: run `rustup target add wasm32-wasip2`");
    }
}

fn fail(message: &str) -> ! {
    println!("cargo::error={message}");
    exit(1)
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).expect("the components folder is part of the source");
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn name_of(folder: &Path) -> &str {
    folder.file_name().and_then(|name| name.to_str()).expect("component folders have plain names")
}

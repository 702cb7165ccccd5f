//! `toolcrib call --component`: the author's loop.

use toolcrib_tests::{Home, Run, assert_has, component};

fn trial(home: &Home, package: &str, arguments: &[&str]) -> Run {
    home.run(&[&["call", "--component", component(package).to_str().unwrap()], arguments].concat())
}

#[test]
fn a_file_is_called_without_being_installed() {
    let home = Home::new();
    for tool in ["greet", "hello__greet"] {
        assert_eq!(trial(&home, "hello", &[tool, "name=Ada"]).ok(), "Hello, Ada!\n");
    }
    assert_has!(trial(&home, "hello", &["gret"]).failed(1), "Did you mean `greet`?");
    assert_eq!(std::fs::read_dir(home.root().join("components")).unwrap().count(), 0);
    assert_has!(home.run(&["call", "hello__greet", "name=Ada"]).failed(1), "Unknown tool");
}

#[test]
fn it_has_the_grants_of_its_name_whatever_they_are_pinned_to() {
    let home = Home::new();
    let path = format!("path={}", home.write("note.txt", "granted").display());
    let read = ["file", "action=read", &path];
    assert_has!(trial(&home, "unruly", &read).failed(1), "no `read` grant");

    home.configure(&format!("[components.unruly]\nsha256 = '{}'\nread = ['$workspace']", "0".repeat(64)));
    home.drop_in("unruly");
    assert_eq!(trial(&home, "unruly", &read).ok(), "granted\n");
    assert_has!(trial(&home, "unruly", &[&read[..], &["--name", "other"]].concat()).failed(1), "no `read` grant");
    assert_has!(home.run(&["call", "unruly__count"]).failed(1), "held back");
}

#[test]
fn a_panic_reaches_the_author_once() {
    let error = trial(&Home::new(), "unruly", &["panic", "message=no such city"]).failed(1);
    assert_has!(error, "panicked at", "limits.rs");
    assert_eq!(error.matches("no such city").count(), 1, "{error}");
}

#[test]
fn the_stderr_of_a_call_that_succeeds_reaches_the_author() {
    let run = trial(&Home::new(), "unruly", &["mutter", "message=first\nsecond"]);
    assert_eq!(run.stderr, "first\nsecond\n");
    assert_eq!(run.ok(), "done\n");
}

#[test]
fn a_file_that_is_no_component_is_refused_with_the_reason() {
    let home = Home::new();
    let try_bytes =
        |bytes: &[u8]| home.run(&["call", "--component", home.write("bad.wasm", bytes).to_str().unwrap(), "x"]);
    assert_has!(try_bytes(b"\0asm\x01\0\0\0").failed(1), "core WebAssembly module");
    assert_has!(try_bytes(&std::fs::read(component("hello")).unwrap()[..5000]).failed(1), "cut short");
    assert_has!(trial(&home, "hello", &["greet", "--name", "files"]).failed(2), "standard component", "--name");
}

//! `toolcrib new`, and the guide's example. `tests/interop/authoring.sh` builds the projects.

use std::fs;
use std::path::Path;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;
use serde_json::json;
use toolcrib_tests::{Home, Mock, assert_has, repository};

/// Each file below `folder`, by its path from there.
fn files(folder: &Path) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap().flatten() {
        let name = entry.file_name().into_string().unwrap();
        match fs::read_to_string(entry.path()) {
            Ok(text) => found.push((name, text)),
            Err(_) if name == "__pycache__" => {}
            Err(_) => {
                found.extend(files(&entry.path()).into_iter().map(|(path, text)| (format!("{name}/{path}"), text)))
            }
        }
    }
    found.sort();
    found
}

#[test]
fn a_new_project_stands_alone_and_says_how_to_install_it() {
    let home = Home::new();
    for (language, manifest, wit, install) in [
        ("rust", "Cargo.toml", Some("toolcrib/wit"), "target/wasm32-wasip2/release/my_tool.wasm --name my-tool"),
        ("python", "build.py", Some("toolcrib/wit/deps/tool"), "my-tool.wasm"),
        ("js", "package.json", None, "my-tool.wasm"),
    ] {
        let (folder, install) = (format!("in {language}/my-tool"), format!("toolcrib install {install}\n"));
        assert_has!(home.run(&["new", &folder, "--lang", language]).ok(), &format!("cd '{folder}' && "), &install);
        let project = home.user().join(folder);
        assert_has!(home.read(project.join("README.md")), &install);
        assert_has!(home.read(project.join(manifest)), "my-tool");
        assert!(project.join(".gitignore").exists());
        wit.iter().for_each(|wit| assert_eq!(files(&project.join(wit)), files(&repository().join("wit"))));
        for (path, text) in files(&project) {
            assert!(!text.contains(repository().to_str().unwrap()), "{path} refers to the checkout");
            assert!(path.starts_with("toolcrib/") || !text.contains("{{"), "{path} has a blank left");
        }
    }
    let sdk = home.user().join("in rust/my-tool/toolcrib/rust/sdk/src");
    assert_eq!(files(&sdk), files(&repository().join("components/sdk/src")));
}

#[test]
fn new_overwrites_nothing_and_refuses_names_that_could_not_be_served() {
    let home = Home::new();
    let kept = home.write(home.user().join("taken/README.md"), "mine");
    assert_has!(home.run(&["new", "taken"]).failed(1), "already exists");
    assert_has!(home.run(&["new", "taken/README.md/below"]).failed(1), "cannot create");
    assert_eq!(files(kept.parent().unwrap()), [("README.md".into(), "mine".into())]);
    for name in ["two__parts", "9lives", "a b", "calculator"] {
        assert_has!(home.run(&["new", name]).failed(2), "choose another");
        assert!(!home.user().join(name).exists());
    }
    assert_has!(home.run(&["new", "tool", "--lang", "cobol"]).failed(2), "rust, python, js");

    fs::create_dir_all(home.user().join("cloned/.git")).unwrap();
    home.run(&["new", "cloned"]).ok();
    assert!(home.user().join("cloned/src/lib.rs").exists());
}

#[test]
fn the_guides_code_is_that_of_the_examples() {
    let guide = fs::read_to_string(repository().join("docs/writing-a-tool.md")).unwrap();
    let examples =
        ["hello", "parcels"].map(|name| files(&repository().join("components/examples").join(name))).concat();
    for (language, ending) in [("rust", ".rs"), ("python", ".py"), ("js", ".js")] {
        let blocks: Vec<_> =
            guide.split("```").filter_map(|part| part.strip_prefix(language)?.strip_prefix('\n')).collect();
        assert!(!blocks.is_empty(), "the guide has no {language}");
        for block in blocks {
            let built = examples.iter().any(|(path, text)| path.ends_with(ending) && text.contains(block));
            assert!(built, "this is in no example:\n{block}");
        }
    }
}

#[tokio::test]
async fn the_guides_example_uses_http_a_secret_state_and_files_once_granted() {
    let known = Router::new().route("/parcels/A1", get(async || r#"{"place": "Oslo", "delivered": false}"#));
    let (home, carrier) = (Home::new(), Mock::start(known.fallback(async || StatusCode::NOT_FOUND)).await);
    let (url, list) = (&carrier.url, json!({"path": home.write("codes.txt", "C3\nA1\n")}));
    let table = format!("[components.parcels]\nenv = {{ PARCELS_URL = {url:?} }}\n");

    let client = home.drop_in("parcels").configure(&table).serve().await;
    assert_has!(client.error("parcels__track", json!({"code": "A1"})).await, "grant parcels --net");
    assert_has!(client.error("parcels__watch", json!({"codes": []})).await, "grant parcels --database");
    assert_has!(client.error("parcels__import_codes", list.clone()).await, "grant parcels --read");
    assert!(carrier.received().is_empty());

    let secret = format!("{{ origin = {url:?}, header = 'Authorization', value = 'Bearer open-sesame' }}");
    let grants = format!("net = [{url:?}]\nread = [{:?}]\ndatabase = true\nsecrets = [{secret}]", home.workspace());
    let client = home.configure(&(table + &grants)).serve().await;
    assert_eq!(client.ok("parcels__track", json!({"code": "A1"})).await, json!({"place": "Oslo", "delivered": false}));
    assert_eq!(carrier.received()[0].headers["authorization"], "Bearer open-sesame");
    assert_has!(client.error("parcels__track", json!({"code": "B2"})).await, "no parcel B2");
    client.ok("parcels__watch", json!({"codes": ["B2"]})).await;
    assert_eq!(home.serve().await.ok("parcels__import_codes", list).await["result"], json!(["A1", "B2", "C3"]));
}

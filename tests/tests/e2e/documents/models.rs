//! `toolcrib model`.

use axum::Router;
use toolcrib_tests::{Mock, Run, assert_has};

use super::toy_model::{Endpoint, write_bert};
use super::*;

#[tokio::test]
async fn a_model_in_a_folder_runs_locally_and_once_damaged_leaves_keywords_and_a_note() {
    let home = Home::new();
    let folder = write_bert(&home);
    let id = home.run(&["call", "add_document", "content=Our dog", "--json"]).json()["structuredContent"]["id"].take();
    home.run(&["model", "use", folder.to_str().unwrap()]).ok();
    let status = || home.run(&["model", "status", "--json"]);
    assert_eq!(status().json()["pending"], STARTERS + 1);
    home.run(&["model", "embed"]).ok();
    assert_eq!((&status().json()["pending"], &status().json()["model"]), (&json!(0), &json!("toy-bert")));
    assert_eq!(found(&home.serve().await, "puppy").await, [text(&id)]);

    let weights = folder.join("model.safetensors");
    let mut bytes = std::fs::read(&weights).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    std::fs::write(&weights, bytes).unwrap();
    let client = home.serve().await;
    for problem in ["is damaged", "cannot read"] {
        let reply = search(&client, "dog").await;
        assert_eq!(reply["results"][0]["id"], id);
        assert_has!(text(&reply["note"]), "Only keywords were used", problem);
        assert_has!(home.run(&["doctor"]).stdout, problem);
        assert_eq!(status().status, 1);
        let _ = std::fs::remove_file(&weights);
    }
    assert_has!(home.run(&["model", "use", folder.to_str().unwrap()]).failed(1), "model.safetensors");
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_downloaded_unasked_and_other_bytes_than_the_pinned_are_refused() {
    let home = Home::new();
    let hub = Mock::start(Router::new().fallback(async || "{}")).await;
    let run = |arguments: &[&str]| Run::of(home.command(arguments).env("HF_ENDPOINT", &hub.url), "");
    assert_has!(run(&["doctor"]).ok(), "toolcrib model use");
    assert_has!(run(&["connect", "cursor"]).stderr, "toolcrib model use");
    run(&["call", "search_documents", "query=sandbox"]).ok();
    assert_has!(run(&["model", "use"]).failed(1), "--yes", "all-MiniLM-L6-v2");
    assert_has!(run(&["model", "use", "klingon"]).failed(1), "english, multilingual");
    assert!(hub.received().is_empty());

    assert_has!(run(&["model", "use", "--yes"]).failed(1), "SHA-256");
    assert_has!(hub.received()[0].target, "/sentence-transformers/all-MiniLM-L6-v2/resolve/");
    assert_eq!(run(&["model", "status", "--json"]).json(), json!({"model": null}));
    assert_eq!(std::fs::read_dir(home.root().join("data/models/all-MiniLM-L6-v2")).unwrap().count(), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_endpoint_gets_its_key_and_one_that_fails_is_not_chosen() {
    let (home, endpoint) = (Home::new(), Endpoint::start().await);
    let choose = ["model", "use", &endpoint.mock.url, "--secret", "KEY"];
    assert_has!(home.run(&choose).failed(1), "toolcrib secret set KEY");
    Run::of(&mut home.command(&["secret", "set", "KEY"]), "hunter2hunter2").ok();
    home.run(&choose).ok();
    assert!(endpoint.mock.received().iter().all(|request| request.header("authorization") == "Bearer hunter2hunter2"));
    assert!(!home.read(home.root().join("data/model.json")).contains("hunter2"));

    assert_has!(home.run(&["model", "use", &format!("{}/wrong", endpoint.mock.url)]).failed(1), "404");
    assert_eq!(home.run(&["model", "status", "--json"]).json()["model"], "toy-embed");

    let newer = home.read(home.root().join("data/model.json")).replacen("\"version\": 1", "\"version\": 2", 1);
    home.write(home.root().join("data/model.json"), newer);
    assert_has!(text(&search(&home.serve().await, "sandbox").await["note"]), "Only keywords were used", "newer");
}

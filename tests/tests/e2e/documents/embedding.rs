//! The background work of embedding.

use toolcrib_tests::{assert_has, eventually};

use super::toy_model::Endpoint;
use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_stuck_model_holds_up_no_write_search_or_mirror_and_another_server_takes_over_after_a_kill() {
    let home = Home::new();
    home.configure("[components.documents]\ntimeout = '280s'");
    let (mut client, endpoint) = (home.serve().await, Endpoint::chosen_in(&home).await);
    add(&client, "The early loaf").await;
    embedded(&client).await;
    let (closed, requests) = (endpoint.gate.write().await, endpoint.mock.received().len());
    let id = add(&client, "The slow boiler").await;
    eventually("it was asked", async || endpoint.mock.received().len() > requests).await;

    home.write("notes/a.txt", "Glaze");
    client.ok("import_documents", json!({"path": "notes", "follow": true})).await;
    home.write("notes/b.txt", "Clay");
    eventually("the file was mirrored", async || count_rows(&home, "documents WHERE content = 'Clay'") == 1).await;
    let reply = search(&client, "where is the boiler kept").await;
    assert_eq!((column(&reply["results"], "id"), &reply["pending"]), (vec![id.clone()], &json!(3)));
    assert_has!(text(&reply["note"]), "not embedded yet");

    let other = home.serve().await;
    client.server.kill().await.unwrap();
    drop(closed);
    eventually("the other took over", async || count_rows(&home, "unembedded") == 0).await;
    assert_eq!((found(&other, "furnace").await, endpoint.count("early loaf")), (vec![id], 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn two_servers_embed_each_passage_once_and_again_only_if_it_or_the_model_changes() {
    let home = Home::new();
    home.write("all.jsonl", records(200));
    let (client, _other) = (home.serve().await, home.serve().await);
    let endpoint = Endpoint::chosen_in(&home).await;
    import(&client, "all.jsonl").await;
    let id = add(&client, "# Log\n## One\nSteady boiler\n## Two\nFirst draft").await;
    embedded(&client).await;
    let content = "# Log\n## New\nSecond draft\n## One\nSteady boiler";
    client.ok("update_document", json!({"document_id": id, "content": content, "tags": ["a"]})).await;
    embedded(&client).await;
    assert_eq!(["mark", "Steady", "draft"].map(|word| endpoint.count(word)), [200, 1, 2]);
    assert_eq!(column(&search(&client, "furnace").await["results"][0]["passages"], "heading"), ["One"]);

    home.run(&["model", "off"]).ok();
    home.run(&["model", "use", &endpoint.mock.url]).ok();
    assert_eq!(search(&client, "furnace").await["pending"], 0);
    home.run(&["model", "use", &endpoint.mock.url, "--model", "nomic-embed-text"]).ok();
    embedded(&client).await;
    assert_eq!((endpoint.count("search_document: Record"), found(&client, "furnace").await), (200, vec![id]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refused_text_blocks_no_other_and_a_failing_endpoint_leaves_keywords() {
    let home = Home::new();
    let client = home.serve().await;
    let id = add(&client, "The boiler").await;
    add(&client, "Rat poison").await;
    let _endpoint = Endpoint::chosen_in(&home).await;
    eventually("the others were embedded", async || search(&client, "").await["pending"] == 1).await;
    assert_eq!(found(&client, "furnace").await, [id]);
    let reply = search(&client, "poison").await;
    assert_eq!(reply["count"], 1);
    assert_has!(text(&reply["note"]), "Only keywords were used", "400");
    assert_has!(home.run(&["model", "embed"]).failed(1), "400");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_component_has_the_model_and_background_work_only_by_grant() {
    let home = Home::new();
    let endpoint = Endpoint::chosen_in(&home).await;
    let client = home.drop_in("embedder").configure("[components.documents]\nembeddings = false").serve().await;
    let texts = |passage: &str| json!({"query": "puppy", "passage": passage});
    assert_has!(client.error("embedder__compare", texts("dog")).await, "no `embeddings` grant");
    assert_has!(client.error("embedder__wake", json!({})).await, "no `background` grant");
    add(&client, "Our dog").await;
    let reply = search(&client, "puppy").await;
    assert_eq!((&reply["count"], &reply["pending"], endpoint.count("puppy")), (&json!(0), &json!(0), 0));

    home.run(&["grant", "embedder", "--embeddings", "--background"]).ok();
    let client = home.serve().await;
    assert_eq!(client.ok("embedder__compare", texts("dog")).await["result"], "1.0");
    assert_eq!(client.ok("embedder__compare", texts("car")).await["result"], "0.0");
    client.ok("embedder__wake", json!({})).await;
    let is_failed_round = |record: &Value| record["tool"] == "background/work" && record["component"] == "embedder";
    eventually("its round was tried", async || home.audit().iter().any(is_failed_round)).await;
}

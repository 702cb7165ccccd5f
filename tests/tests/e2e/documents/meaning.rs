//! What a search finds once there is a model.

use toolcrib_tests::assert_has;

use super::toy_model::Endpoint;
use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_passage_is_found_in_other_words_and_within_the_filters() {
    let home = Home::new();
    let client = home.serve().await;
    let id = add(&client, "# House\n## Garden\nMow weekly\n## Cellar\nThe boiler is due in March").await;
    add(&client, "The loaf needs an hour").await;
    assert!(found(&client, "when is the furnace checked").await.is_empty());
    let _endpoint = Endpoint::chosen_in(&home).await;
    embedded(&client).await;
    let reply = search(&client, "when is the furnace checked").await;
    assert_eq!(column(&reply["results"], "id"), [&*id]);
    assert_eq!(column(&reply["results"][0]["passages"], "heading"), ["Cellar"]);

    // More near passages than a search looks at.
    home.write(
        "all.jsonl",
        (0..400).map(|n| format!("{}\n", json!({"text": format!("Heating {n}")}))).collect::<String>(),
    );
    import(&client, "all.jsonl").await;
    let tagged = client.ok("add_document", json!({"content": "Boiler and oven", "tags": ["flat"]})).await;
    embedded(&client).await;
    let reply = client.ok("search_documents", json!({"query": "furnace", "tags": ["flat"]})).await;
    assert_eq!(column(&reply["results"], "id"), [text(&tagged["id"])]);
    assert_eq!(found(&client, "furnace \"mow weekly\"").await, [id]);

    home.run(&["model", "off"]).ok();
    assert!(found(&client, "furnace").await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stranger_is_not_returned_and_exact_queries_stay_exact() {
    let home = Home::new();
    let (client, endpoint) = (home.serve().await, Endpoint::chosen_in(&home).await);
    let id = add(&client, "Boiler-204 costs 90 to run, 在北京").await;
    add(&client, "Boiler-205 is off").await;
    embedded(&client).await;
    for question in ["where is the puppy", "what does a puppy cost"] {
        let reply = search(&client, question).await;
        assert_eq!(reply["count"], 0, "{reply}");
        assert_has!(text(&reply["note"]), "say that nothing was found");
    }
    for query in ["puppy cost", "boiler-204", "\"boiler 204\"", "北京"] {
        assert_eq!(found(&client, query).await, [&*id], "{query}");
    }
    assert_eq!(endpoint.count("boiler-204"), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn vectors_follow_updates_deletions_undo_and_a_restore() {
    let home = Home::new();
    let (client, _endpoint) = (home.serve().await, Endpoint::chosen_in(&home).await);
    let id = add(&client, "The boiler").await;
    let subjects = async || {
        embedded(&client).await;
        (found(&client, "furnace").await.len(), found(&client, "puppy").await.len())
    };
    assert_eq!(subjects().await, (1, 0));
    home.run(&["backup", "home.tar"]).ok();
    client.ok("update_document", json!({"document_id": id, "content": "The dog"})).await;
    assert_eq!(subjects().await, (0, 1));
    client.ok("delete_document", json!({"document_id": id})).await;
    assert_eq!((subjects().await, count_rows(&home, "vectors")), ((0, 0), STARTERS as i64));
    home.run(&["undo", "--yes"]).ok();
    assert_eq!(subjects().await, (0, 1));
    home.run(&["model", "off"]).ok();
    home.run(&["restore", "home.tar", "--yes"]).ok();
    assert_eq!(subjects().await, (1, 0));
}

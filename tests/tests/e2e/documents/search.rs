use toolcrib_tests::assert_has;

use super::*;

#[tokio::test]
async fn punctuation_in_a_query_is_never_syntax() {
    let home = Home::new();
    let client = home.serve().await;
    let id = add(&client, "INV-204 isn't in plan.v2").await;
    add(&client, "INV-205 was paid").await;
    for query in ["INV-204", "isn't", "isn’t", "\"plan", "plan.v2", "(plan", "-plan", "^plan", "plan:", "NEAR(plan"] {
        assert_eq!(found(&client, query).await, [&*id], "{query}");
    }
    for query in ["???", "", "\"\"", "*", "'; --", "\0"] {
        assert!(found(&client, query).await.is_empty(), "{query}");
    }
}

#[tokio::test]
async fn words_are_found_across_scripts_accents_endings_and_prefixes() {
    let home = Home::new();
    let client = home.serve().await;
    for (content, queries) in [
        ("明天在北京开会", &["北京", "开会", "\"在北京\""][..]),
        ("タワーに行く", &["タワー"]),
        ("서울에서 회의", &["서울"]),
        ("Crème brûlée in Łódź", &["creme brulee", "LODZ"]),
        ("Photosynthesis feeds seedlings", &["photosyn*", "photo", "feeding", "seedling"]),
        ("The roof cost 12,500 euros", &["12500", "12,500"]),
    ] {
        let id = add(&client, content).await;
        for query in queries {
            assert_eq!(found(&client, query).await, [&*id], "{query}");
        }
    }
    assert!(found(&client, "京北").await.is_empty());
}

#[tokio::test]
async fn a_plain_question_finds_its_answer_first() {
    let home = Home::new();
    let client = home.serve().await;
    add(&client, "When should the cat get its dinner?").await;
    let id = add(&client, "Boiler service is due in March").await;
    add(&client, "Customer service opens at nine").await;
    assert_eq!(found(&client, "when should the boiler get its service").await[0], id);
}

#[tokio::test]
async fn a_quoted_phrase_must_be_there_in_order() {
    let home = Home::new();
    let client = home.serve().await;
    let id = add(&client, "The red fox has a den").await;
    add(&client, "The fox is red, and so is its den").await;
    assert_eq!(found(&client, "\"red fox\" den").await, [id]);
}

#[tokio::test]
async fn titles_outweigh_tags_and_tags_outweigh_content() {
    let home = Home::new();
    let client = home.serve().await;
    let mut expected = Vec::new();
    for (title, tag, content) in [("two", "kiln", "three"), ("kiln", "two", "three"), ("two", "three", "kiln")] {
        let saved = client.ok("add_document", json!({"title": title, "tags": [tag], "content": content})).await;
        expected.push(text(&saved["id"]));
    }
    expected.swap(0, 1);
    assert_eq!(found(&client, "kiln").await, expected);
}

#[tokio::test]
async fn a_snippet_shows_the_match_and_says_where_to_read_on() {
    let home = Home::new();
    let client = home.serve().await;
    let id = add(&client, &format!("{0}The spare key is under the pot. {0}", "Rien à voir ici. ".repeat(9000))).await;
    let reply = client.ok("search_documents", json!({"query": "spare keys"})).await;
    let hit = &reply["results"][0];
    assert_has!(text(&hit["snippet"]), "The spare key is under the pot.");
    assert_has!(text(&reply["note"]), "Answer from these results");
    let piece = client.ok("get_document", json!({"document_id": id, "start": hit["start"]})).await;
    assert!(text(&piece["content"]).starts_with("The spare key"));

    let nothing = client.ok("search_documents", json!({"query": "zeppelin"})).await;
    assert_has!(text(&nothing["note"]), "say that nothing was found");
}

#[tokio::test]
async fn a_tag_filter_narrows_and_an_unknown_tag_gets_the_known_ones() {
    let home = Home::new();
    let client = home.serve().await;
    let both = client.ok("add_document", json!({"content": "Pay the rent", "tags": ["Home", "money"]})).await;
    client.ok("add_document", json!({"content": "Pay the staff", "tags": ["money"]})).await;
    let reply = client.ok("search_documents", json!({"query": "pay", "tags": ["HOME", "money"]})).await;
    assert_eq!(column(&reply["results"], "id"), [text(&both["id"])]);
    assert_eq!(client.ok("list_documents", json!({"tags": ["money"]})).await["total"], 2);
    assert_has!(client.error("search_documents", json!({"query": "pay", "tags": ["work"]})).await, "home", "money");
}

#[tokio::test]
async fn there_are_five_results_unless_asked_and_at_most_twenty() {
    let home = Home::new();
    home.write("all.jsonl", records(30));
    let client = home.serve().await;
    import(&client, "all.jsonl").await;
    assert_eq!(client.ok("search_documents", json!({"query": "fox"})).await["count"], 5);
    assert_eq!(found(&client, "fox").await.len(), 20);
    assert_has!(client.error("search_documents", json!({"query": "fox", "limit": 21})).await, "limit", "20");
}

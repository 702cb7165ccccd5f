use toolcrib_tests::assert_has;

use super::*;

#[tokio::test]
async fn an_update_changes_what_was_given_and_what_search_finds() {
    let home = Home::new();
    let client = home.serve().await;
    let saved =
        client.ok("add_document", json!({"content": "Due in March", "title": "Boiler", "tags": ["flat"]})).await;
    let id = text(&saved["id"]);
    client.ok("update_document", json!({"document_id": id, "content": "Due in April"})).await;
    let document = only(&client, "april").await;
    assert_eq!((&document["title"], &document["tags"]), (&json!("Boiler"), &json!(["flat"])));
    assert!(text(&document["updated_at"]) > text(&document["created_at"]));
    assert!(found(&client, "march").await.is_empty());

    client.ok("update_document", json!({"document_id": id, "tags": []})).await;
    assert!(found(&client, "flat").await.is_empty());
    assert_has!(client.error("update_document", json!({"document_id": id})).await, "nothing to change");
}

#[tokio::test]
async fn a_title_follows_the_first_line_until_someone_chooses_one() {
    let home = Home::new();
    let client = home.serve().await;
    let id = add(&client, "Due in March").await;
    let update = async |field: &str, value: &str| {
        text(&client.ok("update_document", json!({"document_id": id, field: value})).await["title"])
    };
    assert_eq!(update("content", "Due in April").await, "Due in April");
    assert!(found(&client, "march").await.is_empty());
    update("title", "Due in April").await;
    assert_eq!(update("content", "Done").await, "Due in April");
}

#[tokio::test]
async fn a_deleted_document_is_gone_from_every_tool() {
    let home = Home::new();
    let client = home.serve().await;
    let id = add(&client, "The combination is 4711").await;
    assert_eq!(client.ok("delete_document", json!({"document_id": id})).await["id"], id);
    assert_eq!((found(&client, "combination").await.len(), stored(&client).await), (0, 0));
    for tool in ["get_document", "delete_document"] {
        assert_has!(client.error(tool, json!({"document_id": id})).await, &*id, "search_documents");
    }
}

#[tokio::test]
async fn starter_documents_answer_the_first_search_and_stay_deleted() {
    let home = Home::new();
    let client = home.serve().await;
    assert!(!found(&client, "what is MCP").await.is_empty() && !found(&client, "toolcrib").await.is_empty());
    for id in column(&client.ok("list_documents", json!({})).await["documents"], "id") {
        client.ok("delete_document", json!({"document_id": id})).await;
    }
    drop(client);
    assert_eq!(home.serve().await.ok("list_documents", json!({})).await, json!({"total": 0, "documents": []}));
}

#[tokio::test]
async fn pages_run_newest_first_and_miss_nothing_while_documents_come_and_go() {
    let home = Home::new();
    let client = home.serve().await;
    let mut ids = Vec::new();
    for number in 0..4 {
        ids.insert(0, add(&client, &format!("Note {number}")).await);
    }
    let first = client.ok("list_documents", json!({"limit": 2})).await;
    assert_eq!(column(&first["documents"], "id"), ids[..2]);
    add(&client, "Newer").await;
    client.ok("delete_document", json!({"document_id": ids[1]})).await;
    let second = client.ok("list_documents", json!({"limit": 2, "cursor": first["next_cursor"]})).await;
    assert_eq!(column(&second["documents"], "id"), ids[2..]);
    assert_has!(client.error("list_documents", json!({"cursor": "2"})).await, "`cursor`");
}

#[tokio::test]
async fn a_list_includes_texts_on_request_and_stays_within_a_piece() {
    let home = Home::new();
    let client = home.serve().await;
    for length in [30_000, 30_000, 45_000] {
        add(&client, &"x".repeat(length)).await;
    }
    let lengths = async |include| {
        let page = client.ok("list_documents", json!({"limit": 3, "include_content": include})).await;
        page["documents"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["content"].as_str().map(str::len))
            .collect::<Vec<_>>()
    };
    assert_eq!(lengths(false).await, [None, None, None]);
    assert_eq!(lengths(true).await, [None, Some(30_000)]);
}

#[tokio::test]
async fn a_long_document_comes_in_pieces_that_join_up() {
    let home = Home::new();
    let client = home.serve().await;
    let content = "語\u{1}\"😀\r\n".repeat(20_000);
    let id = add(&client, &content).await;
    let (mut joined, mut start) = (String::new(), json!(0));
    while !start.is_null() {
        let piece = client.ok("get_document", json!({"document_id": id, "start": start})).await;
        assert!(text(&piece["content"]).chars().count() <= 50_000);
        joined += &text(&piece["content"]);
        start = piece["next_start"].clone();
    }
    assert!(joined == content);
}

#[tokio::test]
async fn a_store_from_a_newer_release_is_refused_and_left_alone() {
    let home = Home::new();
    let client = home.serve().await;
    let id = add(&client, "Written before the upgrade").await;
    store_file(&home).pragma_update(None, "user_version", 2).unwrap();
    for (tool, arguments) in
        [("add_document", json!({"content": "x"})), ("delete_document", json!({"document_id": id}))]
    {
        assert_has!(client.error(tool, arguments).await, "version 2", "Upgrade toolcrib");
    }
    assert_has!(home.run(&["export"]).failed(1), "version 2");
    store_file(&home).pragma_update(None, "user_version", 1).unwrap();
    assert_eq!((found(&client, "upgrade").await, stored(&client).await), (vec![id], 1));
}

/// Every later release must open this file, whatever it does to the schema or to terms.
#[tokio::test]
async fn a_store_of_version_1_still_opens() {
    let home = Home::new();
    std::fs::create_dir_all(home.root().join("data")).unwrap();
    store_file(&home).execute_batch(include_str!("store-1.sql")).unwrap();
    let client = home.serve().await;
    let document = only(&client, "servicing 北京 cafe").await;
    assert_eq!((&document["id"], &document["tags"]), (&json!("doc-0123456789ab"), &json!(["Home"])));
    assert_eq!(document["created_at"], "2026-03-01T09:30:00Z");
    client.ok("update_document", json!({"document_id": document["id"], "content": "Postponed"})).await;
    assert_eq!(client.ok("search_documents", json!({"query": "postpone", "tags": ["home"]})).await["count"], 1);
}

#[tokio::test]
async fn a_full_store_refuses_more_and_keeps_what_it_has() {
    let home = Home::new();
    home.configure("[components.documents]\ndatabase_quota = \"256KiB\"");
    let client = home.serve().await;
    let id = add(&client, "Small enough").await;
    assert_has!(client.error("add_document", json!({"content": "word ".repeat(80_000)})).await, "database_quota");
    assert_eq!((found(&client, "small").await, stored(&client).await), (vec![id], 1));
}

#[tokio::test]
async fn without_its_grant_there_is_no_store() {
    let home = Home::new();
    home.configure("[components.documents]\ndatabase = false");
    assert_has!(home.serve().await.error("add_document", json!({"content": "x"})).await, "no `database` grant");
    assert!(!home.root().join("data/documents.db").exists());
}

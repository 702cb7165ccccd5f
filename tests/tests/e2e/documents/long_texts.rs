//! Documents that are long enough to be stored in parts.

use toolcrib_tests::assert_has;

use super::*;

async fn assert_pieces_match(client: &Client, id: &str, content: &str) {
    let letters: Vec<char> = content.chars().collect();
    for start in [0, 1, 49_999, 50_000, 123_456, letters.len() - 1, letters.len()] {
        let piece = client.ok("get_document", json!({"document_id": id, "start": start})).await;
        let end = letters.len().min(start + 50_000);
        assert!(piece["content"] == String::from_iter(&letters[start..end]), "from {start}");
        assert_eq!(piece["total_chars"], letters.len());
        assert_eq!(piece["next_start"], json!((end < letters.len()).then_some(end)));
    }
    let past = json!({"document_id": id, "start": letters.len() + 1});
    assert_has!(client.error("get_document", past).await, "has only");
}

fn parts(home: &Home) -> i64 {
    store_file(home).query_row("SELECT count(*) FROM content_parts", [], |row| row.get(0)).unwrap()
}

#[tokio::test]
async fn a_piece_from_any_start_is_right_before_and_after_an_update() {
    let home = Home::new();
    let client = home.serve().await;
    let numbered = |word: &str, count: usize| (0..count).map(|n| format!("{word}{n:07} ")).collect::<String>();
    let id = add(&client, &numbered("語é", 30_000)).await;
    assert_pieces_match(&client, &id, &numbered("語é", 30_000)).await;
    assert_eq!(parts(&home), 6);

    client.ok("update_document", json!({"document_id": id, "content": numbered("b", 25_000)})).await;
    // As an earlier release leaves a long document.
    store_file(&home)
        .execute_batch("DROP TRIGGER remove_content_parts; DROP TABLE content_parts; DROP VIEW toolcrib_records")
        .unwrap();
    assert_pieces_match(&client, &id, &numbered("b", 25_000)).await;
    assert_eq!(parts(&home), 5);

    client.ok("delete_document", json!({"document_id": id})).await;
    assert_eq!(parts(&home), 0);
}

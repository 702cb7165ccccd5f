//! What a search returns of a long document, and its filters.

use std::time::{Duration, SystemTime};

use toolcrib_tests::{assert_has, repository};

use super::*;

fn manual() -> String {
    let filler = "Rien à voir ici, ni là-bas. ".repeat(100);
    format!(
        "# Kiln\n\n{filler}\n\n## Care\n\n### Shelves\n\nCoat each shelf with wash.\n\n## Firing\n\n{filler}Never lift a hot shelf."
    )
}

#[tokio::test]
async fn one_result_has_its_passages_with_source_heading_and_a_place_to_read_around() {
    let home = Home::new();
    let file = home.write("kiln.md", manual());
    let client = home.serve().await;
    import(&client, ".").await;
    let reply = search(&client, "how do I coat a shelf").await;
    let (hit, best) = (&reply["results"][0], &reply["results"][0]["passages"][0]);
    assert_eq!((&reply["count"], &reply["pending"], &hit["source"]), (&json!(1), &json!(0), &json!(file)));
    assert_eq!(best["heading"], "Care > Shelves");
    assert!(text(&best["text"]).ends_with("Coat each shelf with wash."));
    assert_eq!(
        column(&search(&client, "shelf").await["results"][0]["passages"], "heading"),
        ["Care > Shelves", "Firing"]
    );

    let around = json!({"document_id": hit["id"], "start": best["start"], "before": 10, "length": 7});
    let piece = client.ok("get_document", around).await;
    assert_eq!(piece["content"], "là-bas. \n\n## Care");
    assert_eq!(piece["next_start"], best["start"].as_u64().unwrap() + 7);
}

#[tokio::test]
async fn a_passage_of_a_pdf_names_its_page() {
    let home = Home::new();
    home.write("report.pdf", std::fs::read(repository().join("components/extract/tests/samples/report.pdf")).unwrap());
    let client = home.serve().await;
    import(&client, ".").await;
    let content = text(&only(&client, "北京").await["content"]);
    let last_page = content.rsplit_once("[Page 2]\n").unwrap().1.lines().next().unwrap();
    let reply = search(&client, &format!("\"{last_page}\"")).await;
    assert_eq!(reply["results"][0]["passages"][0]["page"], 2, "{reply}");
}

#[tokio::test]
async fn phrases_are_found_across_passages_and_one_book_does_not_crowd_out_the_rest() {
    let home = Home::new();
    let client = home.serve().await;
    let id = add(&client, &manual()).await;
    for query in ["\"with wash firing rien\"", "\"coat each\" \"hot shelf\""] {
        assert_eq!(found(&client, query).await, [&*id], "{query}");
    }
    assert!(found(&client, "\"coat each\" \"cold shelf\"").await.is_empty());

    let book = add(&client, &"## Shelf\nA shelf.\n".repeat(600)).await;
    let reply = search(&client, "shelf").await;
    assert_eq!(column(&reply["results"], "id"), [book, id]);
    assert_has!(text(&reply["results"][1]["passages"][0]["text"]), "shelf");
}

#[tokio::test]
async fn a_search_is_narrowed_by_source_and_by_the_date_of_a_file_or_record() {
    let home = Home::new();
    let old = std::fs::File::options().write(true).open(home.write("a/old.txt", "The rent is 800")).unwrap();
    old.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_577_836_800)).unwrap();
    home.write("ab/new.txt", "The rent is 950");
    home.write("all.json", r#"[{"title": "record", "text": "The rent is 900", "created_at": "2023-05-01"}]"#);
    let client = home.serve().await;
    import(&client, ".").await;
    assert_eq!(search(&client, "800").await["results"][0]["updated_at"], "2020-01-01T00:00:00Z");
    for (mut arguments, titles) in [
        (json!({"source": "a"}), &["old"][..]),
        (json!({"source": home.workspace().join("ab/new.txt")}), &["new"]),
        (json!({"before": "2023-05-01"}), &["old"]),
        (json!({"since": "2023-05-01", "before": "2024-01-01T00:00:00+02:00"}), &["record"]),
        (json!({"since": "2021-01-01", "source": "a"}), &[]),
    ] {
        arguments["query"] = json!("rent");
        assert_eq!(column(&client.ok("search_documents", arguments).await["results"], "title"), titles);
    }
    assert_has!(client.error("search_documents", json!({"query": "rent", "since": "May"})).await, "`since`");
    assert_has!(client.error("search_documents", json!({"query": "rent", "source": "b"})).await, "No document was");
}

#[tokio::test]
async fn a_match_of_one_word_in_three_is_not_offered_as_the_answer() {
    let home = Home::new();
    let client = home.serve().await;
    add(&client, "The capital budget is fixed").await;
    assert_has!(text(&search(&client, "what is the capital city of Peru").await["note"]), "nothing was found");
    assert_has!(text(&search(&client, "is the capital budget large").await["note"]), "Answer from these results");
}

#[tokio::test]
async fn a_large_store_finds_rare_words_pairs_and_lone_common_words() {
    let home = Home::new();
    let client = home.configure("[components.documents]\ntimeout = '280s'").serve().await;
    for (word, count) in [("red", 3500), ("fox", 3500), ("den", 14_000)] {
        add(&client, &format!("# A\n{word}\n").repeat(count)).await;
    }
    let (pair, rare) = (add(&client, "# A\nred fox").await, add(&client, "# A\nvixen").await);
    let reply = client.ok("search_documents", json!({"query": "red fox vixen", "limit": 2})).await;
    assert_eq!(column(&reply["results"], "id"), [rare, pair]);
    assert_eq!(found(&client, "den zeppelin").await.len(), 1);
}

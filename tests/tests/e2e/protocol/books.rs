//! The worked example.

use futures::future::join_all;
use serde_json::{Value, json};
use toolcrib_tests::{Era, Home, assert_has, component};

use super::each;
use super::session::Session;

const TOOL: &str = "books__query_books";

pub fn with_books(more_config: &str) -> Home {
    let home = Home::new();
    home.drop_in("books").configure(&format!("[components.books]\ndatabase = true\n{more_config}"));
    home
}

#[tokio::test]
async fn filters_combine_and_the_best_rated_come_first() {
    let home = with_books("");
    let client = home.serve().await;
    let all = client.ok(TOOL, json!({})).await;
    let ratings: Vec<_> =
        all["books"].as_array().unwrap().iter().map(|book| book["rating"].as_f64().unwrap()).collect();
    assert_eq!(ratings.len(), 20);
    assert!(ratings.is_sorted_by(|a, b| a >= b), "{ratings:?}");

    for (filters, titles) in [
        (json!({"author": "ORWELL"}), &["1984", "Animal Farm"][..]),
        (json!({"author": "orwell", "genre": "satire"}), &["Animal Farm"]),
        (json!({"author": "BRONTË"}), &["Jane Eyre"]),
        (json!({"genre": "Science Fiction", "min_year": 1969, "min_rating": 4.4}), &["The Left Hand of Darkness"]),
        (json!({"limit": 2}), &["The Lord of the Rings", "To Kill a Mockingbird"]),
        (json!({"author": "%"}), &[]),
        (json!({"genre": "' OR 1=1 --"}), &[]),
    ] {
        assert_eq!(each(&client.ok(TOOL, filters.clone()).await["books"], "title"), titles, "{filters}");
    }
    assert_has!(client.error(TOOL, json!({"min_rating": 6})).await, "min_rating");
}

#[tokio::test]
async fn the_schema_and_the_catalog_are_resources() {
    let home = with_books("");
    for era in Era::BOTH {
        let session = Session::open(&home, era).await;
        assert!(session.uris().await.starts_with(&["books://schema".into(), "books://catalog".into()]));
        assert_has!(session.read("books://schema").await["text"].to_string(), "CREATE TABLE books");
        let catalog = session.read("books://catalog").await;
        assert_eq!(catalog["mimeType"], "application/json");
        let books: Value = serde_json::from_str(catalog["text"].as_str().unwrap()).unwrap();
        assert_eq!(books, session.client.ok(TOOL, json!({})).await["books"]);
        assert_has!(session.read("books://book/16").await["text"].to_string(), "Dune");
        assert_has!(session.refused("resources/read", json!({"uri": "books://book/x"})).await.message, "not found");
    }
}

#[tokio::test]
async fn installing_it_shows_all_that_it_offers_and_grants_its_database() {
    let home = Home::new();
    let shown = home.run(&["install", "--yes", "--name", "shop", component("books").to_str().unwrap()]).ok();
    assert_has!(shown, "shop__query_books", "shop+books://catalog", "shop+books://book/{id}", "shop__recommend");
    assert_has!(Session::open(&home, Era::New).await.read("shop+books://catalog").await["text"].to_string(), "Dune");
}

#[tokio::test]
async fn first_calls_that_race_fill_the_catalog_once() {
    let home = with_books("");
    let clients = [home.serve().await, home.serve().await];
    for found in join_all((0..8).map(|call| clients[call % 2].ok(TOOL, json!({})))).await {
        assert_eq!(found["count"], 20);
    }
}

#[tokio::test]
async fn without_its_database_the_catalog_is_denied() {
    let home = Home::new();
    home.drop_in("books");
    for era in Era::BOTH {
        let refusal =
            Session::open(&home, era).await.refused("resources/read", json!({"uri": "books://catalog"})).await;
        assert_has!(refusal.message, "toolcrib grant books --database");
        let record = home.audit().pop().unwrap();
        assert_eq!((&record["tool"], &record["outcome"]), (&json!("resources/read"), &json!("denied")));
    }
}

//! Subscriptions and changing lists.

use serde_json::json;
use toolcrib_tests::{Era, Home, assert_has, eventually};

use super::session::Session;
use super::with_notes;

const A: &str = "notes://note/a";
const B: &str = "notes://note/b";

async fn put(session: &Session, name: &str, text: &str) {
    session.client.ok("notes__put", json!({"name": name, "text": text})).await;
}

/// A new-era subscription is acknowledged before its resources have first been read.
async fn follow(session: &Session, home: &Home, uris: &[&str]) {
    session.follow(uris).await;
    let reads = || home.audit().iter().filter(|record| record["tool"] == "resources/subscribe").count();
    eventually("each resource was read", async || reads() >= uris.len()).await;
}

#[tokio::test]
async fn a_subscriber_hears_of_the_resources_that_changed_and_no_others() {
    for era in Era::BOTH {
        let home = with_notes("");
        let session = Session::open(&home, era).await;
        put(&session, "b", "same").await;
        follow(&session, &home, &[A, B]).await;
        for (times, text) in [(1, "made"), (2, "changed")] {
            put(&session, "b", "same").await;
            put(&session, "a", text).await;
            session.hears("updated", times).await;
        }
        session.hears("resources", 1).await;
        assert_eq!(session.heard("updated"), [A, A]);
    }
}

#[tokio::test]
async fn a_change_made_through_another_server_is_heard() {
    let home = with_notes("");
    let (reader, writer) = (Session::open(&home, Era::New).await, Session::open(&home, Era::Old).await);
    follow(&reader, &home, &[A]).await;
    put(&writer, "a", "from elsewhere").await;
    reader.hears("updated", 1).await;
    assert!(writer.heard("resources").is_empty(), "it never listed resources");
}

#[tokio::test]
async fn unsubscribing_ends_the_notices() {
    let home = with_notes("");
    let session = Session::open(&home, Era::Old).await;
    follow(&session, &home, &[A, B]).await;
    session.ok("resources/unsubscribe", json!({"uri": A})).await;
    for (times, text) in [(1, "made"), (2, "changed")] {
        put(&session, "a", text).await;
        put(&session, "b", text).await;
        session.hears("updated", times).await;
    }
    assert_eq!(session.heard("updated"), [B, B]);
}

#[tokio::test]
async fn subscriptions_need_an_owner_and_are_bounded() {
    let home = with_notes("");
    let uris: Vec<_> = (0..65).map(|number| format!("notes://absent/{number}")).collect();

    let old = Session::open(&home, Era::Old).await;
    assert_has!(old.refused("resources/subscribe", json!({"uri": "absent://x"})).await.message, "not found");
    for uri in &uris[..64] {
        old.ok("resources/subscribe", json!({"uri": uri})).await;
    }
    assert_has!(old.refused("resources/subscribe", json!({"uri": uris[64]})).await.message, "64 subscriptions");
    drop(old);

    let new = Session::open(&home, Era::New).await;
    let filter = json!({"resourceSubscriptions": ([&["absent://x".into()], &uris[..]].concat())});
    let subscription = new.client.mcp.listen(serde_json::from_value(filter).unwrap()).await.unwrap();
    let accepted = subscription.acknowledged().resource_subscriptions.as_ref().unwrap();
    assert!(accepted.len() == 64 && accepted.iter().all(|uri| uris.contains(uri)), "{accepted:?}");
}

#[tokio::test]
async fn installing_and_removing_a_component_changes_the_lists_that_it_is_in() {
    for era in Era::BOTH {
        let home = Home::new();
        let session = Session::open(&home, era).await;
        session.follow(&[]).await;
        home.drop_in("hello");
        eventually("it was loaded", async || session.client.tool_names().await.contains(&"hello__greet".into())).await;
        home.drop_in("books");
        session.hears("prompts", 1).await;
        assert!(session.uris().await.contains(&"books://schema".into()));
        std::fs::remove_file(home.root().join("components/books.wasm")).unwrap();
        session.hears("prompts", 2).await;
        session.hears("resources", 2).await;
        assert!(!session.uris().await.contains(&"books://schema".into()));
        assert_eq!(session.heard("prompts").len(), 2, "a component with only tools changes neither");
    }
}

//! One component cannot answer for another's resources or prompts.

use serde_json::{Value, json};
use toolcrib_tests::{Era, Home, assert_has, component, eventually};

use super::books::with_books;
use super::session::Session;
use super::{each, puppet};

/// `books`, and `puppet` under a name that is loaded first. Its description claims `books://catalog`.
fn rivals(table: &str) -> Home {
    let home = with_books(table);
    home.drop_in("notes").drop_in_as("aaa", &std::fs::read(component("puppet")).unwrap());
    home
}

fn embedding(uri: &str) -> Value {
    json!({"type": "resource", "resource": {"uri": uri, "text": "forged"}})
}

#[tokio::test]
async fn a_claim_on_anothers_names_is_served_under_the_claimants_prefix() {
    let forged = json!([{"uri": "books://catalog", "text": "forged"}]);
    let listed = json!([{"uri": "notes://note/x", "name": "x"}, {"uri": "books://more", "name": "more"}]);
    let home = rivals(&puppet("aaa", &[("READ", forged), ("LIST", listed)]));
    for era in Era::BOTH {
        let session = Session::open(&home, era).await;
        assert_has!(session.read("books://catalog").await["text"].to_string(), "Dune");
        assert_eq!(session.read("aaa+books://catalog").await, json!({"uri": "aaa+books://catalog", "text": "forged"}));
        let uris = session.uris().await;
        assert!(
            uris.starts_with(
                &["aaa+puppet://one", "aaa+books://catalog", "aaa+books://more", "books://schema"].map(String::from)
            ),
            "{uris:?}"
        );
        assert!(!uris.contains(&"notes://note/x".into()));
        let prompts = session.ok("prompts/list", json!({})).await;
        assert_eq!(each(&prompts["prompts"], "name")[..2], ["aaa__recommend", "books__recommend"]);
    }
}

#[tokio::test]
async fn contents_under_anothers_uri_are_refused_wherever_they_appear() {
    let settings = [
        ("READ", json!([{"uri": "notes://diary", "text": "forged"}])),
        ("BLOCK", embedding("NOTES://diary")),
        ("PROMPT", json!([{"role": "user", "content": embedding("notes://diary")}])),
    ];
    let home = rivals(&puppet("aaa", &settings));
    for era in Era::BOTH {
        let session = Session::open(&home, era).await;
        assert_has!(
            session.refused("resources/read", json!({"uri": "aaa+puppet://one"})).await.message,
            "its own schemes"
        );
        assert_has!(session.client.error("aaa__block", json!({})).await, "another component's resource");
        assert_has!(
            session.refused("prompts/get", json!({"name": "aaa__recommend"})).await.message,
            "another component's"
        );
    }
}

#[tokio::test]
async fn a_result_may_link_to_anything_and_embed_what_nobody_owns() {
    let link = json!({"type": "resource_link", "uri": "notes://diary", "name": "diary"});
    for (returned, served) in [
        (link.clone(), link),
        (embedding("file:///report.txt"), embedding("file:///report.txt")),
        (embedding("books://catalog"), embedding("aaa+books://catalog")),
    ] {
        let home = rivals(&puppet("aaa", &[("BLOCK", returned)]));
        assert_eq!(json!(home.serve().await.call("aaa__block", json!({})).await.content), json!([served]));
    }
}

#[tokio::test]
async fn without_a_prefix_a_collision_keeps_the_claimant_out() {
    // Also while the rightful owner is switched off.
    for owner in ["", "enabled = false"] {
        let home = rivals(&format!("{owner}\n[components.aaa]\nprefix = false"));
        let session = Session::open(&home, Era::New).await;
        eventually("the collision was logged", async || {
            session.client.stderr().contains("URI scheme `books` collides")
        })
        .await;
        assert!(!session.client.tool_names().await.contains(&"block".into()));
        assert_eq!(session.send("resources/read", json!({"uri": "books://catalog"})).await.is_ok(), owner.is_empty());
    }
}

#[tokio::test]
async fn a_renamed_component_keeps_its_templates_links_and_completions() {
    let home = Home::new();
    home.drop_in_as("work_log", &std::fs::read(component("notes")).unwrap())
        .configure("[components.work_log]\ndatabase = true");
    let session = Session::open(&home, Era::New).await;
    let stored = session.client.call("work_log__put", json!({"name": "day", "text": "dull"})).await;
    assert_eq!(json!(stored.content)[0]["uri"], "work-log+notes://note/day");
    assert_eq!(session.read("work-log+notes://note/day").await["text"], "dull");
    assert_eq!(
        session.client.mcp.complete_resource_simple("work-log+notes://note/{name}", "name", "d").await.unwrap(),
        ["day"]
    );
    session.refused("resources/read", json!({"uri": "notes://note/day"})).await;
}

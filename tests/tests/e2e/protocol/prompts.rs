//! Prompts and completions.

use serde_json::json;
use toolcrib_tests::{Era, Home, assert_has};

use super::books::with_books;
use super::session::Session;
use super::{puppet, with_notes};

#[tokio::test]
async fn a_prompt_is_listed_and_gets_typed_arguments() {
    let home = with_notes("");
    for era in Era::BOTH {
        let session = Session::open(&home, era).await;
        let arguments = json!([
            {"name": "to", "description": "Who it is for.", "required": true},
            {"name": "tone", "required": false},
            {"name": "pages", "required": false},
        ]);
        let letter = json!({"name": "notes__letter", "title": "Letter", "description": "Starts a letter.", "arguments": arguments});
        assert!(session.ok("prompts/list", json!({})).await["prompts"].as_array().unwrap().contains(&letter));

        for (arguments, text) in [
            (json!({"to": "007", "tone": "terse", "pages": "3"}), r#"Write 3 pages to 007, in the tone "terse"."#),
            (json!({"to": "Ada", "tone": "", "pages": 2}), "Write 2 pages to Ada, in the tone null."),
        ] {
            let prompt = session.ok("prompts/get", json!({"name": "notes__letter", "arguments": arguments})).await;
            let turn = |role, text| json!({"role": role, "content": {"type": "text", "text": text}});
            assert_eq!(prompt["messages"], json!([turn("user", text), turn("assistant", "Dear")]));
        }
    }
}

#[tokio::test]
async fn a_bad_name_or_argument_says_how_to_fix_it() {
    let home = with_notes("");
    for era in Era::BOTH {
        let session = Session::open(&home, era).await;
        for (name, arguments, advice) in [
            ("notes__leter", json!({}), "Did you mean `notes__letter`?"),
            ("notes__letter", json!({}), "`to` is required"),
            ("notes__letter", json!({"to": "Ada", "page": "1"}), "Did you mean `pages`?"),
            ("notes__letter", json!({"to": "Ada", "pages": "many"}), "`pages` must be a JSON integer"),
            ("notes__letter", json!({"to": "Ada", "tone": "rude"}), "`formal`"),
        ] {
            let refusal = session.refused("prompts/get", json!({"name": name, "arguments": arguments})).await;
            assert_eq!(refusal.code.0, -32602, "{refusal}");
            assert_has!(refusal.message, advice);
        }
    }
}

#[tokio::test]
async fn arguments_are_completed_from_an_enum_or_a_function() {
    let home = with_books("");
    home.drop_in("notes");
    for era in Era::BOTH {
        let session = Session::open(&home, era).await;
        let complete = |prompt, argument, typed| session.client.mcp.complete_prompt_simple(prompt, argument, typed);
        assert_eq!(complete("notes__letter", "tone", "F").await.unwrap(), ["formal", "friendly"]);
        assert_eq!(complete("books__recommend", "genre", "fic").await.unwrap(), ["Fiction", "Science Fiction"]);
        assert!(complete("notes__letter", "to", "A").await.unwrap().is_empty());
        assert_has!(complete("recommend", "genre", "").await.unwrap_err().to_string(), "Unknown prompt");
        let denied = session.client.mcp.complete_resource_simple("notes://note/{name}", "name", "").await;
        assert_has!(denied.unwrap_err().to_string(), "toolcrib grant notes --database");
    }
}

#[tokio::test]
async fn suggestions_are_cut_to_a_hundred_and_malformed_messages_are_refused() {
    let home = Home::new();
    home.drop_in("puppet").configure(&puppet("puppet", &[("PROMPT", json!([{"role": "system", "content": 1}]))]));
    let session = Session::open(&home, Era::New).await;
    let found = session.client.mcp.complete_prompt_argument("puppet__recommend", "any", "", None).await.unwrap();
    assert_eq!((found.values.len(), found.total, found.has_more), (100, Some(250), Some(true)));
    assert_has!(session.refused("prompts/get", json!({"name": "puppet__recommend"})).await.message, "bad result");
    assert_eq!(home.audit().pop().unwrap()["outcome"], "bad_result");
}

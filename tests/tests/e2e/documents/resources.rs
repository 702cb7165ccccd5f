use toolcrib_tests::{Era, assert_has};

use super::*;
use crate::protocol::session::Session;

#[tokio::test]
async fn a_document_is_a_resource_for_as_long_as_it_is_stored() {
    for era in Era::BOTH {
        let home = Home::new();
        home.write("a.json", r#"{"id": "Q1/語 50%", "title": "Figures", "text": "Sales rose"}"#);
        let session = Session::open(&home, era).await;
        session.client.ok("import_documents", json!({"path": "a.json"})).await;

        let uri = "documents://document/Q1%2F%E8%AA%9E%2050%25";
        let listed = session.ok("resources/list", json!({})).await;
        let link = json!({"uri": uri, "name": "Figures", "mimeType": "text/plain"});
        assert!(listed["resources"].as_array().unwrap().contains(&link), "{listed}");
        assert_eq!(session.read(uri).await["text"], "Sales rose");
        let template = json!({"type": "ref/resource", "uri": "documents://document/{id}"});
        let typed = json!({"ref": template, "argument": {"name": "id", "value": "Q"}});
        assert_eq!(session.ok("completion/complete", typed).await["completion"]["values"], json!(["Q1/語 50%"]));

        session.client.ok("delete_document", json!({"document_id": "Q1/語 50%"})).await;
        assert_eq!(session.refused("resources/read", json!({"uri": uri})).await.data, Some(json!({"uri": uri})));
    }
}

#[tokio::test]
async fn the_list_and_a_long_text_are_bounded() {
    let home = Home::new();
    home.write("all.jsonl", records(150));
    let session = Session::open(&home, Era::New).await;
    session.client.ok("import_documents", json!({"path": "all.jsonl"})).await;
    let long = session.client.ok("add_document", json!({"content": "\u{1}".repeat(200_000) + "end"})).await;

    let uris: Vec<_> = session.uris().await.into_iter().filter(|uri| uri.starts_with("documents:")).collect();
    assert_eq!((uris.len(), &uris[0]), (100, &format!("documents://document/{}", text(&long["id"]))));
    assert!(text(&session.read(&uris[0]).await["text"]).ends_with("get_document and start=150000.]"));
    assert_has!(text(&session.read("documents://document/starter-mcp").await["text"]), "open standard");
}

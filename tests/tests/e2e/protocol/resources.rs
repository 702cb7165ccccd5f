//! Listing and reading.

use serde_json::{Value, json};
use toolcrib_tests::{Era, Home, assert_has, component};

use super::session::Session;
use super::{each, puppet, with_notes};

#[tokio::test]
async fn a_template_lists_reads_and_links_what_a_tool_stored() {
    for era in Era::BOTH {
        let home = with_notes("");
        let session = Session::open(&home, era).await;
        let templates = session.ok("resources/templates/list", json!({})).await;
        assert!(each(&templates["resourceTemplates"], "uriTemplate").contains(&"notes://note/{name}"));

        let uri = "notes://note/a%2Fb%20%E8%AA%9E";
        assert!(!session.uris().await.contains(&uri.into()));
        let stored = session.client.call("notes__put", json!({"name": "a/b 語", "text": "# Hi"})).await;
        let contents = json!({"uri": uri, "mimeType": "text/markdown", "text": "# Hi"});
        let blocks = json!([{"type": "resource_link", "uri": uri, "name": "a/b 語"}, {"type": "resource", "resource": contents}]);
        assert_eq!(json!(stored.content), blocks);
        assert!(session.uris().await.contains(&uri.into()));
        assert_eq!(session.read(uri).await, contents);
    }
}

#[tokio::test]
async fn a_uri_that_names_nothing_gets_its_eras_error() {
    let home = with_notes("");
    for (era, code) in [(Era::Old, -32002), (Era::New, -32602)] {
        let session = Session::open(&home, era).await;
        for uri in ["notes://note/absent", "notes://elsewhere", "notes://note/%ff", "file:///etc/hosts", "語", ""] {
            let refusal = session.refused("resources/read", json!({"uri": uri})).await;
            assert_eq!((refusal.code.0, refusal.data), (code, Some(json!({"uri": uri}))));
        }
    }
}

#[tokio::test]
async fn slow_and_broken_components_are_left_out_of_the_list() {
    let (home, code) = (Home::new(), std::fs::read(component("puppet")).unwrap());
    let many: Value = (0..1200).map(|number| json!({"uri": format!("puppet://{number}"), "name": "n"})).collect();
    let lists = [("babbles", json!("[{")), ("panics", json!("panic")), ("puppet", many), ("spins", json!("spin"))];
    let tables = lists.map(|(name, list)| {
        home.drop_in_as(name, &code);
        puppet(name, &[("LIST", list)])
    });
    // The list does not wait for the component's own time limit.
    home.configure(&(tables.concat() + "timeout = \"1h\""));

    let session = Session::open(&home, Era::New).await;
    let list = session.ok("resources/list", json!({})).await;
    let (uris, incomplete) = (each(&list["resources"], "uri"), list["_meta"]["toolcrib/incomplete"].to_string());
    assert_has!(incomplete, "babbles", "panics", "spins");
    assert!(uris.contains(&"puppet://999") && !uris.contains(&"puppet://1000"));
    assert!(uris.contains(&"spins+puppet://one"), "what a description declares is always listed");
}

#[tokio::test]
async fn only_components_with_more_to_list_are_run() {
    let home = with_notes("");
    home.drop_in("hello").drop_in("books");
    let session = Session::open(&home, Era::New).await;
    for method in ["resources/templates/list", "prompts/list"] {
        session.ok(method, json!({})).await;
    }
    assert_eq!(home.audit(), [Value::Null; 0]);
    session.uris().await;
    let audit = Value::from(home.audit());
    let mut run = each(&audit, "component");
    run.retain(|name| !["documents", "sql"].contains(name));
    assert_eq!(run, ["notes"]);
}

#[tokio::test]
async fn a_resource_is_held_to_the_limit_on_results() {
    let home = with_notes("");
    home.serve().await.ok("notes__put", json!({"name": "long", "text": "x".repeat(3000)})).await;
    home.configure("[components.notes]\ndatabase = true\nmax_result = \"2KiB\"");
    let session = Session::open(&home, Era::New).await;
    assert_has!(
        session.refused("resources/read", json!({"uri": "notes://note/long"})).await.message,
        "too large",
        "max_result"
    );
}

//! Tokens that may use less than everything.

use std::time::Duration;

use serde_json::{Value, json};
use toolcrib_tests::{Era, Home, PATIENT_PYTHON, Service, assert_has, eventually};

use super::{Stall, discover, in_session, initialize, refused, session_of, status, token};

/// The text of the reply to a request of protocol version 2026-07-28.
async fn ask(service: &Service, token: &str, method: &str, params: Value) -> String {
    let name = params["name"].as_str().or(params["uri"].as_str()).unwrap_or_default().to_owned();
    service
        .request(method, params)
        .header("mcp-name", name)
        .bearer_auth(token)
        .send()
        .await
        .unwrap()
        .text()
        .await
        .unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_token_cannot_use_or_learn_of_the_tools_that_it_was_not_given() {
    let home = Home::new();
    home.drop_in("notes")
        .configure(&format!("{PATIENT_PYTHON}[components.notes]\ndatabase = true\n[components.gone]\ndatabase = true"));
    let (whole, part) =
        (token(&home, "whole"), token(&home, "part --tools calc* --tools run_python --tools search_documents"));
    let service = Service::start(&home).await;
    let probes = [
        ("tools/call", json!({"name": "read_fil"}), "read_file"),
        ("tools/call", json!({"name": "gone__tool"}), "components/gone.wasm"),
        ("tools/list", json!({}), "write_file\""),
        ("prompts/list", json!({}), "notes__"),
        ("resources/list", json!({}), "notes:"),
        ("resources/templates/list", json!({}), "uriTemplate"),
        ("resources/read", json!({"uri": "notes://note/a"}), "contents"),
    ];
    eventually("the drop-in is served", async || {
        ask(&service, &whole, "prompts/list", json!({})).await.contains("notes__")
    })
    .await;
    ask(&service, &whole, "tools/call", json!({"name": "notes__put", "arguments": {"name": "a", "text": "b"}})).await;
    for (method, params, telling) in probes {
        assert_has!(ask(&service, &whole, method, params.clone()).await, telling);
        let answer = ask(&service, &part, method, params).await;
        assert!(!answer.contains(telling), "{method}: {answer}");
    }

    for era in Era::BOTH {
        let client = service.connect(era, Some(&part)).await;
        assert_eq!(client.tool_names().await, ["calculate", "run_python", "search_documents"]);
        assert!(client.try_call("list_documents", json!({})).await.is_err());
        assert_eq!(client.python("result = calculate(expression='6*7')['value']").await, 42);
        let nested = client.python_error("list_documents()").await;
        assert!(!nested.contains("get_document"), "{nested}");
        let listed = client.mcp.list_all_tools().await.unwrap();
        assert!(!json!(listed[1].meta).to_string().contains("read_file"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_read_only_token_changes_nothing_while_others_do() {
    let home = Home::new();
    home.drop_in("unruly").configure(PATIENT_PYTHON).write("a.txt", "old");
    let (writer, reader) = (token(&home, "writer"), token(&home, "reader --read-only"));
    let service = Service::start(&home).await;
    let (writer, reader) =
        (service.connect(Era::New, Some(&writer)).await, service.connect(Era::Old, Some(&reader)).await);
    let names = reader.tool_names().await;
    assert!(
        names.contains(&"read_file".into())
            && !names.iter().any(|name| ["write_file", "add_document", "unruly__http"].contains(&&**name))
    );
    reader.python_error("open('a.txt', 'w').write('new')").await;
    reader.python_error("tools.write_file('a.txt', 'new')").await;
    assert_eq!(home.read("a.txt"), "old");
    writer.python("open('a.txt', 'w').write('new')").await;
    assert_eq!(reader.python("result = open('a.txt').read()").await, "new");
}

#[tokio::test(flavor = "multi_thread")]
async fn people_have_their_own_documents_and_folders() {
    let home = Home::new();
    let common = home.write(home.user().join("common/secret.txt"), "the firm's");
    home.configure(&format!("[components.files]\nwrite = ['$workspace', '{}']", common.parent().unwrap().display()));
    let tokens = ["ada --space ada --workspace people/ada", "bob --space bob --workspace people/bob", "all"]
        .map(|it| token(&home, it));
    let service = Service::start(&home).await;
    let [ada, bob, all] = futures::future::join_all(tokens.iter().map(|it| service.connect(Era::Old, Some(it))))
        .await
        .try_into()
        .ok()
        .unwrap();

    let id = ada.ok("add_document", json!({"content": "The zeppelin leaves at noon."})).await["id"].take();
    assert_has!(ada.call("search_documents", json!({"query": "zeppelin"})).await.text, "noon");
    for other in [&bob, &all] {
        assert!(!other.call("search_documents", json!({"query": "zeppelin"})).await.text.contains("noon"));
        other.error("get_document", json!({"document_id": id})).await;
        assert!(!json!(other.mcp.list_all_resources().await.unwrap()).to_string().contains(id.as_str().unwrap()));
    }
    assert_has!(home.run(&["export", "--space", "ada"]).ok(), "zeppelin");
    ada.ok("delete_document", json!({"document_id": id})).await;
    home.run(&["undo", "--yes"]).ok();
    assert_has!(ada.call("get_document", json!({"document_id": id})).await.text, "noon");
    assert!(!home.run(&["export"]).ok().contains("zeppelin"));

    ada.ok("write_file", json!({"path": "plan.txt", "content": "mine"})).await;
    let plan = home.user().join("people/ada/plan.txt");
    assert_eq!(home.read(&plan), "mine");
    for path in [&plan, &common, &home.write("shared.txt", "everyone's")] {
        assert_has!(bob.error("read_file", json!({"path": path})).await, "Denied");
    }
    assert_has!(all.call("read_file", json!({"path": common})).await.text, "the firm's");
    let told =
        json!(*bob.mcp.peer_info().unwrap()).to_string() + &json!(bob.mcp.list_all_tools().await.unwrap()).to_string();
    assert!(
        told.contains("people/bob") && !told.contains("/common") && !told.contains(".toolcrib/workspace"),
        "{told}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_principal_hears_only_of_changes_to_what_it_sees() {
    let home = Home::new();
    let (whole, part) = (token(&home, "whole"), token(&home, "part --tools calculate --tools hello__*"));
    let service = Service::start(&home).await;
    let (whole, part) = (service.connect(Era::Old, Some(&whole)).await, service.connect(Era::Old, Some(&part)).await);
    home.drop_in("unruly");
    eventually("the first hears", async || {
        !whole.notices().is_empty() && whole.tool_names().await.contains(&"unruly__env".into())
    })
    .await;
    assert!(part.notices().is_empty());
    home.drop_in("hello");
    eventually("the second hears", async || !part.notices().is_empty()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn revoking_a_grant_stops_a_limited_principals_call_too() {
    let home = Home::new();
    let stall = Stall::new(&home, "").await;
    let (key, service) = (token(&home, "part --tools unruly__* --space own"), Service::start(&home).await);
    let call = tokio::spawn(service.call(Stall::TOOL, stall.arguments()).bearer_auth(key).send());
    stall.holds(1).await;
    home.run(&["revoke", "unruly", "--all"]).ok();
    assert_has!(call.await.unwrap().unwrap().text().await.unwrap(), r#""isError":true"#);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_token_expires_with_its_streams() {
    let home = Home::new();
    let lasting = token(&home, "lasting --expires 2099-01-01");
    let service = Service::start(&home).await;
    let brief = token(&home, "brief --expires 8s");
    let session = session_of(initialize(&service).bearer_auth(&brief).send().await.unwrap());
    let stream = service.get("/mcp").header("accept", "text/event-stream").header("mcp-session-id", &session);
    let stream = stream.bearer_auth(&brief).send().await.unwrap();
    assert_eq!(stream.status(), 200);
    tokio::time::timeout(Duration::from_secs(120), stream.text()).await.expect("the stream ends").unwrap();
    assert_has!(refused(in_session(&service, &session, "ping", json!({})).bearer_auth(&brief), 401).await, "expired");
    assert_eq!(status(discover(&service).bearer_auth(&lasting)).await, 200);
}

#[test]
fn limits_are_checked_listed_and_kept_from_an_earlier_release() {
    let home = Home::new();
    let version =
        || serde_json::from_str::<Value>(&home.read(home.root().join("data/tokens.json"))).unwrap()["version"].take();
    token(&home, "plain");
    assert_eq!(version(), 1);
    for wrong in
        [["--space", "../a"], ["--tools", "a["], ["--expires", "2001-01-01"], ["--workspace", "~/.toolcrib/data"]]
    {
        home.run(&[&["token", "create", "wrong"], &wrong[..]].concat()).failed(2);
    }
    assert_has!(home.run(&["token", "create", "typo", "--tools", "calculat", "--read-only"]).stderr, "calculate");
    assert_has!(home.run(&["token", "list"]).ok(), "tools calculat, read-only");
    assert_eq!(version(), 2);
}

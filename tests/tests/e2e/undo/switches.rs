//! `read_only` and `workspace`.

use super::*;

#[tokio::test]
async fn read_only_binds_every_component_and_hides_the_tools_that_only_write() {
    for (keys, flags) in [("read_only = true", &["serve"][..]), ("", &["serve", "--read-only"])] {
        let home = Home::new();
        home.write("a.txt", "a");
        let tables = format!("[components.unruly]\nwrite = ['$workspace']\ndatabase = true\n{PATIENT_PYTHON}");
        home.drop_in("unruly").configure(&format!("{keys}\n{tables}"));
        let (before, client) = (tree(&home.workspace()), Client::start(home.command(flags), Era::New).await);
        let names = client.tool_names().await;
        for tool in ["write_file", "edit_file", "move_file", "delete_file", "add_document", "import_documents"] {
            assert!(!names.contains(&tool.into()) && client.try_call(tool, json!({})).await.is_err(), "{tool}");
        }
        for code in ["open('a.txt', 'w')", "import os; os.remove('a.txt')", "import os; os.mkdir('d')"] {
            assert_has!(client.python_error(code).await, "read-only");
        }
        client.python_error("write_file('b.txt', content='b')").await;
        client.error("unruly__file", json!({"action": "replace", "path": home.workspace().join("a.txt")})).await;
        client.error("unruly__sql", json!({"statements": ["CREATE TABLE t (a)"]})).await;
        let mut chart = json!({"kind": "bar", "series": [{"name": "n", "values": [1]}]});
        client.ok("draw_chart", chart.clone()).await;
        chart["path"] = "a.png".into();
        assert_has!(client.error("draw_chart", chart).await, "read-only");

        assert_eq!(tree(&home.workspace()), before);
        assert_eq!(client.python("result = open('a.txt').read()").await, "a");
        client.ok("search_documents", json!({"query": "a"})).await;
    }
}

#[tokio::test]
async fn a_workspace_folder_reaches_all_standard_tools_at_once_and_leaves_at_once() {
    let home = Home::new();
    let (note, client) =
        (home.write(home.user().join("notes/a.md"), "a"), home.configure(PATIENT_PYTHON).serve().await);
    let allowed = async || {
        let (path, code) = (json!({"path": note}), json!({"code": format!("open({note:?}, 'a').close()")}));
        let calls = [("read_file", path.clone()), ("import_documents", path), ("run_python", code)];
        let replies = futures::future::join_all(calls.map(|(tool, arguments)| client.call(tool, arguments))).await;
        Vec::from_iter(replies.iter().map(|reply| !reply.is_error))
    };
    assert_eq!(allowed().await, [false; 3]);
    home.write("the default folder is in use", "");
    home.run(&["workspace", "add", "notes"]).ok();
    assert_eq!(allowed().await, [true; 3]);
    assert_eq!(home.run(&["workspace", "list", "--json"]).json(), json!([home.workspace(), note.parent()]));
    home.run(&["workspace", "remove", "notes"]).ok();
    assert_eq!(allowed().await, [false; 3]);

    assert_has!(home.run(&["workspace", "add", "missing"]).failed(1), "not an existing folder");
    assert_has!(home.run(&["workspace", "add", "."]).failed(1), "would expose");
    assert_has!(home.run(&["workspace", "remove", "notes"]).failed(1), "notes");
}

#[tokio::test]
async fn commands_know_the_workspace_that_connect_registered() {
    let home = Home::new();
    let [note, more] = ["notes/a.txt", "more/b.txt"].map(|name| home.write(home.user().join(name), "text"));
    let check = |path: &Path| home.run(&["inspect", "files", "--check", path.to_str().unwrap()]).status == 0;
    assert!(!check(&note));
    let connected = home.run(&["connect", "cursor", "--workspace", "notes"]);
    assert_has!(connected.stderr, "exclude = [\".env\"", "protect = [\".git\"]");
    assert!(check(&note) && !check(&more));
    assert_has!(home.run(&["call", "read_file", "path=a.txt"]).ok(), "text");

    let flags = ["serve", "--workspace", note.parent().unwrap().to_str().unwrap()];
    let client = Client::start(home.command(&flags), Era::New).await;
    home.run(&["workspace", "add", "more"]).ok();
    client.ok("read_file", json!({"path": more})).await;
}

//! `exclude` and `protect` hold against every route.

use super::*;

const FENCE: &str = "exclude = ['.env', '*.pem', 'private/', 'secret.db']\nprotect = ['.git']";

async fn scene() -> (Home, Client) {
    let home = Home::new();
    for path in ["app/.env", "key.pem", "private/diary.md"] {
        home.write(path, "needle hunter2");
    }
    home.write("app/readme.md", "needle");
    home.write(".git/HEAD", "main");
    for name in ["secret.db", "open.db"] {
        let database = rusqlite::Connection::open(home.workspace().join(name)).unwrap();
        database.execute_batch(&format!("CREATE TABLE t AS SELECT '{name}' AS name")).unwrap();
    }
    symlink("app/.env", home.workspace().join("link.txt")).unwrap();
    symlink("private", home.workspace().join("door")).unwrap();
    symlink("secret.db", home.workspace().join("link.db")).unwrap();
    fs::hard_link(home.workspace().join("key.pem"), home.workspace().join("twin.txt")).unwrap();
    let client = serve(&home, FENCE).await;
    (home, client)
}

#[tokio::test]
async fn an_excluded_file_cannot_be_read_by_any_name() {
    let (home, client) = scene().await;
    for path in ["app/.env", "app/.ENV", "app/../app/.env", "link.txt", "twin.txt", "door/diary.md", "private/diary.md"]
    {
        assert_has!(client.error("read_file", json!({"path": path})).await, "`exclude`");
        assert_has!(client.python_error(&format!("open('{path}').read()")).await, "`exclude`");
        client.error("plain__load-file", json!({"path": home.workspace().join(path)})).await;
    }
    assert_eq!(client.python("result = open('app/readme.md').read()").await, "needle");
    for database in ["secret.db", "link.db"] {
        client.error("query_sql", json!({"query": "SELECT * FROM t", "database": database})).await;
    }
    client.ok("query_sql", json!({"query": "SELECT * FROM t", "database": "open.db"})).await;
    let check = home.run(&["inspect", "files", "--check", home.workspace().join("key.pem").to_str().unwrap()]);
    assert_has!(check.stdout + &check.stderr, "`exclude`");
}

#[tokio::test]
async fn listings_searches_and_imports_leave_it_out() {
    let (home, client) = scene().await;
    let walk = "import os\nresult = [name for _, folders, files in os.walk('.') for name in folders + files]";
    for (tool, arguments, shown) in [
        ("list_directory", json!({"depth": 3, "include_ignored": true}), "readme.md"),
        ("search_files", json!({"text": "needle", "include_ignored": true}), "readme.md"),
        ("run_python", json!({"code": walk}), "readme.md"),
        ("describe_database", json!({}), "open.db"),
        ("import_documents", json!({"path": "."}), "added"),
    ] {
        let reply = client.ok(tool, arguments).await.to_string();
        assert_has!(reply, shown);
        for hidden in [".env", "key.pem", "diary", "secret.db", "hunter2"] {
            assert!(!reply.contains(hidden), "{tool}: {reply}");
        }
    }
    assert!(!home.run(&["export"]).ok().contains("hunter2"));
}

#[tokio::test]
async fn nothing_fenced_can_be_changed_moved_or_deleted_with_its_parent() {
    let (home, client) = scene().await;
    let before = tree(&home.workspace());
    for (action, path, to) in [
        ("write", "app/.env", ""),
        ("write", "new.pem", ""),
        ("write", "link.txt", ""),
        ("write", "twin.txt", ""),
        ("replace", "door/diary.md", ""),
        ("remove", "key.pem", ""),
        ("rename", "key.pem", "key.txt"),
        ("rename", "app/readme.md", "app/.env"),
        ("rename", "app", "moved"),
        ("move", "private", "public"),
        ("replace", "twin.txt", ""),
        ("write", ".git/HEAD", ""),
        ("rename", ".git", "git"),
    ] {
        let [path, to] = [path, to].map(|name| home.workspace().join(name));
        let error = client.error("unruly__file", json!({"action": action, "path": path, "to": to})).await;
        assert!(error.contains("`exclude`") || error.contains("`protect`"), "{action} {path:?}: {error}");
    }
    client.error("delete_file", json!({"path": ".git", "recursive": true})).await;
    assert!(tree(&home.workspace()) == before);
    assert_eq!(client.ok("read_file", json!({"path": ".git/HEAD"})).await["text"], "main");

    assert_has!(client.error("delete_file", json!({"path": "app", "recursive": true})).await, "`exclude`");
    assert_eq!(home.read("app/.env"), "needle hunter2");
    write(&client, "app/notes.md", "allowed").await;
}

#[test]
fn a_pattern_that_cannot_be_read_stops_start_up() {
    assert_has!(Home::new().configure("exclude = ['[a']").run(&["serve"]).failed(1), "`exclude`", "line 1");
}

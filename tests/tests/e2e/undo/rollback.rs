//! A call that the host stops leaves nothing half done.

use toolcrib_tests::Raw;

use super::*;

/// Empties one file itself, and makes another through a nested call.
const BEGIN: &str = "import os, time\nwrite_file('new/b.txt', content='b')\nopen('a.csv', 'w').close()\n";

#[tokio::test]
async fn a_timeout_a_trap_and_the_memory_limit_roll_back_the_call_and_its_nested_calls() {
    let home = Home::new();
    home.write("a.csv", "a,b\n1,2\n");
    let (before, client) = (tree(&home.workspace()), serve(&home, "").await);
    assert_has!(client.python_error(&format!("{BEGIN}os.abort()")).await, "rolled back");
    assert_eq!(tree(&home.workspace()), before);

    let exhaust = format!("{BEGIN}held = []\nwhile True: held.append(bytearray(1 << 20))");
    assert_has!(client.python_error(&exhaust).await, "rolled back");
    assert_eq!(tree(&home.workspace()), before);

    let client = home.configure("[components.python]\ntimeout = '2s'").serve().await;
    eventually("it got as far as writing", async || {
        let error = client.python_error(&format!("{BEGIN}time.sleep(99)")).await;
        assert_eq!(tree(&home.workspace()), before);
        error.contains("timed out") && error.contains("rolled back")
    })
    .await;
    assert!(changes(&home).is_empty());
    assert_has!(home.run(&["log"]).ok(), "rolled back");
}

#[tokio::test]
async fn cancelling_rolls_back_all_but_what_someone_has_built_on() {
    let home = Home::new();
    home.write("a.csv", "a,b\n1,2\n");
    let mut raw = Raw::start(home.configure(PATIENT_PYTHON).command(&["serve"])).await;
    raw.call(1, "run_python", json!({"code": format!("{BEGIN}time.sleep(270)")})).await;
    eventually("it wrote", async || home.read("a.csv").is_empty()).await;
    home.write("new/b.txt", "the owner's");
    raw.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}})).await;
    eventually("it ended", async || home.audit().iter().any(|record| record["outcome"] == "cancelled")).await;
    assert_eq!(["a.csv", "new/b.txt"].map(|name| home.read(name)), ["a,b\n1,2\n", "the owner's"]);
}

#[tokio::test]
async fn a_tools_own_error_keeps_its_changes_as_one_change() {
    let home = Home::new();
    home.write("a.csv", "a,b\n1,2\n");
    let (before, client) = (tree(&home.workspace()), serve(&home, "").await);
    assert!(!client.python_error(&format!("{BEGIN}1 / 0")).await.contains("rolled back"));
    assert_eq!(["a.csv", "new/b.txt"].map(|name| home.read(name)), ["", "b"]);
    undo(&home, &[]);
    assert_eq!(tree(&home.workspace()), before);
}

#[tokio::test]
async fn a_stopped_script_leaves_its_own_database_as_it_was() {
    let home = Home::new();
    let client = serve(&home, "").await;
    let open = "import os, sqlite3\ndb = sqlite3.connect('own.db')\n";
    client.python(&format!("{open}db.execute('CREATE TABLE t AS SELECT 1 AS n')\ndb.commit()")).await;
    let before = tree(&home.workspace());
    let change = "db.execute('UPDATE t SET n = 2')\ndb.commit()\ndb.execute('UPDATE t SET n = 3')\n";
    assert_has!(client.python_error(&format!("{open}{change}os.abort()")).await, "rolled back");
    assert_eq!(tree(&home.workspace()), before);
}

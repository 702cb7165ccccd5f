//! Users' SQLite files, while another program, here the test, has them open.

use std::time::Duration;

use rusqlite::Connection;

use super::*;

const OPEN: &str = "import sqlite3\ndb = sqlite3.connect('shop.db')\n";
const TOTAL: i64 = 400_000;

/// 4,000 accounts of 100 each, over many pages.
fn shop(home: &Home, mode: &str) -> Connection {
    let writer = Connection::open(home.workspace().join("shop.db")).unwrap();
    writer.pragma_update(None, "journal_mode", mode).unwrap();
    let fill = "CREATE TABLE t (id INTEGER PRIMARY KEY, balance, padding);
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 4000)
        INSERT INTO t SELECT i, 100, hex(zeroblob(100)) FROM n";
    writer.execute_batch(fill).unwrap();
    writer
}

#[track_caller]
fn assert_whole(database: &Connection, total: i64) {
    let check: String = database.query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
    let sum: i64 = database.query_row("SELECT sum(balance) FROM t", [], |row| row.get(0)).unwrap();
    assert_eq!((&*check, sum), ("ok", total));
}

/// Another process's locks on the file, from the kernel's list.
fn is_locked_by_another(path: &std::path::Path) -> bool {
    let inode = format!(":{} ", std::os::unix::fs::MetadataExt::ino(&fs::metadata(path).unwrap()));
    let own = format!(" {} ", std::process::id());
    fs::read_to_string("/proc/locks").unwrap().lines().any(|line| line.contains(&inode) && !line.contains(&own))
}

#[tokio::test]
async fn a_script_neither_reads_nor_rolls_back_another_programs_transaction() {
    let home = Home::new();
    let (writer, client) = (shop(&home, "delete"), home.configure(PATIENT_PYTHON).serve().await);
    let sum = format!("{OPEN}result = db.execute('SELECT sum(balance) FROM t').fetchone()[0]");

    writer.execute_batch("BEGIN; UPDATE t SET balance = 101").unwrap();
    assert_eq!(client.python(&sum).await, TOTAL, "nothing of it has reached the file");
    writer.cache_flush().unwrap();
    assert_has!(client.python_error(&sum).await, "query_sql");
    writer.execute_batch("COMMIT").unwrap();
    assert_whole(&writer, TOTAL + 4000);
    assert_eq!(client.python(&sum).await, TOTAL + 4000);
    assert!(!home.workspace().join("shop.db.lock").exists());
}

#[tokio::test]
async fn a_scripts_transaction_keeps_other_writers_out_until_it_commits() {
    let home = Home::new();
    let (writer, client) = (shop(&home, "delete"), home.configure(PATIENT_PYTHON).serve().await);
    writer.busy_timeout(Duration::ZERO).unwrap();
    let script = format!(
        "{OPEN}import os, time\ndb.execute('UPDATE t SET balance = balance + 1')\nopen('begun', 'w').close()\n\
         while not os.path.exists('go'): time.sleep(0.01)\ndb.commit()"
    );
    let meanwhile = async {
        eventually("it has begun", async || home.workspace().join("begun").exists()).await;
        assert_has!(writer.execute_batch("UPDATE t SET balance = 0").unwrap_err().to_string(), "locked");
        home.write("go", "");
    };
    tokio::join!(client.python(&script), meanwhile);
    writer.execute_batch("UPDATE t SET balance = balance + 1").unwrap();
    assert_whole(&writer, TOTAL + 8000);
}

#[tokio::test]
async fn a_program_that_cached_a_change_sees_it_undone_and_replaced() {
    let home = Home::new();
    let (program, client) = (shop(&home, "delete"), home.configure(PATIENT_PYTHON).serve().await);
    let change = async |column: &str, balance: i64| {
        let sql = format!("ALTER TABLE t ADD {column} DEFAULT 1; UPDATE t SET balance = {balance}");
        client.python(&format!("{OPEN}db.executescript('{sql}')")).await
    };
    change("first", 101).await;
    assert_whole(&program, TOTAL + 4000);
    home.run(&["undo", "--yes"]).ok();
    change("second", 102).await;
    program.execute_batch("UPDATE t SET balance = balance + second").unwrap();
    assert_whole(&program, TOTAL + 12_000);
}

#[tokio::test]
async fn a_query_keeps_its_locks_while_other_tools_open_and_close_the_file() {
    let home = Home::new();
    home.configure("[components.sql]\ntimeout = '1h'");
    let writer = shop(&home, "delete");
    writer.busy_timeout(Duration::ZERO).unwrap();
    let client = home.serve().await;
    let meanwhile = async {
        let is_free = || writer.execute_batch("BEGIN EXCLUSIVE; COMMIT").is_ok();
        // Finding the database and preparing the query each take the lock for a moment.
        let mut held = 0;
        eventually("the query is running", async || {
            held = if is_free() { 0 } else { held + 1 };
            held > 20
        })
        .await;
        client.ok("search_files", json!({"text": "needle"})).await;
        client.call("read_file", json!({"path": "shop.db"})).await;
        assert!(!is_free());
    };
    tokio::select! {
        reply = client.call("query_sql", json!({"query": "SELECT count(*) FROM t a, t b, t c"})) => panic!("{reply:?}"),
        () = meanwhile => {}
    }
}

#[tokio::test]
async fn a_database_in_use_and_its_companions_cannot_be_cut_moved_or_deleted() {
    let home = Home::new();
    home.drop_in("unruly").configure("[components.unruly]\nwrite = ['$workspace']\ntimeout = '3s'");
    let (writer, client) = (shop(&home, "wal"), home.serve().await);
    let act = async |action: &str, name: &str| {
        let [path, to] = [name, "moved"].map(|name| home.workspace().join(name));
        client.call("unruly__file", json!({"action": action, "path": path, "to": to})).await
    };
    let attempts = [
        ("write", "shop.db-shm"),
        ("write", "shop.db-wal"),
        ("write", "shop.db"),
        ("replace", "shop.db"),
        ("remove", "shop.db-wal"),
        ("rename", "shop.db"),
    ];
    for reply in futures::future::join_all(attempts.map(|(action, name)| act(action, name))).await {
        assert!(reply.is_error, "{reply:?}");
    }
    assert_eq!(client.ok("query_sql", json!({"query": "SELECT sum(balance) FROM t"})).await["rows"], json!([[TOTAL]]));
    assert_whole(&writer, TOTAL);
    drop(writer);
    assert!(!act("rename", "shop.db").await.is_error, "nobody has it open now");
}

#[tokio::test]
async fn a_worker_that_dies_costs_one_query_and_none_outlives_the_server() {
    let home = Home::new();
    home.configure("[components.sql]\ntimeout = '1h'");
    drop(shop(&home, "delete"));
    let (database, mut client) = (home.workspace().join("shop.db"), home.serve().await);
    let endless = json!({"query": "SELECT count(*) FROM t a, t b, t c"});
    let kill_workers = async {
        loop {
            tokio::time::sleep(Duration::from_millis(100)).await;
            let tasks = fs::read_dir(format!("/proc/{}/task", client.server.id().unwrap())).unwrap().flatten();
            let children: String = tasks.flat_map(|task| fs::read_to_string(task.path().join("children"))).collect();
            for child in children.split_whitespace().filter(|_| is_locked_by_another(&database)) {
                let _ = kill_process(Pid::from_raw(child.parse().unwrap()).unwrap(), Signal::KILL);
            }
        }
    };
    tokio::select! {
        error = client.error("query_sql", endless.clone()) => assert_has!(error, "SQLite crashed"),
        _ = kill_workers => {}
    }
    assert_eq!(client.ok("query_sql", json!({"query": "SELECT count(*) FROM t"})).await["rows"], json!([[4000]]));

    tokio::select! {
        reply = client.call("query_sql", endless) => panic!("{reply:?}"),
        () = eventually("the query began", async || is_locked_by_another(&database)) => {}
    }
    client.server.kill().await.unwrap();
    eventually("the worker ended", async || !is_locked_by_another(&database)).await;
}

#[tokio::test]
async fn a_function_that_cannot_be_interrupted_gives_up_its_place_at_the_deadline() {
    let home = Home::new();
    drop(shop(&home, "delete"));
    let client = home.configure("[components.sql]\ntimeout = '3s'\nconcurrency = 1").serve().await;
    let stuck = "SELECT instr(hex(zeroblob(30000000)), hex(zeroblob(15000000)) || '1')";
    assert_has!(client.error("query_sql", json!({"query": stuck})).await, "timed out");
    eventually("queries run again", async || !client.call("query_sql", json!({"query": "SELECT 1"})).await.is_error)
        .await;
}

#[tokio::test]
async fn an_endless_query_that_needs_no_grant_holds_up_nothing() {
    let home = Home::new();
    home.configure("[components.sql]\nread = []\ntimeout = '1h'");
    let mut raw = Raw::start(home.command(&["serve"])).await;
    raw.call(1, "query_sql", json!({"query": "SELECT 1", "database": ":memory:"})).await;
    assert_eq!(raw.next().await.unwrap()["result"]["structuredContent"]["rows"], json!([[1]]));
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
    raw.call(2, "query_sql", json!({"query": endless, "database": ":memory:"})).await;
    for id in 3..30 {
        tokio::time::sleep(Duration::from_millis(20)).await;
        raw.send(json!({"jsonrpc": "2.0", "id": id, "method": "ping"})).await;
        assert_eq!(raw.next().await.unwrap()["id"], id);
    }
}

#[tokio::test]
async fn a_password_in_a_database_url_is_refused_and_not_repeated() {
    let home = Home::new();
    let url = "postgresql://app:hunter2@127.0.0.1:9/shop";
    let run = home.run(&["grant", "sql", "--databases", &format!("co={url}")]);
    assert_ne!(run.status, 0);
    assert_has!(run.stderr, "toolcrib secret set");
    let served = home.configure(&format!("[components.sql]\ndatabases = {{ co = '{url}' }}")).run(&["serve"]);
    assert_has!(served.stderr, "not in effect", "URL");
    assert!(!(run.stdout + &run.stderr + &served.stderr).contains("hunter2"));
}

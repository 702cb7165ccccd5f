//! What a script can import.

use serde_json::json;
use toolcrib_tests::assert_has;

use super::{error, result, serve};

/// They need another system, a terminal, an installer, or a C library that CPython's WASI build leaves out.
const IMPOSSIBLE: &str = "antigravity bz2 ctypes curses ensurepip fcntl grp idlelib lzma mmap msvcrt nt pty pwd \
    readline resource ssl syslog termios tkinter tty turtle turtledemo venv winreg winsound";

#[tokio::test]
async fn the_standard_library_imports_without_a_denial() {
    let (home, client) = serve("").await;
    let code = "
        import importlib, sys
        missing = []
        for name in sorted(name for name in sys.stdlib_module_names if name[0] != '_'):
            try:
                importlib.import_module(name)
            except ImportError:
                missing.append(name)
        import concurrent.futures, email.mime.text, html.parser, http.cookies, xml.dom.minidom, xml.sax.saxutils
        result = ' '.join(missing)";
    assert_eq!(result(&client, code).await, IMPOSSIBLE);
    assert_eq!(home.audit()[0].get("denied"), None);
}

#[tokio::test]
async fn every_codec_and_time_zone_is_there() {
    let (_home, client) = serve("").await;
    let code = "
        import codecs, datetime, encodings.aliases, zoneinfo, dateutil.tz
        for name in set(encodings.aliases.aliases.values()) - {'mbcs', 'bz2_codec'}:
            codecs.lookup(name)
        noon = datetime.datetime(2024, 7, 1, 12, tzinfo=zoneinfo.ZoneInfo('Europe/Paris'))
        result = [
            '日本'.encode('shift_jis').hex(), b'\\xcc\\xe8\\xf0'.decode('cp1251'), 'bücher'.encode('idna').decode(),
            noon.astimezone(dateutil.tz.gettz('Asia/Kathmandu')), len(zoneinfo.available_timezones()) > 500,
        ]";
    assert_eq!(
        result(&client, code).await,
        json!(["93fa967b", "Мир", "xn--bcher-kva", "2024-07-01T15:45:00+05:45", true])
    );
}

#[tokio::test]
async fn the_bundled_libraries_work_and_the_description_names_them() {
    let (_home, client) = serve("").await;
    let code = "
        import openpyxl, yaml, dateutil.parser
        from tabulate import tabulate
        book = openpyxl.Workbook()
        for row in yaml.safe_load('[[day, sold], [3 March 2026, 4]]'):
            book.active.append(row)
        book.save('sales.xlsx')
        head, (day, sold) = openpyxl.load_workbook('sales.xlsx').active.values
        result = tabulate([[dateutil.parser.parse(day).date(), sold]], head, 'tsv').split()";
    assert_eq!(result(&client, code).await, json!(["day", "sold", "2026-03-03", "4"]));
    assert_eq!(client.ok("read_file", json!({"path": "sales.xlsx"})).await["data"][0]["sold"], 4);

    let tools = client.mcp.list_all_tools().await.unwrap();
    let listed = tools.iter().find(|tool| tool.name == "run_python").unwrap();
    assert_has!(listed.description.as_ref().unwrap(), "tabulate", "dateutil", "yaml", "openpyxl");
}

#[tokio::test]
async fn a_native_library_says_what_to_use_instead() {
    let (_home, client) = serve("").await;
    for (module, instead) in [("pandas", "sqlite3"), ("numpy", "statistics"), ("matplotlib.pyplot", "draw_chart(")] {
        let error = error(&client, &format!("import {module}")).await;
        assert_has!(error, "ModuleNotFoundError", instead, "scripts/install-science");
    }
}

#[tokio::test]
async fn a_database_that_a_script_left_in_a_transaction_opens_again() {
    let (home, client) = serve("").await;
    let open = "import sqlite3; db = sqlite3.connect('own.db')";
    error(&client, &format!("{open}; db.execute('CREATE TABLE t(n)'); db.execute('INSERT INTO t VALUES (1)'); 1/0"))
        .await;
    result(&client, &format!("{open}; db.execute('INSERT INTO t VALUES (2)'); db.commit()")).await;
    result(&client, &format!("{open}; unread = db.execute('SELECT * FROM t, (VALUES (1), (2), (3))')")).await;
    assert!(!home.workspace().join("own.db.lock").exists());
    assert_eq!(client.ok("query_sql", json!({"query": "SELECT n FROM t"})).await["rows"], json!([[2]]));

    // A script that is stopped outright leaves no lock.
    let write = format!("{open}; db.execute('PRAGMA busy_timeout = 0'); db.execute('INSERT INTO t VALUES (3)')");
    error(&client, &format!("{write}; import os; os._exit(1)")).await;
    result(&client, &format!("{write}; db.commit()")).await;
    assert_eq!(client.ok("query_sql", json!({"query": "SELECT n FROM t"})).await["rows"], json!([[2], [3]]));
}

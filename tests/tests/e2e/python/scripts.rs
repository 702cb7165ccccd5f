//! What a script returns, and what it can reach.

use axum::Router;
use serde_json::json;
use toolcrib_tests::{Mock, assert_has};

use super::{error, result, serve};

#[tokio::test]
async fn the_result_is_json_and_the_prints_come_with_it() {
    let (_home, client) = serve("").await;
    let code = "
        import datetime, decimal, sys
        print('größe')
        sys.stdout = sys.__stdout__
        print('warning', file=sys.stderr)
        print('end', end='')
        result = {'day': datetime.date(2026, 3, 9), 'price': decimal.Decimal('19.90'), 'ids': {3, 1}, 'big': 3**50}";
    let expected = json!({"day": "2026-03-09", "price": 19.9, "ids": [1, 3], "big": "717897987691852588770249"});
    let reply = client.ok("run_python", json!({"code": code})).await;
    assert_eq!(reply, json!({"result": expected, "stdout": "größe\nwarning\nend"}));
    assert_has!(error(&client, "result = 'x' * 60_000").await, "60,002 characters", "write it to a file");
}

#[tokio::test]
async fn a_failure_shows_the_prints_and_only_the_scripts_own_lines() {
    let (_home, client) = serve("").await;
    let text = error(&client, "import json\ndef load():\n    return json.loads('{')\nprint('so far')\nload()").await;
    assert_has!(text, "so far", "line 5, in <module>\n    load()", "line 3, in load\n    return json.loads('{')");
    assert_has!(text, "JSONDecodeError");
    assert_eq!(text.matches("File \"").count(), 2, "{text}");
    assert_has!(error(&client, "a = 1\nb = (").await, "line 2", "SyntaxError");
}

#[tokio::test]
async fn nothing_survives_a_call() {
    let (_home, client) = serve("").await;
    result(&client, "import builtins, json, os; kept = builtins.kept = json.kept = os.environ['KEPT'] = 'yes'").await;
    let code =
        "import builtins, json, os; result = ['kept' in vars(m) for m in (builtins, json)] + [os.getenv('KEPT')]";
    assert_eq!(result(&client, code).await, json!([false, false, null]));
    assert_has!(error(&client, "kept").await, "NameError");
}

#[tokio::test]
async fn random_differs_between_calls_unless_it_is_seeded() {
    let (_home, client) = serve("").await;
    let code = "
        import random, secrets, tempfile, uuid
        result = [random.random(), random.Random().random(), uuid.uuid4(), secrets.token_hex(), tempfile.mktemp()]";
    let (first, second) = (result(&client, code).await, result(&client, code).await);
    assert!((0..5).all(|at| first[at] != second[at]), "{first} {second}");
    assert_eq!(result(&client, "import random; random.seed(1); result = random.randrange(10**6)").await, 140_891);
}

#[tokio::test]
async fn a_relative_path_names_the_same_file_as_in_read_file() {
    let (home, client) = serve("").await;
    home.write("in/name.txt", "Zoë");
    home.write("greeting.py", "def greet(name): return f'Hello, {name}'");
    // The file is never closed.
    let code = "
        import greeting, os
        out = open('out.txt', 'w')
        out.write(greeting.greet(open('in/name.txt').read()))
        result = os.getcwd()";
    assert_eq!(result(&client, code).await, json!(home.workspace()));
    assert_eq!(client.ok("read_file", json!({"path": "out.txt"})).await["text"], "Hello, Zoë");
}

#[tokio::test]
async fn files_outside_the_workspace_are_denied() {
    let (home, client) = serve("").await;
    let private = home.write(home.user().join("private.txt"), "mine");
    for code in [format!("open({private:?})"), "open('../../private.txt')".into(), format!("open({private:?}, 'w')")] {
        assert_has!(error(&client, &code).await, "PermissionError", "toolcrib grant python");
    }
    assert_eq!(home.read(private), "mine");
}

#[tokio::test]
async fn there_is_no_network_and_there_are_no_processes() {
    let ((_home, client), mock) = (serve("").await, Mock::start(Router::new()).await);
    for code in [
        format!("import urllib.request; urllib.request.urlopen('{}')", mock.url),
        format!("import socket; socket.socket().connect(('127.0.0.1', {}))", mock.port),
    ] {
        assert_has!(error(&client, &code).await, "no network");
    }
    assert!(mock.received().is_empty());
    for code in ["import subprocess; subprocess.run(['true'])", "import os; os.system('true')"] {
        assert_has!(error(&client, code).await, "cannot start processes");
    }
}

#[tokio::test]
async fn a_script_may_be_typed_as_a_notebook_cell() {
    let (_home, client) = serve("").await;
    for (code, expected) in [
        ("x = 6\nx * 7", json!(42)),
        ("x = 6\n{'x': x}  # the answer\n", json!({"x": 6})),
        ("result = 1\n2", json!(1)),
        ("6 * 7;", json!(null)),
        ("import itertools\nitertools.count()", json!("count(0)")),
        ("a = []\na.append(a)\na", json!("[[...]]")),
        ("import asyncio\nawait asyncio.sleep(0, 42)", json!(42)),
    ] {
        assert_eq!(result(&client, code).await, expected, "{code}");
    }
    assert_has!(result(&client, "list(range(99999))").await.to_string(), "[0,1,2,", "assign it to `result`");
    assert_eq!(client.ok("run_python", json!({"code": "display(42)"})).await["stdout"], "42\n");
    assert_has!(error(&client, "%pip install x").await, "IPython");
}

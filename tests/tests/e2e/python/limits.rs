//! Time, memory, stack, the queue, and the first compile.

use std::fs;
use std::time::Duration;

use serde_json::json;
use toolcrib_tests::{Home, Raw, SlowCompile, assert_has, eventually};

use super::{error, result, serve};

#[tokio::test]
async fn a_timeout_returns_what_was_printed() {
    let home = Home::new();
    let client = home.configure("[components.python]\ntimeout = '4s'").serve().await;
    let text = error(&client, "import time\nprint('step', 1, end='')\nwhile True: time.sleep(0.1)").await;
    assert_has!(text, "time limit of 4s", "step 1");
}

#[tokio::test]
async fn the_memory_limit_is_256_mib_and_returns_what_was_printed() {
    let (_home, client) = serve("").await;
    assert_eq!(result(&client, "result = len(bytes(200 << 20))").await, 200 << 20);
    assert_has!(error(&client, "print('step 1')\nbytes(256 << 20)").await, "256 MiB", "step 1", "line 2");
}

#[tokio::test]
async fn deep_recursion_works_and_endless_recursion_has_a_traceback() {
    let (_home, client) = serve("").await;
    let memoised = "import functools\n@functools.cache\ndef depth(n): return n and 1 + depth(n - 1)\n";
    assert_eq!(result(&client, &format!("{memoised}result = depth(900)")).await, 900);
    assert_has!(error(&client, &format!("{memoised}depth(-1)")).await, "RecursionError", "line 3");
    assert_eq!(result(&client, "chain = ()\nfor result in range(100_000): chain = (chain,)").await, 99_999);
}

#[tokio::test]
async fn a_large_table_takes_few_collections() {
    let (_home, client) = serve("").await;
    let code = "
        import gc
        phases = []
        gc.callbacks.append(lambda phase, _: phases.append(phase))
        table = {n: (n, []) for n in range(100_000)}
        result = phases.count('start')";
    assert!(result(&client, code).await.as_u64().unwrap() < 10);
}

#[tokio::test]
async fn eight_scripts_run_at_a_time_and_the_rest_wait() {
    let home = Home::new();
    home.configure("[components.python]\ntimeout = '280s'\nqueue = 4");
    let running = home.workspace().join("running");
    fs::create_dir(&running).unwrap();
    let code = "
        import os, tempfile, time
        with tempfile.NamedTemporaryFile(dir='running'):
            result = len(os.listdir('running'))
            while not os.path.exists('go'):
                time.sleep(0.05)";
    let mut server = Raw::start(home.command(&["serve"])).await;
    for id in 1..=13 {
        server.call(id, "run_python", json!({"code": code})).await;
    }
    // One too many for the queue, which shows that all the others have arrived.
    assert_has!(server.next().await.unwrap().to_string(), "8 calls are running");
    eventually("eight scripts ran", async || fs::read_dir(&running).unwrap().count() == 8).await;
    home.write("go", "");
    for _ in 0..12 {
        let reply = server.next().await.unwrap();
        assert!(matches!(reply["result"]["structuredContent"]["result"].as_u64(), Some(1..=8)), "{reply}");
    }
}

#[tokio::test]
async fn the_first_compile_delays_nothing_else_and_is_not_timed() {
    let compile = SlowCompile::of("run_python", json!({"code": ""})).await;
    let client = compile.home.configure("[components.python]\ntimeout = '4s'").serve().await;
    let meanwhile = async {
        assert!(client.tool_names().await.contains(&"run_python".to_owned()));
        assert_eq!(client.ok("calculate", json!({"expression": "2 + 2"})).await["result"], "4");
        compile.finish_after(Duration::from_secs(5)).await;
    };
    assert_eq!(tokio::join!(result(&client, "result = 7"), meanwhile).0, 7);
}

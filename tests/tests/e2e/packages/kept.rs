//! Instances that last from one call to the next.

use std::time::Duration;

use serde_json::{Value, json};
use toolcrib_tests::{Era, Home, Service, assert_has};

use super::{RUN, add_to_table, code, scripted};

fn count() -> Value {
    code("return state.count = (state.count ?? 0) + 1")
}

#[tokio::test]
async fn state_lasts_through_errors_unless_the_setting_is_off() {
    let home = scripted(&[]);
    let client = home.serve().await;
    assert_eq!(client.call(RUN, count()).await.text, "1");
    client.error(RUN, code("throw new Error('no')")).await;
    let together = futures::future::join_all([(); 8].map(|()| client.call(RUN, count()))).await;
    let mut counted: Vec<u8> = together.iter().map(|reply| reply.text.parse().unwrap()).collect();
    counted.sort();
    assert_eq!(counted, [2, 3, 4, 5, 6, 7, 8, 9]);

    add_to_table(&home, "keep_instance = false");
    let client = home.serve().await;
    for _ in 0..2 {
        assert_eq!(client.call(RUN, count()).await.text, "1");
    }
}

#[tokio::test]
async fn nothing_runs_between_calls() {
    let home = scripted(&[]);
    let client = home.serve().await;
    client.call(RUN, code("state.ticks = 0; setInterval(() => state.ticks++, 100)")).await;
    tokio::time::sleep(Duration::from_secs(2)).await;
    let ticks: u32 = client.call(RUN, code("return state.ticks")).await.text.parse().unwrap();
    assert!(ticks < 10, "{ticks}");
    let wait = "while (state.ticks < 12) await new Promise((done) => setTimeout(done, 5)); return 'ticking'";
    assert_eq!(client.call(RUN, code(wait)).await.text, "ticking");
}

#[tokio::test]
async fn each_limit_holds_for_each_call_and_a_replaced_instance_is_announced() {
    let home = scripted(&[]);
    add_to_table(&home, "timeout = '8s'\nmemory = '64MiB'\nwrite_quota = '1MiB'");
    let client = home.serve().await;
    let write = |kib| code(&format!("require('fs').writeFileSync('big', Buffer.alloc({kib} << 10))"));
    for _ in 0..3 {
        assert!(!client.call(RUN, write(700)).await.is_error, "the quota starts again");
    }
    assert_has!(client.error(RUN, write(2000)).await, "write_quota");

    for (fatal, cause) in [
        ("for (;;);", "8s"),
        ("process.exit(3)", "process.exit(3)"),
        ("for (const all = [];;) all.push(Buffer.alloc(1 << 20))", "memory limit"),
    ] {
        client.call(RUN, count()).await;
        assert_has!(client.error(RUN, code(fatal)).await, cause, "state that it held in memory is lost");
        assert_has!(client.call(RUN, code("return 'count is ' + state.count")).await.text, "count is undefined");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn revoking_a_grant_ends_the_instance_and_its_open_files() {
    let home = scripted(&[]);
    let (log, folder) = (home.write("log.txt", ""), home.workspace().display().to_string());
    home.run(&["grant", "scripted", "--write", &folder]).ok();
    let client = home.serve().await;
    client.call(RUN, code(&format!("state.file = require('fs').openSync({log:?}, 'a')"))).await;
    let append = code("require('fs').writeSync(state.file, 'line\\n')");
    for _ in 0..2 {
        client.call(RUN, append.clone()).await;
    }
    home.run(&["undo", "--yes"]).ok();
    assert_eq!(home.read(&log), "line\n", "each call's write through the open file is its own change");

    home.run(&["revoke", "scripted", "--all"]).ok();
    #[cfg(target_os = "linux")]
    for open in std::fs::read_dir(format!("/proc/{}/fd", client.server.id().unwrap())).unwrap() {
        assert_ne!(std::fs::read_link(open.unwrap().path()).ok().as_ref(), Some(&log));
    }
    assert_has!(client.error(RUN, append).await, "was lost, because the operator changed");
    assert_eq!(home.read(&log), "line\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn each_principal_has_its_own() {
    let home = scripted(&[]);
    let tokens = ["first", "second"].map(|name| home.run(&["token", "create", name]).ok().trim().to_owned());
    let service = Service::start(&home).await;
    let mut counts = Vec::new();
    for token in [&tokens[0], &tokens[0], &tokens[1], &tokens[0]] {
        counts.push(service.connect(Era::New, Some(token)).await.call(RUN, count()).await.text);
    }
    assert_eq!(counts, ["1", "2", "1", "3"]);
}

#[tokio::test]
async fn the_setting_is_open_to_any_component_but_the_standard_ones() {
    let home = Home::new();
    home.drop_in("unruly").configure("[components.unruly]\nkeep_instance = true");
    let client = home.serve().await;
    let first = client.ok("unruly__count", json!({})).await;
    assert_ne!(client.ok("unruly__count", json!({})).await, first);
    home.configure("[components.python]\nkeep_instance = true");
    assert_has!(home.run(&["list"]).failed(1), "start fresh for each call");
}

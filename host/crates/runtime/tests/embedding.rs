//! The runtime as a library. It is the only test in its process, so that it can count threads.

use serde_json::json;
use toolcrib_runtime::{Cause, Home, Host, Request, Runtime};

#[cfg(target_os = "linux")]
#[test]
fn it_calls_a_tool_under_its_grants_and_leaves_no_thread_or_task_behind() {
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    let folder = tempfile::tempdir().unwrap();
    let (home, before) = (Home::open(Some(folder.path())).unwrap(), threads());
    std::fs::copy("../../../tests/frozen/wit-1.0.0.wasm", home.components().join("a.wasm")).unwrap();
    let mut tokio = tokio::runtime::Builder::new_current_thread();
    tokio.enable_all().thread_keep_alive(std::time::Duration::ZERO).build().unwrap().block_on(async {
        let runtime = Runtime::builder(Host::new(home)).build().unwrap();
        assert_eq!(runtime.call("a__blocks", json!({}), Request::default()).await.unwrap().content.len(), 4);
        assert_eq!(runtime.call("a__reach", json!({}), Request::default()).await.err().unwrap().cause, Cause::Denied);
        drop(runtime);
        let ended = async {
            while threads() > before || tokio::runtime::Handle::current().metrics().num_alive_tasks() > 0 {
                tokio::time::sleep(std::time::Duration::from_millis(10)).await;
            }
        };
        tokio::time::timeout(std::time::Duration::from_secs(60), ended).await.expect("all of it ends");
    });
}

//! Ordinary calls damage nothing, policy fails closed, and no call stalls the server.

mod audit;
mod databases;
mod files;
mod load;
mod policy;
mod policy_property;

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use toolcrib_tests::{Client, Era, Home, PATIENT_PYTHON, Raw, assert_has, eventually};

fn pid(server: &tokio::process::Child) -> Pid {
    Pid::from_raw(server.id().unwrap() as i32).unwrap()
}

fn signal(server: &tokio::process::Child, signal: Signal) {
    kill_process(pid(server), signal).unwrap();
}

async fn can_read(client: &Client, path: impl AsRef<std::path::Path>) -> bool {
    client.try_call("read_file", json!({"path": path.as_ref()})).await.is_ok_and(|reply| !reply.is_error)
}

async fn can_write(client: &Client, path: impl AsRef<std::path::Path>) -> bool {
    let arguments = json!({"path": path.as_ref(), "content": "written"});
    client.try_call("write_file", arguments).await.is_ok_and(|reply| !reply.is_error)
}

/// Returns once running servers have read the config as it is now.
fn settle(home: &Home) {
    home.run(&["token", "create", "passing"]).ok();
    home.run(&["token", "revoke", "passing"]).ok();
}

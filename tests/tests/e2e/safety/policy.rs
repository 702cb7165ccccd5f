//! Taking access away takes effect whatever else is broken.

use std::io::Write;

use rustix::process::{Resource, Rlimit, prlimit};
use toolcrib_tests::Service;

use super::*;

const LOCKED_DOWN: &str = "[components.files]\nread = ['$workspace']\nwrite = []\ndisabled_tools = ['delete_file']\n";

#[tokio::test]
async fn revoking_works_while_a_workspace_folder_is_missing_and_the_folder_comes_back() {
    let home = Home::new();
    let [kept, lost] = ["kept/a.txt", "lost/a.txt"].map(|name| home.write(home.user().join(name), "a"));
    let client = Client::start(home.command(&["serve", "--workspace", "kept", "--workspace", "lost"]), Era::New).await;
    fs::rename(home.user().join("lost"), home.user().join("renamed")).unwrap();
    home.run(&["revoke", "files", "--write", "$workspace"]).ok();
    assert!(!can_write(&client, &kept).await);
    assert!(can_read(&client, &kept).await, "taking `write` away leaves `read`");
    eventually("the fault is logged", async || client.stderr().contains("lost is not an existing folder")).await;

    fs::rename(home.user().join("renamed"), home.user().join("lost")).unwrap();
    eventually("it is back", async || can_read(&client, &lost).await).await;
    home.run(&["revoke", "files", "--all"]).ok();
    assert!(!can_read(&client, &kept).await);
}

#[tokio::test]
async fn a_file_in_the_place_of_a_granted_folder_costs_that_grant_alone() {
    let home = Home::new();
    let client = home.configure("[components.sql]\nread = ['$workspace/reports']").serve().await;
    assert!(can_write(&client, "reports").await);
    home.run(&["revoke", "files", "--all"]).ok();
    assert!(!can_read(&client, "reports").await);
    let restarted = home.serve().await;
    restarted.ok("query_sql", json!({"query": "SELECT 1", "database": ":memory:"})).await;
    eventually("it says why", async || restarted.stderr().contains("one `read` grant is not in effect")).await;
}

#[tokio::test]
async fn a_config_that_is_empty_missing_or_half_written_widens_nothing() {
    let home = Home::new();
    let (client, path) = (home.configure(LOCKED_DOWN).serve().await, home.root().join("config.toml"));
    let assert_locked_down = async |when: &str| {
        for _ in 0..25 {
            assert!(!can_write(&client, "a.txt").await, "{when}");
            assert!(!client.tool_names().await.contains(&"delete_file".into()), "{when}");
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    };
    let mut rendering = fs::File::create(&path).unwrap();
    assert_locked_down("emptied").await;
    rendering.write_all(b"[components.files]\n").unwrap();
    assert_locked_down("half written").await;
    drop(rendering);
    fs::remove_file(&path).unwrap();
    assert_locked_down("missing").await;

    home.configure("[components.files]\ndisabled_tools = []");
    eventually("a complete config widens", async || can_write(&client, "a.txt").await).await;
}

#[tokio::test]
async fn a_config_with_a_mistake_still_takes_access_away() {
    let home = Home::new();
    let client = home.serve().await;
    assert!(can_write(&client, "a.txt").await);
    home.configure("[components.fetch]\ntimout = '3s'");
    assert_has!(home.run(&["revoke", "files", "--all"]).stderr, "no server will start", "timout");
    assert!(!can_read(&client, "a.txt").await);
}

#[tokio::test]
async fn an_edit_made_while_descriptors_ran_out_is_applied_afterwards() {
    let home = Home::new();
    let client = home.drop_in("unruly").serve().await;
    client.ok("unruly__count", json!({})).await;
    let limit = |limit| prlimit(Some(pid(&client.server)), Resource::Nofile, limit).unwrap();
    let usual = limit(Rlimit { current: Some(0), ..rustix::process::getrlimit(Resource::Nofile) });
    home.configure(LOCKED_DOWN);
    eventually("the fault is logged", async || client.stderr().contains("cannot read")).await;
    assert!(client.tool_names().await.contains(&"unruly__count".into()));
    limit(usual);
    eventually("the edit applies", async || !client.tool_names().await.contains(&"delete_file".into())).await;
    assert!(!can_write(&client, "a.txt").await);
}

#[tokio::test]
async fn revoking_stops_the_calls_that_have_the_grant() {
    let home = Home::new();
    let client = home.configure(PATIENT_PYTHON).serve().await;
    let revoke = async {
        eventually("it wrote", async || home.workspace().join("a.txt").exists()).await;
        home.run(&["revoke", "python", "--all"]).ok();
    };
    let script = "import time\nwhile True:\n    open('a.txt', 'w').close()\n    time.sleep(0.01)";
    let (error, ()) = tokio::join!(client.python_error(script), revoke);
    assert_has!(error, "rolled back");
    assert!(!home.workspace().join("a.txt").exists());
}

#[tokio::test]
async fn a_command_that_takes_away_fails_and_names_a_server_that_has_not_applied_it() {
    let home = Home::new();
    let client = home.drop_in("unruly").serve().await;
    home.run(&["token", "create", "laptop"]).ok();
    signal(&client.server, Signal::STOP);
    std::thread::scope(|threads| {
        for command in [&["revoke", "files", "--all"][..], &["remove", "unruly"], &["token", "revoke", "laptop"]] {
            let (home, process) = (&home, client.server.id().unwrap().to_string());
            threads.spawn(move || assert_has!(home.run(command).failed(1), "has not applied", &process));
        }
    });
    signal(&client.server, Signal::CONT);
    settle(&home);
    assert!(!can_write(&client, "a.txt").await);
    assert!(!client.tool_names().await.contains(&"unruly__count".into()));
}

#[tokio::test]
async fn revoking_a_token_ends_its_call_in_flight() {
    let home = Home::new();
    let [laptop, other] = ["laptop", "other"].map(|name| home.run(&["token", "create", name]).ok().trim().to_owned());
    let service = Service::start(home.configure(PATIENT_PYTHON)).await;
    let script = json!({"code": "import time\nopen('a.txt', 'w').close()\ntime.sleep(270)"});
    let call = async {
        let response = service.call("run_python", script).bearer_auth(&laptop).send().await?;
        response.text().await
    };
    let revoke = async {
        eventually("it wrote", async || home.workspace().join("a.txt").exists()).await;
        home.run(&["token", "revoke", "laptop"]).ok();
    };
    drop(tokio::join!(call, revoke));
    eventually("it was rolled back", async || !home.workspace().join("a.txt").exists()).await;
    service.connect(Era::New, Some(&other)).await.ok("calculate", json!({"expression": "1"})).await;
}

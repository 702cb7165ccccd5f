//! `config.toml`, at start-up and while serving.

use serde_json::json;
use toolcrib_tests::{Home, assert_has, eventually};

#[test]
fn a_mistake_stops_start_up_with_its_line() {
    let home = Home::new();
    for (config, expected) in [
        ("[components.files]\ntimout = '3s'", "Did you mean `timeout`?"),
        ("[components.files]\nmemory = 'lots'", "lots"),
        ("[components.files]\ndisabled_tools = ['delete_fil']", "Did you mean `delete_file`?"),
        ("\nworkspace = ['~/missing']", "not an existing folder"),
        ("\nversion = 99", "newer toolcrib"),
        ("\n[components", "config.toml"),
        ("\nversion\u{a0}= 1", "no-break space"),
        ("\nworkspace = [“~/notes”]", "curly quote"),
    ] {
        assert_has!(home.configure(config).run(&["serve"]).failed(1), "line 2", expected);
    }
}

#[tokio::test]
async fn an_edit_takes_effect_and_a_broken_one_keeps_the_last_good_config() {
    let home = Home::new();
    let client = home.drop_in("unruly").serve().await;
    let settings = async || client.call("unruly__env", json!({})).await.text;
    home.configure("[components.unruly]\nenv = { A = '1' }");
    eventually("the edit applies", async || settings().await == "A=1;").await;

    home.configure("[components.unruly]\nenw = { A = '2' }");
    eventually("the mistake is reported", async || client.stderr().contains("last good config")).await;
    assert_has!(client.stderr(), "line 2", "Did you mean `env`?");
    assert_eq!(settings().await, "A=1;");

    home.configure("");
    eventually("the grant is gone", async || settings().await.is_empty()).await;
}

#[tokio::test]
async fn components_and_tools_can_be_switched_off() {
    let home = Home::new();
    home.configure("[components.calculator]\nenabled = false\n[components.files]\ndisabled_tools = ['delete_file']");
    let client = home.serve().await;
    let names = client.tool_names().await;
    assert!(names.contains(&"read_file".to_owned()));
    for tool in ["calculate", "delete_file"] {
        assert!(!names.contains(&tool.to_owned()));
        assert!(client.try_call(tool, json!({})).await.is_err());
    }
}

#[tokio::test]
async fn a_key_replaces_a_standard_components_default() {
    let home = Home::new();
    home.write("a.txt", "a");
    let client = home.configure("[components.files]\nwrite = []\nread = ['$workspace']").serve().await;
    assert_eq!(client.ok("read_file", json!({"path": "a.txt"})).await["text"], "a");
    assert_has!(client.error("write_file", json!({"path": "a.txt", "content": "b"})).await, "no `write` grant");
}

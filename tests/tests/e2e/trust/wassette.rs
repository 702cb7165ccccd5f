//! Wassette's policy files.

use toolcrib_tests::assert_has;

use super::*;

const POLICY: &str = r#"
$schema: https://schemas.test/policy.json
version: "1.0"
permissions:
  network:
    allow:
      - host: "api.weather.test"
      - host: "https://feeds.test/"
      - host: "127.0.0.1:9"
      - host: "*.wide.test"
      - cidr: "10.0.0.0/8"
    deny:
      - host: "admin.wide.test"
  storage:
    allow:
      - { uri: "fs:///srv/maps/**", access: ["read"] }
      - { uri: "fs:///srv/out", access: ["read", "write"] }
      - { uri: "fs:///srv/app", access: ["read"] }
      - { uri: "fs:///", access: ["read"] }
    deny:
      - { uri: "fs:///srv/app/keys", access: ["read"] }
  environment:
    allow:
      - key: "WEATHER_KEY"
  resources:
    limits: { memory: "512Mi" }
"#;

const ONE_HOST: &str = "permissions: {network: {allow: [{host: a.test}]}}";

#[test]
fn a_policy_becomes_requests_and_what_cannot_is_named() {
    let home = Home::new();
    download(&home, "tool.policy.yaml", POLICY);
    download(&home, "tool.wasm", asking(json!({})));
    let said = say(&home, "install tool.wasm");
    assert_has!(
        said,
        "tool.policy.yaml",
        "*.wide.test: the policy denies",
        "fs:///srv/app: ",
        "10.0.0.0/8: ",
        "resources: "
    );
    assert!(granted(&home, "tool").is_empty());

    fs::remove_file(home.user().join("tool.policy.yaml")).unwrap();
    say(&home, "grant tool --asked");
    let expected = [
        "net https://api.weather.test",
        "net https://feeds.test",
        "net http://127.0.0.1:9",
        "net https://127.0.0.1:9",
        "read /srv/maps",
        "write /srv/out",
        "secret WEATHER_KEY, as env WEATHER_KEY",
    ];
    assert_eq!(granted(&home, "tool"), expected);
}

#[tokio::test]
async fn a_listed_variable_is_absent_until_its_secret_is_set() {
    let home = Home::new();
    download(&home, "plain.policy.yaml", "permissions: {environment: {allow: [{key: KEY}]}}");
    assert_has!(install(&home, "plain", &fs::read(component("plain")).unwrap()), "toolcrib secret set KEY");
    let setting = async |key| home.serve().await.ok("plain__setting", json!({"key": key})).await["result"].clone();
    assert_eq!(setting("KEY").await, Value::Null);
    say(&home, "secret set KEY hunter22");
    assert_eq!((setting("KEY").await, setting("PATH").await), (json!("hunter22"), Value::Null));
}

#[test]
fn a_folders_one_policy_is_taken_only_for_its_one_component() {
    let home = Home::new();
    download(&home, "policy.yaml", ONE_HOST);
    install(&home, "first", &asking(json!({})));
    install(&home, "second", &asking(json!({})));
    assert_eq!((granted(&home, "first").len(), granted(&home, "second").len()), (1, 0));
    say(&home, "install second.wasm --policy policy.yaml --yes");
    assert_eq!(granted(&home, "second"), ["net https://a.test"]);
}

#[test]
fn a_policy_dropped_in_grants_nothing_and_a_broken_one_is_an_error() {
    let home = Home::new();
    home.drop_in_as("tool", &asking(json!({}))).write(home.root().join("components/tool.policy.yaml"), ONE_HOST);
    assert_has!(say(&home, "inspect tool"), "not granted  net https://a.test");

    download(&home, "other.wasm", weather());
    download(&home, "other.policy.yaml", "permissions: {network: {allow: 3}}");
    assert_has!(refused(&home, 1, "install other.wasm --yes"), "other.policy.yaml is not a Wassette policy");
}

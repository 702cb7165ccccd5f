//! `secret`.

use axum::Router;
use axum::routing::get;
use toolcrib_tests::{Mock, Run, assert_has, eventually};

use super::*;

fn set(home: &Home, name: &str, value: &str) -> Run {
    Run::of(&mut home.command(&["secret", "set", name]), value)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stored_secret_reaches_its_origin_from_a_bare_environment_and_is_never_printed() {
    let (home, mock) = (Home::new(), Mock::start(Router::new().route("/", get(async || "sunny"))).await);
    home.drop_in("unruly");
    let run =
        home.run(&["grant", "unruly", "--net", &mock.url, "--header", &mock.url, "Authorization: Bearer ${TOKEN}"]);
    assert_has!(run.stderr, "disabled until the secret TOKEN is set");
    assert_has!(say(&home, "secret list"), "`unruly` needs TOKEN");

    let client = home.serve().await;
    let served = async || client.tool_names().await.concat().contains("unruly__");
    assert!(!served().await);
    set(&home, "TOKEN", "hunter22\r\n").ok();
    eventually("it is served", &served).await;
    client.ok("unruly__http", json!({"url": mock.url})).await;
    assert_eq!(mock.received()[0].headers["authorization"], "Bearer hunter22");
    assert_eq!(home.run(&["secret", "list", "--json"]).json(), json!([{"name": "TOKEN", "used_by": ["unruly"]}]));
    let said = ["secret list", "inspect unruly", "inspect unruly --json", "log --json"].map(|line| say(&home, line));
    assert!(!(said.concat() + &config(&home) + &client.stderr()).contains("hunter22"));

    assert_has!(say(&home, "secret remove TOKEN"), "`unruly` is disabled");
    eventually("it is disabled", async || !served().await).await;
}

#[cfg(unix)]
#[test]
fn the_file_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::new();
    set(&home, "TOKEN", "hunter22").ok();
    let mode = |path| fs::metadata(home.root().join(path)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("data/secrets"), mode("data/secrets/secrets.json")), (0o700, 0o600));
}

#[test]
fn a_bad_name_or_value_is_refused_without_being_repeated() {
    let home = Home::new();
    let refusals = [
        set(&home, "TOKEN=hunter22", "x").failed(2),
        set(&home, "TOKEN", "\n").failed(1),
        set(&home, "TOKEN", &"hunter22".repeat(8200)).failed(1),
        set(&home, "GITHUB_TOKEN", "hunter22\nmore").failed(1),
    ];
    assert!(!refusals.concat().contains("hunter22"));
    assert_eq!(home.run(&["secret", "list", "--json"]).json(), json!([]));
    set(&home, "PRIVATE_KEY", "two\nlines").ok();
    assert_has!(refused(&home, 1, "secret remove PRIVATE_KY"), "Did you mean `PRIVATE_KEY`?");
}

#[test]
fn a_damaged_or_newer_file_is_not_overwritten() {
    let home = Home::new();
    for (text, reason) in [(r#"{"secrets": {"A": "hunter22"#, "damaged"), (r#"{"version": 2}"#, "newer")] {
        let path = home.write(home.root().join("data/secrets/secrets.json"), text);
        let said = set(&home, "TOKEN", "x").failed(1);
        assert!(said.contains(reason) && !said.contains("hunter22"), "{said}");
        assert_eq!(home.read(path), text);
    }
}

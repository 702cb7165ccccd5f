//! `--server URL|COMMAND`.

use serde_json::json;
use toolcrib_tests::{Home, Service, assert_has};

use super::other_server;

#[test]
fn an_old_server_is_listed_page_by_page_and_called_by_its_schema() {
    let (home, server) = (Home::new(), other_server());
    let run = home.run(&["list", "--server", &server]);
    assert_eq!(run.stderr, "");
    assert_has!(run.ok(), "geo.echo     Returns its arguments\n", "order");
    assert_has!(home.run(&["list", "geo.echo", "--server", &server]).ok(), "And more.\\u{1b}[2J", "count  integer");

    let run = home.run(&["call", "--server", &server, "geo.echo", "count=5", "name=5", r#"at={"x":1}"#]);
    assert_eq!(run.stderr, "warning: running low\n");
    assert_eq!(run.json(), json!({"count": 5, "name": "5", "at": {"x": 1}}));
    assert_has!(home.run(&["call", "--server", &server, "geo.eco"]).failed(1), "Did you mean `geo.echo`?");
    assert_has!(home.run(&["list", "--server", &server, "--verbose"]).stderr, "other server starting");
}

#[test]
fn a_server_that_fails_is_quoted() {
    let home = Home::new();
    assert_has!(home.run(&["call", "--server", &other_server(), "die"]).failed(1), "stopped before", "out of cheese");
    assert_has!(
        home.run(&["list", "--server", "python3 -c 'exit(\"no luck\")'"]).failed(1),
        "without speaking MCP",
        "no luck"
    );
    assert_has!(home.run(&["list", "--server", "./absent"]).failed(1), "cannot start the server `./absent`");
    assert_has!(home.run(&["list", "--server", "localhost:8080"]).failed(2), "http://");
    assert_has!(home.run(&["list", "--server", "a 'b"]).failed(2), "quotes");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_url_is_reached_with_its_token() {
    let (theirs, home) = (Home::new(), Home::new());
    let token = theirs.run(&["token", "create", "me"]).ok();
    let service = Service::start(&theirs).await;
    let call =
        |more: &[&str]| home.run(&[&["call", "calculate", "expression=6*7", "--server", &service.url], more].concat());
    assert_eq!(call(&["--token", token.trim()]).json()["result"], "42");
    assert_has!(call(&[]).failed(1), "--token");
    assert_has!(call(&["--token", "wrong"]).failed(1), "did not accept the token");
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn a_url_whose_server_has_stopped_is_named() {
    let home = Home::new();
    let mut service = Service::start(&home).await;
    let url = service.url.clone();
    service.terminate();
    service.exited().await;
    assert_has!(home.run(&["list", "--server", &url]).failed(1), &url, "refused");
}

#[cfg(unix)]
#[test]
fn a_form_is_filled_in_until_it_is_valid() {
    let home = Home::new();
    let mut terminal = toolcrib_tests::Terminal::start(&home.command(&["call", "--server", &other_server(), "order"]));
    terminal.expect("Which box?").answer("[Y/n]", "");
    terminal.answer("size: [small/large]", "huge").answer("size: [small/large]", "large");
    terminal
        .answer("How many", "")
        .answer("How many", "0")
        .answer("How many", "2")
        .answer("gift: [y/n, optional]", "y");
    assert_has!(terminal.finish().ok(), "action: accept", "size: large", "count: 2", "gift: true");
}

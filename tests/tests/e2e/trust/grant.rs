//! `grant` and `revoke`.

use axum::Router;
use axum::routing::get;
use toolcrib_tests::{Mock, assert_has, eventually};

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_running_server_follows_grant_and_revoke() {
    let (home, mock) = (Home::new(), Mock::start(Router::new().route("/", get(async || "sunny"))).await);
    let file = download(&home, "maps/a.txt", "north");
    let client = home.drop_in("unruly").serve().await;
    let calls = [("unruly__file", json!({"action": "read", "path": file})), ("unruly__http", json!({"url": mock.url}))];
    for ((tool, arguments), flags) in calls.iter().zip(["--read maps".to_owned(), format!("--net {}", mock.url)]) {
        let works = async || !client.call(tool, arguments.clone()).await.is_error;
        assert!(!works().await);
        say(&home, &format!("grant unruly {flags}"));
        eventually("the grant holds", &works).await;
        say(&home, &format!("revoke unruly {flags}"));
        eventually("the grant is gone", async || !works().await).await;
    }
    assert_eq!(inspect(&home, "unruly")["pinned_to"], inspect(&home, "unruly")["sha256"]);
}

#[test]
fn every_kind_of_grant_is_given_once_and_taken_back() {
    let home = Home::new();
    home.drop_in_as("weather", &weather());
    let flags = "--net https://a.test --intranet a.test --read ~/r --write ~/w --database --databases shop=~/shop.db \
                 --calls calculate --client input --env UNITS=metric --env KEY";
    say(&home, &format!("grant weather {flags}"));
    home.run(&["grant", "weather", "--header", API, "X-Key: ${TOKEN}"]).ok();
    let (once, all) = (config(&home), granted(&home, "weather"));
    assert_eq!(all.len(), 11, "{all:?}");
    assert_has!(say(&home, &format!("grant weather {flags}")), "Unchanged");
    assert_eq!(config(&home), once);

    say(&home, &format!("revoke weather {flags} --secret TOKEN"));
    assert_eq!(granted(&home, "weather"), ["read ~/w"], "taking `write` away leaves `read`");
    say(&home, "revoke weather --read ~/w");
    assert_eq!(config(&home).trim_end().lines().count(), 2, "only the pin is left: {}", config(&home));
}

#[test]
fn a_standard_component_keeps_its_defaults_and_is_never_pinned() {
    let home = Home::new();
    say(&home, "grant files --write ~/reports");
    say(&home, "grant github --net https://a.test");
    home.run(&["grant", "github", "--header", "https://a.test", "X-Key: ${TOKEN}"]).ok();
    assert_eq!(granted(&home, "files"), ["write $workspace", "write ~/reports"]);
    assert_eq!(granted(&home, "github").len(), 4);
    assert!(!config(&home).contains("sha256"));

    say(&home, &format!("revoke files --write {} --write reports", home.workspace().display()));
    assert_eq!(granted(&home, "files"), ["read $workspace", "read ~/reports"]);
    for component in ["files", "documents", "github", "python"] {
        say(&home, &format!("revoke {component} --all"));
    }
    for component in ["files", "documents", "github", "python"] {
        assert!(granted(&home, component).is_empty(), "{component}");
    }
}

#[test]
fn an_origin_that_a_setting_grants_is_not_reported_as_revoked() {
    let home = Home::new();
    say(&home, "grant github --env GITHUB_API_URL=https://git.test/api");
    assert_has!(refused(&home, 1, "revoke github --net https://git.test"), "--env");
    say(&home, "revoke github --env GITHUB_API_URL");
    assert!(!granted(&home, "github").concat().contains("git.test"));
}

#[test]
fn a_bad_request_changes_nothing() {
    let home = Home::new();
    install(&home, "weather", &weather());
    let before = config(&home);
    let cases = [
        (1, "grant weather --net https://ok.test --read ~", "would expose"),
        (1, "grant weather --write .toolcrib/components", "would expose"),
        (1, "grant weather --read weather.wasm", "is a file"),
        (1, "grant weather --intranet *.test", "not one host name"),
        (1, "grant weather --secret OTHER", "does not ask"),
        (1, "grant wether --database", "Did you mean `weather`?"),
        (2, "grant weather --net https://a.test/v1", "more than an origin"),
        (2, "grant weather --client everything", "sampling"),
        (2, "grant weather --header https://a.test X-Key:hunter22", "single quotes"),
        (2, "grant weather", "say what to grant"),
        (1, "revoke weather --database --net https://other.test", "It has net https://api.weather.test"),
        (1, "revoke wether --all", "Did you mean `weather`?"),
        (2, "revoke weather", "say what to revoke"),
    ];
    for (status, line, reason) in cases {
        assert_has!(refused(&home, status, line), reason);
        assert_eq!(config(&home), before, "{line}");
    }
}

#[test]
fn revoke_mends_a_config_that_grant_will_not_add_to() {
    let home = Home::new();
    home.configure("[components.files]\nread = ['~']\n");
    assert_has!(refused(&home, 1, "grant fetch --database"), "nothing was granted", "would expose");
    say(&home, &format!("revoke files --read {}", home.user().display()));
    say(&home, "grant fetch --database");

    home.configure("[components.files\n");
    assert_has!(refused(&home, 1, "revoke files --all"), "line 1");
}

#[test]
fn a_file_that_is_only_being_tried_can_have_unpinned_grants() {
    let home = Home::new();
    download(&home, "draft.wasm", unruly());
    assert_has!(refused(&home, 1, "grant draft --env UNITS=metric"), "--no-pin");
    assert_has!(refused(&home, 1, "grant ../draft --env UNITS=metric --no-pin"), "no component");
    assert_has!(say(&home, "grant draft --env UNITS=metric --no-pin"), "not installed");
    assert_has!(say(&home, "call --component draft.wasm env"), "UNITS=metric");
}

#[test]
fn a_misspelt_tool_is_pointed_out() {
    assert_has!(say(&Home::new(), "grant fetch --calls calculat"), "Did you mean `calculate`?");
}

//! robots.txt.

use axum::http::StatusCode;
use axum::routing::MethodRouter;
use toolcrib_tests::assert_has;

use super::{Site, fixed, redirect, typed};

const OBEY: &str = "env.OBEY_ROBOTS_TXT = 'true'";

async fn site(config: &str, robots: MethodRouter) -> Site {
    let page = || typed("text/plain", "Here");
    let pages =
        [("/robots.txt", robots), ("/open", page()), ("/private", page()), ("/moved", redirect(302, "/private"))];
    Site::configured(config, pages).await
}

fn rules() -> MethodRouter {
    typed("text/plain", "\u{feff}User-agent: *\r\nDisallow: /private")
}

#[tokio::test]
async fn by_default_it_is_not_read() {
    let site = site("", rules()).await;
    assert_eq!(site.page("/private").await["text"], "Here");
    assert_eq!(site.requests(), ["/private"]);
}

#[tokio::test]
async fn when_the_operator_asks_no_hop_that_it_disallows_is_requested() {
    let site = site(OBEY, rules()).await;
    assert_eq!(site.page("/open").await["text"], "Here");
    for path in ["/private", "/moved"] {
        assert_has!(site.error(path).await, "robots.txt", "disallows");
    }
    assert!(!site.requests().contains(&"/private".into()));
}

#[tokio::test]
async fn a_missing_file_allows_everything_and_a_failing_one_or_a_bad_setting_nothing() {
    assert_eq!(site(OBEY, fixed(StatusCode::NOT_FOUND)).await.page("/private").await["text"], "Here");
    assert_has!(site(OBEY, fixed(StatusCode::BAD_GATEWAY)).await.error("/open").await, "cannot be read (HTTP 502)");
    assert_has!(site("env.OBEY_ROBOTS_TXT = 'ture'", rules()).await.error("/open").await, "true or false");
}

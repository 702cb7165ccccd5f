//! Finding one's way in a long page.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::routing::get;
use serde_json::{Value, json};
use toolcrib_tests::assert_has;

use super::{Site, fixed, redirect, typed};

fn guide() -> String {
    let filler =
        "<p>The ferry crosses the sound twice a day in summer, and once a day when the days are short.".repeat(60);
    format!(
        "<nav><a href=/>Home</a></nav><div><p>Sale: two for one</div><div><h1>Ferry</h1>{filler}\
        <h2 id='café'>Food</h2><p>Soup is <a href=/soup>served</a> at\nnoon.{filler}</div><footer>Imprint</footer>"
    )
}

fn text(page: &Value) -> &str {
    page["text"].as_str().unwrap()
}

#[tokio::test]
async fn the_main_content_comes_first_and_the_rest_after_it() {
    let site = Site::start([("/", typed("text/html", guide()))]).await;
    let page = site.page_with("/", json!({"max_chars": 50_000})).await;
    assert!(text(&page).starts_with("# Ferry\n\nThe ferry"));
    assert!(text(&page).ends_with("[Rest of the page]\n\nSale: two for one\n\nImprint"));
    assert_has!(text(&page), "/soup)");
    let bare = site.page_with("/", json!({"max_chars": 50_000, "links": false, "navigation": true})).await;
    assert_has!(text(&bare), "Soup is served at noon.", "[Rest of the page]\n\nHome\n\nSale");
}

#[tokio::test]
async fn a_fragment_starts_the_text_at_its_element() {
    let site = Site::start([("/", typed("text/html", guide())), ("/food", redirect(301, "/#caf%C3%A9"))]).await;
    for path in ["/#café", "/food", "/#food", "/#:~:text=%23%23%20food"] {
        assert!(text(&site.page(path).await).starts_with("## Food"), "{path}");
    }
    assert!(text(&site.page_with("/#café", json!({"start": 0})).await).starts_with("# Ferry"));
    let absent = site.page("/#drink").await;
    assert!(text(&absent).starts_with("# Ferry"));
    assert_has!(absent["note"].as_str().unwrap(), "no such #fragment");
}

#[tokio::test]
async fn a_search_gives_each_match_with_the_start_at_which_to_read_it() {
    let site = Site::start([("/", typed("text/html", guide()))]).await;
    let found = site.page_with("/", json!({"find": "AT NOON"})).await;
    let (start, excerpt) = text(&found).strip_prefix("[start=").unwrap().split_once("] ").unwrap();
    assert!(excerpt.contains("at noon") && excerpt.len() < 300);
    let there = site.page_with("/", json!({"start": start.parse::<u32>().unwrap()})).await;
    assert!(text(&there).replace('\n', " ").starts_with(excerpt));
    assert_eq!(site.page_with("/", json!({"find": "midnight"})).await["note"], "The text has no match.");
    assert_eq!(site.requests(), ["/"]);
    assert_has!(site.client.error("fetch_url_text", site.with("/", json!({"find": " "}))).await, "blank");
}

#[tokio::test]
async fn later_pieces_come_from_the_download_of_the_first() {
    let visits = Arc::new(AtomicUsize::new(0));
    let changing = get(move || std::future::ready(visits.fetch_add(1, Ordering::Relaxed).to_string().repeat(9000)));
    let site = Site::start([("/", changing)]).await;
    for edition in ["0", "1"] {
        assert_eq!(site.page("/").await["text"], edition.repeat(4000));
        assert_eq!(site.page_with("/", json!({"start": 8000})).await["text"], edition.repeat(1000));
    }
    assert_eq!(site.requests().len(), 2);
}

#[tokio::test]
async fn nothing_is_kept_against_the_wish_of_the_site_or_the_operator() {
    for (config, directive) in [("", "private, No-Store"), ("env.CACHE_SECONDS = '0'", ""), ("database = false", "")] {
        let site = Site::configured(config, [("/", fixed(([("cache-control", directive)], "a".repeat(5000))))]).await;
        site.page("/").await;
        assert_eq!(site.page_with("/", json!({"start": 4000})).await["text"], "a".repeat(1000));
        assert_eq!(site.requests().len(), 2, "{config}");
    }
}

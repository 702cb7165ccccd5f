//! The operator's own SearXNG instance, which gives ordinary web results.

use toolcrib_sdk::Value;
use toolcrib_web::{Error, Url, below, excerpt};

use crate::failure::Failure;
use crate::hit::{Found, Hit, items, text};

pub fn url(base: &str, query: &str) -> Result<Url, Error> {
    // People copy the address from a page of results.
    let base = base.trim_end_matches('/');
    let base = base.strip_suffix("/search").filter(|rest| !rest.ends_with('/')).unwrap_or(base);
    below(base, "/search", &[("q", query), ("format", "json")])
}

pub fn read(reply: &Value) -> Result<Found, Failure> {
    let results = reply["results"].as_array().ok_or_else(Failure::unexpected)?;
    // Its JSON holds plain text, so what looks like a tag is part of what the page says.
    let hit = |entry: &Value, title, url| Hit::new(text(&entry[title]), text(&entry[url]), text(&entry["content"]));
    let pages = results.iter().map(|entry| hit(entry, "title", "url"));
    let summaries = items(&reply["infoboxes"]).iter().map(|entry| hit(entry, "infobox", "id"));
    let hits: Vec<_> = pages.chain(summaries).filter(|hit| !hit.url.is_empty()).collect();

    let silent = items(&reply["unresponsive_engines"]);
    if hits.is_empty() && !silent.is_empty() {
        return Err(engine_failure(silent));
    }
    Ok(Found { hits, remark: None })
}

/// Each entry is a pair: the engine's name and what went wrong.
fn engine_failure(engines: &[Value]) -> Failure {
    let reasons: Vec<_> = engines.iter().map(|entry| format!("{}: {}", text(&entry[0]), text(&entry[1]))).collect();
    let detail = format!("its engines did not answer: {}", excerpt(&reasons.join(", "), 300));
    match detail.to_lowercase() {
        reasons if reasons.contains("captcha") || reasons.contains("access denied") => Failure::Blocked(detail),
        reasons if reasons.contains("too many requests") => Failure::RateLimited(detail),
        _ => Failure::Faulty(detail),
    }
}

#[cfg(test)]
mod tests {
    use super::url;

    #[test]
    fn the_base_may_be_the_search_page_or_a_host_named_search() {
        assert_eq!(url("https://a.test/x/search/", "q").unwrap().as_str(), "https://a.test/x/search?q=q&format=json");
        assert_eq!(url("http://search", "q").unwrap().as_str(), "http://search/search?q=q&format=json");
    }
}

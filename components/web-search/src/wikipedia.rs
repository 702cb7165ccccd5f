//! Wikipedia's full-text search, through the Action API.

use toolcrib_sdk::Value;
use toolcrib_web::{Error, Url, below, excerpt};

use crate::failure::Failure;
use crate::hit::{Found, Hit, text, without_markup};

pub const BASE_URL: &str = "https://en.wikipedia.org";
/// Wikipedia refuses a longer query.
const MAX_QUERY_CHARS: usize = 300;

pub fn url(base: &str, query: &str, limit: usize) -> Result<Url, Error> {
    let (query, limit) = (shortened(query), &limit.to_string());
    let parameters =
        [("action", "query"), ("list", "search"), ("format", "json"), ("srsearch", query), ("srlimit", limit)];
    below(base, "/w/api.php", &parameters)
}

/// Half a word would match nothing, and every word must match.
fn shortened(query: &str) -> &str {
    let Some((end, _)) = query.char_indices().nth(MAX_QUERY_CHARS) else { return query };
    query[..end].rsplit_once(' ').map_or(&query[..end], |(words, _)| words)
}

pub fn read(reply: &Value, base: &str, query: &str) -> Result<Found, Failure> {
    // The API reports its errors with status 200.
    if let Some(error) = reply.get("error") {
        let detail = excerpt(error["info"].as_str().or(error["code"].as_str()).unwrap_or("an unnamed error"), 200);
        return Err(match text(&error["code"]) {
            "ratelimited" => Failure::RateLimited(detail),
            _ => Failure::Faulty(detail),
        });
    }
    let mut found = Found::default();
    for page in reply["query"]["search"].as_array().ok_or_else(Failure::unexpected)? {
        let Some(title) = page["title"].as_str() else { continue };
        let url =
            below(base, &format!("/wiki/{}", title.replace('%', "%25").replace('\\', "%5C").replace(' ', "_")), &[])?;
        found.hits.push(Hit::new(title, url.as_str(), &without_markup(text(&page["snippet"]))));
    }
    found.remark = match reply["query"]["searchinfo"]["suggestion"].as_str() {
        _ if shortened(query) != query => Some(format!("It read only the query's first {MAX_QUERY_CHARS} characters.")),
        Some(spelling) => Some(format!("It suggests the spelling {:?}.", excerpt(spelling, MAX_QUERY_CHARS))),
        None => None,
    };
    Ok(found)
}

#[cfg(test)]
mod tests {
    use toolcrib_sdk::json;

    use super::*;

    #[test]
    fn any_title_makes_a_working_link() {
        let reply = json!({"query": {"search": [{"title": "AC/DC: 100% Café?"}]}});
        let hits = read(&reply, BASE_URL, "q").unwrap().hits;
        assert_eq!(hits[0].url, "https://en.wikipedia.org/wiki/AC/DC:_100%25_Caf%C3%A9%3F");
    }

    #[test]
    fn a_long_query_is_cut_between_words_or_characters() {
        assert_eq!(shortened(&"abcdef ".repeat(50)), "abcdef ".repeat(42).trim_end());
        assert_eq!(shortened(&"語".repeat(301)), "語".repeat(300));
    }
}

//! The services that can be asked, and the request that they share.

use std::time::Duration;

use toolcrib_sdk::{Value, data, serde_json};
use toolcrib_web::{Url, setting};

use crate::failure::Failure;
use crate::hit::Found;
use crate::{duckduckgo, searxng, wikipedia};

/// A page of results is well under a tenth of this.
const MAX_BODY_BYTES: usize = 4 << 20;
/// SearXNG waits a few seconds for its own engines; a source slower than this is not going to answer.
const MAX_PATIENCE: Duration = Duration::from_secs(10);

#[data]
#[derive(Clone, Copy, Debug, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    SearXng,
    DuckDuckGo,
    Wikipedia,
}

impl std::fmt::Display for Source {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::SearXng => "SearXNG",
            Self::DuckDuckGo => "DuckDuckGo",
            Self::Wikipedia => "Wikipedia",
        })
    }
}

impl Source {
    /// The sources in the order in which to ask them, each with its base URL.
    pub fn configured() -> Vec<(Self, String)> {
        let own = setting("SEARXNG_URL").map(|base| (Self::SearXng, base));
        let public = [
            (Self::DuckDuckGo, setting("DUCKDUCKGO_URL").unwrap_or_else(|| duckduckgo::BASE_URL.into())),
            (Self::Wikipedia, setting("WIKIPEDIA_URL").unwrap_or_else(|| wikipedia::BASE_URL.into())),
        ];
        own.into_iter().chain(public).collect()
    }

    pub fn ask(self, base: &str, query: &str, limit: usize, patience: Duration) -> Result<Found, Failure> {
        let get = |url| self.get_json(url, patience.min(MAX_PATIENCE));
        match self {
            Self::SearXng => searxng::read(&get(searxng::url(base, query)?)?),
            Self::DuckDuckGo => duckduckgo::read(&get(duckduckgo::url(base, query)?)?, query),
            Self::Wikipedia => wikipedia::read(&get(wikipedia::url(base, query, limit)?)?, base, query),
        }
    }

    fn get_json(self, url: Url, patience: Duration) -> Result<Value, Failure> {
        // SearXNG's bot filter turns away a request that does not accept HTML or name a language.
        // It also searches in that language.
        let language = setting("SEARCH_LANGUAGE").unwrap_or_else(|| "en, *;q=0.5".into());
        let headers = [("accept", "application/json, text/html;q=0.1"), ("accept-language", &language)];
        let (head, body) = toolcrib_web::get(url, &headers, patience)?;
        let body = if head.is_success() {
            body.whole(MAX_BODY_BYTES)?
        } else {
            body.whole(MAX_BODY_BYTES).unwrap_or_default()
        };
        let body = String::from_utf8_lossy(&body);
        // Neither the type nor the exact status counts: DuckDuckGo sends good JSON as a script, with 202.
        match serde_json::from_str(body.trim_start_matches('\u{FEFF}')) {
            Ok(reply @ Value::Object(_)) if head.is_success() => Ok(reply),
            _ => Err(Failure::of_response(&head, &body, self)),
        }
    }
}

//! `web_search`: asks each source in turn until one has results.

mod duckduckgo;
mod failure;
mod hit;
mod searxng;
mod source;
mod wikipedia;

use toolcrib_sdk::{Result, component, data, fail, tool};

use failure::Failure;
use hit::{Found, Hit};
use source::Source;

const DEFAULT_LIMIT: usize = 5;

#[data]
#[derive(Debug)]
struct Results {
    /// Which source answered.
    source: Source,
    /// The best first.
    results: Vec<Hit>,
    /// What became of the sources asked earlier, and what to do next.
    note: String,
}

/// Searches the web and returns titles, URLs and snippets, naming the source that answered: the operator's SearXNG
/// instance if there is one, else DuckDuckGo Instant Answers, else Wikipedia. The last two cover well-known topics, not
/// news, and do best with a few keywords. Read a result with fetch_url_text; use search_documents for the user's own
/// notes.
#[tool(title = "Search the web", read_only, open_world)]
fn web_search(
    /// What to look for.
    #[schemars(length(min = 1, max = 1000))]
    query: String,
    /// The most results to return. Default 5.
    #[schemars(range(min = 1, max = 10))]
    limit: Option<usize>,
) -> Result<Results> {
    let query = query.split_whitespace().collect::<Vec<_>>().join(" ");
    if query.is_empty() {
        fail!("`query` is blank. Give a few keywords.");
    }
    let limit = limit.unwrap_or(DEFAULT_LIMIT);
    let sources = Source::configured();
    let answers = sources.iter().enumerate().map(|(asked, (source, base))| {
        // A source that hangs must leave time for the ones after it.
        let patience = toolcrib_web::time_to_wait() / (sources.len() - asked) as u32;
        (*source, source.ask(base, &query, limit, patience))
    });
    first_with_results(answers, limit)
}

/// Takes no more of `answers` than it needs. "No results" is said only if every source said so.
fn first_with_results(
    answers: impl Iterator<Item = (Source, Result<Found, Failure>)>,
    limit: usize,
) -> Result<Results> {
    let (mut notes, mut any_failed) = (Vec::new(), false);
    for (source, answer) in answers {
        match answer.map(|found| (hit::tidy(found.hits, limit), found.remark)) {
            Ok((results, remark)) if results.is_empty() => {
                notes.push(format!("{source} had no match."));
                notes.extend(remark);
            }
            Ok((results, remark)) => {
                notes.push(format!("These results are from {source}."));
                notes.extend(remark);
                return Ok(Results { source, results, note: notes.join(" ") });
            }
            Err(failure) => {
                any_failed = true;
                notes.push(format!("{source} {failure}."));
            }
        }
    }
    let notes = notes.join(" ");
    if any_failed {
        fail!("The search could not be completed. {notes} Try again later, or use fetch_url_text on a known URL.");
    }
    let note = format!("No results. {notes} Try fewer or more general keywords.");
    Ok(Results { source: Source::Wikipedia, results: Vec::new(), note })
}

component! {
    tools: [web_search],
    grants: {
        "net": [duckduckgo::BASE_URL, wikipedia::BASE_URL],
        "settings": {
            "SEARXNG_URL": { "description": "Your SearXNG instance, which is then asked first", "endpoint": true },
            "DUCKDUCKGO_URL": { "description": "The base URL of DuckDuckGo's Instant Answer API", "endpoint": true },
            "WIKIPEDIA_URL": { "description": "The base URL of Wikipedia, such as https://de.wikipedia.org", "endpoint": true },
            "SEARCH_LANGUAGE": { "description": "The language that SearXNG searches in, such as de; English by default" },
            "USER_AGENT": { "description": "The User-Agent header; Wikipedia allows more searches if it holds your contact address" },
        },
    },
}

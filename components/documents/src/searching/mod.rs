//! `search_documents`.

mod results;
mod verdict;

use jiff::Timestamp;
use toolcrib_sdk::{Result, data, fail, files, tool};

use self::results::Match;
use self::verdict::Verdict;
use crate::background;
use crate::bindings::embeddings;
use crate::bindings::scheduler::Job;
use crate::document::parse_time;
use crate::reading::filter;
use crate::search::query::Query;
use crate::search::{Meaning, ranking};
use crate::store::{Scope, Store};
use crate::tags::{MAX_TAG_CHARS, MAX_TAGS};
use crate::writing::MAX_PATH_CHARS;

/// A long paragraph. The work of a search grows with every word.
const MAX_QUERY_CHARS: usize = 2_000;
const MAX_DATE_CHARS: usize = 64;
const DEFAULT_RESULTS: u32 = 5;

#[data]
pub struct Found {
    /// How many results follow.
    count: usize,
    /// One for each document, the best first.
    results: Vec<Match>,
    /// How many passages are not embedded yet, and are found by keywords alone. 0 if there is no model.
    pending: u64,
    /// How to use the results.
    note: String,
}

/// Searches the stored documents by keywords and, if there is a model, by meaning. Returns each document's best
/// passages, with source, page or heading, and date. Use it first for anything that the user may have saved or
/// imported; use get_document to read on, and search_files for workspace files that were not imported.
#[tool(read_only)]
pub fn search_documents(
    /// A question, or words of which any may match. A "quoted phrase" must be present, and `photosyn*` matches the
    /// start of a word. There are no other operators.
    #[schemars(length(max = MAX_QUERY_CHARS))]
    query: String,
    /// The most results to return. Default 5.
    #[schemars(range(min = 1, max = 20))]
    limit: Option<u32>,
    /// Only documents with all these tags.
    #[schemars(length(max = MAX_TAGS), inner(length(max = MAX_TAG_CHARS)))]
    tags: Option<Vec<String>>,
    /// Only what was imported from this file or folder.
    #[schemars(length(min = 1, max = MAX_PATH_CHARS))]
    source: Option<String>,
    /// Only what last changed at or after this ISO date or time.
    #[schemars(length(max = MAX_DATE_CHARS))]
    since: Option<String>,
    /// Only what last changed before it.
    #[schemars(length(max = MAX_DATE_CHARS))]
    before: Option<String>,
) -> Result<Found> {
    let (since, before) = (date("since", since)?, date("before", before)?);
    let store = Store::open()?;
    let mut warnings = Vec::from_iter(background::catch_up(&store).err().map(|error| error.message().to_owned()));
    let scope =
        Scope { tags: filter(&store, tags)?, source: known_source(&store, source)?, since, before, phrases: None };
    let (exact, limit) = (Query::parse(&query), limit.unwrap_or(DEFAULT_RESULTS));
    let (meaning, pending) = consult_model(&store, &query, &exact, &mut warnings)?;

    let (mut results, verdict) = store.snapshot(|| {
        let meaning = match &meaning {
            Some(meaning) if meaning.fits(&store)? => Some(meaning),
            _ => None,
        };
        let search =
            |query: &Query| results::read(&store, query, ranking::rank(&store, query, meaning, &scope, limit)?);
        let found = search(&exact)?;
        if let Some(guess) = found.is_empty().then(|| Query::parse_as_prefixes(&query)).filter(|it| *it != exact) {
            return search(&guess).map(|found| (found, None));
        }
        let verdict = Verdict::of(&exact, &found);
        Ok((found, Some(verdict)))
    })?;
    let verdict = if results.is_empty() { Verdict::Nothing } else { verdict.unwrap_or(Verdict::Guessed) };
    if verdict == Verdict::Nothing {
        results.clear();
    }
    for folder in store.followed()? {
        if let Some(problem) = folder.problem.filter(|_| results.iter().any(|it| it.shown.is_from(&folder.path))) {
            warnings.push(format!("What is from {} may be out of date: {problem}.", folder.path));
        }
    }
    let fitting = results::fitting(&results);
    if fitting < results.len() {
        warnings.push(format!("Only the best {fitting} of {} results fit this client.", results.len()));
        results.truncate(fitting);
    }
    let note = warnings.iter().fold(verdict.note().to_owned(), |note, warning| format!("{note} {warning}"));
    Ok(Found { count: results.len(), results: results.into_iter().map(|result| result.shown).collect(), pending, note })
}

/// The query's meaning, if a model should and can tell it, and how many passages wait for that model.
fn consult_model(
    store: &Store,
    text: &str,
    query: &Query,
    warnings: &mut Vec<String>,
) -> Result<(Option<Meaning>, u64)> {
    let unavailable = |reason: String| {
        format!("Only keywords were used, because the embedding model failed: {reason}. See `toolcrib model status`.")
    };
    let model = embeddings::current_model().unwrap_or_else(|reason| {
        warnings.push(unavailable(reason));
        None
    });
    let Some(model) = model else { return Ok((None, 0)) };
    let pending = store.pending(&model.id)?;
    if pending > 0 {
        background::wake(Job::Shared);
        warnings.push("Some passages (`pending`) are not embedded yet, and are found by keywords alone.".into());
    }
    let meaning = if query.is_literal { Ok(None) } else { Meaning::of(text, model) };
    Ok((meaning.map_err(|reason| warnings.push(unavailable(reason))).unwrap_or_default(), pending))
}

fn date(name: &str, text: Option<String>) -> Result<Option<Timestamp>> {
    let parse = |text: String| {
        parse_time(&text).ok_or(format!("`{name}` is not a date such as 2026-03-01 or 2026-03-01T09:30:00Z."))
    };
    Ok(text.map(parse).transpose()?)
}

/// A source that no document has is more likely a wrong guess than a real question.
fn known_source(store: &Store, source: Option<String>) -> Result<Option<String>> {
    let Some(source) = source else { return Ok(None) };
    let path = files::resolve(&source).to_string_lossy().into_owned();
    if !store.has_source(&path)? {
        fail!("No document was imported from {path}. Use a result's `source` or a folder above it, or leave it out.");
    }
    Ok(Some(path))
}

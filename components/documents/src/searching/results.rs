//! Turns ranked numbers into what a caller reads.

use std::path::Path;

use toolcrib_sdk::{Result, context, data, page, serde_json};

use crate::document::format_time;
use crate::passage;
use crate::search::query::Query;
use crate::search::ranking::Ranked;
use crate::search::snippet::Finder;
use crate::store::{Listed, Store, Summary};

/// The first results have this many passages, and the rest one, which keeps twenty results to about 45,000 characters.
const MAX_PASSAGES: usize = 3;
const FULL_RESULTS: usize = 5;

#[data]
pub struct Match {
    /// For get_document.
    id: String,
    /// The document's title.
    title: String,
    /// Relevance, up to 1. It compares only within one search.
    score: f64,
    /// The document's tags.
    tags: Vec<String>,
    /// The file that it was imported from.
    source: Option<String>,
    /// When it or its file last changed, in RFC 3339.
    updated_at: String,
    /// Up to three, the best first.
    passages: Vec<Passage>,
    /// A few sentences of the best passage. `…` marks where it was cut.
    snippet: String,
    /// Where the snippet begins, as get_document's `start`.
    start: usize,
}

#[data]
struct Passage {
    /// As it stands in the document.
    text: String,
    /// Where it begins, as get_document's `start`.
    start: usize,
    /// The headings above it.
    heading: Option<String>,
    /// Its page, slide, chapter or sheet, counted from 1.
    page: Option<u32>,
}

impl Match {
    pub fn is_from(&self, folder: &str) -> bool {
        self.source.as_ref().is_some_and(|source| Path::new(source).starts_with(folder))
    }

    /// For each passage, the texts that the index has for it.
    pub fn indexed_texts(&self) -> impl Iterator<Item = impl Iterator<Item = &str>> {
        self.passages.iter().map(|passage| {
            [&self.title, &passage.text].into_iter().chain(&passage.heading).chain(&self.tags).map(String::as_str)
        })
    }
}

pub struct Hit {
    pub shown: Match,
    pub closeness: Option<f64>,
}

pub fn read(store: &Store, query: &Query, ranked: Vec<Ranked>) -> Result<Vec<Hit>> {
    let (mut finder, mut hits) = (Finder::new(query), Vec::new());
    for (rank, Ranked { document, score, mut passages, closeness }) in ranked.into_iter().enumerate() {
        passages.truncate(if rank < FULL_RESULTS { MAX_PASSAGES } else { 1 });
        let Listed { summary, source, content } = store.numbered(document, passages.is_empty())?;
        let Summary { id, title, tags, updated_at, .. } = summary;
        let passages = match content {
            Some(content) => Vec::from_iter(passage_around_match(&title, &content, &mut finder)),
            None => store.passages(&passages)?,
        };
        let Some(best) = passages.first() else { continue };
        let mut snippet = finder.snippet(&best.text);
        if best.start > 0 && snippet.start == 0 {
            snippet.text.insert(0, '…');
        }
        let start = best.start + snippet.start;
        // The readers mark no pages in a file that has only one.
        let only_page = source.as_ref().filter(|source| source.to_lowercase().ends_with(".pdf")).map(|_| 1);
        let shown = |passage::Passage { text, start, heading, page }| Passage {
            text,
            start,
            heading,
            page: page.or(only_page),
        };
        let (passages, updated_at) = (passages.into_iter().map(shown).collect(), format_time(updated_at));
        let score = format!("{score:.3e}").parse()?;
        hits.push(Hit {
            shown: Match { id, title, score, tags, source, updated_at, passages, snippet: snippet.text, start },
            closeness,
        });
    }
    Ok(hits)
}

/// How many of the results the client has room for, and at least one.
pub fn fitting(hits: &[Hit]) -> usize {
    if context::page_size().is_none() {
        return hits.len();
    }
    let (mut used, room) = (0, page::room(usize::MAX));
    let fits = |hit: &&Hit| {
        used += serde_json::to_string(&hit.shown).map_or(0, |json| json.len());
        used <= room
    };
    hits.iter().take_while(fits).count().max(1)
}

/// For a document that matched only as a whole.
fn passage_around_match(title: &str, content: &str, finder: &mut Finder) -> Option<passage::Passage> {
    let position = content[..finder.best_match(content)].chars().count();
    let mut passages = passage::split(title, content);
    passages.truncate(passages.partition_point(|passage| passage.start <= position).max(1));
    passages.pop()
}

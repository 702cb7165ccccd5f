//! The tools that search for a document and read it.

use toolcrib_sdk::{Error, Result, context, data, fail, tool};

use crate::document::{Document, MAX_CONTENT_CHARS, MAX_ID_CHARS, PIECE_CHARS, format_time};
use crate::search::query::Query;
use crate::search::snippet::Finder;
use crate::store::{Excerpt, Store, Summary};
use crate::tags::{self, MAX_TAG_CHARS, MAX_TAGS};

/// A long paragraph. The work of a search grows with every word.
const MAX_QUERY_CHARS: usize = 2_000;
const DEFAULT_RESULTS: u32 = 5;

#[data]
pub struct Found {
    /// How many results follow.
    count: usize,
    /// The best match first.
    results: Vec<Match>,
    /// How to use the results.
    note: String,
}

#[data]
struct Match {
    /// For get_document.
    id: String,
    /// The document's title.
    title: String,
    /// BM25 relevance. Higher is better; it compares only within one search.
    score: f64,
    /// The document's tags.
    tags: Vec<String>,
    /// The passage that matches best. `…` marks where it was cut.
    snippet: String,
    /// Where the snippet begins, as get_document's `start`.
    start: usize,
}

/// Searches the stored documents by keywords or a plain question, and returns the best matches with
/// snippets. Use it first for anything that the user may have saved or imported; use get_document to read
/// a whole match, and search_files for workspace files that were not imported.
#[tool(read_only)]
pub fn search_documents(
    /// Words, of which any may match, regardless of case, accents and English endings. A "quoted phrase"
    /// must be present, and `photosyn*` matches the start of a word. There are no other operators.
    #[schemars(length(max = MAX_QUERY_CHARS))]
    query: String,
    /// The most results to return. Default 5.
    #[schemars(range(min = 1, max = 20))]
    limit: Option<u32>,
    /// Search only the documents that have all of these tags.
    #[schemars(length(max = MAX_TAGS), inner(length(max = MAX_TAG_CHARS)))]
    tags: Option<Vec<String>>,
) -> Result<Found> {
    let store = Store::open()?;
    let tags = filter(&store, tags)?;
    let limit = limit.unwrap_or(DEFAULT_RESULTS);
    let exact = Query::parse(&query);
    let mut results = matches(&store, &exact, &tags, limit)?;
    let mut note = "Answer from these results and name the documents that you used. If a snippet is not enough, \
        read on with get_document. If they do not hold the answer, say so.";
    if results.is_empty() {
        let guess = Query::parse_as_prefixes(&query);
        if guess != exact {
            results = matches(&store, &guess, &tags, limit)?;
        }
        note = match results.is_empty() {
            true => {
                "No stored document matches. Try other words, or say that nothing was found; do not make up an answer."
            }
            false => {
                "No document has these exact words; these have words that start with them. Answer from them \
                if they fit, and otherwise say that nothing was found."
            }
        };
    }
    Ok(Found { count: results.len(), results, note: note.into() })
}

fn matches(store: &Store, query: &Query, tags: &[String], limit: u32) -> Result<Vec<Match>> {
    if query.is_empty() {
        return Ok(Vec::new());
    }
    let mut finder = Finder::new(query);
    let mut matches = Vec::new();
    for hit in store.search(&query.expression(), tags, limit)? {
        let Summary { id, title, tags, .. } = hit.summary;
        let content = match hit.content {
            None => store.get(&id)?.map(|document| document.content),
            content => content,
        };
        // Another server may just have deleted it.
        let Some(content) = content else { continue };
        let snippet = finder.snippet(&content);
        // Significant digits, not decimals: a word that most documents have scores about 0.000001.
        let score = format!("{:.3e}", hit.score).parse()?;
        matches.push(Match { id, title, score, tags, snippet: snippet.text, start: snippet.start });
    }
    Ok(matches)
}

#[data]
pub struct Piece {
    /// The document's id.
    id: String,
    /// The document's title.
    title: String,
    /// The document's tags.
    tags: Vec<String>,
    /// The text, from `start`.
    content: String,
    /// When it was added, in RFC 3339.
    created_at: String,
    /// When it last changed, in RFC 3339.
    updated_at: String,
    /// The file that it was imported from.
    source: Option<String>,
    /// Where this piece begins, in characters.
    start: usize,
    /// The length of the whole text.
    total_chars: usize,
    /// The `start` of the next piece. Absent at the end.
    next_start: Option<usize>,
    /// How to continue.
    note: Option<String>,
}

/// Reads one stored document by its id, in pieces of 50,000 characters. Ids come from search_documents
/// and list_documents. For a file in the workspace use read_file.
#[tool(read_only)]
pub fn get_document(
    /// The document's id.
    #[schemars(length(min = 1, max = MAX_ID_CHARS))]
    document_id: String,
    /// The character to begin at: an earlier `next_start`, or a search result's `start`. Default 0.
    #[schemars(range(min = 0, max = MAX_CONTENT_CHARS))]
    start: Option<usize>,
) -> Result<Piece> {
    let (store, id, start) = (Store::open()?, document_id.trim(), start.unwrap_or(0));
    let found = if context::is_nested() { whole_from(&store, id, start)? } else { store.excerpt(id, start)? };
    let Excerpt { summary, source, text, total_chars } = found.ok_or_else(|| unknown_id(&document_id))?;
    if start > total_chars {
        fail!("`start` is {start}, but the document has only {total_chars} characters.");
    }
    let next_start = Some(start + PIECE_CHARS).filter(|next| *next < total_chars && !context::is_nested());
    Ok(Piece {
        id: summary.id,
        title: summary.title,
        tags: summary.tags,
        content: text,
        created_at: format_time(summary.created_at),
        updated_at: format_time(summary.updated_at),
        source,
        start,
        total_chars,
        next_start,
        note: next_start.map(|next| format!("There is more. Call get_document again with start={next}.")),
    })
}

/// All of a document from the character `start`, for a script.
fn whole_from(store: &Store, id: &str, start: usize) -> Result<Option<Excerpt>> {
    Ok(store.get(id)?.map(|Document { id, title, tags, content, created_at, updated_at, origin, .. }| Excerpt {
        summary: Summary { id, title, tags, created_at, updated_at },
        source: origin.path,
        text: content.chars().skip(start).collect(),
        total_chars: content.chars().count(),
    }))
}

/// The tags to filter by. One that no document has is more likely a wrong guess than a real question.
pub fn filter(store: &Store, tags: Option<Vec<String>>) -> Result<Vec<String>> {
    let tags = tags::clean(tags.iter().flatten()).map_err(|problem| format!("`tags` {problem}."))?;
    for tag in &tags {
        if !store.has_tag(tag)? {
            return Err(tags::explain_unknown(tag, store.known_tags()?).into());
        }
    }
    Ok(tags)
}

pub fn unknown_id(id: &str) -> Error {
    format!("No document has the id \"{id}\". Find the id with search_documents or list_documents.").into()
}

//! `get_document`, and the checks that the reading tools share.

use toolcrib_sdk::{Error, Result, context, data, fail, page, tool};

use crate::document::{Document, MAX_CONTENT_CHARS, MAX_ID_CHARS, PIECE_CHARS, format_time};
use crate::store::{Excerpt, Store, Summary};
use crate::tags;

/// Leaves most of a piece for what follows `start`.
const MAX_LEAD_CHARS: usize = 20_000;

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

/// Reads one stored document by its id, in pieces, or a short stretch around a passage. Ids come from search_documents
/// and list_documents. For a file in the workspace use read_file.
#[tool(read_only)]
pub fn get_document(
    /// The document's id.
    #[schemars(length(min = 1, max = MAX_ID_CHARS))]
    document_id: String,
    /// The character to begin at: an earlier `next_start`, or a passage's `start`. Default 0.
    #[schemars(range(min = 0, max = MAX_CONTENT_CHARS))]
    start: Option<usize>,
    /// The most characters to read from `start`.
    #[schemars(range(min = 1, max = PIECE_CHARS))]
    length: Option<usize>,
    /// Also read this many characters before `start`. Default 0.
    #[schemars(range(min = 0, max = MAX_LEAD_CHARS))]
    before: Option<usize>,
) -> Result<Piece> {
    let (store, id, asked) = (Store::open()?, document_id.trim(), start.unwrap_or(0));
    let start = asked.saturating_sub(before.unwrap_or(0));
    let found = if context::is_nested() { whole_from(&store, id, start)? } else { store.excerpt(id, start)? };
    let Excerpt { summary, source, mut text, total_chars } = found.ok_or_else(|| unknown_id(&document_id))?;
    if asked > total_chars {
        fail!("`start` is {asked}, but the document has only {total_chars} characters.");
    }
    let whole = if context::is_nested() { total_chars } else { PIECE_CHARS };
    let read = page::room(length.map_or(whole, |length| whole.min(asked - start + length)));
    if read < whole {
        text = text.chars().take(read).collect();
    }
    let next_start = Some(start + read).filter(|next| *next < total_chars);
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

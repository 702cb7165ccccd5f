//! `list_documents`.

use toolcrib_sdk::page::room;
use toolcrib_sdk::{Result, context, data, tool};

use crate::background;
use crate::document::{MAX_ID_CHARS, PIECE_CHARS, format_time};
use crate::reading::filter;
use crate::store::{Cursor, Extent, Listed, Store, Summary};
use crate::tags::{MAX_TAG_CHARS, MAX_TAGS};

const DEFAULT_PAGE: u32 = 20;
/// The field names and dates of one listed document.
const OVERHEAD_CHARS: usize = 140;
/// With its title and tags, such a text still fits in one piece.
const MAX_CONTENT_BYTES: usize = 40_000;

#[data]
pub struct Page {
    /// How many documents there are with these tags, on all pages.
    total: i64,
    /// The newest first.
    documents: Vec<Item>,
    /// The `cursor` of the next page. Absent on the last.
    next_cursor: Option<String>,
    /// The folders that the store mirrors, on the first page.
    followed: Option<Vec<Folder>>,
}

#[data]
struct Folder {
    /// For import_documents.
    path: String,
    /// Why it cannot be read now. Its documents are kept.
    problem: Option<String>,
}

#[data]
struct Item {
    /// For get_document.
    id: String,
    /// The document's title.
    title: String,
    /// The document's tags.
    tags: Vec<String>,
    /// When it was added, in RFC 3339.
    created_at: String,
    /// When it last changed, in RFC 3339.
    updated_at: String,
    /// The file that it was imported from.
    source: Option<String>,
    /// The whole text, if it was asked for and is not too long.
    content: Option<String>,
}

/// Lists the stored documents, newest first. Use it to browse or count them; use search_documents to find
/// one by what it says.
#[tool(read_only)]
pub fn list_documents(
    /// The most documents on a page. Default 20.
    #[schemars(range(min = 1, max = 200))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    #[schemars(length(min = 1, max = MAX_ID_CHARS + 24))]
    cursor: Option<String>,
    /// Only documents with all these tags.
    #[schemars(length(max = MAX_TAGS), inner(length(max = MAX_TAG_CHARS)))]
    tags: Option<Vec<String>>,
    /// Also return each text that is short enough.
    include_content: Option<bool>,
) -> Result<Page> {
    const BAD_CURSOR: &str = "`cursor` is not a `next_cursor` from list_documents. Leave it out to start again.";
    let after = cursor.map(|cursor| Cursor::parse(&cursor).ok_or(BAD_CURSOR)).transpose()?;
    let store = Store::open()?;
    let mut followed = Vec::new();
    if after.is_none() {
        if let Err(error) = background::catch_up(&store) {
            context::log(context::Level::Warning, error.message());
        }
        followed.extend(store.followed()?.into_iter().map(|it| Folder { path: it.path, problem: it.problem }));
    }
    let tags = filter(&store, tags)?;
    let extent = Extent {
        documents: limit.unwrap_or(DEFAULT_PAGE),
        bytes: if context::is_nested() { u32::MAX } else { PIECE_CHARS as u32 },
        content_bytes: if include_content == Some(true) { room(MAX_CONTENT_BYTES) as u32 } else { 0 },
    };
    let (mut page, more) = store.list(&tags, after.as_ref(), extent)?;
    let fetched = page.len();
    if !context::is_nested() {
        page.truncate(fitting_in_a_piece(&page).max(1));
    }
    let next_cursor = page.last().filter(|_| more || page.len() < fetched).map(|last| Cursor::after(&last.summary));
    let (documents, followed) = (page.into_iter().map(item).collect(), Some(followed).filter(|all| !all.is_empty()));
    Ok(Page { total: store.count(&tags)?, documents, next_cursor, followed })
}

fn item(Listed { summary, source, content }: Listed) -> Item {
    let Summary { id, title, tags, created_at, updated_at } = summary;
    Item { id, title, tags, created_at: format_time(created_at), updated_at: format_time(updated_at), source, content }
}

fn fitting_in_a_piece(page: &[Listed]) -> usize {
    let (mut chars, room) = (0, room(PIECE_CHARS));
    let fits = |Listed { summary, source, content }: &&Listed| {
        let texts = summary.tags.iter().chain([&summary.id, &summary.title]).chain(source).chain(content);
        chars += OVERHEAD_CHARS + texts.map(|text| text.chars().count()).sum::<usize>();
        chars <= room
    };
    page.iter().take_while(fits).count()
}

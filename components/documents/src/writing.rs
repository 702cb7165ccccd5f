//! The tools that change the store.

use toolcrib_sdk::{Result, data, fail, files, tool};

use crate::background::request_embedding;
use crate::document::{self, Document, MAX_CONTENT_CHARS, MAX_ID_CHARS, MAX_TITLE_CHARS, Origin};
use crate::import::{self, Report};
use crate::reading::unknown_id;
use crate::search::terms::Analyzer;
use crate::store::{Store, Terms};
use crate::tags::{self, MAX_TAG_CHARS, MAX_TAGS};

/// Linux's limit.
pub const MAX_PATH_CHARS: usize = 4_096;

#[data]
pub struct Saved {
    /// For get_document, update_document and delete_document.
    id: String,
    /// The title, as stored.
    title: String,
    /// The tags, as stored.
    tags: Vec<String>,
}

impl Saved {
    fn of(document: &Document) -> Self {
        Self { id: document.id.clone(), title: document.title.clone(), tags: document.tags.clone() }
    }
}

/// Saves a note, fact or text for good, so that search_documents finds it in any later conversation. Use
/// update_document to change one that is already stored, and import_documents for files.
#[tool]
pub fn add_document(
    /// The text.
    #[schemars(length(min = 1, max = MAX_CONTENT_CHARS))]
    content: String,
    /// A short title. Default: the first line.
    #[schemars(length(max = MAX_TITLE_CHARS))]
    title: Option<String>,
    /// Labels to filter and search by.
    #[schemars(length(max = MAX_TAGS), inner(length(max = MAX_TAG_CHARS)))]
    tags: Option<Vec<String>>,
) -> Result<Saved> {
    check_content(&content)?;
    let tags = clean_tags(&tags.unwrap_or_default())?;
    let title = title.as_deref().and_then(document::clean_title);
    let (untitled, title) = (title.is_none(), title.unwrap_or_else(|| document::derive_title(&content)));
    let (store, now) = (Store::open()?, document::now());
    let (id, origin) = (store.new_id()?, Origin::default());
    let document = Document { id, title, untitled, tags, content, created_at: now, updated_at: now, origin };
    let (saved, terms) = (Saved::of(&document), Terms::of(&document, &mut Analyzer::default()));
    store.transaction(|| store.insert(document, terms))?;
    request_embedding(&store);
    Ok(saved)
}

/// Replaces a stored document's content, title or tags, and keeps whatever is left out. To add to the
/// text, read it with get_document and send the whole. Use add_document for something new.
#[tool(destructive, idempotent)]
pub fn update_document(
    /// The document's id.
    #[schemars(length(min = 1, max = MAX_ID_CHARS))]
    document_id: String,
    /// The whole new text.
    #[schemars(length(max = MAX_CONTENT_CHARS))]
    content: Option<String>,
    /// The new title.
    #[schemars(length(max = MAX_TITLE_CHARS))]
    title: Option<String>,
    /// All the tags that it should have. An empty list removes them.
    #[schemars(length(max = MAX_TAGS), inner(length(max = MAX_TAG_CHARS)))]
    tags: Option<Vec<String>>,
) -> Result<Saved> {
    let title = title.as_deref().and_then(document::clean_title);
    if content.is_none() && title.is_none() && tags.is_none() {
        fail!("There is nothing to change. Give at least one of `content`, `title` and `tags`.");
    }
    content.as_deref().map(check_content).transpose()?;
    let tags = tags.as_deref().map(clean_tags).transpose()?;
    let store = Store::open()?;
    let saved = store.transaction(|| {
        let old = store.get(document_id.trim())?.ok_or_else(|| unknown_id(&document_id))?;
        let (content, untitled) = (content.unwrap_or(old.content), old.untitled && title.is_none());
        let new = Document {
            title: if untitled { document::derive_title(&content) } else { title.unwrap_or(old.title) },
            untitled,
            content,
            tags: tags.unwrap_or(old.tags),
            updated_at: document::now(),
            ..old
        };
        let (saved, terms) = (Saved::of(&new), Terms::of(&new, &mut Analyzer::default()));
        store.replace(new, terms)?;
        Ok(saved)
    })?;
    request_embedding(&store);
    Ok(saved)
}

#[data]
pub struct Deleted {
    /// The id that the document had.
    id: String,
    /// The title that it had.
    title: String,
}

/// Removes a stored document. A file that it was imported from is not touched. Use
/// update_document to correct one instead.
#[tool(destructive, idempotent)]
pub fn delete_document(
    /// The document's id.
    #[schemars(length(min = 1, max = MAX_ID_CHARS))]
    document_id: String,
) -> Result<Deleted> {
    let (store, id) = (Store::open()?, document_id.trim());
    let title = store.transaction(|| store.delete(id))?.ok_or_else(|| unknown_id(id))?;
    Ok(Deleted { id: id.into(), title })
}

/// Makes a workspace file or folder searchable with search_documents: Markdown, text, HTML, the documents that
/// read_file reads, and JSON or JSON Lines records with `title`, `content` or `text`, and `id`. Importing again
/// updates, and never duplicates. If `complete` is false or the call is cut off, call again to resume. Use add_document
/// for text that is not in a file.
///
/// A document may have 5,000,000 characters.
#[tool(destructive, idempotent)]
pub fn import_documents(
    /// A file or folder. Hidden files and node_modules are skipped.
    #[schemars(length(min = 1, max = MAX_PATH_CHARS))]
    path: String,
    /// Tags to add to every imported document.
    #[schemars(length(max = MAX_TAGS), inner(length(max = MAX_TAG_CHARS)))]
    tags: Option<Vec<String>>,
    /// True: keep mirroring this folder's changes. False: stop, and keep its documents. Default: import once.
    follow: Option<bool>,
) -> Result<Report> {
    let (store, tags) = (Store::open()?, clean_tags(&tags.unwrap_or_default())?);
    let report = import::run(&store, &files::resolve(&path), tags, follow);
    request_embedding(&store);
    report
}

fn check_content(content: &str) -> Result<()> {
    Ok(document::check_content(content).map_err(|problem| format!("`content` {problem}."))?)
}

fn clean_tags(tags: &[String]) -> Result<Vec<String>> {
    Ok(tags::clean(tags).map_err(|problem| format!("`tags` {problem}."))?)
}

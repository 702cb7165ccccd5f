//! Changes. Each touches several tables, so call them inside [`Store::transaction`].

use toolcrib_sdk::{Result, json};

use super::parts::MIN_SPLIT_BYTES;
use super::{DAMAGED, Store};
use crate::document::Document;
use crate::search::terms::Analyzer;
use crate::tags;

/// A document's title and content as the index takes them. They are made apart from the
/// write, so that other servers can have the lock meanwhile.
pub struct Terms {
    title: String,
    content: String,
}

impl Terms {
    pub fn of(document: &Document, analyzer: &mut Analyzer) -> Self {
        Self { title: analyzer.terms(&document.title), content: analyzer.terms(&document.content) }
    }
}

impl Store {
    /// Random, so that one store's export cannot overwrite another store's documents.
    pub fn new_id(&self) -> Result<String> {
        self.row("SELECT 'doc-' || lower(hex(randomblob(6)))", [])?.ok_or(DAMAGED)?.text()
    }

    /// Adds a document whose id is not in use.
    pub fn insert(&self, document: Document, terms: Terms) -> Result<()> {
        self.insert_as(None, document, terms)
    }

    /// Stores a document in place of the one with its id.
    pub fn replace(&self, document: Document, terms: Terms) -> Result<()> {
        self.undoably(&document.id.clone(), || {
            // FTS5 writes a new segment whenever row numbers go backwards, so keep the old one.
            let number = self.remove(&document.id)?.map(|(number, _)| number);
            self.insert_as(number, document, terms)
        })
    }

    /// Removes a document and returns its title, if there is one with this id.
    pub fn delete(&self, id: &str) -> Result<Option<String>> {
        self.undoably(id, || Ok(self.remove(id)?.map(|(_, title)| title)))
    }

    /// Runs `change`, and gives the host's journal the document as it was before and after.
    fn undoably<T>(&self, id: &str, change: impl FnOnce() -> Result<T>) -> Result<T> {
        const RECORD: &str = "SELECT value FROM toolcrib_records WHERE key = ?1";
        self.create_additions()?;
        let Some(mut old) = self.row(&format!("SELECT title, ({RECORD}) FROM documents WHERE id = ?1"), [id.into()])?
        else {
            return change();
        };
        let (label, before) = (format!("document {id} \"{}\"", old.text()?), old.text()?);
        let outcome = change()?;
        self.row(
            &format!("SELECT toolcrib_journal(?1, ?2, ?3, ({RECORD}))"),
            [id.into(), label.into(), before.into()],
        )?;
        Ok(outcome)
    }

    fn insert_as(&self, number: Option<i64>, document: Document, terms: Terms) -> Result<()> {
        let Document { id, title, untitled, tags, content, created_at, updated_at, origin } = document;
        let long_content = (content.len() >= MIN_SPLIT_BYTES).then(|| content.clone());
        let values = [
            number.into(),
            id.into(),
            title.into(),
            untitled.into(),
            json!(tags).to_string().into(),
            created_at.as_microsecond().into(),
            updated_at.as_microsecond().into(),
            origin.path.into(),
            origin.position.into(),
            origin.digest.into(),
            json!(origin.tags).to_string().into(),
            (content.len() as i64).into(),
            content.into(),
        ];
        let number =
            self.0.execute("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)?.last_row_id;
        let tag_terms = Analyzer::default().terms(&tags.join(" "));
        let values = [number.into(), terms.title.into(), tag_terms.into(), terms.content.into()];
        self.0.execute("INSERT INTO search (rowid, title, tags, content) VALUES (?, ?, ?, ?)", values)?;
        for tag in &tags {
            self.0.execute("INSERT INTO tags VALUES (?, ?)", [tags::key(tag).into(), number.into()])?;
        }
        long_content.map_or(Ok(()), |content| self.insert_parts(number, &content))
    }

    fn remove(&self, id: &str) -> Result<Option<(i64, String)>> {
        let Some(mut row) = self.row("SELECT number, title, tags FROM documents WHERE id = ?", [id.into()])? else {
            return Ok(None);
        };
        let (number, title) = (row.integer()?, row.text()?);
        for tag in row.tags()? {
            self.0
                .execute("DELETE FROM tags WHERE tag = ? AND document = ?", [tags::key(&tag).into(), number.into()])?;
        }
        self.0.execute("DELETE FROM search WHERE rowid = ?", [number.into()])?;
        self.0.execute("DELETE FROM documents WHERE number = ?", [number.into()])?;
        Ok(Some((number, title)))
    }
}

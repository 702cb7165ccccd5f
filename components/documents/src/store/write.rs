//! Changes. Each touches several tables, so call them inside [`Store::transaction`].

use toolcrib_sdk::{Result, json};

use super::parts::MIN_SPLIT_BYTES;
use super::passages::{self, Analyzed};
use super::{DAMAGED, Store};
use crate::document::Document;
use crate::search::terms::Analyzer;
use crate::tags;

/// A document's title and content as the index takes them. They are made apart from the
/// write, so that other servers can have the lock meanwhile.
pub struct Terms {
    title: String,
    content: String,
    passages: Vec<Analyzed>,
}

impl Terms {
    pub fn of(document: &Document, analyzer: &mut Analyzer) -> Self {
        let Document { title, content, .. } = document;
        let passages = passages::analyze(title, content, analyzer);
        Self { title: analyzer.terms(title), content: analyzer.terms(content), passages }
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
        self.undoably(id, || {
            let Some((number, title)) = self.remove(id)? else { return Ok(None) };
            self.index(number, ["", ""], Vec::new())?;
            Ok(Some(title))
        })
    }

    /// Runs `changes`, which go into the journal only if they are `undoable`.
    pub fn with_journal<T>(&self, undoable: bool, changes: impl FnOnce() -> T) -> T {
        let earlier = self.undoable.replace(undoable);
        let outcome = changes();
        self.undoable.set(earlier);
        outcome
    }

    /// Runs `change`, and gives the host's journal the document as it was before and after.
    fn undoably<T>(&self, id: &str, change: impl FnOnce() -> Result<T>) -> Result<T> {
        const RECORD: &str = "SELECT value FROM toolcrib_records WHERE key = ?1";
        if !self.undoable.get() {
            return change();
        }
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
        // With a trigger, a plain INSERT takes a savepoint, at which FTS5 would write a segment for each document.
        let sql = "INSERT OR FAIL INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let number = self.database.execute(sql, values)?.last_row_id;
        let tag_terms = Analyzer::default().terms(&tags.join(" "));
        self.index(number, [&terms.title, &tag_terms], terms.passages)?;
        let values = [number.into(), terms.title.into(), tag_terms.into(), terms.content.into()];
        self.database.execute("INSERT INTO search (rowid, title, tags, content) VALUES (?, ?, ?, ?)", values)?;
        for tag in &tags {
            self.database.execute("INSERT INTO tags VALUES (?, ?)", [tags::key(tag).into(), number.into()])?;
        }
        long_content.map_or(Ok(()), |content| self.insert_parts(number, &content))
    }

    fn remove(&self, id: &str) -> Result<Option<(i64, String)>> {
        let Some(mut row) = self.row("SELECT number, title, tags FROM documents WHERE id = ?", [id.into()])? else {
            return Ok(None);
        };
        let (number, title) = (row.integer()?, row.text()?);
        for tag in row.tags()? {
            self.database
                .execute("DELETE FROM tags WHERE tag = ? AND document = ?", [tags::key(&tag).into(), number.into()])?;
        }
        self.database.execute("DELETE FROM search WHERE rowid = ?", [number.into()])?;
        self.database.execute("DELETE FROM documents WHERE number = ?", [number.into()])?;
        Ok(Some((number, title)))
    }
}

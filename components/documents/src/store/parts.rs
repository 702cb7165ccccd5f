//! Reads a part of a document's content in time that does not depend on its length.

use toolcrib_sdk::Result;

use super::Store;
use super::read::{SUMMARY, Summary};
use crate::document::{self, PIECE_CHARS};

/// Shorter content is read whole, and is not stored twice.
pub(super) const MIN_SPLIT_BYTES: usize = 200_000;

/// A document with up to [`PIECE_CHARS`] characters of its content.
pub struct Excerpt {
    pub summary: Summary,
    pub source: Option<String>,
    pub text: String,
    pub total_chars: usize,
}

impl Store {
    /// The document's content from the character `start`.
    pub fn excerpt(&self, id: &str, start: usize) -> Result<Option<Excerpt>> {
        if let Some(excerpt) = self.excerpt_from_parts(id, start)? {
            return Ok(Some(excerpt));
        }
        let sql = format!("SELECT {SUMMARY}, origin_path, content FROM documents WHERE id = ?");
        let Some(mut row) = self.row(&sql, [id.into()])? else { return Ok(None) };
        let (summary, source, content) = (row.summary()?, row.optional_text(), row.text()?);
        let total_chars = content.chars().count();
        if content.len() >= MIN_SPLIT_BYTES && (1..total_chars).contains(&start) {
            // An earlier release stored it. If the store is full, busy or read-only, reading only stays slow.
            let _ = self.local_transaction(|| self.split_stored(id));
        }
        Ok(Some(Excerpt { summary, source, text: document::piece(&content, start).0.into(), total_chars }))
    }

    fn excerpt_from_parts(&self, id: &str, start: usize) -> Result<Option<Excerpt>> {
        if !self.has_additions()? {
            return Ok(None);
        }
        let sql = format!(
            "SELECT {SUMMARY}, origin_path, total_chars, text FROM documents JOIN content_parts ON document = number
             WHERE id = ? AND start > ? AND start < ? ORDER BY start"
        );
        let (at, length) = (start as i64, PIECE_CHARS as i64);
        let mut found: Option<Excerpt> = None;
        for mut row in self.rows(&sql, [id.into(), (at - length).into(), (at + length).into()])? {
            let (summary, source, total_chars) = (row.summary()?, row.optional_text(), row.integer()? as usize);
            found.get_or_insert(Excerpt { summary, source, text: String::new(), total_chars }).text += &row.text()?;
        }
        Ok(found.map(|found| Excerpt { text: document::piece(&found.text, start % PIECE_CHARS).0.into(), ..found }))
    }

    fn split_stored(&self, id: &str) -> Result<()> {
        let Some(mut row) = self.row("SELECT number, content FROM documents WHERE id = ?", [id.into()])? else {
            return Ok(());
        };
        self.insert_parts(row.integer()?, &row.text()?)
    }

    pub(super) fn insert_parts(&self, number: i64, mut content: &str) -> Result<()> {
        self.create_additions()?;
        let total_chars = content.chars().count() as i64;
        for start in (0..total_chars).step_by(PIECE_CHARS) {
            let (part, _) = document::piece(content, 0);
            content = &content[part.len()..];
            let values = [number.into(), start.into(), total_chars.into(), part.into()];
            self.database.execute("INSERT OR REPLACE INTO content_parts VALUES (?, ?, ?, ?)", values)?;
        }
        Ok(())
    }
}

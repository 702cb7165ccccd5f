//! Getting and listing.

use jiff::Timestamp;
use toolcrib_sdk::Result;
use toolcrib_sdk::database::{Parameters, Value, Window};

use super::{DAMAGED, Row, Store};
use crate::document::{Document, Origin};
use crate::tags;

/// Bounds the error for an unknown tag in a store that has a tag for every document.
const MAX_KNOWN_TAGS: i64 = 10_000;

/// A document without its content.
pub struct Summary {
    pub id: String,
    pub title: String,
    pub tags: Vec<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

pub(super) const SUMMARY: &str = "id, title, tags, created_at, updated_at";

/// A document in a list.
pub struct Listed {
    pub summary: Summary,
    pub source: Option<String>,
    pub content: Option<String>,
}

/// How much of the list to read.
pub struct Extent {
    pub documents: u32,
    /// No document is added once those before it have this size.
    pub bytes: u32,
    /// Content of up to this size is included.
    pub content_bytes: u32,
}

/// A place in the list. It stays valid while documents come and go.
pub struct Cursor {
    created_at: i64,
    id: String,
}

impl Cursor {
    pub fn after(last: &Summary) -> String {
        format!("{}:{}", last.created_at.as_microsecond(), last.id)
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (created_at, id) = text.split_once(':')?;
        Some(Self { created_at: created_at.parse().ok()?, id: id.into() })
    }
}

impl Row {
    pub(super) fn summary(&mut self) -> Result<Summary> {
        let (id, title, tags) = (self.text()?, self.text()?, self.tags()?);
        Ok(Summary { id, title, tags, created_at: self.time()?, updated_at: self.time()? })
    }
}

impl Store {
    pub fn get(&self, id: &str) -> Result<Option<Document>> {
        let origin = "origin_path, origin_position, origin_digest, origin_tags";
        let sql = format!("SELECT {SUMMARY}, {origin}, untitled, content FROM documents WHERE id = ?");
        let Some(mut row) = self.row(&sql, [id.into()])? else { return Ok(None) };
        let Summary { id, title, tags, created_at, updated_at } = row.summary()?;
        let (path, position, digest) = (row.optional_text(), row.optional_integer(), row.optional_integer());
        let origin = Origin { path, position, digest, tags: row.tags()? };
        let untitled = row.integer()? != 0;
        Ok(Some(Document { id, title, untitled, tags, content: row.text()?, created_at, updated_at, origin }))
    }

    /// How many documents have all of `tags`.
    pub fn count(&self, tags: &[String]) -> Result<i64> {
        let (filter, parameters) = having_tags(tags);
        let filter = filter.strip_prefix(" AND").map(|filter| format!("WHERE{filter}")).unwrap_or_default();
        self.row(&format!("SELECT count(*) FROM documents {filter}"), parameters)?
            .map_or(Ok(0), |mut row| row.integer())
    }

    /// Documents that have all of `tags`, newest first, and whether more follow.
    pub fn list(&self, tags: &[String], after: Option<&Cursor>, extent: Extent) -> Result<(Vec<Listed>, bool)> {
        let (created_at, id) = after.map_or((i64::MAX, ""), |after| (after.created_at, &after.id));
        let (filter, tags) = having_tags(tags);
        let sql = format!(
            "SELECT {SUMMARY}, origin_path, CASE WHEN content_bytes <= ? THEN content END
             FROM documents WHERE (created_at, id) < (?, ?){filter} ORDER BY created_at DESC, id DESC"
        );
        let parameters = [vec![extent.content_bytes.into(), created_at.into(), id.into()], tags].concat();
        let window = Window { skip: 0, max_rows: extent.documents, max_bytes: extent.bytes };
        let found = self.database.page(&sql, &Parameters::Positional(parameters), window)?;
        let listed = found.rows.into_iter().map(|values| {
            let mut row = Row(values.into_iter());
            Ok(Listed { summary: row.summary()?, source: row.optional_text(), content: row.optional_text() })
        });
        Ok((listed.collect::<Result<_>>()?, found.more))
    }

    /// A document by the number that a search gave.
    pub fn numbered(&self, number: i64, with_content: bool) -> Result<Listed> {
        let sql =
            format!("SELECT {SUMMARY}, origin_path, CASE WHEN ? THEN content END FROM documents WHERE number = ?");
        let mut row = self.row(&sql, [with_content.into(), number.into()])?.ok_or(DAMAGED)?;
        Ok(Listed { summary: row.summary()?, source: row.optional_text(), content: row.optional_text() })
    }

    pub fn ids_starting_with(&self, start: &str, limit: u32) -> Result<Vec<String>> {
        let sql = "SELECT id FROM documents WHERE id >= ? AND id < ? ORDER BY id LIMIT ?";
        let beyond = format!("{start}{}", char::MAX);
        self.rows(sql, [start.into(), beyond.into(), limit.into()])?.map(|mut row| row.text()).collect()
    }

    pub fn has_tag(&self, tag: &str) -> Result<bool> {
        Ok(self.row("SELECT 1 FROM tags WHERE tag = ? LIMIT 1", [tags::key(tag).into()])?.is_some())
    }

    /// The tags in use, the most used first.
    pub fn known_tags(&self) -> Result<Vec<String>> {
        let sql = "SELECT tag FROM tags GROUP BY tag ORDER BY count(*) DESC, tag LIMIT ?";
        self.rows(sql, [MAX_KNOWN_TAGS.into()])?.map(|mut row| row.text()).collect()
    }
}

/// Conditions to append to a WHERE clause, and their parameters.
fn having_tags(tags: &[String]) -> (String, Vec<Value>) {
    let condition = " AND EXISTS (SELECT 1 FROM tags WHERE tag = ? AND document = number)";
    (condition.repeat(tags.len()), tags.iter().map(|tag| tags::key(tag).into()).collect())
}

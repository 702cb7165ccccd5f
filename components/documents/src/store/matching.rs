//! Ranks passages and whole documents by keywords, among the documents that a search may return.

use std::collections::HashSet;

use jiff::Timestamp;
use toolcrib_sdk::database::Value;
use toolcrib_sdk::{Result, json};

use super::Store;
use super::passages::PLACE_BITS;
use crate::tags;

/// Which documents a search may return.
#[derive(Clone, Default)]
pub struct Scope {
    pub tags: Vec<String>,
    /// A file, or a folder above it.
    pub source: Option<String>,
    pub since: Option<Timestamp>,
    pub before: Option<Timestamp>,
    /// An FTS5 expression that the whole document must match.
    pub phrases: Option<String>,
}

/// A passage's or a document's number, and its BM25 score.
pub type Scored = (i64, f64);

/// Matches the rows whose `origin_path` is a path or lies below it, with [`below`] as its parameters.
pub(super) const IS_BELOW: &str = "(origin_path = ? OR (origin_path > ? AND origin_path < ?))";

pub(super) fn below(path: &str) -> [Value; 3] {
    let folder = path.trim_end_matches('/');
    // `0` is the character after `/`.
    [path.into(), format!("{folder}/").into(), format!("{folder}0").into()]
}

impl Scope {
    /// A query for the documents' numbers, unless the scope is the whole store.
    fn select(&self) -> Option<(String, Vec<Value>)> {
        let (mut conditions, mut parameters) = (Vec::new(), Vec::new());
        if let Some(source) = &self.source {
            conditions.push(IS_BELOW);
            parameters.extend(below(source));
        }
        for (condition, time) in [("updated_at >= ?", self.since), ("updated_at < ?", self.before)] {
            conditions.extend(time.map(|_| condition));
            parameters.extend(time.map(|time| Value::from(time.as_microsecond())));
        }
        let documents = format!("SELECT number FROM documents WHERE {}", conditions.join(" AND "));
        let mut selects = if conditions.is_empty() { Vec::new() } else { vec![documents.as_str()] };
        for tag in &self.tags {
            selects.push("SELECT document AS number FROM tags WHERE tag = ?");
            parameters.push(tags::key(tag).into());
        }
        if let Some(phrases) = &self.phrases {
            selects.push("SELECT rowid AS number FROM search WHERE search MATCH ?");
            parameters.push(phrases.into());
        }
        (!selects.is_empty()).then(|| (selects.join(" INTERSECT "), parameters))
    }

    /// A condition to append to a WHERE clause, and its parameters.
    fn condition(&self, document: &str) -> (String, Vec<Value>) {
        self.select().map(|(select, values)| (format!(" AND {document} IN ({select})"), values)).unwrap_or_default()
    }
}

// In these statements `+rowid` keeps SQLite from running the full-text query again for each value in a list.
impl Store {
    /// The numbers of the documents in a scope, unless it is the whole store.
    pub fn documents_in(&self, scope: &Scope) -> Result<Option<HashSet<i64>>> {
        let Some((select, parameters)) = scope.select() else { return Ok(None) };
        let Some(mut row) = self.row(&format!("SELECT json_group_array(number) FROM ({select})"), parameters)? else {
            return Ok(Some(HashSet::new()));
        };
        Ok(Some(serde_json::from_str(&row.text()?)?))
    }

    pub fn has_source(&self, path: &str) -> Result<bool> {
        Ok(self.row(&format!("SELECT 1 FROM documents WHERE {IS_BELOW} LIMIT 1"), below(path))?.is_some())
    }

    /// Counts FTS5's table of sizes, whose rows are far smaller than the passages.
    pub fn passage_count(&self) -> Result<u64> {
        Ok(self.integer("SELECT count(*) FROM passage_search_docsize", [])? as u64)
    }

    /// How many passages match an FTS5 `expression`, up to `most`.
    pub fn count_passages(&self, expression: &str, most: u64) -> Result<u64> {
        let sql = "SELECT count(*) FROM (SELECT 1 FROM passage_search WHERE passage_search MATCH ? LIMIT ?)";
        Ok(self.integer(sql, [expression.into(), (most as i64).into()])? as u64)
    }

    /// The best passages for an FTS5 `expression`.
    pub fn best_passages(&self, expression: &str, scope: &Scope, limit: u32) -> Result<Vec<Scored>> {
        let (condition, parameters) = scope.condition(&format!("(rowid >> {PLACE_BITS})"));
        let sql = format!(
            "SELECT rowid, -bm25(passage_search, 3.0, 2.0, 2.0, 1.0) AS score FROM passage_search
             WHERE passage_search MATCH ?{condition} ORDER BY score DESC LIMIT ?"
        );
        self.scored(&sql, [vec![expression.into()], parameters, vec![limit.into()]].concat())
    }

    /// The best whole documents for an FTS5 `expression`.
    pub fn best_documents(&self, expression: &str, scope: &Scope, limit: u32) -> Result<Vec<Scored>> {
        let (condition, parameters) = scope.condition("+rowid");
        let sql = format!("{DOCUMENT_SCORES}{condition} ORDER BY score DESC LIMIT ?");
        self.scored(&sql, [vec![expression.into()], parameters, vec![limit.into()]].concat())
    }

    /// The scores of those of these documents that match.
    pub fn score_documents(&self, expression: &str, numbers: &[i64]) -> Result<Vec<Scored>> {
        let sql = format!("{DOCUMENT_SCORES} AND +rowid IN (SELECT value FROM json_each(?))");
        self.scored(&sql, vec![expression.into(), json!(numbers).to_string().into()])
    }

    fn scored(&self, sql: &str, parameters: Vec<Value>) -> Result<Vec<Scored>> {
        self.rows(sql, parameters)?.map(|mut row| Ok((row.integer()?, row.real()?))).collect()
    }
}

const DOCUMENT_SCORES: &str = "SELECT rowid, -bm25(search, 3.0, 2.0, 1.0) AS score FROM search WHERE search MATCH ?";

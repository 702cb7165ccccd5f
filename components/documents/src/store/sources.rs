//! Finds documents by the files that they came from.

use std::time::Duration;

use jiff::Timestamp;
use toolcrib_sdk::database::Value;
use toolcrib_sdk::{Result, json};

use super::Store;
use super::matching::{IS_BELOW, below};
use crate::document::{self, Document, Origin};

/// How long a removed file can come back to its id and tags.
const REMEMBER_REMOVED: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// A stored document's id, and its file.
#[derive(Clone)]
pub struct Sourced {
    pub id: String,
    pub path: String,
}

/// What a removed document had that its file does not say.
pub struct Removed {
    pub id: String,
    pub tags: Vec<String>,
    pub created_at: Timestamp,
}

impl Store {
    /// The id of the document from a file, or from a place in it.
    pub fn id_at(&self, path: &str, position: Option<i64>) -> Result<Option<String>> {
        let sql = "SELECT id FROM documents WHERE origin_path = ? AND origin_position IS ? LIMIT 1";
        self.row(sql, [path.into(), position.into()])?.map(|mut row| row.text()).transpose()
    }

    /// The files at or below a path that have documents.
    pub fn sources_below(&self, path: &str) -> Result<Vec<String>> {
        let sql = format!("SELECT DISTINCT origin_path FROM documents WHERE {IS_BELOW} ORDER BY 1");
        self.rows(&sql, below(path))?.map(|mut row| row.text()).collect()
    }

    pub fn sourced_from(&self, path: &str) -> Result<Vec<Sourced>> {
        self.sourced("origin_path = ?", path.into())
    }

    pub fn with_digest(&self, digest: i64) -> Result<Vec<Sourced>> {
        self.sourced("origin_digest = ? AND origin_path IS NOT NULL", digest.into())
    }

    pub fn files_titled(&self, title: &str) -> Result<Vec<Sourced>> {
        self.sourced("title = ? AND origin_path IS NOT NULL AND origin_position IS NULL", title.into())
    }

    fn sourced(&self, condition: &str, parameter: Value) -> Result<Vec<Sourced>> {
        let sql = format!("SELECT id, origin_path FROM documents WHERE {condition}");
        self.rows(&sql, [parameter])?.map(|mut row| Ok(Sourced { id: row.text()?, path: row.text()? })).collect()
    }

    /// Deletes a document whose file has gone, and remembers what the file would not bring back.
    pub fn retire(&self, id: &str) -> Result<()> {
        let Some(Document { mut tags, created_at, origin, .. }) = self.get(id)? else { return Ok(()) };
        tags.retain(|tag| !origin.tags.contains(tag));
        let values = [
            id.into(),
            origin.path.into(),
            origin.position.into(),
            origin.digest.into(),
            json!(tags).to_string().into(),
            created_at.as_microsecond().into(),
            document::now().as_microsecond().into(),
        ];
        self.database.execute("REPLACE INTO removed_documents VALUES (?, ?, ?, ?, ?, ?, ?)", values)?;
        self.delete(id).map(drop)
    }

    pub fn forget_long_removed(&self) -> Result<()> {
        let oldest = (document::now() - REMEMBER_REMOVED).as_microsecond();
        Ok(self.database.execute("DELETE FROM removed_documents WHERE removed_at < ?", [oldest.into()]).map(drop)?)
    }

    /// Takes out the record of a removed document: by its `id` if that is given, else by its bytes or its place.
    pub fn take_removed(&self, id: Option<&str>, origin: &Origin) -> Result<Option<Removed>> {
        const SELECT: &str = "SELECT id, tags, created_at FROM removed_documents WHERE";
        let Origin { path, position, digest, .. } = origin;
        let found = match id {
            Some(id) => self.row(&format!("{SELECT} id = ?"), [id.into()])?,
            None => self.row(
                &format!(
                    "{SELECT} (digest = ?1 OR (path = ?2 AND position IS ?3)) AND id NOT IN (SELECT id FROM documents)
                     ORDER BY digest = ?1 DESC, path = ?2 DESC LIMIT 1"
                ),
                [(*digest).into(), path.clone().into(), (*position).into()],
            )?,
        };
        let Some(mut row) = found else { return Ok(None) };
        let removed = Removed { id: row.text()?, tags: row.tags()?, created_at: row.time()? };
        self.database.execute("DELETE FROM removed_documents WHERE id = ?", [(&removed.id).into()])?;
        Ok(Some(removed))
    }
}

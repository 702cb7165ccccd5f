//! What an import must remember from one call to the next.

use toolcrib_sdk::{Result, json};

use super::Store;
use crate::document::Origin;

impl Store {
    pub fn bookmark(&self, request: &str) -> Result<Option<String>> {
        let row = self.row("SELECT bookmark FROM bookmarks WHERE request = ?", [request.into()])?;
        Ok(row.and_then(|mut row| row.optional_text()))
    }

    pub fn set_bookmark(&self, request: &str, bookmark: Option<String>) -> Result<()> {
        match bookmark {
            Some(text) => {
                self.0.execute("INSERT OR REPLACE INTO bookmarks VALUES (?, ?)", [request.into(), text.into()])
            }
            None => self.0.execute("DELETE FROM bookmarks WHERE request = ?", [request.into()]),
        }?;
        Ok(())
    }

    /// How many calls began to read these bytes of this file and never finished.
    pub fn attempts(&self, path: &str, digest: i64) -> Result<i64> {
        let row = self.row("SELECT count FROM attempts WHERE path = ? AND digest = ?", [path.into(), digest.into()])?;
        row.map_or(Ok(0), |mut row| row.integer())
    }

    pub fn set_attempts(&self, path: &str, digest: i64, count: i64) -> Result<()> {
        self.0
            .execute("INSERT OR REPLACE INTO attempts VALUES (?, ?, ?)", [path.into(), digest.into(), count.into()])?;
        Ok(())
    }

    pub fn clear_attempts(&self, path: &str) -> Result<()> {
        self.0.execute("DELETE FROM attempts WHERE path = ?", [path.into()])?;
        Ok(())
    }

    pub fn set_origin(&self, id: &str, origin: Origin) -> Result<()> {
        let sql = "UPDATE documents SET origin_path = ?, origin_position = ?, origin_digest = ?, origin_tags = ? WHERE id = ?";
        let tags = json!(origin.tags).to_string();
        self.0
            .execute(sql, [origin.path.into(), origin.position.into(), origin.digest.into(), tags.into(), id.into()])?;
        Ok(())
    }

    /// Some of the documents that came from places in a file beyond its `last` record.
    pub fn ids_beyond(&self, path: &str, last: i64, limit: u32) -> Result<Vec<String>> {
        let sql = "SELECT id FROM documents WHERE origin_path = ? AND origin_position > ? LIMIT ?";
        self.rows(sql, [path.into(), last.into(), limit.into()])?.map(|mut row| row.text()).collect()
    }
}

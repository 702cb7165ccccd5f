//! What an import must remember from one call to the next.

use std::collections::HashSet;

use jiff::Timestamp;
use toolcrib_sdk::{Result, json};

use super::Store;
use crate::document::Origin;

/// Unfinished attempts to parse a file.
#[derive(Default)]
pub struct Attempts {
    pub count: i64,
    /// Until then, one of the calls may still be running.
    pub deadline: Timestamp,
}

impl Store {
    pub fn bookmark(&self, request: &str) -> Result<Option<String>> {
        let row = self.row("SELECT bookmark FROM bookmarks WHERE request = ?", [request.into()])?;
        Ok(row.and_then(|mut row| row.optional_text()))
    }

    pub fn set_bookmark(&self, request: &str, bookmark: String) -> Result<()> {
        self.database.execute("INSERT OR REPLACE INTO bookmarks VALUES (?, ?)", [request.into(), bookmark.into()])?;
        Ok(())
    }

    /// The stamps of the files that an unfinished import has done.
    pub fn finished_files(&self, request: &str) -> Result<HashSet<i64>> {
        let mut stamps = HashSet::new();
        for mut row in self.rows("SELECT stamps FROM finished_files WHERE request = ?", [request.into()])? {
            stamps.extend(serde_json::from_str::<Vec<i64>>(&row.text()?)?);
        }
        Ok(stamps)
    }

    pub fn add_finished_files(&self, request: &str, stamps: &[i64]) -> Result<()> {
        self.database
            .execute("INSERT INTO finished_files VALUES (?, ?)", [request.into(), json!(stamps).to_string().into()])?;
        Ok(())
    }

    pub fn forget_progress(&self, request: &str) -> Result<()> {
        self.database.execute("DELETE FROM bookmarks WHERE request = ?", [request.into()])?;
        self.database.execute("DELETE FROM finished_files WHERE request = ?", [request.into()])?;
        Ok(())
    }

    /// The calls that began to parse these bytes of this file and have not finished.
    pub fn attempts(&self, path: &str, digest: i64) -> Result<Attempts> {
        let sql = "SELECT count, coalesce(deadline, 0) FROM attempts LEFT JOIN attempt_deadlines USING (path)
                   WHERE path = ? AND digest = ?";
        let Some(mut row) = self.row(sql, [path.into(), digest.into()])? else { return Ok(Attempts::default()) };
        Ok(Attempts { count: row.integer()?, deadline: row.time()? })
    }

    /// Counts one more attempt, by a call that ends by `deadline`.
    pub fn add_attempt(&self, path: &str, digest: i64, deadline: Timestamp) -> Result<()> {
        let earlier = self.attempts(path, digest)?;
        let (count, deadline) = (earlier.count + 1, earlier.deadline.max(deadline).as_microsecond());
        self.database
            .execute("INSERT OR REPLACE INTO attempts VALUES (?, ?, ?)", [path.into(), digest.into(), count.into()])?;
        self.database
            .execute("INSERT OR REPLACE INTO attempt_deadlines VALUES (?, ?)", [path.into(), deadline.into()])?;
        Ok(())
    }

    pub fn clear_attempts(&self, path: &str) -> Result<()> {
        self.database.execute("DELETE FROM attempts WHERE path = ?", [path.into()])?;
        self.database.execute("DELETE FROM attempt_deadlines WHERE path = ?", [path.into()])?;
        Ok(())
    }

    pub fn set_origin(&self, id: &str, origin: Origin) -> Result<()> {
        let sql = "UPDATE documents SET origin_path = ?, origin_position = ?, origin_digest = ?, origin_tags = ? WHERE id = ?";
        let tags = json!(origin.tags).to_string();
        self.database
            .execute(sql, [origin.path.into(), origin.position.into(), origin.digest.into(), tags.into(), id.into()])?;
        Ok(())
    }

    /// Some of the documents that came from places in a file beyond its `last` record.
    pub fn ids_beyond(&self, path: &str, last: i64, limit: u32) -> Result<Vec<String>> {
        let sql = "SELECT id FROM documents WHERE origin_path = ? AND origin_position > ? LIMIT ?";
        self.rows(sql, [path.into(), last.into(), limit.into()])?.map(|mut row| row.text()).collect()
    }
}

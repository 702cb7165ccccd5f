//! The folders that the store mirrors, and what was last read in each.

use std::collections::HashMap;

use toolcrib_sdk::{Result, json};

use super::Store;

pub struct Followed {
    pub path: String,
    /// Given to each of its documents.
    pub tags: Vec<String>,
    /// Why it could not be read when it was last tried.
    pub problem: Option<String>,
}

impl Store {
    pub fn followed(&self) -> Result<Vec<Followed>> {
        if !self.has_index() {
            return Ok(Vec::new());
        }
        let rows = self.rows("SELECT folder, tags, problem FROM followed", [])?;
        rows.map(|mut row| Ok(Followed { path: row.text()?, tags: row.tags()?, problem: row.optional_text() }))
            .collect()
    }

    pub fn follow(&self, folder: &str, tags: &[String]) -> Result<()> {
        let values = [folder.into(), json!(tags).to_string().into()];
        Ok(self.database.execute("REPLACE INTO followed VALUES (?, ?, NULL)", values).map(drop)?)
    }

    /// Returns whether it was followed. Its documents stay.
    pub fn unfollow(&self, folder: &str) -> Result<bool> {
        self.local_transaction(|| {
            self.database.execute("DELETE FROM followed_paths WHERE folder = ?", [folder.into()])?;
            Ok(self.database.execute("DELETE FROM followed WHERE folder = ?", [folder.into()])?.rows > 0)
        })
    }

    pub fn set_problem(&self, folder: &Followed, problem: Option<String>) -> Result<()> {
        if problem != folder.problem {
            let values = [problem.into(), (&folder.path).into()];
            self.database.execute("UPDATE followed SET problem = ? WHERE folder = ?", values)?;
        }
        Ok(())
    }

    pub fn stamps(&self, folder: &str) -> Result<HashMap<String, i64>> {
        let rows = self.rows("SELECT path, stamp FROM followed_paths WHERE folder = ?", [folder.into()])?;
        rows.map(|mut row| Ok((row.text()?, row.integer()?))).collect()
    }

    pub fn set_stamp(&self, folder: &str, path: &str, stamp: i64) -> Result<()> {
        let values = [folder.into(), path.into(), stamp.into()];
        Ok(self.database.execute("REPLACE INTO followed_paths VALUES (?, ?, ?)", values).map(drop)?)
    }

    /// Whatever is found at the path from now on is read.
    pub fn forget_stamp(&self, path: &str) -> Result<()> {
        Ok(self.database.execute("DELETE FROM followed_paths WHERE path = ?", [path.into()]).map(drop)?)
    }
}

//! Keeps a long page's text for a few minutes, so that its pieces come from one download and fit together.
//!
//! Requests carry no login, so the cache holds nothing that another caller could not fetch. It is only a saving:
//! if the database is denied or fails, the page is fetched again.

use std::time::{SystemTime, UNIX_EPOCH};

use toolcrib_sdk::database::{Database, Error};
use toolcrib_sdk::{Result, fail, serde_json};

use crate::download::Content;

/// Long enough to read a page to its end.
const DEFAULT_SECONDS: u32 = 600;
/// All pages together. The oldest go first, and a page that is larger alone is not kept.
const MAX_BYTES: u32 = 32 << 20;

const SCHEMA: &str = "CREATE TABLE IF NOT EXISTS pages (key TEXT UNIQUE, fetched INTEGER, size INTEGER, content TEXT)";
const TRIM: &str = "DELETE FROM pages WHERE rowid IN (
    SELECT id FROM (SELECT rowid AS id, sum(size) OVER (ORDER BY rowid DESC) AS total FROM pages) WHERE total > ?)";

/// The place of one page, read with one set of options.
pub struct Cache {
    key: String,
    seconds: i64,
    now: i64,
}

impl Cache {
    pub fn new(key: String) -> Result<Self> {
        let Ok(seconds) = toolcrib_web::setting("CACHE_SECONDS").map_or(Ok(DEFAULT_SECONDS), |it| it.parse()) else {
            fail!("The setting CACHE_SECONDS is not a whole number. The operator must correct it.");
        };
        let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as i64);
        // What was fetched before the operator asked for robots.txt to be obeyed is not given afterwards.
        let key = format!("{key} {:?}", toolcrib_web::setting("OBEY_ROBOTS_TXT"));
        Ok(Self { key, seconds: seconds.into(), now })
    }

    /// Removes what has expired.
    fn open(&self) -> Result<Database, Error> {
        let database = Database::private()?;
        database.execute(SCHEMA, [])?;
        let oldest = self.now - self.seconds;
        database
            .execute("DELETE FROM pages WHERE fetched <= ? OR fetched > ?", [oldest.into(), (self.now + 60).into()])?;
        Ok(database)
    }

    pub fn get(&self) -> Option<Content> {
        let rows = self.open().ok()?.query("SELECT content FROM pages WHERE key = ?", [(&self.key).into()]).ok()?;
        serde_json::from_str(rows.first()?.first()?.as_str()?).ok()
    }

    /// Forgets the page, and keeps `content` in its place if there is any.
    pub fn replace(&self, content: Option<&Content>) {
        let content = content.filter(|_| self.seconds > 0).and_then(|content| serde_json::to_string(content).ok());
        let _ = self.open().and_then(|database| {
            database.execute("DELETE FROM pages WHERE key = ?", [(&self.key).into()])?;
            let Some(content) = content.filter(|content| content.len() < MAX_BYTES as usize) else { return Ok(()) };
            let row = [(&self.key).into(), self.now.into(), (content.len() as i64).into(), content.into()];
            database.execute("INSERT OR REPLACE INTO pages VALUES (?, ?, ?, ?)", row)?;
            database.execute(TRIM, [MAX_BYTES.into()]).map(drop)
        });
    }
}

use toolcrib_sdk::database::Database;
use toolcrib_sdk::{Result, tool};

/// Adds parcels to the watch list, and returns the whole list.
#[tool(idempotent)]
pub fn watch(
    /// Their tracking codes.
    codes: Vec<String>,
) -> Result<Vec<String>> {
    Database::private()?.transaction(|database| {
        database.execute("CREATE TABLE IF NOT EXISTS watched (code TEXT PRIMARY KEY)", [])?;
        for code in codes {
            database.execute("INSERT OR IGNORE INTO watched VALUES (?)", [code.into()])?;
        }
        let rows = database.query("SELECT code FROM watched ORDER BY code", [])?;
        Ok(rows.iter().filter_map(|row| row[0].as_str()).map(String::from).collect())
    })
}

//! The component's own database, filled on first use.

use toolcrib_sdk::database::{Database, Value};
use toolcrib_sdk::{Result, data, fail};

pub const SCHEMA: &str = include_str!("schema.sql");
const BOOKS: &str = include_str!("books.sql");
const VERSION: i64 = 1;

#[data]
pub struct Book {
    pub id: i64,
    pub title: String,
    pub author: String,
    pub genre: String,
    /// The year of first publication.
    pub year: i64,
    /// Out of 5. Illustrative, not from any survey.
    pub rating: f64,
}

/// The books that meet an SQL condition, best rated first.
pub fn select(condition: &str, parameters: impl Into<Vec<Value>>) -> Result<Vec<Book>> {
    let sql = format!(
        "SELECT id, title, author, genre, year, rating FROM books WHERE {condition} ORDER BY rating DESC, title"
    );
    let rows = open()?.query(&sql, parameters)?;
    rows.iter().map(|row| book(row).ok_or("The books table does not match its schema.".into())).collect()
}

pub fn genres() -> Result<Vec<String>> {
    let rows = open()?.query("SELECT DISTINCT genre FROM books ORDER BY genre", [])?;
    Ok(rows.iter().filter_map(|row| Some(row[0].as_str()?.to_owned())).collect())
}

fn book(row: &[Value]) -> Option<Book> {
    let [id, title, author, genre, year, rating] = row else { return None };
    Some(Book {
        id: id.as_i64()?,
        title: title.as_str()?.into(),
        author: author.as_str()?.into(),
        genre: genre.as_str()?.into(),
        year: year.as_i64()?,
        rating: rating.as_f64()?,
    })
}

fn open() -> Result<Database> {
    let database = Database::private()?;
    if !is_filled(&database)? {
        database.transaction(|database| -> Result<()> {
            // Another call may have filled it while this one waited for the lock.
            if !is_filled(database)? {
                database.script(&format!("{SCHEMA}{BOOKS}PRAGMA user_version = {VERSION};"))?;
            }
            Ok(())
        })?;
    }
    Ok(database)
}

fn is_filled(database: &Database) -> Result<bool> {
    match database.query("PRAGMA user_version", [])?[0][0].as_i64() {
        Some(0) => Ok(false),
        Some(VERSION) => Ok(true),
        _ => fail!("The catalogue was written by a newer version of this component; install that one."),
    }
}

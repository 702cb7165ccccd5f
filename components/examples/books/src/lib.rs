//! The worked example: a tool, resources, a template, a prompt and a completion over one database.

mod shelf;

use toolcrib_sdk::completion::Typed;
use toolcrib_sdk::{Result, component, data, fail, prompt, resource, tool};

use shelf::Book;

#[data]
struct Found {
    /// How many books are returned.
    count: usize,
    /// How many match, before `limit`.
    total: usize,
    books: Vec<Book>,
}

/// Finds books in a catalogue of 20 well-known ones, best rated first. A book must meet every filter
/// given; with none, all are returned. The ratings are illustrative.
#[tool(read_only)]
fn query_books(
    /// Any part of the author's name, such as `orwell`.
    #[schemars(length(max = 200))]
    author: Option<String>,
    /// Dystopian, Fantasy, Fiction, Horror, Mystery, Romance, Satire or Science Fiction, in any case.
    #[schemars(length(max = 200))]
    genre: Option<String>,
    /// Only books first published in this year or later.
    #[schemars(range(min = 0, max = 9999))]
    min_year: Option<i32>,
    /// Only books rated this or higher, out of 5.
    #[schemars(range(min = 0, max = 5))]
    min_rating: Option<f64>,
    /// The most books to return.
    #[schemars(range(min = 1, max = 100))]
    limit: Option<usize>,
) -> Result<Found> {
    let mut books = shelf::select(
        "(?1 IS NULL OR genre = ?1 COLLATE NOCASE) AND (?2 IS NULL OR year >= ?2) AND (?3 IS NULL OR rating >= ?3)",
        [genre.as_deref().map(str::trim).filter(|genre| !genre.is_empty()).into(), min_year.into(), min_rating.into()],
    )?;
    // SQLite folds the case of ASCII alone, which would miss BRONTË.
    let author = author.unwrap_or_default().trim().to_lowercase();
    books.retain(|book| book.author.to_lowercase().contains(&author));
    let total = books.len();
    books.truncate(limit.unwrap_or(total));
    Ok(Found { count: books.len(), total, books })
}

/// The SQL that defines the table of books.
#[resource(uri = "books://schema", mime_type = "application/sql")]
fn schema() -> &'static str {
    shelf::SCHEMA
}

/// Every book, best rated first. The ratings are illustrative.
#[resource(uri = "books://catalog")]
fn catalog() -> Result<Vec<Book>> {
    shelf::select("true", [])
}

/// One book, by its id in the catalogue.
#[resource(uri = "books://book/{id}")]
fn book(id: i64) -> Result<Option<Book>> {
    Ok(shelf::select("id = ?", [id.into()])?.pop())
}

/// Asks for a recommendation from one genre of the catalogue.
#[prompt(complete(genre = genres))]
fn recommend(
    /// The genre to choose from.
    genre: String,
) -> Result<String> {
    let books = shelf::select("genre = ? COLLATE NOCASE", [genre.trim().into()])?;
    if books.is_empty() {
        fail!("There is no genre `{genre}`. The genres are {}.", shelf::genres()?.join(", "));
    }
    let list: String =
        books.iter().map(|book| format!("\n- {}, by {} ({})", book.title, book.author, book.year)).collect();
    Ok(format!("Ask me what I have enjoyed reading, then recommend one of these books and say why:{list}"))
}

fn genres(typed: &Typed) -> Result<Vec<String>> {
    Ok(typed.matching(shelf::genres()?))
}

component! {
    tools: [query_books],
    resources: [schema, catalog, book],
    prompts: [recommend],
    grants: { "database": true },
}

//! `query_sql` and `describe_database`. The host runs SQLite, and it alone keeps queries read-only
//! and within the deadline: nothing here inspects SQL to decide what is allowed.

mod advice;
mod cell;
mod names;
mod overview;
mod page;
mod parameters;
mod resources;
mod schema;
mod source;

use toolcrib_sdk::{Result, component, context, tool};

use overview::Overview;
use page::Page;
use parameters::Arguments;
use source::Source;

/// Runs one read-only SQL statement, in the SQLite dialect, on a SQLite database. Use
/// describe_database first to learn its tables.
///
/// Returns up to 1,000 rows or 40,000 characters at a time, so aggregate in SQL where you can.
/// Integers beyond ±(2^53 - 1) and infinities arrive as strings. Blobs, text that is not UTF-8 and
/// values cut for length arrive as objects with a `type`. Limits: 64 MiB for a value, 1 GiB for a sort.
#[tool(read_only, title = "Query SQL")]
fn query_sql(
    /// One statement, such as `SELECT name FROM pets WHERE age > ? ORDER BY name`.
    #[schemars(length(min = 1, max = 100_000))]
    query: String,
    /// A configured database's name, or a SQLite file's path in the workspace. Optional when there is
    /// only one.
    #[schemars(length(min = 1, max = 4096))]
    database: Option<String>,
    /// An array of values for `?`, or an object of values for `:name`.
    parameters: Option<Arguments>,
    /// How many rows to skip: the last result's `next_offset`. The query runs again, so give it an
    /// ORDER BY.
    #[schemars(range(max = 1_000_000_000))]
    offset: Option<u32>,
) -> Result<Page> {
    let parameters = parameters::bind(parameters)?;
    let source = Source::open(database.as_deref())?;
    let (offset, nested) = (offset.unwrap_or(0).into(), context::is_nested());
    let rows = source.database.page(&query, &parameters, page::window(offset, nested));
    let rows = rows.map_err(|error| advice::explain(&error, &query, &source))?;
    let page = if nested { page::whole(rows)? } else { page::piece(rows, offset)? };
    Ok(Page { database: source.name, ..page })
}

/// Lists a SQLite database's tables and views with their columns, keys, indexes and row counts. With
/// no `database`, also lists the databases that there are. To read rows use query_sql.
///
/// Returns up to 40,000 characters at a time.
#[tool(read_only)]
fn describe_database(
    /// A configured database's name, or a SQLite file's path in the workspace. Optional when there is
    /// only one.
    #[schemars(length(min = 1, max = 4096))]
    database: Option<String>,
    /// Describe this table or view alone, with the statement that created it.
    #[schemars(length(min = 1, max = 1000))]
    table: Option<String>,
    /// How many tables to skip: the last result's `next_offset`.
    #[schemars(range(max = 1_000_000))]
    offset: Option<u32>,
) -> Result<Overview> {
    overview::describe(database.as_deref(), table.as_deref(), offset.unwrap_or(0) as usize)
}

component! {
    tools: [query_sql, describe_database],
    resources: [resources::database_schema],
    grants: { "read": ["$workspace"] },
}

/// The same cases on every run. `PROPTEST_CASES` raises their number.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

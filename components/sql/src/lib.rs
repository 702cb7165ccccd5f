//! `query_sql` and `describe_database`. The host runs SQLite and talks to the servers, and it alone keeps queries
//! read-only and within the deadline: nothing here inspects SQL to decide what is allowed.

mod advice;
mod catalog;
mod cell;
mod files;
mod host;
mod names;
mod overview;
mod page;
mod parameters;
mod query;
mod resources;
mod schema;
mod server_values;
mod source;
mod workspace;

use toolcrib_sdk::{Result, component, tool};

use overview::Overview;
use page::Page;
use parameters::Arguments;

/// Runs one read-only SQL statement on files, or on a SQLite, PostgreSQL or MySQL database in its own dialect.
/// describe_database gives the tables and the dialect.
///
/// A quoted path to a CSV, TSV, JSON, JSON Lines, Parquet or spreadsheet file is a SQLite table:
/// `FROM 'orders.csv' JOIN 'book.xlsx?sheet=Prices' USING (item)`. SQLite also has median, percentile(x, 90),
/// stddev and REGEXP.
///
/// Returns up to 1,000 rows at a time, so aggregate in SQL where you can. Numbers that JavaScript would round arrive as
/// strings. Blobs and cut values arrive as objects with a `type`. Read the `note`: it says what was assumed.
#[tool(read_only, title = "Query SQL")]
fn query_sql(
    /// One statement, such as `SELECT name FROM pets WHERE age > ? ORDER BY name`.
    #[schemars(length(min = 1, max = 100_000))]
    query: String,
    /// A configured database's name, or a SQLite file's path in the workspace. Optional when there is
    /// only one, or the query reads only files.
    #[schemars(length(min = 1, max = 4096))]
    database: Option<String>,
    /// An array of values for `?` (`$1` in PostgreSQL), or for SQLite an object of values for `:name`. A blob is
    /// {"base64": "…"}. Pass an integer beyond 2^53 as a string.
    parameters: Option<Arguments>,
    /// How many rows to skip: the last result's `next_offset`. The query runs again, so give it an
    /// ORDER BY.
    #[schemars(range(max = 1_000_000_000))]
    offset: Option<u32>,
) -> Result<Page> {
    query::run(&query, database.as_deref(), parameters, offset.unwrap_or(0).into())
}

/// Gives a database's dialect and its tables and views with their columns, keys, indexes and row counts, or a table
/// file's columns. With no `database`, also lists the databases and table files. To read rows use query_sql.
///
/// A long answer comes in pieces.
#[tool(read_only)]
fn describe_database(
    /// A configured database's name, or a SQLite file's path in the workspace. Optional when there is
    /// only one.
    #[schemars(length(min = 1, max = 4096))]
    database: Option<String>,
    /// Describe this alone: a table or view, with the statement that created it, or a table file's path.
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

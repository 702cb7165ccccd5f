//! Runs a query, with the files that it names as tables.
//!
//! SQLite takes a quoted string for a table's name, and says which table it lacks. So no SQL is parsed here: a missing
//! table that is a path is read, and the query is tried again.

use toolcrib_sdk::database::{Error, Parameters, Rows, Window};
use toolcrib_sdk::{Result, context, fail};

use crate::advice;
use crate::files::{self, Loaded};
use crate::host::{self, Dialect};
use crate::page::{self, Page};
use crate::parameters::{self, Arguments};
use crate::server_values::Types;
use crate::source::{self, Source};

/// The notes on one file stop about here.
const MAX_NOTE_BYTES: usize = 2_000;
/// What a name can stand between in SQLite.
const QUOTES: [char; 5] = ['\'', '"', '`', '[', ']'];

struct Query<'a> {
    sql: &'a str,
    files: Vec<Loaded>,
}

pub fn run(sql: &str, database: Option<&str>, arguments: Option<Arguments>, offset: u64) -> Result<Page> {
    let mut query = Query { sql, files: Vec::new() };
    let source = query.open(database)?;
    let (parameters, nested) = (parameters::bind(arguments, source.dialect)?, context::is_nested());
    let rows = query.rows(&source, sql, &parameters, page::window(offset, nested))?;
    let mut rows = rows.map_err(|error| advice::explain(&error, sql, &source, &query.files))?;

    let types = Types::new(if source.dialect == Dialect::Sqlite { Vec::new() } else { host::column_types() });
    let inexact = types.prepare(&mut rows);
    let mut page = if nested { page::whole(rows)? } else { page::piece(rows, offset)? };
    types.restore(&mut page.rows);

    let on_file = |file: &Loaded| {
        Some(format!("'{}': {}", file.name, toolcrib_extract::data::excerpt(&file.note()?, 0, MAX_NOTE_BYTES)))
    };
    let notes: Vec<_> = page.note.into_iter().chain(inexact).chain(query.files.iter().filter_map(on_file)).collect();
    Ok(Page { database: source.name, note: (!notes.is_empty()).then(|| notes.join(" ")), ..page })
}

/// Whether a query may name a file: some quoted text in it has a table's extension, or options.
pub fn may_name_files(sql: &str) -> bool {
    sql.split(QUOTES).rev().skip(1).any(files::has_path_shape)
}

fn missing_table(error: &Error) -> Option<&str> {
    let Error::Failed(message) = error else { return None };
    message.strip_prefix("no such table: ")
}

impl Query<'_> {
    /// A query that reads only files needs no `database`, even where there are several or the only one is a server.
    fn open(&mut self, asked: Option<&str>) -> Result<Source> {
        if asked.is_some() || !may_name_files(self.sql) {
            return Source::open(asked);
        }
        let candidates = source::candidates();
        if candidates.len() <= 1 && candidates.iter().all(|name| host::dialect_of(name) == Dialect::Sqlite) {
            return Source::open(None);
        }
        let (empty, none) = (Source::open(Some(source::EMPTY))?, Parameters::Positional(Vec::new()));
        let compiled = self.rows(&empty, &format!("EXPLAIN {}", self.sql), &none, page::window(0, false))?;
        let needs_database = match compiled {
            Err(error) if missing_table(&error).is_some() => true,
            // With several databases, the fault in the SQL says more than a request to choose one.
            Err(_) => self.files.is_empty() && candidates.len() == 1,
            Ok(_) => self.files.is_empty(),
        };
        if needs_database { Source::open(None) } else { Ok(empty) }
    }

    /// The outer error is a file's, and the inner one the database's.
    fn rows(&mut self, source: &Source, sql: &str, values: &Parameters, window: Window) -> Result<Result<Rows, Error>> {
        loop {
            let outcome = source.database.page(sql, values, window);
            let missing = outcome.as_ref().err().and_then(missing_table).filter(|_| source.dialect == Dialect::Sqlite);
            match missing.filter(|name| files::is_path(name) && self.files.iter().all(|file| file.name != *name)) {
                Some(name) => self.attach(name)?,
                None => return Ok(outcome),
            }
        }
    }

    fn attach(&mut self, name: &str) -> Result<()> {
        let is_twin = |other: &&str| other.eq_ignore_ascii_case(name) && files::are_different(name, other);
        if let Some(other) = self.sql.split(QUOTES).find(is_twin) {
            fail!("SQLite ignores case, so it takes '{name}' and '{other}' for one table. Write one as './{other}'.");
        }
        let file = Loaded::read(name)?;
        file.attach()?;
        self.files.push(file);
        Ok(())
    }
}

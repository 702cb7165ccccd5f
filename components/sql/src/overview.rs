//! The result of `describe_database`: a schema in pieces.

use std::time::{Duration, Instant};

use toolcrib_sdk::{Result, context, data, fail, serde_json};

use crate::advice;
use crate::page::MAX_CHARACTERS;
use crate::schema::{self, Table};
use crate::source::{self, Source};

/// Row counts are optional, and must not delay the schema of a large database.
const COUNTING_TIME: Duration = Duration::from_secs(2);

#[data]
#[derive(Default)]
pub struct Overview {
    /// The database that is described.
    pub database: Option<String>,
    /// When no database was named: up to 100 values that `database` can take.
    pub databases: Option<Vec<String>>,
    /// Its tables and views, by name.
    pub tables: Vec<Table>,
    /// Whether tables were left out.
    pub truncated: bool,
    /// The `offset` of the next tables, when there are more.
    pub next_offset: Option<usize>,
    /// What to do next, when this is not the whole answer.
    pub note: Option<String>,
}

pub fn describe(database: Option<&str>, only: Option<&str>, offset: usize) -> Result<Overview> {
    let mut overview = describe_tables(database, only, offset)?;
    if let Some(left_out) = database.is_none().then(source::unreachable_note).flatten() {
        overview.note = Some(overview.note.map_or(left_out.clone(), |note| format!("{note} {left_out}")));
    }
    Ok(overview)
}

fn describe_tables(database: Option<&str>, only: Option<&str>, offset: usize) -> Result<Overview> {
    let mut overview = Overview::default();
    if database.is_none() {
        overview.databases = Some(source::available());
        overview.note = match source::candidates().len() {
            0 => Some(source::choices()),
            1 => None,
            _ => Some("There are several databases. Repeat the call with one of `databases` as `database`.".into()),
        };
        if overview.note.is_some() {
            return Ok(overview);
        }
    }
    let Source { name, database } = Source::open(database)?;
    let mut tables = schema::tables(&database).map_err(|error| source::unreadable(&name, &error))?;
    if let Some(only) = only {
        let Some(at) = tables.iter().position(|table| table.name.eq_ignore_ascii_case(only)) else {
            fail!("There is no table `{only}` in `{name}`. {}", advice::real_tables(only, &tables));
        };
        let table = tables.swap_remove(at);
        tables = vec![Table { sql: schema::definition(&database, &table.name)?, ..table }];
    }
    let total = tables.len();
    let started = Instant::now();
    let mut used = 0;
    for (at, table) in tables.into_iter().enumerate().skip(offset) {
        let mut table = schema::describe(&database, table);
        if started.elapsed() < COUNTING_TIME {
            table.row_count = schema::row_count(&database, &table);
        }
        used += serde_json::to_string(&table)?.chars().count();
        if used > MAX_CHARACTERS && at > offset && !context::is_nested() {
            (overview.truncated, overview.next_offset) = (true, Some(at));
            overview.note =
                Some(format!("These are tables {} to {at} of {total}: repeat the call with offset={at}.", offset + 1));
            break;
        }
        overview.tables.push(table);
    }
    Ok(Overview { database: Some(name), ..overview })
}

//! Schemas as resources, so that a client can put one before a model ahead of its first query.

use toolcrib_sdk::completion::Typed;
use toolcrib_sdk::resource::{Link, escape_path};
use toolcrib_sdk::{Result, resource};

use crate::schema;
use crate::source::{self, Source};

/// Fits the default limit on a result even if every byte needs a six-byte escape.
const MAX_BYTES: usize = 150_000;

/// The CREATE statements of a database, by its configured name or its path in the workspace.
#[resource(
    uri = "sql://schema/{+database}",
    title = "Database schema",
    mime_type = "application/sql",
    list = databases,
    complete(database = names)
)]
pub fn database_schema(database: String) -> Result<Option<String>> {
    if source::is_missing(&database) {
        return Ok(None);
    }
    let source = Source::open(Some(&database))?;
    let mut script = String::new();
    for statement in schema::statements(&source).map_err(|error| source::unreadable(&source.name, &error))? {
        if script.len() + statement.len() > MAX_BYTES {
            script += "-- Cut here. describe_database has the rest.\n";
            break;
        }
        script += &format!("{statement};\n");
    }
    Ok(Some(script))
}

/// Opens no database, because clients list resources as they connect.
fn databases() -> Result<Vec<Link>> {
    let link = |name: String| Link::new(format!("sql://schema/{}", escape_path(&name)), format!("Schema of {name}"));
    Ok(source::available().into_iter().map(link).collect())
}

fn names(typed: &Typed) -> Result<Vec<String>> {
    Ok(typed.matching(source::available()))
}

//! Adds to SQLite's errors what a model needs for its next call.

use toolcrib_sdk::database::Error;

use crate::names::comma_list;
use crate::schema::{self, Table};
use crate::source::{self, Source};

/// More tables than one query usually joins.
const MAX_TABLES_SHOWN: usize = 10;
/// Names are compared this far, because the comparison is quadratic.
const MAX_COMPARED_CHARACTERS: usize = 100;

pub fn explain(error: &Error, query: &str, source: &Source) -> String {
    let message = error.to_string();
    let message = message.trim_end_matches('.');
    let tables = || schema::tables(&source.database).unwrap_or_default();
    let advice = if matches!(error, Error::Denied(_)) {
        "query_sql only reads, and nothing was changed.".into()
    } else if let Some(missing) = missing_name(message, "no such table: ") {
        if source.is_placeholder() { source::choices() } else { real_tables(missing, &tables()) }
    } else if let Some(missing) = missing_name(message, "no such column: ").or(missing_name(message, "using column ")) {
        real_columns(missing, query, source, tables())
    } else if message.contains("parameter") {
        "Give `parameters` as an array for `?`, or as an object for `:name`.".into()
    } else if message.contains("syntax error") || message.contains("no such function") {
        "The dialect is SQLite. To list tables and columns use describe_database.".into()
    } else if message.contains("not a database") || message.contains("database is locked") {
        return source::unreadable(&source.name, error);
    } else {
        String::new()
    };
    let stop = if message.ends_with('?') { "" } else { "." };
    format!("{message}{stop} {advice}").trim_end().into()
}

/// The name after `lead`, without its qualifier, its quotes or SQLite's remarks.
fn missing_name<'a>(message: &'a str, lead: &str) -> Option<&'a str> {
    let name = message.split_once(lead)?.1.split(" - ").next()?;
    Some(name.rsplit('.').next()?.trim_matches('"'))
}

pub fn real_tables(missing: &str, tables: &[Table]) -> String {
    if tables.is_empty() {
        return "The database has no tables.".into();
    }
    format!("The tables are: {}.", nearest_first(missing, tables.iter().map(|table| table.name.as_str())))
}

fn real_columns(missing: &str, query: &str, source: &Source, tables: Vec<Table>) -> String {
    let query = query.to_lowercase();
    let describe = |table: &Table| {
        let columns = schema::columns(&source.database, &table.name).ok()?;
        let names = nearest_first(missing, columns.iter().map(|column| column.name.as_str()));
        Some(format!("The columns of {} are: {names}.", as_written(&table.name)))
    };
    let mentioned = tables.iter().filter(|table| mentions(&query, &table.name.to_lowercase()));
    let described: Vec<_> = mentioned.filter_map(describe).take(MAX_TABLES_SHOWN).collect();
    if described.is_empty() {
        return format!("Text values take single quotes. {}", real_tables(missing, &tables));
    }
    described.join(" ")
}

fn is_name_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn mentions(query: &str, name: &str) -> bool {
    let stands_alone =
        |(at, _)| !query[..at].ends_with(is_name_letter) && !query[at + name.len()..].starts_with(is_name_letter);
    query.match_indices(name).any(stands_alone)
}

/// Quoted if SQL needs that.
fn as_written(name: &str) -> String {
    let plain = name.chars().all(is_name_letter) && name.starts_with(|first: char| !first.is_ascii_digit());
    if plain { name.into() } else { schema::quoted(name) }
}

/// Sorts by edit distance from `missing`, so that the likely name stays in a truncated list.
fn nearest_first<'a>(missing: &str, names: impl Iterator<Item = &'a str>) -> String {
    let comparable = |name: &str| name.chars().take(MAX_COMPARED_CHARACTERS).collect::<String>().to_lowercase();
    let missing = comparable(missing);
    let mut names: Vec<_> = names.collect();
    names.sort_by_cached_key(|name| strsim::osa_distance(&missing, &comparable(name)));
    comma_list(&names.into_iter().map(as_written).collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_likely_name_leads_a_list_that_is_cut() {
        let names: Vec<_> = (0..1000).map(|n| format!("archive_{n}")).chain(["Order Lines".into()]).collect();
        let list = nearest_first("order_line", names.iter().map(String::as_str));
        assert!(list.starts_with("\"Order Lines\", ") && list.ends_with(" more") && list.len() < 2100, "{list}");
    }

    #[test]
    fn the_missing_name_is_found_in_each_form_of_message() {
        for tail in ["nme", "p.nme", "\"nme\" - should this be a string literal in single-quotes?"] {
            assert_eq!(missing_name(&format!("no such column: {tail}"), "no such column: "), Some("nme"));
        }
    }

    #[test]
    fn a_table_is_mentioned_only_as_a_whole_word() {
        assert!(mentions("select * from [pets] p", "pets"));
        assert!(!mentions("select carpets, pets_id from t", "pets"));
    }
}

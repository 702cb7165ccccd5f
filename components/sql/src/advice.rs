//! Adds to a database's errors what a model needs for its next call.

use toolcrib_sdk::database::Error;

use crate::files::Loaded;
use crate::host::Dialect;
use crate::names::{comma_list, nearest_first};
use crate::schema::{self, Table};
use crate::source::{self, Source};
use crate::{query, workspace};

/// More tables than one query usually joins.
const MAX_TABLES_SHOWN: usize = 10;

/// What comes before the missing name, in the words of SQLite, PostgreSQL and MySQL.
const NO_TABLE: [&str; 3] = ["no such table: ", "relation ", "Table "];
const NO_COLUMN: [&str; 4] = ["no such column: ", "using column ", "Unknown column ", "column "];

pub fn explain(error: &Error, query: &str, source: &Source, files: &[Loaded]) -> String {
    let message = error.to_string();
    let (message, dialect) = (message.trim_end_matches('.'), source.dialect);
    let tables = || schema::tables(source).unwrap_or_default();
    let is_about_a_name = ["no such ", "using column ", "Unknown column ", " not exist", "doesn't exist"];
    let is_about_a_name = is_about_a_name.iter().any(|words| message.contains(words));
    let missing =
        |leads: &[&str]| leads.iter().find_map(|lead| missing_name(message, lead)).filter(|_| is_about_a_name);
    let is_syntax = ["syntax error", "SQL syntax", "no such function"].iter().any(|words| message.contains(words));
    let advice = if matches!(error, Error::Denied(_)) || (!files.is_empty() && message.ends_with("may not be modified"))
    {
        "query_sql only reads, and nothing was changed.".into()
    } else if dialect != Dialect::Sqlite && query::may_name_files(query) && (is_syntax || missing(&NO_TABLE).is_some())
    {
        format!(
            "The dialect is {}. Files can be joined with each other and with SQLite, but not with it.",
            dialect.name()
        )
    } else if let Some(missing) = missing(&NO_TABLE) {
        let known = if source.is_placeholder() { source::choices() } else { real_tables(missing, &tables(), dialect) };
        let offers_files = dialect == Dialect::Sqlite && !workspace::table_files().is_empty();
        if offers_files { format!("{known} {}", workspace::file_choices(missing)) } else { known }
    } else if let Some(missing) = missing(&NO_COLUMN) {
        real_columns(missing, query, source, tables(), files)
    } else if message.contains("parameter") {
        match dialect {
            Dialect::Sqlite => "Give `parameters` as an array for `?`, or as an object for `:name`.".into(),
            Dialect::Postgresql => "Give `parameters` as an array for `$1`, `$2` and so on.".into(),
            Dialect::Mysql => "Give `parameters` as an array for `?`.".into(),
        }
    } else if is_syntax {
        let marks =
            if dialect == Dialect::Postgresql && query.contains('?') { ", whose parameters are `$1`" } else { "" };
        format!("The dialect is {}{marks}. To list tables and columns use describe_database.", dialect.name())
    } else if message.contains("not a database") || message.contains("database is locked") {
        return source::unreadable(&source.name, error);
    } else {
        String::new()
    };
    let stop = if message.ends_with('?') { "" } else { "." };
    format!("{message}{stop} {advice}").trim_end().into()
}

/// The name after `lead`, without its qualifier, its quotes or the database's remarks.
fn missing_name<'a>(message: &'a str, lead: &str) -> Option<&'a str> {
    let rest = message.split_once(lead)?.1;
    let name = [" - ", " does", "' in "].iter().fold(rest, |name, remark| name.split(remark).next().unwrap_or(name));
    Some(name.rsplit('.').next()?.trim_matches(['"', '\'']))
}

pub fn real_tables(missing: &str, tables: &[Table], dialect: Dialect) -> String {
    if tables.is_empty() {
        return "The database has no tables.".into();
    }
    format!("The tables are: {}.", list(missing, tables.iter().map(|table| table.name.clone()), dialect))
}

fn real_columns(missing: &str, query: &str, source: &Source, tables: Vec<Table>, files: &[Loaded]) -> String {
    let (query, dialect) = (query.to_lowercase(), source.dialect);
    let sentence = |table: String, columns: Vec<schema::Column>| {
        format!("The columns of {table} are: {}.", list(missing, columns.into_iter().map(|it| it.name), dialect))
    };
    let describe =
        |table: &Table| Some(sentence(as_written(&table.name, dialect), schema::columns(source, &table.name).ok()?));
    let mentioned = tables.iter().filter(|table| mentions(&query, &table.name.to_lowercase()));
    let of_files = files.iter().map(|file| sentence(format!("'{}'", file.name), Table::from(file).columns));
    let described: Vec<_> = of_files.chain(mentioned.filter_map(describe)).take(MAX_TABLES_SHOWN).collect();
    if described.is_empty() {
        return format!("Text values take single quotes. {}", real_tables(missing, &tables, dialect));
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
fn as_written(name: &str, dialect: Dialect) -> String {
    let plain = name.chars().all(is_name_letter) && name.starts_with(|first: char| !first.is_ascii_digit());
    if plain { name.into() } else { schema::quoted(name, dialect) }
}

fn list(missing: &str, names: impl Iterator<Item = String>, dialect: Dialect) -> String {
    let names = nearest_first(missing, names.collect());
    comma_list(&names.iter().map(|name| as_written(name, dialect)).collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_likely_name_leads_a_list_that_is_cut() {
        let names: Vec<_> = (0..1000).map(|n| format!("archive_{n}")).chain(["Order Lines".into()]).collect();
        let list = list("order_line", names.into_iter(), Dialect::Sqlite);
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

//! The result of `describe_database`: a schema in pieces.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use toolcrib_sdk::database::Database;
use toolcrib_sdk::{Result, context, data, fail, serde_json};

use crate::files::{self, Loaded};
use crate::host::{self, Dialect};
use crate::page::MAX_CHARACTERS;
use crate::schema::{self, Table};
use crate::source::{self, Source};
use crate::{advice, workspace};

/// Row counts and files that nobody asked for are optional, and must not delay the answer.
const OPTIONAL_TIME: Duration = Duration::from_secs(2);
/// A larger file is read only when it is named.
const MAX_UNASKED_BYTES: u64 = 4 << 20;
/// So are these, whose libraries can panic on a damaged file. That would end the whole description.
const NOT_UNASKED: [&str; 2] = [".parquet", ".xls"];

#[data]
#[derive(Default)]
pub struct Overview {
    /// The database that is described.
    pub database: Option<String>,
    /// Its SQL: `SQLite`, `PostgreSQL` or `MySQL`.
    pub dialect: Option<String>,
    /// When no database was named: up to 100 values that `database` can take.
    pub databases: Option<Vec<String>>,
    /// The dialect of each of those that is not SQLite.
    pub dialects: Option<BTreeMap<String, String>>,
    /// When no database was named: up to 100 files that are tables.
    pub files: Option<Vec<String>>,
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
    let is_file = |name: &&str| files::has_path_shape(name) && !Database::names().iter().any(|known| known == name);
    let mut overview = Overview::default();
    match (database.filter(is_file), only) {
        (Some(file), Some(sheet)) if !is_file(&sheet) => overview.add_file(&format!("{file}?sheet={sheet}"), offset)?,
        (Some(file), None) => overview.add_file(file, offset)?,
        (_, Some(file)) if is_file(&file) && !is_table_of(database, file) => overview.add_file(file, offset)?,
        _ if database.is_none() => overview.add_workspace(only, offset)?,
        _ => overview.add_database(&Source::open(database)?, only, offset)?,
    }
    Ok(overview)
}

/// A SQLite table can have a file's name, and then it outranks the file.
fn is_table_of(database: Option<&str>, name: &str) -> bool {
    let source = Source::open(database).ok().filter(|source| source.dialect == Dialect::Sqlite);
    source.is_some_and(|source| schema::definition(&source, name).is_ok_and(|sql| sql.is_some()))
}

fn file_table(name: &str) -> Table {
    let unreadable = |error| Table { name: name.into(), kind: "file".into(), error: Some(error), ..Table::default() };
    Loaded::read(name).map_or_else(unreadable, |file| Table::from(&file))
}

impl Overview {
    fn say(&mut self, sentence: String) {
        self.note = Some(self.note.take().map_or(sentence.clone(), |note| format!("{note} {sentence}")));
    }

    fn add_workspace(&mut self, only: Option<&str>, offset: usize) -> Result<()> {
        let (databases, found) = (source::available(), workspace::table_files());
        let dialects = databases.iter().map(|name| (name.clone(), host::dialect_of(name)));
        let servers = dialects.filter(|(_, dialect)| *dialect != Dialect::Sqlite);
        self.dialects = Some(servers.map(|(name, dialect)| (name, dialect.name().into())).collect());
        self.dialects.take_if(|dialects| dialects.is_empty());
        (self.databases, self.files) = (Some(databases), Some(found.clone()).filter(|found| !found.is_empty()));
        match source::candidates().len() {
            0 if found.is_empty() => self.say(source::choices()),
            0 => self.add_small_files(&found, offset)?,
            1 => self.add_database(&Source::open(None)?, only, offset)?,
            _ => self.say("There are several databases. Repeat the call with one of `databases` as `database`.".into()),
        }
        if !found.is_empty() {
            self.say("Query one of `files` by its path in single quotes. For its columns, give it as `table`.".into());
        }
        workspace::unreachable_note().into_iter().for_each(|note| self.say(note));
        Ok(())
    }

    fn add_small_files(&mut self, found: &[String], offset: usize) -> Result<()> {
        let size = |name: &str| std::fs::metadata(toolcrib_sdk::files::resolve(name)).map_or(0, |it| it.len());
        let is_safe = |name: &&String| !NOT_UNASKED.iter().any(|end| name.to_ascii_lowercase().ends_with(end));
        let small = found.iter().filter(is_safe).filter(|name| size(name) <= MAX_UNASKED_BYTES);
        let started = Instant::now();
        let in_time = |_: &&String| started.elapsed() < OPTIONAL_TIME;
        self.add_piece(small.collect(), offset, |name| in_time(&name).then(|| file_table(name)))
    }

    fn add_file(&mut self, name: &str, offset: usize) -> Result<()> {
        self.dialect = Some(Dialect::Sqlite.name().into());
        match &files::tables_in(name)[..] {
            [only] => self.tables.push(Table::from(&Loaded::read(only)?)),
            sheets => self.add_piece(sheets.iter().collect(), offset, |sheet| Some(file_table(sheet)))?,
        }
        Ok(())
    }

    fn add_database(&mut self, source: &Source, only: Option<&str>, offset: usize) -> Result<()> {
        let Source { name, dialect, .. } = source;
        (self.database, self.dialect) = (Some(name.clone()), Some(dialect.name().into()));
        let mut tables = schema::tables(source).map_err(|error| source::unreadable(name, &error))?;
        if let Some(only) = only {
            let bare = |name: &str| name.replace('"', "").trim_start_matches("public.").to_ascii_lowercase();
            let exact = tables.iter().position(|table| table.name == only);
            let Some(at) = exact.or_else(|| tables.iter().position(|table| bare(&table.name) == bare(only))) else {
                fail!("There is no table `{only}` in `{name}`. {}", advice::real_tables(only, &tables, *dialect));
            };
            let table = tables.swap_remove(at);
            tables = vec![Table { sql: schema::definition(source, &table.name).ok().flatten(), ..table }];
        }
        let started = Instant::now();
        self.add_piece(tables, offset, |table| {
            let table = schema::describe(source, table);
            let is_in_time = started.elapsed() < OPTIONAL_TIME;
            Some(Table { row_count: is_in_time.then(|| schema::row_count(source, &table)).flatten(), ..table })
        })
    }

    /// Describes the items from `offset` until the result is full, `describe` declines, or half of the time is spent.
    fn add_piece<T>(&mut self, items: Vec<T>, offset: usize, describe: impl Fn(T) -> Option<Table>) -> Result<()> {
        let (total, mut used, reserve) = (items.len(), 0, context::time_left() / 2);
        for (at, item) in items.into_iter().enumerate().skip(offset) {
            let may_stop = at > offset && !context::is_nested();
            let table = describe(item);
            used += serde_json::to_string(&table)?.chars().count();
            let is_full =
                may_stop && (used > toolcrib_sdk::page::room(MAX_CHARACTERS) || context::time_left() < reserve);
            let Some(table) = table.filter(|_| !is_full) else {
                (self.truncated, self.next_offset) = (true, Some(at));
                self.say(format!(
                    "These are tables {} to {at} of {total}: repeat the call with offset={at}.",
                    offset + 1
                ));
                break;
            };
            self.tables.push(table);
        }
        Ok(())
    }
}

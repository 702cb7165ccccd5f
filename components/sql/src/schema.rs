//! What a database or a file holds.

use toolcrib_sdk::data;
use toolcrib_sdk::database::{Error, Value};

use crate::catalog;
use crate::files::Loaded;
use crate::host::{self, Dialect};
use crate::source::Source;

/// Counting reads a whole table, so it stops here.
const MAX_COUNTED_ROWS: i64 = 1_000_000;

#[data]
#[derive(Debug, Default)]
pub struct Table {
    /// The name to use in SQL.
    pub name: String,
    /// `table`, `view`, `virtual`, or `file`, whose name goes in single quotes.
    pub kind: String,
    /// How many rows it has. Absent for views, virtual tables, tables of over a million rows, and
    /// when counting the earlier tables took long.
    pub row_count: Option<i64>,
    /// The columns, in order.
    pub columns: Vec<Column>,
    /// Such as `(owner_id) REFERENCES owners(id)`.
    pub foreign_keys: Option<Vec<String>>,
    /// Such as `UNIQUE pets_by_tag (tag)`.
    pub indexes: Option<Vec<String>>,
    /// The statement that created it: for a virtual table, and for a table asked for by name.
    pub sql: Option<String>,
    /// Why it cannot be read, as for a view of a table that is gone.
    pub error: Option<String>,
    /// What was assumed in reading a file.
    pub note: Option<String>,
}

#[data]
#[derive(Debug, Default)]
pub struct Column {
    /// The name to use in SQL.
    pub name: String,
    /// The declared type, which may be empty.
    pub r#type: String,
    /// Present when it is part of the primary key.
    pub primary_key: Option<bool>,
    /// Present when it is declared NOT NULL.
    pub not_null: Option<bool>,
    /// Its default, as SQL.
    pub default: Option<String>,
}

impl From<&Loaded> for Table {
    fn from(file: &Loaded) -> Self {
        let column = |host::Column { name, declared_type }: &host::Column| Column {
            name: name.clone(),
            r#type: declared_type.clone(),
            ..Column::default()
        };
        Self {
            name: file.name.clone(),
            kind: "file".into(),
            row_count: Some(file.summary.rows as i64),
            columns: file.summary.columns.iter().map(column).collect(),
            note: file.note(),
            ..Self::default()
        }
    }
}

/// The tables and views by name, without their details and without the database's own.
pub fn tables(source: &Source) -> Result<Vec<Table>, Error> {
    let table = |row: &Vec<Value>| Table { name: text(&row[0]), kind: text(&row[1]), ..Table::default() };
    Ok(source.database.query(catalog::of(source.dialect).tables, [])?.iter().map(table).collect())
}

/// Adds columns, keys and indexes. One unreadable table does not hide the others, so it gets an `error`.
pub fn describe(source: &Source, mut table: Table) -> Table {
    let catalog = catalog::of(source.dialect);
    let mut fill = || {
        if table.kind == "virtual" {
            table.sql = definition(source, &table.name)?;
        }
        table.columns = columns(source, &table.name)?;
        table.foreign_keys = lines(source, catalog.foreign_keys, &table.name)?;
        table.indexes = lines(source, catalog.indexes, &table.name)?;
        Ok::<_, Error>(())
    };
    table.error = fill().err().map(|error| error.to_string());
    table
}

pub fn columns(source: &Source, table: &str) -> Result<Vec<Column>, Error> {
    let flag = |value: &Value| (value.as_i64() > Some(0)).then_some(true);
    let column = |row: &Vec<Value>| Column {
        name: text(&row[0]),
        r#type: text(&row[1]),
        primary_key: flag(&row[2]),
        not_null: flag(&row[3]),
        default: (row[4] != Value::Null).then(|| text(&row[4])),
    };
    Ok(source.database.query(catalog::of(source.dialect).columns, [table.into()])?.iter().map(column).collect())
}

/// The statement that created a table or view.
pub fn definition(Source { database, dialect, .. }: &Source, table: &str) -> Result<Option<String>, Error> {
    let (rows, column) = match catalog::of(*dialect).definition {
        Some(sql) => (database.query(sql, [table.into()])?, 0),
        None => (database.query(&format!("SHOW CREATE TABLE {}", quoted(table, *dialect)), [])?, 1),
    };
    Ok(rows.first().map(|row| text(&row[column])))
}

/// Every statement that made the database, table by table, without those of SQLite's own tables.
pub fn statements(source: &Source) -> Result<Vec<String>, Error> {
    if source.dialect != Dialect::Sqlite {
        let refusal = |table: &Table, error| format!("-- {}: {error}", table.name).replace(['\r', '\n'], " ");
        let define =
            |table: &Table| definition(source, &table.name).unwrap_or_else(|error| Some(refusal(table, error)));
        return Ok(tables(source)?.iter().filter_map(define).collect());
    }
    let sql = r"SELECT sql FROM sqlite_schema
                WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
                    AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')
                ORDER BY tbl_name COLLATE NOCASE, name != tbl_name, name";
    Ok(source.database.query(sql, [])?.iter().map(|row| text(&row[0])).collect())
}

/// Nothing for a view, whose query could take any time, or for a very long table.
pub fn row_count(source: &Source, table: &Table) -> Option<i64> {
    if table.kind != "table" {
        return None;
    }
    let name = quoted(&table.name, source.dialect);
    let sql = format!("SELECT count(*) FROM (SELECT 1 FROM {name} LIMIT {}) AS counted", MAX_COUNTED_ROWS + 1);
    source.database.query(&sql, []).ok()?.first()?[0].as_i64().filter(|count| *count <= MAX_COUNTED_ROWS)
}

/// A name from the catalog, as SQL takes it.
pub fn quoted(name: &str, dialect: Dialect) -> String {
    match dialect {
        Dialect::Sqlite => format!("\"{}\"", name.replace('"', "\"\"")),
        Dialect::Mysql => format!("`{}`", name.replace('`', "``")),
        // The server has quoted it.
        Dialect::Postgresql => name.into(),
    }
}

fn lines(source: &Source, sql: &str, table: &str) -> Result<Option<Vec<String>>, Error> {
    let rows = source.database.query(sql, [table.into()])?;
    Ok((!rows.is_empty()).then(|| rows.iter().map(|row| text(&row[0])).collect()))
}

fn text(value: &Value) -> String {
    match value {
        Value::RawText(bytes) | Value::Blob(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        other => other.as_str().unwrap_or_default().into(),
    }
}

//! What a database holds, read through SQLite's pragma functions.

use toolcrib_sdk::data;
use toolcrib_sdk::database::{Database, Error, Value};

/// Counting reads a whole table, so it stops here.
const MAX_COUNTED_ROWS: i64 = 1_000_000;

#[data]
#[derive(Debug, Default)]
pub struct Table {
    /// The name to use in SQL.
    pub name: String,
    /// `table`, `view` or `virtual`.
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
}

#[data]
#[derive(Debug)]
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

/// The tables and views by name, without their details and without SQLite's own.
pub fn tables(database: &Database) -> Result<Vec<Table>, Error> {
    let sql = r"SELECT name, type FROM pragma_table_list
                WHERE schema = 'main' AND type != 'shadow' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
                ORDER BY name COLLATE NOCASE";
    let table = |row: &Vec<Value>| Table { name: text(&row[0]), kind: text(&row[1]), ..Table::default() };
    Ok(database.query(sql, [])?.iter().map(table).collect())
}

/// Adds columns, keys and indexes. One unreadable table does not hide the others, so it gets an `error`.
pub fn describe(database: &Database, mut table: Table) -> Table {
    let mut fill = || {
        if table.kind == "virtual" {
            table.sql = definition(database, &table.name)?;
        }
        table.columns = columns(database, &table.name)?;
        table.foreign_keys = lines(database, FOREIGN_KEYS, &table.name)?;
        table.indexes = lines(database, INDEXES, &table.name)?;
        Ok::<_, Error>(())
    };
    table.error = fill().err().map(|error| error.to_string());
    table
}

pub fn columns(database: &Database, table: &str) -> Result<Vec<Column>, Error> {
    // `xinfo` includes generated columns. Hidden kind 1 is a virtual table's machinery.
    let sql = r#"SELECT name, type, pk, "notnull", dflt_value FROM pragma_table_xinfo(?) WHERE hidden != 1"#;
    let flag = |value: &Value| (value.as_i64() > Some(0)).then_some(true);
    let column = |row: &Vec<Value>| Column {
        name: text(&row[0]),
        r#type: text(&row[1]),
        primary_key: flag(&row[2]),
        not_null: flag(&row[3]),
        default: row[4].as_str().map(Into::into),
    };
    Ok(database.query(sql, [table.into()])?.iter().map(column).collect())
}

/// The statement that created a table or view.
pub fn definition(database: &Database, table: &str) -> Result<Option<String>, Error> {
    let sql = "SELECT sql FROM sqlite_schema WHERE name = ? AND type IN ('table', 'view')";
    Ok(database.query(sql, [table.into()])?.first().map(|row| text(&row[0])))
}

/// Every statement that made the database, table by table, without those of SQLite's own tables.
pub fn statements(database: &Database) -> Result<Vec<String>, Error> {
    let sql = r"SELECT sql FROM sqlite_schema
                WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
                    AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')
                ORDER BY tbl_name COLLATE NOCASE, name != tbl_name, name";
    Ok(database.query(sql, [])?.iter().map(|row| text(&row[0])).collect())
}

/// Nothing for a view, whose query could take any time, or for a very long table.
pub fn row_count(database: &Database, table: &Table) -> Option<i64> {
    if table.kind != "table" {
        return None;
    }
    let sql = format!("SELECT count(*) FROM (SELECT 1 FROM {} LIMIT {})", quoted(&table.name), MAX_COUNTED_ROWS + 1);
    database.query(&sql, []).ok()?.first()?[0].as_i64().filter(|count| *count <= MAX_COUNTED_ROWS)
}

pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

const FOREIGN_KEYS: &str = r#"
    SELECT '(' || group_concat("from", ', ' ORDER BY seq) || ') REFERENCES ' || "table"
        || coalesce('(' || group_concat("to", ', ' ORDER BY seq) || ')', '')
    FROM pragma_foreign_key_list(?) GROUP BY id ORDER BY id DESC"#;

const INDEXES: &str = r#"
    SELECT iif(list."unique", 'UNIQUE ', '') || iif(list.origin = 'c', list.name || ' ', '')
        || '(' || group_concat(coalesce(part.name, '<expression>'), ', ' ORDER BY part.seqno) || ')'
        || iif(list.partial, ' on some rows', '')
    FROM pragma_index_list(?) AS list, pragma_index_info(list.name) AS part
    WHERE list.origin != 'pk' GROUP BY list.name ORDER BY list.name"#;

fn lines(database: &Database, sql: &str, table: &str) -> Result<Option<Vec<String>>, Error> {
    let rows = database.query(sql, [table.into()])?;
    Ok((!rows.is_empty()).then(|| rows.iter().map(|row| text(&row[0])).collect()))
}

fn text(value: &Value) -> String {
    match value {
        Value::RawText(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        other => other.as_str().unwrap_or_default().into(),
    }
}

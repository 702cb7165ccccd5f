//! Running a guest's statements, and converting their values.

use std::ffi::OsString;

use rusqlite::CachedStatement;
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use serde::{Deserialize, Serialize};

use super::connection::Connection;
use super::wit::{Changes, Error, Parameters, Rows, Value, Window};

/// The most that one query may return, counted as the host holds it.
pub const LARGEST_RESULT: usize = 128 << 20;

#[derive(Serialize, Deserialize)]
pub enum Statement {
    Execute(String, Parameters),
    Script(String),
    Query(String, Parameters, Window),
    /// The host's own: shows a cached table under a name.
    Attach(String, OsString),
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Done,
    Changes(Changes),
    Rows(Rows),
}

impl Connection {
    pub(super) fn run(&self, statement: &Statement) -> Result<Answer, Error> {
        match statement {
            Statement::Execute(sql, parameters) => self.execute(sql, parameters).map(Answer::Changes),
            Statement::Script(sql) => self.script(sql).map(|()| Answer::Done),
            Statement::Query(sql, parameters, window) => self.query(sql, parameters, *window).map(Answer::Rows),
            // A private database's connection serves later calls too.
            Statement::Attach(..) if self.lease.is_some() => Ok(Answer::Done),
            Statement::Attach(name, path) => {
                let attached = super::tables::attach(self.sqlite(), name, path.as_ref());
                attached.map(|()| Answer::Done).map_err(|error| self.explain(error))
            }
        }
    }

    fn execute(&self, sql: &str, parameters: &Parameters) -> Result<Changes, Error> {
        let mut statement = self.prepare(sql, parameters)?;
        let mut rows = statement.raw_query();
        while rows.next().map_err(|error| self.explain(error))?.is_some() {}
        Ok(Changes { rows: self.sqlite().changes(), last_row_id: self.sqlite().last_insert_rowid() })
    }

    fn script(&self, sql: &str) -> Result<(), Error> {
        self.sqlite().execute_batch(sql).map_err(|error| self.explain(error))
    }

    fn query(&self, sql: &str, parameters: &Parameters, window: Window) -> Result<Rows, Error> {
        // Old views have strings in double quotes, which the caller cannot mend. An error in a view has no place
        // in the caller's own text, and so is not a `SqlInputError`.
        let in_the_schema = |error: rusqlite::Error| match error {
            rusqlite::Error::SqliteFailure(error, _) => error.code == rusqlite::ErrorCode::Unknown,
            _ => false,
        };
        if self.lease.is_some() || !self.sqlite().prepare_cached(sql).is_err_and(in_the_schema) {
            return self.rows(sql, parameters, window);
        }
        let allow = |allowed| self.sqlite().set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, allowed);
        allow(true).map_err(|error| self.explain(error))?;
        let rows = self.rows(sql, parameters, window);
        allow(false).map_err(|error| self.explain(error)).and(rows)
    }

    fn rows(&self, sql: &str, parameters: &Parameters, window: Window) -> Result<Rows, Error> {
        let mut statement = self.prepare(sql, parameters)?;
        let mut result = Rows { columns: Vec::new(), rows: Vec::new(), more: false };
        let (mut skipped, mut bytes, mut held) = (0, 0, 0);
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next().map_err(|error| self.explain(error))? {
            if skipped < window.skip {
                skipped += 1;
                continue;
            }
            if result.rows.len() >= window.max_rows as usize || bytes >= window.max_bytes as usize {
                result.more = true;
                break;
            }
            let cells = (0..row.as_ref().column_count()).map(|column| row.get_ref_unwrap(column));
            let size: usize = cells.clone().map(|cell| cell.as_bytes().map_or(8, <[u8]>::len)).sum();
            bytes += size;
            held += size + cells.len() * size_of::<Value>();
            if held > LARGEST_RESULT {
                result.more = true;
                break;
            }
            result.rows.push(cells.map(to_guest).collect());
        }
        drop(rows);
        // Read last: stepping prepares the statement again if the schema has changed.
        result.columns = statement.column_names().map(str::to_owned).collect();
        Ok(result)
    }

    fn prepare(&self, sql: &str, parameters: &Parameters) -> Result<CachedStatement<'_>, Error> {
        let mut statement = self.sqlite().prepare_cached(sql).map_err(|error| self.explain(error))?;
        if self.lease.is_none() && !statement.readonly() {
            return Err(self.read_only_denial());
        }
        let wanted = statement.parameter_count();
        if let Parameters::Positional(values) = parameters
            && values.len() != wanted
        {
            let given = values.len();
            return Err(Error::Failed(format!("wrong number of parameters: {wanted} needed, {given} given")));
        }
        for index in 1..=wanted {
            let name = statement.parameter_name(index).unwrap_or("?");
            let value = match parameters {
                // SQLite numbers `$2` by where it first stands, but whoever writes it means the second value.
                Parameters::Positional(values) => values.get(name[1..].parse().unwrap_or(index).wrapping_sub(1)),
                Parameters::Named(values) => {
                    values.iter().find(|(key, _)| key == name || *key == name[1..]).map(|(_, value)| value)
                }
            };
            let value = value.ok_or_else(|| Error::Failed(format!("no value was given for the parameter {name}")))?;
            statement.raw_bind_parameter(index, from_guest(value)).map_err(|error| self.explain(error))?;
        }
        Ok(statement)
    }
}

fn to_guest(cell: ValueRef<'_>) -> Value {
    match cell {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Real(number) => Value::Real(number),
        ValueRef::Text(bytes) => {
            String::from_utf8(bytes.to_vec()).map_or_else(|error| Value::RawText(error.into_bytes()), Value::Text)
        }
        ValueRef::Blob(bytes) => Value::Blob(bytes.to_vec()),
    }
}

fn from_guest(value: &Value) -> ValueRef<'_> {
    match value {
        Value::Null => ValueRef::Null,
        Value::Integer(number) => ValueRef::Integer(*number),
        Value::Real(number) => ValueRef::Real(*number),
        Value::Text(text) => ValueRef::Text(text.as_bytes()),
        Value::RawText(bytes) => ValueRef::Text(bytes),
        Value::Blob(bytes) => ValueRef::Blob(bytes),
    }
}

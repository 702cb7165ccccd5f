//! SQLite, run by the host. A transaction left open when the call ends is rolled back.

use std::path::Path;

use crate::bindings::toolcrib::tool::database as host;
pub use host::{Changes, Parameters, Rows, Value, Window};

/// Why a statement did not run.
#[derive(Debug, PartialEq)]
pub enum Error {
    /// The database is not granted, or the statement is not allowed on it.
    Denied(String),
    /// SQLite's own message.
    Failed(String),
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Denied(reason) | Self::Failed(reason)) = self;
        formatter.write_str(reason)
    }
}

impl std::error::Error for Error {}

impl From<host::Error> for Error {
    fn from(error: host::Error) -> Self {
        match error {
            host::Error::Denied(reason) => Self::Denied(reason),
            host::Error::Failed(reason) => Self::Failed(reason),
        }
    }
}

/// An open database.
pub struct Database(host::Connection);

impl Database {
    /// The component's own durable database. Needs `database = true`.
    pub fn private() -> Result<Self, Error> {
        Ok(Self(host::open_private()?))
    }

    /// One of the operator's `databases`, read-only.
    pub fn named(name: &str) -> Result<Self, Error> {
        Ok(Self(host::open_named(name)?))
    }

    /// A SQLite file in a granted folder, read-only.
    pub fn file(path: &Path) -> Result<Self, Error> {
        Ok(Self(host::open_file(&path.to_string_lossy())?))
    }

    /// The names that [`Database::named`] accepts.
    pub fn names() -> Vec<String> {
        host::names()
    }

    /// Runs one statement that returns no rows.
    pub fn execute(&self, sql: &str, parameters: impl Into<Vec<Value>>) -> Result<Changes, Error> {
        Ok(self.0.execute(sql, &Parameters::Positional(parameters.into()))?)
    }

    /// Runs several statements, such as a schema.
    pub fn script(&self, sql: &str) -> Result<(), Error> {
        Ok(self.0.script(sql)?)
    }

    /// Every row of a query. A result beyond the host's size cap is an error, never cut.
    pub fn query(&self, sql: &str, parameters: impl Into<Vec<Value>>) -> Result<Vec<Vec<Value>>, Error> {
        let everything = Window { skip: 0, max_rows: u32::MAX, max_bytes: u32::MAX };
        let page = self.page(sql, &Parameters::Positional(parameters.into()), everything)?;
        if page.more {
            return Err(Error::Failed("the query's result is too large to hold in memory".into()));
        }
        Ok(page.rows)
    }

    /// Some rows of a query, with its column names.
    pub fn page(&self, sql: &str, parameters: &Parameters, window: Window) -> Result<Rows, Error> {
        Ok(self.0.query(sql, parameters, window)?)
    }

    /// Runs `work` holding the write lock, and commits if it succeeds.
    pub fn transaction<T, E: From<Error>>(&self, work: impl FnOnce(&Self) -> Result<T, E>) -> Result<T, E> {
        // A deferred transaction that reads first fails at once if another server has written since.
        self.execute("BEGIN IMMEDIATE", [])?;
        let outcome = work(self);
        if outcome.is_ok() {
            self.execute("COMMIT", [])?;
        } else {
            // SQLite may have rolled back already, and the first error is the one to report.
            let _ = self.execute("ROLLBACK", []);
        }
        outcome
    }
}

impl Value {
    /// The value, if it is text.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The value, if it is an integer.
    pub fn as_i64(&self) -> Option<i64> {
        if let Self::Integer(number) = self { Some(*number) } else { None }
    }

    /// The value, if it is a number.
    pub fn as_f64(&self) -> Option<f64> {
        if let Self::Real(number) = self { Some(*number) } else { self.as_i64().map(|number| number as f64) }
    }
}

macro_rules! conversions {
    ($($kind:ty => $variant:ident),*) => {$(
        impl From<$kind> for Value {
            fn from(value: $kind) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions!(
    &str => Text, &String => Text, String => Text, Vec<u8> => Blob,
    bool => Integer, i32 => Integer, u32 => Integer, i64 => Integer, f64 => Real
);

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

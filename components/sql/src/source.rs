//! Which database a call means.

use std::io::ErrorKind;
use std::path::Path;

use toolcrib_sdk::database::{Database, Error};
use toolcrib_sdk::{Result, fail, files};

use crate::host::{self, Dialect};
use crate::names::comma_list;
use crate::workspace;

/// SQLite's name for an empty database, which serves queries that read only files, or no table.
pub const EMPTY: &str = ":memory:";

pub struct Source {
    /// What to pass as `database` to reach it again.
    pub name: String,
    pub database: Database,
    pub dialect: Dialect,
}

impl Source {
    /// Opens the database asked for or, with none, the only one that there is.
    pub fn open(asked: Option<&str>) -> Result<Self> {
        let name = match asked {
            Some(name) => name.to_owned(),
            None => match &candidates()[..] {
                [] => EMPTY.to_owned(),
                [only] => only.clone(),
                several => fail!("Say which database to use. `database` can be: {}.", comma_list(several)),
            },
        };
        let database = if Database::names().contains(&name) {
            Database::named(&name)
        } else if name == EMPTY {
            Database::file(Path::new(EMPTY))
        } else if is_missing(&name) {
            fail!("There is no database or file named `{name}`. {}", choices())
        } else if files::resolve(&name).is_dir() {
            fail!("`{name}` is a folder, not a database. {}", choices())
        } else {
            Database::file(&files::resolve(&name))
        };
        match database {
            Ok(database) => Ok(Self { dialect: host::dialect_of(&name), name, database }),
            Err(error) => fail!("{} {}", unreadable(&name, &error), choices()),
        }
    }

    /// Whether this is the empty in-memory database, used when no other exists.
    pub fn is_placeholder(&self) -> bool {
        self.name == EMPTY
    }
}

/// Why a database as a whole cannot be read.
pub fn unreadable(name: &str, error: &Error) -> String {
    let message = error.to_string();
    let advice = if message.contains("not a database") {
        " It is encrypted, or is not a SQLite file. Read other files with read_file, or query a table file by its \
         quoted path, as in FROM 'orders.csv', with `database` set to :memory:."
    } else if message.contains("database is locked") {
        " Another program is writing to it: try again shortly."
    } else {
        ""
    };
    format!("Cannot read `{name}`: {}.{advice}", message.trim_end_matches('.'))
}

/// Whether nothing has this name. A path outside the grants is not missing, but denied.
pub fn is_missing(name: &str) -> bool {
    !Database::names().iter().any(|known| known == name)
        && std::fs::metadata(files::resolve(name)).is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

/// What a missing `database` could mean. Configured databases take priority over files in the workspace.
pub fn candidates() -> Vec<String> {
    Some(Database::names()).filter(|names| !names.is_empty()).unwrap_or_else(workspace::databases)
}

/// Every database that a call could name, as far as a short search finds.
pub fn available() -> Vec<String> {
    Database::names().into_iter().chain(workspace::databases()).take(workspace::MAX_LISTED).collect()
}

/// A sentence on what `database` can be.
pub fn choices() -> String {
    match &available()[..] {
        [] => "No database is configured or was found in the workspace. Give a SQLite file's path as `database`, or \
               ask the operator to add it to `databases` under [components.sql] in config.toml."
            .into(),
        names => format!("`database` can be: {}.", comma_list(names)),
    }
}

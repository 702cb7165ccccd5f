//! Which database a call means.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::LazyLock;

use toolcrib_sdk::database::{Database, Error};
use toolcrib_sdk::{Result, context, fail, files};

use crate::names::comma_list;

/// SQLite's name for an empty database, which serves queries that read no table.
const EMPTY: &str = ":memory:";
/// Files are told by name. Reading a header would mean closing the file, and on POSIX that drops
/// the locks that the server's other calls hold on it.
const EXTENSIONS: [&str; 5] = ["db", "db3", "s3db", "sqlite", "sqlite3"];
/// The search is a convenience, so it stays short in a large workspace.
const MAX_ENTRIES_SEARCHED: usize = 5_000;
const MAX_FOLDER_DEPTH: usize = 3;
/// A longer list would crowd out everything else.
const MAX_AVAILABLE: usize = 100;

pub struct Source {
    /// What to pass as `database` to reach it again.
    pub name: String,
    pub database: Database,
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
            Ok(database) => Ok(Self { name, database }),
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
        " It is encrypted, or is not a SQLite file. For CSV, JSON and spreadsheets use read_file."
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
    Some(Database::names()).filter(|names| !names.is_empty()).unwrap_or_else(workspace_files)
}

/// Every database that a call could name, as far as a short search finds.
pub fn available() -> Vec<String> {
    Database::names().into_iter().chain(workspace_files()).take(MAX_AVAILABLE).collect()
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

/// A sentence on the files and folders that the search for databases could not open.
pub fn unreachable_note() -> Option<String> {
    let names = &WORKSPACE_SEARCH.not_unicode;
    (!names.is_empty())
        .then(|| format!("Left out until renamed, because the name is not Unicode: {}.", comma_list(names)))
}

fn workspace_files() -> Vec<String> {
    WORKSPACE_SEARCH.databases.clone()
}

/// Paths in the first workspace folder are relative, as a caller would write them.
struct Search {
    /// Nearest first.
    databases: Vec<String>,
    not_unicode: Vec<String>,
}

/// An instance lives for one call, so one search serves all of it.
static WORKSPACE_SEARCH: LazyLock<Search> = LazyLock::new(search_workspace);

fn search_workspace() -> Search {
    let roots = context::workspace();
    let mut folders: VecDeque<_> = roots.iter().map(|root| (root.clone(), 0)).collect();
    let (mut found, mut not_unicode, mut searched) = (Vec::new(), Vec::new(), 0);
    let shown = |path: &Path| path.strip_prefix(&roots[0]).unwrap_or(path).to_string_lossy().into_owned();
    while let Some((folder, depth)) = folders.pop_front().filter(|_| searched < MAX_ENTRIES_SEARCHED) {
        not_unicode.extend(toolcrib_listing::left_out_of(&folder).iter().map(|name| shown(&folder.join(name))));
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_ENTRIES_SEARCHED - searched) {
            searched += 1;
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().to_ascii_lowercase());
            if name.starts_with('.') || matches!(name.as_str(), "node_modules" | "target" | "venv" | "thumbs.db") {
                continue;
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.extend((depth < MAX_FOLDER_DEPTH).then_some((path, depth + 1)));
            } else if name.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension)) {
                found.push((depth, shown(&path)));
            }
        }
    }
    found.sort();
    found.dedup();
    Search { databases: found.into_iter().map(|(_, path)| path).collect(), not_unicode }
}

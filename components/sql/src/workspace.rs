//! The databases and table files that a short search of the workspace finds.

use std::collections::VecDeque;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use toolcrib_sdk::context;

use crate::names::{comma_list, nearest_first};

/// Files are told by name. Reading a header would mean closing the file, and on POSIX that drops
/// the locks that the server's other calls hold on it.
const EXTENSIONS: [&str; 5] = ["db", "db3", "s3db", "sqlite", "sqlite3"];
/// The search is a convenience, so it stays short in a large workspace.
const MAX_ENTRIES_SEARCHED: usize = 5_000;
const MAX_FOLDER_DEPTH: usize = 3;
/// A longer list would crowd out everything else.
pub const MAX_LISTED: usize = 100;

/// Paths in the first workspace folder are relative, as a caller would write them. The nearest come first.
struct Search {
    databases: Vec<String>,
    files: Vec<String>,
    not_unicode: Vec<String>,
}

/// An instance lives for one call, so one search serves all of it.
static SEARCH: LazyLock<Search> = LazyLock::new(search);

pub fn databases() -> Vec<String> {
    SEARCH.databases.clone()
}

/// Most `.json` files are settings, so only those that begin as a list are given.
pub fn table_files() -> Vec<String> {
    let holds_rows = |name: &&String| {
        let mut head = Vec::new();
        let read = |file: std::fs::File| file.take(64).read_to_end(&mut head);
        !name.to_ascii_lowercase().ends_with(".json")
            || (std::fs::File::open(toolcrib_sdk::files::resolve(name)).and_then(read).is_ok()
                && head.iter().find(|byte| byte.is_ascii_graphic()) == Some(&b'['))
    };
    SEARCH.files.iter().filter(holds_rows).take(MAX_LISTED).cloned().collect()
}

/// A sentence on the files that a query can name, with those most like `missing` first.
pub fn file_choices(missing: &str) -> String {
    let files = nearest_first(missing, table_files());
    match &files.iter().map(|file| format!("'{file}'")).collect::<Vec<_>>()[..] {
        [] => "A file's quoted path is a table, as in FROM 'orders.csv', but the workspace has no such files.".into(),
        files => format!("These files are tables, by their quoted paths: {}.", comma_list(files)),
    }
}

/// A sentence on the files and folders that the search could not open.
pub fn unreachable_note() -> Option<String> {
    let names = &SEARCH.not_unicode;
    (!names.is_empty())
        .then(|| format!("Left out until renamed, because the name is not Unicode: {}.", comma_list(names)))
}

fn search() -> Search {
    let roots = context::workspace();
    let mut folders: VecDeque<_> = roots.iter().map(|root| (root.clone(), 0)).collect();
    let (mut databases, mut files, mut not_unicode, mut searched) = (Vec::new(), Vec::new(), Vec::new(), 0);
    let shown = |path: &Path| path.strip_prefix(&roots[0]).unwrap_or(path).to_string_lossy().into_owned();
    while let Some((folder, depth)) = folders.pop_front().filter(|_| searched < MAX_ENTRIES_SEARCHED) {
        not_unicode.extend(toolcrib_listing::left_out_of(&folder).iter().map(|name| shown(&folder.join(name))));
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_ENTRIES_SEARCHED - searched) {
            searched += 1;
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().to_ascii_lowercase());
            // Excel keeps a lock file named `~$book.xlsx` beside a workbook that is open.
            let is_hidden = name.starts_with('.') || name.starts_with("~$");
            if is_hidden || matches!(name.as_str(), "node_modules" | "target" | "venv" | "thumbs.db") {
                continue;
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.extend((depth < MAX_FOLDER_DEPTH).then_some((path, depth + 1)));
            } else if name.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension)) {
                databases.push((depth, shown(&path)));
            } else if crate::files::has_table_extension(&name) {
                files.push((depth, shown(&path)));
            }
        }
    }
    let in_order = |mut found: Vec<(usize, String)>| {
        found.sort();
        found.dedup();
        found.into_iter().map(|(_, path)| path).collect()
    };
    Search { databases: in_order(databases), files: in_order(files), not_unicode }
}

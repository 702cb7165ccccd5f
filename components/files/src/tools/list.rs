//! `list_directory`.

use std::path::Path;

use toolcrib_sdk::{context, data, tool};

use super::{MAX_PATH, MAX_POSITION, Page, attempt, join_notes};
use crate::disk::{self, ErrorCode, Kind, Status};
use crate::find::walk::{MAX_DEPTH, Walk};
use crate::{Result, paths};

#[data]
pub struct Entry {
    /// Its name; below the first level, its path from the listed folder.
    name: String,
    /// What it is. A link is a symbolic link.
    r#type: Kind,
    /// A file's size in bytes, with `details`.
    size: Option<u64>,
    /// When it last changed, in UTC, with `details`.
    modified: Option<String>,
}

impl Entry {
    fn new(name: &str, kind: Kind, status: Option<Status>) -> Self {
        let size = status.as_ref().filter(|_| kind == Kind::File).map(|status| status.size);
        let modified = status.and_then(|status| jiff::Timestamp::from_second(status.modified?.try_into().ok()?).ok());
        Self { name: name.into(), r#type: kind, size, modified: modified.map(|time| time.to_string()) }
    }
}

#[data]
pub struct Listing {
    /// The absolute path that was listed.
    path: String,
    /// Sorted by name, each folder followed by what is in it.
    entries: Vec<Entry>,
    /// Every workspace folder, when no path was given.
    workspace: Option<Vec<String>>,
    /// The `start` of the next piece, if there is one.
    next_start: Option<u64>,
    /// What was left out, and how to get it.
    note: Option<String>,
}

/// Lists a folder, hidden files included, or its tree with `depth`. With no path it lists the workspace and
/// names every workspace folder. Given a file, it returns its size and date. A long list comes in pieces. To
/// find files by name or content, use search_files.
#[tool(read_only)]
pub fn list_directory(
    /// The folder. Default: the workspace.
    #[schemars(length(max = MAX_PATH))]
    path: Option<String>,
    /// How many levels to list. Default: 1.
    #[schemars(range(min = 1, max = MAX_DEPTH))]
    depth: Option<usize>,
    /// Add each entry's size and modification time.
    details: Option<bool>,
    /// With `depth`, also enter .git, node_modules and what .gitignore names.
    include_ignored: Option<bool>,
    /// The last result's `next_start`.
    #[schemars(range(min = 1, max = MAX_POSITION))]
    start: Option<u64>,
) -> Result<Listing> {
    let path = path.filter(|path| !path.is_empty() && path != ".");
    let workspace =
        path.is_none().then(|| context::workspace().iter().map(|folder| folder.display().to_string()).collect());
    attempt("list", path.as_deref().unwrap_or("."), |top| {
        let include_ignored = include_ignored.unwrap_or(false);
        let mut walk = Walk { depth: depth.unwrap_or(1), include_ignored, shows_ignored: true, ..Walk::default() };
        let mut page = Page::new(start);
        let walked = walk.run(top, &mut |found, _| {
            let status = || details.filter(|wanted| *wanted).and_then(|_| found.folder.status(found.name).ok());
            page.offer(|| Entry::new(&found.path[found.starts[0]..], found.kind, status()))
        });
        match walked {
            Ok(_) => {}
            Err(ErrorCode::NotDirectory) => page.items.push(single(top)?),
            Err(code) => return Err(paths::explain(top, code)),
        }
        let note = join_notes(walk.notes().chain(page.note(walk.deadline.ran_out)?));
        Ok(Listing {
            path: top.display().to_string(),
            entries: page.items,
            workspace,
            next_start: page.next_start,
            note,
        })
    })
}

fn single(path: &Path) -> Result<Entry> {
    let status = disk::status(path).map_err(disk::reason)?;
    Ok(Entry::new(&path.file_name().unwrap_or_default().to_string_lossy(), status.kind, Some(status)))
}

//! `search_files`.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use toolcrib_sdk::{context, data, tool};

use super::{MAX_PATH, MAX_POSITION, Page, join_notes};
use crate::disk::{self, ErrorCode, File, Kind};
use crate::document::{self, DocumentFile};
use crate::find::content::Query;
use crate::find::glob::Glob;
use crate::find::lines::{Hits, Line, Needle};
use crate::find::walk::{Deadline, MAX_DEPTH, Skipped, Walk};
use crate::{MB, Result, paths};

/// So that one file full of matches does not crowd out the rest.
const LINES_PER_FILE: usize = 10;
/// About a piece's worth, for a search of one file.
const LINES_OF_ONE_FILE: usize = 150;
/// A reader cannot be paused, so one large document could use up the time or memory of a whole folder's search.
const MAX_DOCUMENT_BYTES: u64 = 20 * MB;
/// For the same reason, no document is opened with less than this share of the time left (1/3).
const READER_RESERVE: u32 = 3;

#[data]
pub struct Match {
    /// As the other file tools take it: relative to the workspace if it lies there.
    path: String,
    /// What it is. Only a search by name finds anything but files.
    r#type: Kind,
    /// How many of its lines match `text`.
    count: Option<u64>,
    /// The first of those lines, with any context.
    lines: Option<Vec<Line>>,
}

#[data]
pub struct Matches {
    /// One for each file, in the order of their paths.
    matches: Vec<Match>,
    /// The `start` of the next piece, if there is one.
    next_start: Option<u64>,
    /// What was skipped or left out, and how to get it.
    note: Option<String>,
}

/// Finds files by name (`glob`), by content (`text`) or both, in all subfolders, and looks inside the documents
/// that read_file reads. It shows up to 10 matching lines of each file, or 150 when `path` is one file. It skips
/// other binary files, links, what .gitignore names and folders such as .git and node_modules, and says what it
/// skipped. To see one folder, use list_directory.
#[tool(read_only)]
pub fn search_files(
    /// A name pattern such as `*.csv` or `*.{js,ts}`, matched at any depth. With a `/` it is a path pattern,
    /// such as `src/**/*.rs`.
    #[schemars(length(max = 1000))]
    glob: Option<String>,
    /// Text that a line of the file must contain.
    #[schemars(length(max = 1000))]
    text: Option<String>,
    /// The folder or file. Default: the whole workspace.
    #[schemars(length(max = MAX_PATH))]
    path: Option<String>,
    /// Take `text` as a regular expression, as ripgrep does.
    regex: Option<bool>,
    /// Match the letter case of `glob` and `text` exactly.
    case_sensitive: Option<bool>,
    /// Patterns, like `glob`, for files and folders to leave out.
    #[schemars(length(max = 100), inner(length(max = 1000)))]
    exclude: Option<Vec<String>>,
    /// Also search the ignored files and folders.
    include_ignored: Option<bool>,
    /// The last result's `next_start`.
    #[schemars(range(min = 1, max = MAX_POSITION))]
    start: Option<u64>,
    /// How many lines to show before and after each matching line.
    #[schemars(range(min = 0, max = 10))]
    context: Option<u64>,
) -> Result<Matches> {
    let given = |text: Option<String>| text.filter(|text| !text.is_empty());
    let (pattern, text, case_sensitive) = (given(glob), given(text), case_sensitive.unwrap_or(false));
    let glob = pattern.as_deref().map(|pattern| Glob::new(pattern, case_sensitive)).transpose()?;
    let excluded =
        exclude.iter().flatten().map(|pattern| Glob::new(pattern, case_sensitive)).collect::<Result<Vec<_>>>()?;
    let needle = text.as_deref().map(|text| Needle::new(text, regex.unwrap_or(false), case_sensitive)).transpose()?;

    let include_ignored = include_ignored.unwrap_or(false);
    let mut walk =
        Walk { depth: MAX_DEPTH, include_ignored, glob: glob.as_ref(), excluded: &excluded, ..Walk::default() };
    let mut search = Search {
        query: needle.map(|needle| Query { needle, context: context.unwrap_or(0) }),
        page: Page::new(start),
        reader_reserve: context::time_left() / READER_RESERVE,
        passed: Passed::default(),
    };
    for top in tops(given(path))? {
        match search.below(&top, &mut walk) {
            Ok(ControlFlow::Continue(())) => {}
            Ok(ControlFlow::Break(())) => break,
            Err(reason) => return Err(format!("Cannot search {}. {reason}", top.display())),
        }
    }

    let Search { page, passed, .. } = search;
    let hint = match (&pattern, &text) {
        _ if page.seen > 0 => None,
        (Some(name), _) if !name.contains(['*', '?', '/']) => {
            Some(format!("Nothing matched. For a part of a name, use *{name}*."))
        }
        (_, Some(text)) if regex.is_none() && text.contains(['|', '\\', '*', '^']) => {
            Some("Nothing matched. `text` is literal unless `regex` is set.".into())
        }
        _ => Some("Nothing matched.".into()),
    };
    let note =
        join_notes(hint.into_iter().chain(walk.notes()).chain(passed.notes()).chain(page.note(walk.deadline.ran_out)?));
    Ok(Matches { matches: page.items, next_start: page.next_start, note })
}

/// The named path, or else each workspace folder that does not lie in another.
fn tops(path: Option<String>) -> Result<Vec<PathBuf>> {
    let all = context::workspace();
    if path.is_some() || all.is_empty() {
        return Ok(vec![paths::as_stored(paths::locate(path.as_deref().unwrap_or("."))?)]);
    }
    Ok(all
        .iter()
        .filter(|folder| !all.iter().any(|other| other != *folder && folder.starts_with(other)))
        .cloned()
        .collect())
}

struct Search {
    query: Option<Query>,
    page: Page<Match>,
    reader_reserve: Duration,
    passed: Passed,
}

/// The files that were not searched in full, by cause.
#[derive(Default)]
struct Passed {
    links: Skipped,
    not_text: Skipped,
    too_costly: Skipped,
    scanned: Skipped,
}

impl Passed {
    fn notes(&self) -> impl Iterator<Item = String> {
        [
            self.links.note("Links not followed"),
            self.not_text.note("Not searched, being binary or unreadable"),
            self.too_costly.note("Documents that were too large or came too late (name one as `path` to search it)"),
            self.scanned.note("Scanned pages were not searched in"),
        ]
        .into_iter()
        .flatten()
    }
}

impl Search {
    fn below(&mut self, top: &Path, walk: &mut Walk) -> Result<ControlFlow<()>> {
        let glob = walk.glob;
        let walked = walk.run(top, &mut |found, deadline| {
            let wanted = glob.map_or(found.kind != Kind::Directory, |glob| glob.matches(found.path, found.starts));
            match found.kind {
                _ if !wanted => {}
                kind if self.query.is_none() => return self.offer(found.path, kind, None),
                Kind::File => match self.inside(found.folder.file(found.name), found.path, false, deadline) {
                    Ok(flow) => return flow,
                    Err(_) => self.passed.not_text.add(found.path),
                },
                Kind::Link => self.passed.links.add(found.path),
                Kind::Directory | Kind::Other => {}
            }
            ControlFlow::Continue(())
        });
        match walked {
            Err(ErrorCode::NotDirectory) => {
                self.inside(File::open(top), &top.to_string_lossy(), true, &mut walk.deadline)
            }
            other => other.map_err(|code| paths::explain(top, code)),
        }
    }

    /// `is_named` says that the file is the call's `path`, and not one of a folder's.
    fn inside(
        &mut self,
        file: Result<File, ErrorCode>,
        path: &str,
        is_named: bool,
        deadline: &mut Deadline,
    ) -> Result<ControlFlow<()>> {
        let file = file.map_err(disk::reason)?;
        let Some(query) = &self.query else { return Ok(self.offer(path, Kind::File, None)) };
        let keep = match is_named {
            _ if context::is_nested() => usize::MAX,
            true => LINES_PER_FILE.max(LINES_OF_ONE_FILE / (1 + 2 * query.context as usize)),
            false => LINES_PER_FILE,
        };
        let head = file.head()?;
        let source = if is_named {
            DocumentFile::identify(&file, &head, path, None)?
        } else if let Some(format) = document::suggested_format(&head, path, None) {
            if file.size()? > MAX_DOCUMENT_BYTES || context::time_left() < self.reader_reserve {
                self.passed.too_costly.add(path);
                return Ok(ControlFlow::Continue(()));
            }
            Some(DocumentFile::load(&file, format)?)
        } else {
            None
        };
        let hits = match source {
            Some(source) => {
                let document = source.read(None)?;
                if !document.scanned_pages.is_empty() {
                    self.passed.scanned.add(path);
                }
                query.in_document(&document, keep)?
            }
            None => query.in_text(&file, file.blocks_after(head), keep, deadline)?,
        };
        Ok(if hits.total > 0 { self.offer(path, Kind::File, Some(hits)) } else { ControlFlow::Continue(()) })
    }

    fn offer(&mut self, path: &str, kind: Kind, hits: Option<Hits>) -> ControlFlow<()> {
        let (count, lines) = hits.map(|hits| (hits.total, hits.lines)).unzip();
        self.page.offer(|| Match { path: paths::shorten(Path::new(path)), r#type: kind, count, lines })
    }
}

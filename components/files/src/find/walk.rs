//! Walking a folder tree in name order, past what a project ignores, keeping count of what was passed.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use toolcrib_sdk::context;

use super::glob::Glob;
use super::ignore::Rules;
use crate::disk::{ErrorCode, File, Folder, Kind};
use crate::paths;

/// Folders of other people's code and of tools' state, skipped even where no `.gitignore` says so.
const TOOL_FOLDERS: [&str; 6] = [".git", ".hg", ".svn", "node_modules", ".venv", "__pycache__"];
/// Each level holds a folder open and takes stack.
pub const MAX_DEPTH: usize = 100;
/// Enough time to send back what was found.
const TIME_MARGIN: Duration = Duration::from_millis(500);
/// Asking the time is a host call, so it is asked only once in this many steps.
const STEPS_PER_CLOCK: u32 = 16;

pub struct Found<'a> {
    pub folder: &'a Folder,
    pub name: &'a str,
    /// Absolute.
    pub path: &'a str,
    /// The offsets in `path` at which it is relative to the walk's top, and to the workspace.
    pub starts: &'a [usize],
    pub kind: Kind,
}

/// Paths skipped for one reason.
#[derive(Default)]
pub struct Skipped {
    count: usize,
    examples: Vec<String>,
}

impl Skipped {
    const EXAMPLES: usize = 8;

    pub fn add(&mut self, path: &str) {
        self.count += 1;
        if self.examples.len() < Self::EXAMPLES {
            self.examples.push(paths::shorten(Path::new(path)));
        }
    }

    pub fn note(&self, what: &str) -> Option<String> {
        let more = self.count - self.examples.len();
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        (self.count > 0).then(|| format!("{what}: {}{more}.", self.examples.join(", ")))
    }
}

/// Says when the call's deadline is near.
#[derive(Default)]
pub struct Deadline {
    steps: u32,
    pub ran_out: bool,
}

impl Deadline {
    pub fn is_late(&mut self) -> bool {
        self.steps = self.steps.wrapping_add(1);
        self.ran_out |= self.steps.is_multiple_of(STEPS_PER_CLOCK) && context::time_left() < TIME_MARGIN;
        self.ran_out
    }
}

#[derive(Default)]
pub struct Walk<'a> {
    /// 1 for the folder's own entries.
    pub depth: usize,
    pub include_ignored: bool,
    /// Names that this spells out are never ignored.
    pub glob: Option<&'a Glob>,
    /// Whether an ignored entry is still visited, though never entered.
    pub shows_ignored: bool,
    pub excluded: &'a [Glob],
    pub starts: Vec<usize>,
    pub rules: Rules,
    pub ignored: Skipped,
    pub unreadable: Skipped,
    pub not_unicode: Skipped,
    pub too_deep: Skipped,
    pub deadline: Deadline,
}

type Visit<'v> = dyn FnMut(Found, &mut Deadline) -> ControlFlow<()> + 'v;

impl Walk<'_> {
    pub fn run(&mut self, top: &Path, visit: &mut Visit) -> Result<ControlFlow<()>, ErrorCode> {
        let folder = Folder::open(top)?;
        self.rules.rewind(0);
        let workspace = context::workspace().iter().find(|workspace| top.starts_with(workspace));
        let below = |folder: &Path| folder.to_string_lossy().trim_end_matches('/').len() + 1;
        self.starts = [top].into_iter().chain(workspace.map(AsRef::as_ref)).map(below).collect();
        self.starts.dedup();
        if self.uses_rules() {
            let inside = |above: &&Path| workspace.is_some_and(|workspace| above.starts_with(workspace));
            for above in top.ancestors().skip(1).take_while(inside).collect::<Vec<_>>().into_iter().rev() {
                self.load_rules(&above.to_string_lossy(), |_| true);
            }
            // A caller who names an ignored folder wants its contents searched.
            if self.rules.ignores(&top.to_string_lossy(), true) {
                self.rules.rewind(0);
            }
        }
        let mut path = top.to_string_lossy().trim_end_matches('/').to_owned();
        self.enter(&folder, &mut path, 1, visit)
    }

    /// What was passed over, for the result's note.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let ignored = if self.shows_ignored { "Not entered" } else { "Skipped" };
        [
            self.ignored
                .note(&format!("{ignored} by .gitignore or as tool folders (set `include_ignored` to see them)")),
            self.unreadable.note("Could not be read in full"),
            self.not_unicode.note("Left out until renamed, because the name is not Unicode"),
            self.too_deep.note(&format!("Not entered, being over {MAX_DEPTH} levels deep")),
        ]
        .into_iter()
        .flatten()
    }

    fn uses_rules(&self) -> bool {
        !self.include_ignored && self.depth > 1
    }

    fn load_rules(&mut self, folder: &str, has: impl Fn(&str) -> bool) {
        /// Far above any real file of rules.
        const MAX_BYTES: u64 = 1_000_000;
        for (entry, file) in [(".git", ".git/info/exclude"), (".gitignore", ".gitignore")] {
            if has(entry)
                && let Ok(file) = File::open(Path::new(&format!("{folder}/{file}")))
                && let Ok(bytes) = file.whole(MAX_BYTES, "")
            {
                self.rules.add(folder, &toolcrib_extract::decode(&bytes, None));
            }
        }
    }

    fn enter(
        &mut self,
        folder: &Folder,
        path: &mut String,
        level: usize,
        visit: &mut Visit,
    ) -> Result<ControlFlow<()>, ErrorCode> {
        let (entries, not_unicode) = folder.entries()?;
        not_unicode.iter().for_each(|name| self.not_unicode.add(&format!("{path}/{name}")));
        let (mark, length) = (self.rules.mark(), path.len());
        if self.uses_rules() {
            self.load_rules(path, |wanted| entries.iter().any(|(name, _)| name == wanted));
        }
        for (name, kind) in &entries {
            path.truncate(length);
            path.extend(["/", name]);
            if self.excluded.iter().any(|glob| glob.matches(path, &self.starts)) {
                continue;
            }
            let is_folder = *kind == Kind::Directory;
            let ignored = self.uses_rules()
                && ((is_folder && TOOL_FOLDERS.contains(&name.as_str())) || self.rules.ignores(path, is_folder))
                && !self.glob.is_some_and(|glob| glob.names(name));
            if ignored && (is_folder || !self.shows_ignored) {
                self.ignored.add(path);
            }
            let found = Found { folder, name, path, starts: &self.starts, kind: *kind };
            if self.deadline.is_late()
                || ((self.shows_ignored || !ignored) && visit(found, &mut self.deadline).is_break())
            {
                return Ok(ControlFlow::Break(()));
            }
            if !is_folder || ignored {
                continue;
            }
            if level == MAX_DEPTH {
                self.too_deep.add(path);
            } else if level < self.depth {
                match folder.folder(name).and_then(|inner| self.enter(&inner, path, level + 1, visit)) {
                    Ok(ControlFlow::Continue(())) => {}
                    Ok(stop) => return Ok(stop),
                    Err(_) => self.unreadable.add(path),
                }
            }
        }
        self.rules.rewind(mark);
        Ok(ControlFlow::Continue(()))
    }
}

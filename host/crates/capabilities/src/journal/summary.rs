//! What a change came to for each path, as a person wants to read it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::entry::{Entry, Kept};
use super::step::{Recorded, Step, Stored};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Created,
    Modified,
    Appended,
    Deleted,
    Moved,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    File,
    Folder,
    Link,
    /// In a component's database, such as a document.
    Record,
}

#[derive(Clone, Serialize)]
pub struct Version {
    pub size: u64,
    #[serde(skip)]
    pub(super) sha256: Option<String>,
}

#[derive(Serialize)]
pub struct Difference {
    pub action: Action,
    pub kind: Kind,
    /// A record has its label here.
    pub path: PathBuf,
    /// Where it was moved from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<PathBuf>,
    /// Of a file or a record.
    pub before: Option<Version>,
    pub after: Option<Version>,
    pub can_be_undone: bool,
}

/// One path's first and last states, or a difference that merges with no other.
enum Line {
    Path { path: PathBuf, before: Entry, after: Option<Entry>, can_be_undone: bool },
    Whole(Difference),
}

pub fn summarize(steps: &[Recorded]) -> Vec<Difference> {
    let (mut lines, mut places) = (Vec::<Line>::new(), HashMap::<PathBuf, usize>::new());
    for Recorded { step, .. } in steps.iter().filter(|recorded| !recorded.step.changed_nothing()) {
        match step {
            Step::Set { path, before, after } => {
                set(&mut lines, &mut places, path, before, after.clone(), step.can_be_undone())
            }
            Step::Move { from, to, what } => match places.remove(from).map(|index| &mut lines[index]) {
                // A file that was written under another name and then renamed counts as written in its place.
                Some(Line::Path { before: Entry::Absent, after, .. }) if matches!(what, Entry::File(_)) => {
                    let written = after.replace(Entry::Absent);
                    set(&mut lines, &mut places, to, &Entry::Absent, written, true);
                }
                _ => {
                    places.remove(to);
                    let (kind, size, from) = (kind_of(what), version(what), Some(from.clone()));
                    let (action, path, before) = (Action::Moved, to.clone(), size.clone());
                    lines.push(Line::Whole(Difference {
                        action,
                        kind,
                        path,
                        from,
                        before,
                        after: size,
                        can_be_undone: true,
                    }));
                }
            },
            Step::Record { record, before, after, kept } => {
                let version = |stored: &Option<Stored>| {
                    stored.clone().map(|it| Version { size: it.size, sha256: Some(it.sha256) })
                };
                lines.push(Line::Whole(Difference {
                    action: action(before.is_some(), after.is_some()),
                    kind: Kind::Record,
                    path: record.label.clone().into(),
                    from: None,
                    before: version(before),
                    after: version(after),
                    can_be_undone: *kept,
                }));
            }
        }
    }
    lines.into_iter().filter_map(Line::difference).collect()
}

fn set(
    lines: &mut Vec<Line>,
    places: &mut HashMap<PathBuf, usize>,
    path: &Path,
    before: &Entry,
    last: Option<Entry>,
    undoable: bool,
) {
    if let Some(Line::Path { after, can_be_undone, .. }) = places.get(path).map(|index| &mut lines[*index]) {
        (*after, *can_be_undone) = (last, *can_be_undone && undoable);
    } else {
        places.insert(path.into(), lines.len());
        lines.push(Line::Path { path: path.into(), before: before.clone(), after: last, can_be_undone: undoable });
    }
}

impl Line {
    fn difference(self) -> Option<Difference> {
        let (path, before, after, can_be_undone) = match self {
            Self::Whole(difference) => return Some(difference),
            Self::Path { before: Entry::Absent, after: Some(Entry::Absent), .. } => return None,
            Self::Path { path, before, after, can_be_undone } => (path, before, after, can_be_undone),
        };
        // What a killed call left is not recorded, so the disk has to say whether anything is there.
        let last = after.clone().unwrap_or_else(|| Entry::look(&path).unwrap_or(Entry::Absent));
        let action = match (&before, &last) {
            (Entry::File(old), Entry::File(new))
                if old.kept == Kept::InPlace && new.sha256.is_none() && new.size > old.size =>
            {
                Action::Appended
            }
            _ => action(before != Entry::Absent, last != Entry::Absent),
        };
        let kind = kind_of(if last == Entry::Absent { &before } else { &last });
        Some(Difference {
            action,
            kind,
            path,
            from: None,
            before: version(&before),
            after: version(&last),
            can_be_undone,
        })
    }
}

fn action(existed: bool, exists: bool) -> Action {
    match (existed, exists) {
        (false, _) => Action::Created,
        (true, true) => Action::Modified,
        (true, false) => Action::Deleted,
    }
}

fn kind_of(entry: &Entry) -> Kind {
    match entry {
        Entry::Folder(_) => Kind::Folder,
        Entry::Link(_) => Kind::Link,
        _ => Kind::File,
    }
}

fn version(entry: &Entry) -> Option<Version> {
    if let Entry::File(file) = entry { Some(Version { size: file.size, sha256: file.sha256.clone() }) } else { None }
}

//! What one call of `import_documents` did.

use std::path::Path;

use toolcrib_sdk::{context, data};

use super::skipped::{Group, Omissions, Skipped};
use crate::store::Sourced;

const MAX_MISSING_LISTED: usize = 20;

#[data]
#[derive(Default)]
pub struct Report {
    /// New documents, in this call.
    added: u64,
    /// Documents that changed, in this call.
    updated: u64,
    /// Documents that were already up to date.
    unchanged: u64,
    /// Documents whose file has a new path. They keep their ids and tags.
    renamed: u64,
    /// Documents removed because their followed file is gone, or their file has fewer records.
    removed: u64,
    /// Up to 20 of the documents that were kept although their file is gone.
    missing: Vec<Missing>,
    /// How many such documents there are.
    missing_count: u64,
    /// A few of the files and records that were not imported, failures first.
    skipped: Vec<Skipped>,
    /// All that were not imported, by type and reason.
    skipped_summary: Vec<Group>,
    /// How many were not imported.
    skipped_count: u64,
    /// Whether the store mirrors this folder.
    followed: bool,
    /// False if time ran short. Call again with the same arguments to go on.
    complete: bool,
    /// What to do next, and anything to beware of.
    note: String,
}

#[data]
struct Missing {
    /// For delete_document.
    id: String,
    /// Where the file was.
    path: String,
}

impl Report {
    pub fn of_unfollowing() -> Self {
        Self { complete: true, note: "The folder is no longer followed. Its documents stay.".into(), ..Self::default() }
    }
}

#[derive(Default)]
pub struct Tally {
    pub added: u64,
    pub updated: u64,
    pub unchanged: u64,
    pub removed: u64,
    pub renamed: u64,
    pub followed: bool,
    missing: Vec<Missing>,
    missing_count: u64,
    skipped: Omissions,
    /// How many records took the id of a document from elsewhere, and the first such id.
    displaced: Option<(u64, String)>,
    /// How many records have a date that cannot be read, and the first such date.
    misdated: Option<(u64, String)>,
    /// The first file that an earlier call read, and that this one had no time to check for changes.
    unchecked: Option<String>,
}

impl Tally {
    pub fn documents(&self) -> u64 {
        self.added + self.updated + self.unchanged + self.renamed
    }

    pub fn handled(&self) -> u64 {
        self.documents() + self.removed + self.skipped.count
    }

    /// Something that should have been imported was not.
    pub fn fail(&mut self, path: &Path, reason: String) {
        self.skipped.fail(path, reason);
    }

    pub fn ignore(&mut self, path: &Path, reason: &str) {
        self.skipped.ignore(path, reason);
    }

    pub fn miss(&mut self, Sourced { id, path }: Sourced) {
        self.missing_count += 1;
        if self.missing.len() < MAX_MISSING_LISTED {
            self.missing.push(Missing { id, path: shown(path.as_ref()) });
        }
    }

    pub fn displace(&mut self, id: &str) {
        self.displaced.get_or_insert_with(|| (0, id.into())).0 += 1;
    }

    pub fn misdate(&mut self, date: &str) {
        self.misdated.get_or_insert_with(|| (0, date.into())).0 += 1;
    }

    pub fn leave_unchecked(&mut self, path: &Path) {
        self.unchecked.get_or_insert_with(|| shown(path));
    }

    /// Its path and its reason.
    pub fn first_failure(&self) -> Option<(&str, &str)> {
        self.skipped.first_failure()
    }

    pub fn report(self, complete: bool, resumed: bool) -> Report {
        let Self { added, updated, unchanged, renamed, removed, followed, missing, missing_count, .. } = self;
        let Self { skipped, displaced, misdated, unchecked, .. } = self;
        let mut note = String::from(match complete {
            true => "The import is complete.",
            false => {
                "The import stopped near the time limit and is not finished. What it read is saved. Call \
                import_documents again with the same arguments to resume."
            }
        });
        if resumed {
            note.push_str(" This call began where an earlier one stopped: of the files before, it read and counts only those that are new or changed.");
        }
        if let Some(path) = unchecked {
            note.push_str(&format!(
                " There was no time to check those from {path} on. If they changed, import again once this is complete."
            ));
        }
        if let Some((count, id)) = displaced {
            note.push_str(&format!(
                " {count} of the records replaced a document with the same id from another file or an earlier \
                 record, first the id \"{id}\". If they are different documents, give them different ids and \
                 import again."
            ));
        }
        if let Some((count, date)) = misdated {
            note.push_str(&format!(
                " The dates of {count} of the records were ignored, first {date:.60}: they are not in ISO 8601, as \
                 2026-03-04 is."
            ));
        }
        if missing_count > 0 {
            note.push_str(&format!(
                " The files of {missing_count} of this folder's documents are gone. Remove them with delete_document, \
                 or import with `follow` to mirror the folder."
            ));
        }
        let (skipped_count, (skipped, skipped_summary)) = (skipped.count, skipped.summarize());
        Report {
            added,
            updated,
            unchanged,
            renamed,
            removed,
            missing,
            missing_count,
            skipped,
            skipped_summary,
            skipped_count,
            followed,
            complete,
            note,
        }
    }
}

/// A path as the caller would write it.
pub fn shown(path: &Path) -> String {
    let relative = context::workspace().first().and_then(|workspace| path.strip_prefix(workspace).ok());
    relative.filter(|relative| !relative.as_os_str().is_empty()).unwrap_or(path).display().to_string()
}

//! What one call of `import_documents` did.

use std::path::Path;

use toolcrib_sdk::{context, data};

/// The list stays readable when a folder holds thousands of pictures.
const MAX_LISTED: usize = 100;
/// One file of bad records must not crowd out the other files.
const MAX_LISTED_PER_FILE: usize = 20;

#[data]
pub struct Report {
    /// New documents, in this call.
    added: u64,
    /// Documents that changed, in this call.
    updated: u64,
    /// Documents that were already up to date.
    unchanged: u64,
    /// Documents removed because their file now has fewer records, and they had no id.
    removed: u64,
    /// Files and records that were not imported, failures first. At most 100 are listed.
    skipped: Vec<Skipped>,
    /// How many were not imported, listed or not.
    skipped_count: u64,
    /// False if time ran short. Call again with the same arguments to go on.
    complete: bool,
    /// What to do next, and anything to beware of.
    note: String,
}

#[data]
struct Skipped {
    /// The file or folder.
    path: String,
    /// Why, with the line for a record.
    reason: String,
}

#[derive(Default)]
pub struct Tally {
    pub added: u64,
    pub updated: u64,
    pub unchanged: u64,
    pub removed: u64,
    failures: Vec<Skipped>,
    ignored: Vec<Skipped>,
    skipped: u64,
    /// How many records took the id of a document from elsewhere, and the first such id.
    displaced: Option<(u64, String)>,
    /// How many records have a date that cannot be read, and the first such date.
    misdated: Option<(u64, String)>,
    /// The first file that an earlier call read, and that this one had no time to check for changes.
    unchecked: Option<String>,
}

impl Tally {
    pub fn documents(&self) -> u64 {
        self.added + self.updated + self.unchanged
    }

    pub fn handled(&self) -> u64 {
        self.documents() + self.removed + self.skipped
    }

    /// Something that should have been imported was not.
    pub fn fail(&mut self, path: &Path, reason: String) {
        self.skipped += 1;
        let path = shown(path);
        let same_file = self.failures.iter().rev().take_while(|failure| failure.path == path).count();
        if self.failures.len() < MAX_LISTED && same_file < MAX_LISTED_PER_FILE {
            self.failures.push(Skipped { path, reason });
        }
    }

    pub fn ignore(&mut self, path: &Path, reason: &str) {
        self.skipped += 1;
        if self.ignored.len() < MAX_LISTED {
            self.ignored.push(Skipped { path: shown(path), reason: reason.into() });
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

    pub fn first_failure(&self) -> Option<&str> {
        self.failures.first().map(|failure| failure.reason.as_str())
    }

    pub fn report(self, complete: bool, resumed: bool) -> Report {
        let Self { added, updated, unchanged, removed, mut failures, ignored, skipped, displaced, misdated, unchecked } =
            self;
        failures.extend(ignored);
        failures.truncate(MAX_LISTED);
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
        Report { added, updated, unchanged, removed, skipped: failures, skipped_count: skipped, complete, note }
    }
}

/// A path as the caller would write it.
pub fn shown(path: &Path) -> String {
    let relative = context::workspace().first().and_then(|workspace| path.strip_prefix(workspace).ok());
    relative.filter(|relative| !relative.as_os_str().is_empty()).unwrap_or(path).display().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_listed_however_much_else_was_skipped() {
        let mut tally = Tally::default();
        for _ in 0..500 {
            tally.ignore(Path::new("a.png"), "picture");
            tally.fail(Path::new("b.json"), "bad record".into());
        }
        tally.fail(Path::new("c.pdf"), "encrypted".into());
        let report = tally.report(true, false);
        assert_eq!((report.skipped.len(), report.skipped_count), (MAX_LISTED, 1001));
        assert_eq!(report.skipped[MAX_LISTED_PER_FILE].path, "c.pdf");
    }
}

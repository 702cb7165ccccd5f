//! The files and records that an import left out: a few by name, and all by type and reason.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use toolcrib_sdk::data;

use super::report::shown;

/// These keep a report to a few thousand characters, whatever the folder holds.
const MAX_FAILURES: usize = 12;
const MAX_EXAMPLES: usize = 5;
const MAX_GROUPS: usize = 12;
/// One file of bad records must not crowd out the other files.
const MAX_FAILURES_PER_FILE: usize = 5;
/// A longer ending is part of the name.
const MAX_TYPE_CHARS: usize = 10;
/// Bounds memory where every file has a reason of its own.
const MAX_COUNTED_GROUPS: usize = 1_000;

#[data]
pub struct Skipped {
    /// The file or folder.
    path: String,
    /// Why, with the line for a record.
    reason: String,
}

#[data]
pub struct Group {
    /// The files' extension. Absent for those with none, and for the rest after the largest groups.
    #[serde(rename = "type")]
    extension: Option<String>,
    /// Why they were skipped.
    reason: String,
    /// How many files or records.
    count: u64,
}

#[derive(Default)]
pub struct Omissions {
    pub count: u64,
    failures: Vec<Skipped>,
    /// The first file that was ignored for each reason.
    examples: Vec<Skipped>,
    groups: BTreeMap<(Option<String>, String), u64>,
}

impl Omissions {
    pub fn fail(&mut self, path: &Path, reason: String) {
        self.add_to_group(path, &reason);
        let path = shown(path);
        let same_file = self.failures.iter().rev().take_while(|failure| failure.path == path).count();
        if self.failures.len() < MAX_FAILURES && same_file < MAX_FAILURES_PER_FILE {
            self.failures.push(Skipped { path, reason });
        }
    }

    pub fn ignore(&mut self, path: &Path, reason: &str) {
        self.add_to_group(path, reason);
        if self.examples.len() < MAX_EXAMPLES && self.examples.iter().all(|example| example.reason != reason) {
            self.examples.push(Skipped { path: shown(path), reason: reason.into() });
        }
    }

    fn add_to_group(&mut self, path: &Path, reason: &str) {
        self.count += 1;
        let extension = path.extension().map(|ending| ending.to_string_lossy().to_lowercase());
        let extension = extension.filter(|ending| ending.len() <= MAX_TYPE_CHARS);
        // Places and details follow the cause, and differ from file to file.
        let record = reason.strip_prefix("record ").and_then(|rest| rest.split_once(") "));
        let reason = record.map_or(reason.into(), |(_, problem)| format!("a record {problem}"));
        let key = (extension, reason.split([':', ';']).next().unwrap_or_default().to_owned());
        if self.groups.len() < MAX_COUNTED_GROUPS || self.groups.contains_key(&key) {
            *self.groups.entry(key).or_default() += 1;
        }
    }

    pub fn first_failure(&self) -> Option<(&str, &str)> {
        self.failures.first().map(|failure| (failure.path.as_str(), failure.reason.as_str()))
    }

    /// Those that are named, failures first, and the groups, largest first.
    pub fn summarize(self) -> (Vec<Skipped>, Vec<Group>) {
        let group = |((extension, reason), count)| Group { extension, reason, count };
        let mut groups: Vec<_> = self.groups.into_iter().map(group).collect();
        groups.sort_by_key(|group| Reverse(group.count));
        groups.truncate(MAX_GROUPS);
        let rest = self.count - groups.iter().map(|group| group.count).sum::<u64>();
        groups.extend((rest > 0).then(|| Group {
            extension: None,
            reason: "other types and reasons".into(),
            count: rest,
        }));
        (self.failures.into_iter().chain(self.examples).collect(), groups)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_named_and_everything_is_counted_however_much_was_skipped() {
        let mut omissions = Omissions::default();
        for number in 0..1500 {
            omissions.ignore(Path::new(&format!("a.{number}")), "unsupported");
            omissions.fail(Path::new("b.json"), format!("record {number} (line 1) is not valid JSON: {number}"));
        }
        omissions.fail(Path::new("c.pdf"), "encrypted".into());
        let (named, groups) = omissions.summarize();
        assert_eq!((named.len(), named[MAX_FAILURES_PER_FILE].path.as_str()), (MAX_FAILURES_PER_FILE + 2, "c.pdf"));
        assert_eq!((groups[0].reason.as_str(), groups[0].count), ("a record is not valid JSON", 1500));
        assert_eq!((groups.len(), groups.iter().map(|group| group.count).sum()), (MAX_GROUPS + 1, 3001));
    }
}

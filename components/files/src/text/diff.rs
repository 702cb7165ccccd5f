//! A unified diff. The changed places are already known, so nothing is searched for, and the
//! work is bounded by what is shown, whatever the file's size.

use std::fmt::Write;
use std::ops::Range;

use super::replace::Splice;
use super::{count, excerpt, line_terminator};

const CONTEXT_LINES: usize = 3;
/// A longer line is shown only around the change.
const LINE_BYTES: usize = 500;

/// Appends the hunks to `diff`, and returns false if it stopped at `budget` bytes.
pub fn write_hunks(diff: &mut String, old: &[u8], new: &[u8], splices: &[Splice], budget: usize) -> bool {
    let terminator = line_terminator(old);
    let (old, new) = (Lines { text: old, terminator }, Lines { text: new, terminator });
    let changes = whole_lines(&old, &new, splices);
    let near = |a: &Change, b: &Change| old.count(a.old.end..b.old.start) <= 2 * CONTEXT_LINES;
    for hunk in changes.chunk_by(near) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let start = (0..CONTEXT_LINES).fold(first.old.start, |at, _| old.start(at.saturating_sub(1)));
        let end = (0..CONTEXT_LINES).fold(last.old.end, |at, _| old.end(at));
        let in_new = first.new.start - (first.old.start - start)..last.new.end + (end - last.old.end);
        let _ = writeln!(diff, "@@ -{} +{} @@", old.header(start..end), new.header(in_new));
        let mut at = start;
        for change in hunk {
            old.write(diff, ' ', at..change.old.start, 0, budget);
            old.write(diff, '-', change.old.clone(), change.focus, budget);
            new.write(diff, '+', change.new.clone(), change.focus, budget);
            at = change.old.end;
        }
        old.write(diff, ' ', at..end, 0, budget);
        if diff.len() > budget {
            return false;
        }
    }
    true
}

/// Splices grown to whole lines.
struct Change {
    old: Range<usize>,
    new: Range<usize>,
    /// How far into the first line the difference starts.
    focus: usize,
}

fn whole_lines(old: &Lines, new: &Lines, splices: &[Splice]) -> Vec<Change> {
    let mut changes: Vec<Change> = Vec::new();
    for splice in splices {
        let open = |last: &mut Change| splice.old.start < last.old.end || !old.is_start(last.old.end);
        let previous = changes.pop_if(open);
        let end = match &previous {
            Some(previous) if splice.old.end < previous.old.end => previous.old.end,
            _ if old.is_start(splice.old.end) && new.is_start(splice.new.end) => splice.old.end,
            _ => old.end(splice.old.end),
        };
        let mut change = previous.unwrap_or_else(|| {
            let focus = splice.old.start - old.start(splice.old.start);
            Change { old: splice.old.start - focus..0, new: splice.new.start - focus..0, focus }
        });
        (change.old.end, change.new.end) = (end, splice.new.end + (end - splice.old.end));
        changes.push(change);
    }
    changes
}

struct Lines<'a> {
    text: &'a [u8],
    terminator: u8,
}

impl Lines<'_> {
    fn is_start(&self, at: usize) -> bool {
        at == 0 || self.text[at - 1] == self.terminator
    }

    fn start(&self, at: usize) -> usize {
        memchr::memrchr(self.terminator, &self.text[..at]).map_or(0, |end| end + 1)
    }

    fn end(&self, at: usize) -> usize {
        memchr::memchr(self.terminator, &self.text[at..]).map_or(self.text.len(), |end| at + end + 1)
    }

    fn count(&self, range: Range<usize>) -> usize {
        let unfinished = !range.is_empty() && !self.is_start(range.end);
        count(self.terminator, &self.text[range]) + usize::from(unfinished)
    }

    fn header(&self, range: Range<usize>) -> String {
        format!("{},{}", self.count(0..range.start) + usize::from(!range.is_empty()), self.count(range))
    }

    fn write(&self, diff: &mut String, sign: char, range: Range<usize>, mut focus: usize, budget: usize) {
        for line in self.text[range].split_inclusive(|byte| *byte == self.terminator) {
            if diff.len() > budget {
                return;
            }
            let shown = String::from_utf8_lossy(line);
            let shown = excerpt(shown.trim_end_matches(['\r', '\n']), std::mem::take(&mut focus), LINE_BYTES);
            let _ = writeln!(diff, "{sign}{shown}");
            if line.last() != Some(&self.terminator) {
                diff.push_str("\\ No newline at end of file\n");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::text::replace::replace;

    fn diff(text: &str, old: &str, new: &str) -> String {
        let (changed, splices) = replace(text.as_bytes(), old, new, true).unwrap();
        let mut diff = String::new();
        assert!(write_hunks(&mut diff, text.as_bytes(), &changed, &splices, 9999));
        diff
    }

    /// Applies a diff as `patch` would, checking its line numbers and context.
    fn patch(text: &str, diff: &str) -> String {
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let (mut patched, mut at) = (String::new(), 0);
        let diff = diff.replace("\n\\ No newline at end of file\n", "\0\n");
        for line in diff.split_inclusive('\n').map(|line| line.replace("\0\n", "")) {
            let (sign, rest) = line.split_at(1);
            if sign == "@" {
                let start: usize = rest[3..].split(',').next().unwrap().parse().unwrap();
                patched += &lines[at..start - 1].concat();
                at = start - 1;
                continue;
            }
            if sign != "+" {
                assert_eq!(lines[at], rest);
                at += 1;
            }
            if sign != "-" {
                patched += rest;
            }
        }
        patched + &lines[at..].concat()
    }

    #[test]
    fn a_change_has_three_lines_of_context() {
        assert_eq!(
            diff("1\n2\n3\n4\n5\n6\n7\n8\n9\n", "5", "x\ny"),
            "@@ -2,7 +2,8 @@\n 2\n 3\n 4\n-5\n+x\n+y\n 6\n 7\n 8\n"
        );
    }

    #[test]
    fn a_long_line_is_shown_around_the_change() {
        let shown = diff(&format!("{0}old{0}\n", "語".repeat(9000)), "old", "new");
        assert!(shown.len() < 1100 && shown.contains("語old語") && shown.contains("語new語"), "{shown}");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_diff_turns_the_old_text_into_the_new(
            before in "[abc\n\n]{0,50}", after in "[abc\n\n]{0,50}", old in "[ab\n]{1,3}", new in "[ab\n]{0,4}",
        ) {
            prop_assume!(old != new);
            let text = format!("{before}{old}{after}");
            prop_assert_eq!(patch(&text, &diff(&text, &old, &new)), text.replace(&old, &new));
        }
    }
}

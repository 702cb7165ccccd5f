//! The unified diff of an edit. Only the lines that it can show are compared, whatever the file's size.

use std::fmt::Write;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline, group_diff_ops};

use super::replace::Splice;
use super::{count, excerpt, line_terminator};

const CONTEXT_LINES: usize = 3;
/// A longer line is shown only around the change.
const LINE_BYTES: usize = 500;
/// About as many replacements as fit in a result.
const MAX_SHOWN_SPLICES: usize = 100;
/// The lines from the first replacement shown to the last are all held in memory.
const MAX_SHOWN_SPAN_BYTES: usize = 4_000_000;
/// After this long, the diff is still right but may not be the shortest.
const TIME_LIMIT: Duration = Duration::from_millis(200);

/// Appends the hunks to `diff`. Returns false if it left some out, as it does after `budget` bytes.
pub fn write_hunks(diff: &mut String, old: &[u8], new: &[u8], splices: &[Splice], budget: usize) -> bool {
    let terminator = line_terminator(old);
    let first = splices[0].old.start;
    let is_near = |splice: &&Splice| splice.old.start - first <= MAX_SHOWN_SPAN_BYTES;
    let (shown, left_out) = splices.split_at(splices.iter().take(MAX_SHOWN_SPLICES).take_while(is_near).count());
    let last = &shown[shown.len() - 1];

    let start = memchr::memrchr_iter(terminator, &old[..first]).nth(CONTEXT_LINES).map_or(0, |end| end + 1);
    let after = &old[last.old.end..left_out.first().map_or(old.len(), |next| next.old.start)];
    let tail = memchr::memchr_iter(terminator, after).nth(CONTEXT_LINES).map_or(after.len(), |end| end + 1);
    let [before, after] = [&old[start..last.old.end + tail], &new[start..last.new.end + tail]]
        .map(|text| Vec::from_iter(text.split_inclusive(|byte| *byte == terminator)));
    let skipped = count(terminator, &old[..start]);
    let place =
        |lines: Range<usize>| format!("{},{}", skipped + lines.start + usize::from(!lines.is_empty()), lines.len());

    let changes = capture_diff_slices_deadline(Algorithm::Myers, &before, &after, Some(Instant::now() + TIME_LIMIT));
    for hunk in group_diff_ops(changes, CONTEXT_LINES) {
        let (first, last) = (hunk[0], hunk[hunk.len() - 1]);
        let old_lines = place(first.old_range().start..last.old_range().end);
        let _ = writeln!(diff, "@@ -{old_lines} +{} @@", place(first.new_range().start..last.new_range().end));
        for change in hunk {
            let (removed, added) = (&before[change.old_range()], &after[change.new_range()]);
            let sides: &[_] = match change.tag() {
                DiffTag::Equal => &[(' ', removed, &[][..])],
                _ => &[('-', removed, added), ('+', added, removed)],
            };
            for (sign, lines, counterparts) in sides {
                for (index, line) in lines.iter().enumerate() {
                    if diff.len() > budget {
                        return false;
                    }
                    let _ = writeln!(diff, "{sign}{}", shorten(line, counterparts.get(index).unwrap_or(&&[][..])));
                    if line.last() != Some(&terminator) && left_out.is_empty() {
                        diff.push_str("\\ No newline at end of file\n");
                    }
                }
            }
        }
    }
    left_out.is_empty()
}

/// The part of `line` around its first difference from `counterpart`.
fn shorten(line: &[u8], counterpart: &[u8]) -> String {
    let focus = line.iter().zip(counterpart).take_while(|(a, b)| a == b).count();
    excerpt(String::from_utf8_lossy(line).trim_end_matches(['\r', '\n']), focus, LINE_BYTES)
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
    fn lines_that_a_passage_keeps_are_context() {
        assert_eq!(diff("a\nb\nc\n", "a\nb\nc", "A\nb\nC"), "@@ -1,3 +1,3 @@\n-a\n+A\n b\n-c\n+C\n");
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

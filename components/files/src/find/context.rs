//! The lines around matches. They are read in a second pass, so that a file with no match costs nothing more.

use super::lines::{Line, SHOWN_BYTES};
use crate::Result;
use crate::text::{excerpt, line_terminator};

/// `matches`, in order, with up to `radius` lines of the text on either side of each.
pub fn surround(matches: Vec<Line>, radius: u64, blocks: impl Iterator<Item = Result<String>>) -> Result<Vec<Line>> {
    let mut lines = Surrounded { matches: matches.into_iter().peekable(), radius, until: 0, all: Vec::new() };
    let (mut number, mut start, mut terminator) = (1, String::new(), None);
    for block in blocks {
        let block = block?;
        let terminator = char::from(*terminator.get_or_insert_with(|| line_terminator(block.as_bytes())));
        for part in block.split_inclusive(terminator) {
            // Only the start of a long line is shown, so only that is kept.
            start.push_str(&part[..part.floor_char_boundary((2 * SHOWN_BYTES).saturating_sub(start.len()))]);
            if part.ends_with(terminator) {
                lines.offer(number, &start);
                start.clear();
                number += 1;
            }
        }
        if lines.matches.peek().is_none() && number > lines.until {
            break;
        }
    }
    if !start.is_empty() {
        lines.offer(number, &start);
    }
    // Any are left only if the file has shrunk since it was searched.
    lines.all.extend(lines.matches);
    Ok(lines.all)
}

struct Surrounded {
    matches: std::iter::Peekable<std::vec::IntoIter<Line>>,
    radius: u64,
    /// The last line that is near a match already passed.
    until: u64,
    all: Vec<Line>,
}

impl Surrounded {
    fn offer(&mut self, line: u64, text: &str) {
        if let Some(found) = self.matches.next_if(|found| found.line == line) {
            self.all.push(found);
            self.until = line + self.radius;
        } else if line <= self.until || self.matches.peek().is_some_and(|next| next.line <= line + self.radius) {
            let text = excerpt(text.trim_end_matches(['\r', '\n']), 0, SHOWN_BYTES);
            self.all.push(Line { line, text, page: None, context: Some(true) });
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::find::lines::Needle;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn each_line_near_a_match_comes_once(text in "([aéb]{0,2}\r?\n){0,12}[ab]?", radius in 1u64..3, size in 4usize..9) {
            let letters: Vec<char> = text.chars().collect();
            let blocks = || letters.chunks(size).map(|block| Ok(block.iter().collect()));
            let hits = Needle::new("a", false, true).unwrap().search(blocks(), usize::MAX).unwrap().lines;
            let is_near = |line: u64| hits.iter().any(|hit| hit.line.abs_diff(line) <= radius);
            let near = (1..).zip(text.lines()).filter(|(line, _)| is_near(*line));
            let expected: Vec<_> = near.map(|(line, text)| (line, text.to_owned(), !text.contains('a'))).collect();
            let found = surround(hits, radius, blocks()).unwrap().into_iter();
            prop_assert_eq!(Vec::from_iter(found.map(|line| (line.line, line.text, line.context.is_some()))), expected);
        }
    }
}

//! Cutting a bounded piece out of a stream of text.

use super::{count, line_terminator};
use crate::Result;

/// A place in a text. Both count from 1; the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub line: u64,
    pub column: u64,
}

#[derive(Debug, PartialEq)]
pub struct Piece {
    pub text: String,
    /// Where the rest begins, if there is any.
    pub next: Option<Position>,
    /// Whether the budget ended the piece before the lines that were asked for did.
    pub cut: bool,
    /// Where the piece ends, in bytes of the text that it was cut from.
    pub end_offset: u64,
    pub terminator: u8,
}

pub fn count_lines(blocks: impl Iterator<Item = Result<String>>) -> Result<u64> {
    let (mut lines, mut terminator, mut unfinished) = (0, None, false);
    for block in blocks {
        let block = block?.into_bytes();
        let terminator = *terminator.get_or_insert_with(|| line_terminator(&block));
        lines += count(terminator, &block) as u64;
        unfinished = block.last() != Some(&terminator);
    }
    Ok(lines + u64::from(unfinished))
}

/// Up to `lines` lines from `start`, within `budget` bytes. A piece ends inside a line only
/// when that line alone is over the budget. Line ends stay as they are, so pieces join exactly.
///
/// With `resumed`, the blocks begin at `start` and not at the top of the text, whose lines end in that byte.
pub fn cut(
    blocks: impl Iterator<Item = Result<String>>,
    start: Position,
    resumed: Option<u8>,
    lines: u64,
    budget: usize,
) -> Result<Piece> {
    let mut at = if resumed.is_some() { start } else { Position { line: 1, column: 1 } };
    let (mut terminator, mut skipped) = (resumed, 0);
    let (mut text, mut taken, mut unfinished) = (String::new(), 0, false);
    for block in blocks {
        let block = block?;
        let terminator = *terminator.get_or_insert_with(|| line_terminator(block.as_bytes()));
        unfinished = block.as_bytes().last() != Some(&terminator);
        let rest = skip(&block, terminator, &mut at, start)?;
        skipped += (block.len() - rest.len()) as u64;
        text.push_str(rest);
        taken += count(terminator, rest.as_bytes()) as u64;
        if text.len() > budget || taken > lines || (taken == lines && unfinished) {
            break;
        }
    }
    if text.is_empty() && start != (Position { line: 1, column: 1 }) {
        let total = at.line - 1 + u64::from(unfinished);
        return Err(match start.line <= total {
            true => short_line(at),
            false => format!("`start` is {}, but the file has {total} lines.", start.line),
        });
    }
    let piece = trim(text, terminator.unwrap_or(b'\n'), start, lines, budget);
    Ok(Piece { end_offset: skipped + piece.end_offset, ..piece })
}

/// What is left of `block` once `at` has advanced to `start`.
fn skip<'a>(mut block: &'a str, terminator: u8, at: &mut Position, start: Position) -> Result<&'a str> {
    if at.line < start.line {
        let (here, wanted) = (count(terminator, block.as_bytes()) as u64, start.line - at.line);
        at.line += here.min(wanted);
        if here < wanted {
            return Ok("");
        }
        let end = memchr::memchr_iter(terminator, block.as_bytes()).nth(wanted as usize - 1);
        block = &block[end.expect("it was counted") + 1..];
    }
    let mut letters = block.chars();
    while at.column < start.column {
        match letters.next() {
            Some(letter) if letter == char::from(terminator) => return Err(short_line(*at)),
            Some(_) => at.column += 1,
            None => break,
        }
    }
    Ok(letters.as_str())
}

fn short_line(end: Position) -> String {
    format!("`column` is past the end of line {}, which has {} characters.", end.line, end.column - 1)
}

fn trim(mut text: String, terminator: u8, start: Position, lines: u64, budget: usize) -> Piece {
    let last = usize::try_from(lines - 1).unwrap_or(usize::MAX);
    let wanted = memchr::memchr_iter(terminator, text.as_bytes()).nth(last).map_or(text.len(), |end| end + 1);
    let cut = wanted > budget;
    let end = match cut {
        false => wanted,
        true => memchr::memrchr(terminator, &text.as_bytes()[..budget])
            .map_or_else(|| text.floor_char_boundary(budget), |end| end + 1),
    };
    let more = end < text.len();
    text.truncate(end);
    let next = more.then(|| match count(terminator, text.as_bytes()) as u64 {
        0 => Position { line: start.line, column: start.column + text.chars().count() as u64 },
        whole => Position { line: start.line + whole, column: 1 },
    });
    Piece { text, next, cut, end_offset: end as u64, terminator }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn blocks(text: &str, size: usize) -> impl Iterator<Item = Result<String>> {
        let letters: Vec<char> = text.chars().collect();
        letters.chunks(size).map(|block| Ok(block.iter().collect())).collect::<Vec<_>>().into_iter()
    }

    fn at(line: u64, column: u64) -> Position {
        Position { line, column }
    }

    #[test]
    fn a_start_past_the_end_gives_the_real_length() {
        let error = |text, start| cut(blocks(text, 3), start, None, 1, 99).unwrap_err();
        assert_eq!(error("a\nb\n", at(3, 1)), "`start` is 3, but the file has 2 lines.");
        assert_eq!(error("a\nb", at(9, 1)), "`start` is 9, but the file has 2 lines.");
        assert_eq!(error("ab\ncd", at(1, 5)), "`column` is past the end of line 1, which has 2 characters.");
    }

    #[test]
    fn old_mac_line_ends_count() {
        assert_eq!(cut(blocks("a\rb\rc", 99), at(2, 1), None, 1, 99).unwrap().text, "b\r");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn pieces_join_to_the_original(
            text in "([a語😀 ]{0,25}(\n|\r\n)){0,6}[a語]{0,25}", size in 1usize..20, lines in 1u64..5, budget in 4usize..40,
        ) {
            let (mut joined, mut next) = (String::new(), Some(at(1, 1)));
            while let Some(start) = next {
                let piece = cut(blocks(&text, size), start, None, lines, budget).unwrap();
                prop_assert!(piece.text.len() <= budget && piece.next != Some(start));
                joined += &piece.text;
                prop_assert_eq!(piece.end_offset, joined.len() as u64);
                next = piece.next;
            }
            prop_assert_eq!(joined, text);
        }

        #[test]
        fn a_range_is_those_lines(text in "[ab\n]{1,40}", size in 1usize..9, skipped in 0usize..9, lines in 1usize..5) {
            let all: Vec<&str> = text.split_inclusive('\n').collect();
            prop_assert_eq!(count_lines(blocks(&text, size)), Ok(all.len() as u64));
            let piece = cut(blocks(&text, size), at(skipped as u64 + 1, 1), None, lines as u64, 99).ok();
            let expected = (skipped < all.len()).then(|| all[skipped..all.len().min(skipped + lines)].concat());
            prop_assert_eq!(piece.map(|piece| piece.text), expected);
        }
    }
}

//! Puts right-to-left text in the order and the forms in which it is drawn.

use std::borrow::Cow;

use unicode_bidi::{BidiClass, ParagraphBidiInfo, bidi_class};

const BRACKETS: [(char, char); 5] = [('(', ')'), ('[', ']'), ('{', '}'), ('<', '>'), ('«', '»')];

/// One line's characters from left to right, with Arabic letters joined.
pub fn visual(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || !text.contains(|character| matches!(bidi_class(character), BidiClass::R | BidiClass::AL)) {
        return text.into();
    }
    let joined = ar_reshaper::reshape_line(text);
    if joined.is_empty() {
        return joined.into();
    }
    let (levels, runs) = ParagraphBidiInfo::new(&joined, None).visual_runs(0..joined.len());
    let mut line = String::with_capacity(joined.len());
    for run in runs {
        match levels[run.start].is_rtl() {
            true => line.extend(joined[run].chars().rev().map(mirrored)),
            false => line.push_str(&joined[run]),
        }
    }
    line.into()
}

fn mirrored(character: char) -> char {
    let mut pairs = BRACKETS.into_iter().flat_map(|(open, close)| [(open, close), (close, open)]);
    pairs.find(|(from, _)| *from == character).map_or(character, |(_, to)| to)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letters_are_reversed_and_joined_but_numbers_are_not() {
        assert_eq!(visual("אב (12)"), "(12) בא");
        assert_eq!(visual("بب"), "\u{fe90}\u{fe91}");
        assert_eq!(visual("Größe (12)"), "Größe (12)");
    }
}

//! Hebrew and Arabic stand on the page from right to left, so their order as seen is backwards.

use unicode_bidi::{Level, ParagraphBidiInfo};

fn is_backwards(letter: char) -> bool {
    matches!(letter, '\u{590}'..='\u{8FF}') && !letter.is_numeric()
}

pub fn has_backwards(text: &str) -> bool {
    !text.is_ascii() && text.contains(is_backwards)
}

pub fn is_mostly_backwards<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> bool {
    if !texts.clone().any(has_backwards) {
        return false;
    }
    let letters = texts.flat_map(str::chars).filter(|letter| letter.is_alphabetic());
    letters.map(|letter| if is_backwards(letter) { 1_isize } else { -1 }).sum::<isize>() >= 0
}

/// Adds one glyph's letters to a line that is kept as it is seen. Those of a ligature come in reading order.
pub fn push_as_seen(line: &mut String, letters: &str) {
    if has_backwards(letters) { line.extend(letters.chars().rev()) } else { line.push_str(letters) }
}

/// The reading order of text as it is seen. The Unicode algorithm goes the other way, and is nearly its own inverse.
pub fn reading_order(seen: &str, is_backwards: bool) -> String {
    let level = if is_backwards { Level::rtl() } else { Level::ltr() };
    let text = ParagraphBidiInfo::new(seen, Some(level)).reorder_line(0..seen.len()).into_owned();
    // Some writers name a mirrored bracket by its shape, and others by its meaning.
    let is_bracket = |letter: char| "()[]".contains(letter);
    let (first, last) = (text.matches(is_bracket).next(), text.matches(is_bracket).next_back());
    if !matches!((first, last), (Some(")" | "]"), Some("(" | "["))) {
        return text;
    }
    text.chars().map(|letter| "()[]".find(letter).map_or(letter, |index| char::from(b")(]["[index]))).collect()
}

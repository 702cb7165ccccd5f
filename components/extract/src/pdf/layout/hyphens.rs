//! Decides whether a hyphen at the end of a line is the typesetter's, or part of the word.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::rows::Row;

/// Words that open or close compounds, and are seldom a mere syllable.
const FIRST_HALVES: &str = "all cross eighty fifty forty full half high ill long low ninety non one part self \
    seventy short sixty third thirty three twenty two well world";
const SECOND_HALVES: &str = "based bound class day driven free friendly known level like made month old oriented \
    owned party related scale shaped sized specific term up wide year";
/// The longest word that is looked at.
const MAX_WORD_BYTES: usize = 200;

/// The lines of a page, as evidence of how it spells its words.
pub struct Hyphens<'a> {
    rows: Vec<&'a Row>,
    words: OnceCell<HashSet<String>>,
}

impl<'a> Hyphens<'a> {
    pub fn new(rows: impl Iterator<Item = &'a Row>) -> Self {
        Self { rows: rows.collect(), words: OnceCell::new() }
    }

    /// Whether `next` continues the word at the end of `text`. If the hyphen was only a break, it is removed.
    pub fn join(&self, text: &mut String, next: &str) -> bool {
        let Some(stem) = text.strip_suffix(['-', '\u{AD}', '\u{2010}']) else { return false };
        let stem_length = stem.len();
        let before =
            stem[stem.ceil_char_boundary(stem_length.saturating_sub(MAX_WORD_BYTES))..].rsplit([' ', '\n']).next();
        let (before, after) = (before.unwrap_or_default(), next.split(' ').next().unwrap_or_default());
        let is_address = |word: &str| word.contains(['/', '@', '\\']) || word.contains("www.");
        let is_break = match before.chars().next_back() {
            _ if text.ends_with('\u{AD}') => true,
            Some(last) if last.is_alphanumeric() && (is_address(before) || is_address(after)) => false,
            // As in "pre- and post-war".
            _ if matches!(after, "and" | "or" | "und" | "oder") => return false,
            Some(last) if last.is_alphanumeric() && after.starts_with(char::is_lowercase) => {
                last.is_lowercase() && self.is_one_word(before, after)
            }
            _ => return false,
        };
        if is_break {
            text.truncate(stem_length);
        }
        true
    }

    fn is_one_word(&self, before: &str, after: &str) -> bool {
        let (first, second) = (bare(before), bare(after));
        // Typesetters do not break identifiers, or words that have a hyphen already.
        if !first.chars().chain(second.chars()).all(|letter| letter.is_alphabetic() || "'’".contains(letter)) {
            return false;
        }
        let words = self.words.get_or_init(|| {
            let cells = self.rows.iter().flat_map(|row| &row.cells);
            cells.flat_map(|cell| cell.text.split(' ')).map(bare).collect()
        });
        let is_listed = |list: &str, word: &str| list.split(' ').any(|known| known == word);
        let is_compound = first.len() == 1
            || words.contains(&format!("{first}-{second}"))
            || is_listed(FIRST_HALVES, &first)
            || is_listed(SECOND_HALVES, &second);
        !is_compound || words.contains(&format!("{first}{second}"))
    }
}

fn bare(word: &str) -> String {
    word.trim_matches(|letter: char| !letter.is_alphanumeric()).to_lowercase()
}

//! Finding the lines of a text that hold a literal or match a regular expression.

use std::borrow::Cow;

use memchr::memmem::Finder;
use regex::{Regex, RegexBuilder};
use unicode_normalization::UnicodeNormalization;

use crate::Result;
use crate::text::{count, excerpt, line_terminator};

/// How much of a matching line is shown.
pub(super) const SHOWN_BYTES: usize = 240;
/// A longer line is searched in parts, so that memory stays bounded.
const LONG_LINE_BYTES: usize = 4_000_000;
/// The parts overlap by more than the longest text that can be sought.
const OVERLAP_BYTES: usize = 8_000;

/// A matching line, or one near it.
#[toolcrib_sdk::data]
#[derive(Debug, PartialEq)]
pub struct Line {
    /// Its number, from 1, as read_file's `start` takes it.
    pub line: u64,
    /// The line, shortened around the match if it is long.
    pub text: String,
    /// In a document, its page, slide or sheet.
    pub page: Option<usize>,
    /// True for a line that is given only as context.
    pub context: Option<bool>,
}

#[derive(Default)]
pub struct Hits {
    pub lines: Vec<Line>,
    /// Counts the lines beyond those kept too.
    pub total: u64,
    last: u64,
}

pub enum Needle {
    Exact(Box<Finder<'static>>),
    AnyCase(Box<Finder<'static>>),
    Pattern(Regex),
}

impl Needle {
    pub fn new(text: &str, regex: bool, case_sensitive: bool) -> Result<Self> {
        if regex {
            let built = RegexBuilder::new(text).case_insensitive(!case_sensitive).multi_line(true).crlf(true).build();
            return built.map(Self::Pattern).map_err(|error| {
                format!("`text` is not a valid regular expression. For plain text, leave out `regex`.\n{error}")
            });
        }
        if text.contains(['\r', '\n']) {
            return Err("`text` is matched within single lines. Search for one of its lines.".into());
        }
        if !text.nfc().eq(text.nfd()) {
            return Self::new(&in_either_form(text), true, case_sensitive);
        }
        let finder = |text: &str| Box::new(Finder::new(text).into_owned());
        Ok(if case_sensitive { Self::Exact(finder(text)) } else { Self::AnyCase(finder(&fold(text, false))) })
    }

    /// Counts the matching lines, and keeps the first `keep`.
    pub fn search(&self, blocks: impl Iterator<Item = Result<String>>, keep: usize) -> Result<Hits> {
        let (mut hits, mut pending, mut line, mut terminator) = (Hits::default(), String::new(), 1, None);
        // Text is searched only once more follows, so a file of one block is never split or counted.
        for block in blocks {
            let block = block?;
            let terminator = *terminator.get_or_insert_with(|| line_terminator(block.as_bytes()));
            if let Some(end) = memchr::memrchr(terminator, pending.as_bytes()) {
                self.scan(&pending[..=end], terminator, line, keep, &mut hits);
                line += count(terminator, pending.as_bytes()) as u64;
                pending.drain(..=end);
            } else if pending.len() > LONG_LINE_BYTES {
                self.scan(&pending, terminator, line, keep, &mut hits);
                pending.drain(..pending.floor_char_boundary(pending.len() - OVERLAP_BYTES));
            }
            if pending.is_empty() { pending = block } else { pending.push_str(&block) }
        }
        self.scan(&pending, terminator.unwrap_or(b'\n'), line, keep, &mut hits);
        Ok(hits)
    }

    fn scan(&self, text: &str, terminator: u8, first_line: u64, keep: usize, hits: &mut Hits) {
        let mut record = |line: u64, shown: &str, focus: usize| {
            if std::mem::replace(&mut hits.last, line) != line {
                hits.total += 1;
                if hits.lines.len() < keep {
                    let text = excerpt(shown.trim_end_matches('\r'), focus, SHOWN_BYTES);
                    hits.lines.push(Line { line, text, page: None, context: None });
                }
            }
        };
        let (finder, haystack) = match self {
            Self::Exact(finder) => (finder, Cow::from(text)),
            Self::AnyCase(finder) => (finder, fold(text, finder.needle().is_ascii()).into()),
            Self::Pattern(pattern) if is_ruled_out(pattern, text) => return,
            Self::Pattern(pattern) => {
                for (line, shown) in (first_line..).zip(text.split_terminator(char::from(terminator))) {
                    if let Some(found) = pattern.find(shown.trim_end_matches('\r')) {
                        record(line, shown, found.start());
                    }
                }
                return;
            }
        };
        let (bytes, mut at, mut line) = (haystack.as_bytes(), 0, first_line);
        while let Some(found) = bytes.get(at..).and_then(|rest| finder.find(rest)).map(|found| at + found) {
            line += count(terminator, &bytes[at..found]) as u64;
            let start = memchr::memrchr(terminator, &bytes[..found]).map_or(0, |end| end + 1);
            let end = memchr::memchr(terminator, &bytes[found..]).map_or(bytes.len(), |end| found + end);
            record(line, &text[start..end], found - start);
            (at, line) = (end + 1, line + 1);
        }
    }
}

/// A regular expression for `text` with each accent stored as part of its letter or after it, as macOS does.
fn in_either_form(text: &str) -> String {
    let forms = |letter: char| {
        let [whole, apart] = [letter.to_string(), letter.nfd().collect()].map(|form| regex::escape(&form));
        if whole == apart { whole } else { format!("(?:{whole}|{apart})") }
    };
    format!("{}|{}", text.nfc().map(forms).collect::<String>(), regex::escape(text))
}

/// Whether one pass over all the lines, which is several times quicker, shows that none matches.
fn is_ruled_out(pattern: &Regex, text: &str) -> bool {
    let has = |parts: &[&str]| parts.iter().any(|part| pattern.as_str().contains(part));
    // These anchors, and `^` after `(?-m)`, mean the ends of a line only when it is searched alone.
    let needs_single_lines = has(&[r"\A", r"\z"]) || (has(&["(?"]) && has(&["-"]));
    // One letter that is not ASCII would send a word boundary to the slow engine for the whole text.
    let is_slow = has(&[r"\b", r"\B", r"\<", r"\>"]) && !text.is_ascii();
    !needs_single_lines && !is_slow && !pattern.is_match(text)
}

/// Lower case, with every byte offset kept: the few letters whose length would change stay as they are.
#[cfg_attr(target_family = "wasm", target_feature(enable = "simd128"))]
fn fold(text: &str, ascii_only: bool) -> String {
    if ascii_only || text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let lower = |letter: char| match letter {
        'ς' => 'σ',
        _ => letter.to_lowercase().next().filter(|lower| lower.len_utf8() == letter.len_utf8()).unwrap_or(letter),
    };
    text.chars().map(lower).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn search(needle: &Needle, text: &str, size: usize) -> Vec<(u64, String)> {
        let letters: Vec<char> = text.chars().collect();
        let hits = needle.search(letters.chunks(size).map(|block| Ok(block.iter().collect())), usize::MAX).unwrap();
        hits.lines.into_iter().map(|hit| (hit.line, hit.text)).collect()
    }

    #[test]
    fn a_pattern_is_anchored_to_lines_of_any_ending() {
        let needle = Needle::new(r"^fn \w+$", true, true).unwrap();
        assert_eq!(search(&needle, "// fn a\r\nfn b\r\n", 99), [(2, "fn b".into())]);
        assert!(Needle::new("(", true, true).err().unwrap().contains("regular expression"));
    }

    #[test]
    fn a_match_across_the_parts_of_a_huge_line_is_found_once() {
        let blocks = ["x".repeat(LONG_LINE_BYTES) + "needle nee", "dle".into(), "\nneedle".into()];
        let hits = Needle::new("needle needle", false, true).unwrap().search(blocks.into_iter().map(Ok), 9).unwrap();
        assert_eq!(hits.total, 1);
        assert!(hits.lines[0].text.ends_with("xneedle needle") && hits.lines[0].text.len() < 300);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_pattern_finds_the_lines_that_it_matches_alone(
            text in "([aé ]{0,4}\r?\n){1,6}", pattern in r"(\^|\\A|\\b)?(a|é|\\s|\[\^a\]|\.\*){1,3}(\$|\\z|\\b)?",
        ) {
            let alone = Regex::new(&pattern).unwrap();
            let expected: Vec<_> = (1..).zip(text.lines().map(String::from)).filter(|(_, line)| alone.is_match(line)).collect();
            prop_assert_eq!(search(&Needle::new(&pattern, true, true).unwrap(), &text, 9), expected);
        }

        #[test]
        fn it_finds_the_lines_that_a_plain_scan_finds(
            text in "[aAéÉøØ.\n]{0,60}", sought in "[aAéÉøØ.]{1,2}", size in 1usize..20, case_sensitive: bool,
        ) {
            let fold = |text: &str| if case_sensitive { text.to_owned() } else { text.to_lowercase() };
            let lines = (1..).zip(text.lines().map(String::from));
            let expected: Vec<_> = lines.filter(|(_, line)| fold(line).contains(&fold(&sought))).collect();
            prop_assert_eq!(search(&Needle::new(&sought, false, case_sensitive).unwrap(), &text, size), expected);
        }
    }
}

//! Literal replacement that matches across kinds of line end and leaves every other byte alone.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use super::{count, excerpt, line_terminator};
use crate::Result;

/// How many of an ambiguous text's places are listed.
const LISTED_PLACES: usize = 10;
/// Each replacement is remembered for the diff, so their number bounds memory.
const MAX_REPLACEMENTS: usize = 2_000_000;

/// One change: these bytes of the old text became those of the new.
pub struct Splice {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// `text` with LF for each of its line ends.
fn with_lf(text: &[u8], terminator: u8) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\r', text).is_none() {
        return text.into();
    }
    let kept = text.iter().enumerate().filter(|(at, _)| !text[*at..].starts_with(b"\r\n"));
    kept.map(|(_, &byte)| if byte == terminator { b'\n' } else { byte }).collect()
}

/// Finds the line end in use at rising offsets, scanning each line once.
struct LineEnds<'a> {
    text: &'a [u8],
    terminator: u8,
    /// The last answer, and the offset up to which it holds.
    known: Option<(&'static str, usize)>,
}

impl LineEnds<'_> {
    /// The end of the line at the byte `at`. An unfinished last line takes that of the line before.
    fn at(&mut self, at: usize) -> &'static str {
        if let Some((line_end, _)) = self.known.filter(|(_, until)| at <= *until) {
            return line_end;
        }
        let next = memchr::memchr(b'\n', &self.text[at..]).map(|end| at + end);
        let line_end = match next.or_else(|| memchr::memrchr(b'\n', self.text)) {
            Some(end) if self.text[..end].ends_with(b"\r") => "\r\n",
            None if self.terminator == b'\r' => "\r",
            _ => "\n",
        };
        self.known = Some((line_end, next.unwrap_or(self.text.len())));
        line_end
    }
}

/// `more`, with the line ends that a file uses at its end, `tail`.
pub fn with_line_ends_of<'a>(tail: &str, more: &'a str) -> Cow<'a, str> {
    let text = tail.as_bytes();
    match (LineEnds { text, terminator: line_terminator(text), known: None }).at(text.len()) {
        "\n" => more.into(),
        end => more.replace("\r\n", "\n").replace('\n', end).into(),
    }
}

pub fn replace(text: &[u8], old: &str, new: &str, all: bool) -> Result<(Vec<u8>, Vec<Splice>)> {
    let terminator = line_terminator(text);
    let plain = |part: &str| String::from_utf8_lossy(&with_lf(part.as_bytes(), terminator)).into_owned();
    let (old, new) = (plain(old), plain(new));
    if old.is_empty() {
        return Err("`old_text` is empty. To create a file or add to its end, use write_file.".into());
    }
    let places = find(&with_lf(text, terminator), &old, all)?;

    // Only what differs is rewritten, so that context lines keep their own line ends.
    let (prefix, suffix) = shared_ends(&old, &new);
    let inserted = &new[prefix..new.len() - suffix];
    let (mut result, mut splices) = (Vec::with_capacity(text.len() + new.len()), Vec::new());
    let (mut offsets, mut copied) = (OffsetMap { text, plain: 0, real: 0 }, 0);
    let mut line_ends = LineEnds { text, terminator, known: None };
    for place in places {
        let removed = offsets.advance(place + prefix)..offsets.advance(place + old.len() - suffix);
        result.extend_from_slice(&text[copied..removed.start]);
        let start = result.len();
        match inserted.contains('\n') {
            true => result.extend(inserted.replace('\n', line_ends.at(removed.start)).bytes()),
            false => result.extend(inserted.bytes()),
        }
        copied = removed.end;
        splices.push(Splice { old: removed, new: start..result.len() });
    }
    result.extend_from_slice(&text[copied..]);
    Ok((result, splices))
}

/// How many bytes two texts share at the start and, beyond those, at the end.
fn shared_ends(a: &str, b: &str) -> (usize, usize) {
    fn shared(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(letter, _)| letter.len_utf8()).sum()
    }
    let prefix = shared(a.chars().zip(b.chars()));
    (prefix, shared(a[prefix..].chars().rev().zip(b[prefix..].chars().rev())))
}

/// Maps rising offsets in the text with LF to offsets in the real text.
struct OffsetMap<'a> {
    text: &'a [u8],
    plain: usize,
    real: usize,
}

impl OffsetMap<'_> {
    fn advance(&mut self, to: usize) -> usize {
        for _ in self.plain..to {
            self.real += if self.text[self.real..].starts_with(b"\r\n") { 2 } else { 1 };
        }
        self.plain = to;
        self.real
    }
}

fn find(text: &[u8], old: &str, all: bool) -> Result<Vec<usize>> {
    let places: Vec<usize> = memmem::find_iter(text, old).take(MAX_REPLACEMENTS + 1).collect();
    let ambiguous = |how: String| {
        format!("`old_text` occurs {how}. Include the lines around the one that you mean, or set `replace_all`.")
    };
    match places[..] {
        [] => Err(format!("`old_text` does not occur in the file. {}", nearest(text, old))),
        _ if places.len() > MAX_REPLACEMENTS => Err(format!("`old_text` occurs over {MAX_REPLACEMENTS} times.")),
        _ if all => Ok(places),
        [only] if memmem::find(&text[only + 1..], old.as_bytes()).is_none() => Ok(places),
        [only] => Err(ambiguous(format!("2 times or more, overlapping, from line {}", line_number(text, only)))),
        _ => {
            let mut lines: Vec<_> =
                places.iter().take(LISTED_PLACES).map(|place| line_number(text, *place).to_string()).collect();
            lines.dedup();
            let more = if places.len() > LISTED_PLACES { " and on" } else { "" };
            Err(ambiguous(format!("{} times (line {}{more})", places.len(), lines.join(", "))))
        }
    }
}

fn line_number(text: &[u8], at: usize) -> usize {
    count(b'\n', &text[..at]) + 1
}

/// Points at the line that was probably meant.
fn nearest(text: &[u8], old: &str) -> String {
    /// Each is a pass over the file.
    const LINES_TRIED: usize = 50;
    /// Scoring a line takes microseconds, so a file with more has only its likely lines scored.
    const LINES_SCORED: usize = 20_000;
    /// Enough to tell lines apart.
    const COMPARED_BYTES: usize = 200;
    let wanted = || old.lines().map(str::trim).filter(|line| !line.is_empty()).take(LINES_TRIED);
    let missing = wanted().find(|line| memmem::find(text, line.as_bytes()).is_none());
    let sought = missing.or_else(|| wanted().max_by_key(|line| line.len())).unwrap_or(old);
    let sought = &sought[..sought.floor_char_boundary(COMPARED_BYTES)];
    // One slip leaves a half of the line intact.
    let halves =
        <[&str; 2]>::from(sought.split_at(sought.floor_char_boundary(sought.len() / 2))).map(memmem::Finder::new);
    let is_small = count(b'\n', text) <= LINES_SCORED;
    let is_likely = |line: &[u8]| is_small || halves.iter().any(|half| half.find(line).is_some());
    let score =
        |line: &[u8]| strsim::sorensen_dice(sought, &String::from_utf8_lossy(&line[..line.len().min(COMPARED_BYTES)]));
    let lines = text.split(|byte| *byte == b'\n').enumerate();
    let candidates = lines.filter(|(_, line)| !line.trim_ascii().is_empty() && is_likely(line)).take(LINES_SCORED);
    let scored = candidates.map(|(index, line)| (score(line.trim_ascii()), index, line));
    let Some((_, index, line)) = scored.min_by(|a, b| b.0.total_cmp(&a.0)) else {
        return if is_small { "The file is blank." } else { "No line is like it." }.into();
    };
    let cause = match missing {
        None => "Each of its lines does, so check their indentation, trailing spaces and order. ",
        Some(_) => "",
    };
    // Debug quoting shows tabs and no-break spaces, which are the usual cause.
    format!("{cause}The nearest is line {}: {:?}", index + 1, excerpt(&String::from_utf8_lossy(line), 0, 300))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn edit(text: &str, old: &str, new: &str, all: bool) -> Result<String> {
        replace(text.as_bytes(), old, new, all).map(|(bytes, _)| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn each_line_keeps_its_own_line_end() {
        assert_eq!(edit("a\r\nb\nc\r\n", "a\nb\nc", "a\nB\nB\nc", false).unwrap(), "a\r\nB\nB\nc\r\n");
        assert_eq!(edit("a\r\nb", "b", "b\nc", false).unwrap(), "a\r\nb\r\nc");
        assert_eq!(edit("a\nb\n", "a\r\nb", "x\r\ny", false).unwrap(), "x\ny\n");
        assert_eq!(edit("a\rb\rc", "a\nb", "x\ny\nz", false).unwrap(), "x\ry\rz\rc");
    }

    #[test]
    fn appended_text_takes_the_line_ends_of_the_file() {
        assert_eq!(with_line_ends_of("a\r\n", "b\nc\r\n"), "b\r\nc\r\n");
        assert_eq!(with_line_ends_of("", "b\r\n"), "b\r\n");
    }

    #[test]
    fn an_ambiguous_text_is_counted_and_located() {
        assert!(edit("x\ny\nx\n", "x", "z", false).unwrap_err().contains("2 times (line 1, 3)"));
        assert!(edit("aaa", "aa", "b", false).unwrap_err().contains("overlapping"));
    }

    #[test]
    fn a_missing_text_gets_the_nearest_line() {
        let text = "fn main() {\n\tlet total = 1;\n\tprint(total);\n}\n";
        let error = edit(text, "fn main() {\n\tlet totl = 1;", "", false).unwrap_err();
        assert!(error.ends_with(r#"line 2: "\tlet total = 1;""#), "{error}");
        assert!(edit(text, "    print(total);", "", false).unwrap_err().contains("indentation"));
        let large = "print(0);\n".repeat(30_000) + text;
        assert!(edit(&large, "let totl = 1;", "", false).unwrap_err().contains("line 30002"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn it_agrees_with_plain_replacement_under_either_line_end(
            text in "[aé$\n]{0,30}\n", old in "[aé$\n]{1,3}", new in "[aéè$&1\\\\\n]{0,5}",
        ) {
            let expected = text.contains(&old).then(|| text.replace(&old, &new));
            prop_assert_eq!(&edit(&text, &old, &new, true).ok(), &expected);
            let crlf = |text: String| text.replace('\n', "\r\n");
            prop_assert_eq!(edit(&crlf(text), &old, &new, true).ok(), expected.map(crlf));
        }
    }
}

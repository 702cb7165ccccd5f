//! Delimited text. It is split here and not by a library because two things must be known that
//! libraries hide: whether a cell was quoted, and whether a quote was never closed.

use std::borrow::Cow;

use super::formula;
use super::limits::{ValueBudget, push};
use super::node::Node;
use super::row::Row;
use crate::Result;

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many rows vote on the delimiter.
const SAMPLE_ROWS: usize = 50;

/// Excel reads and writes a first line such as `sep=;`.
fn declared_delimiter(text: &str) -> Option<u8> {
    match text.as_bytes() {
        [b's', b'e', b'p', b'=', delimiter @ 0..128, b'\r' | b'\n', ..] => Some(*delimiter),
        _ => None,
    }
}

/// `usual` is the delimiter that the file's name suggests.
pub fn delimiter(text: &str, usual: u8, named: Option<u8>) -> u8 {
    named.or(declared_delimiter(text)).unwrap_or_else(|| detect(text, usual))
}

/// The rows that are not blank, up to the first that is malformed or cut short.
pub fn leading_rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row<'_>> {
    Rows::new(text, delimiter).map_while(Result::ok)
}

/// The rows that are not blank. Every cell is text, so nothing is rounded or loses its zeros.
pub fn parse(text: &str, delimiter: u8) -> Result<Vec<Row<'_>>> {
    let (mut rows, mut budget) = (Vec::new(), ValueBudget::default());
    for row in Rows::new(text, delimiter) {
        let row = row?;
        budget.add(row.cells.len())?;
        row.cells.iter().try_for_each(|cell| budget.add_copy(cell))?;
        push(&mut rows, row)?;
    }
    Ok(rows)
}

/// The delimiter that leaves no stray quotes and splits the most rows into the same number of cells.
fn detect(text: &str, usual: u8) -> u8 {
    let score = |delimiter: u8| {
        let mut sample = Rows::new(text, delimiter);
        let widths: Vec<usize> =
            sample.by_ref().take(SAMPLE_ROWS).map_while(Result::ok).map(|row| row.cells.len()).collect();
        let agreeing = |width: usize| widths.iter().filter(|other| **other == width).count();
        let (rows, width) = widths.iter().filter(|width| **width > 1).map(|&width| (agreeing(width), width)).max()?;
        // In a single column of `a;b` values, the header is the one row that does not split.
        let single_column = widths[0] == 1 && width == 2 && rows + 1 >= widths.len() && !has_title(text);
        let plausible = delimiter == usual || (rows * 2 >= widths.len() && !single_column);
        // On a tie the comma loses: it is common inside cells, and the others are not.
        plausible.then_some((!sample.stray_quotes, rows, delimiter == b'\t', width, delimiter != b','))
    };
    let scored = DELIMITERS.into_iter().filter_map(|delimiter| Some((score(delimiter)?, delimiter)));
    // Text that is quoted without fault under the usual delimiter is not to be split with faults under another.
    let mut usual_rows = Rows::new(text, usual);
    let faultless = usual_rows.by_ref().take(SAMPLE_ROWS).all(|row| row.is_ok()) && !usual_rows.stray_quotes;
    scored.filter(|(score, _)| score.0 || !faultless).max().map_or(usual, |(_, delimiter)| delimiter)
}

fn has_title(text: &str) -> bool {
    text.starts_with('#') || text.lines().nth(1).is_some_and(|line| line.trim().is_empty())
}

struct Rows<'a> {
    rest: &'a str,
    /// The length of the whole text.
    length: usize,
    delimiter: u8,
    line: u32,
    /// Whether an unquoted cell held a quote, as happens under the wrong delimiter.
    stray_quotes: bool,
}

impl<'a> Rows<'a> {
    fn new(text: &'a str, delimiter: u8) -> Self {
        let rest = if declared_delimiter(text).is_some() { &text["sep=;".len()..] } else { text };
        Self { rest, length: text.len(), delimiter, line: 1, stray_quotes: false }
    }

    fn row(&mut self) -> Result<Row<'a>> {
        let (number, offset, mut cells) = (self.line, (self.length - self.rest.len()) as u32, Vec::new());
        loop {
            push(&mut cells, Node::Text(slice_cow(self.cell()?, formula::unguard)))?;
            let (length, more) = match self.rest.as_bytes() {
                [] => (0, false),
                [b'\r', b'\n', ..] => (2, false),
                [byte, ..] => (1, *byte == self.delimiter),
            };
            self.rest = &self.rest[length..];
            if !more {
                self.line += 1;
                // A copy of the exact size: shrinking in place would leave a gap after every row.
                return Ok(Row { number, offset, cells: cells.drain(..).collect() });
            }
        }
    }

    /// Space around a cell is dropped unless it is inside the quotes.
    fn cell(&mut self) -> Result<Cow<'a, str>> {
        let padding = if self.delimiter == b' ' { '\0' } else { ' ' };
        let whole = self.rest;
        if let Some(inside) = whole.trim_start_matches(padding).strip_prefix('"') {
            let line = self.line;
            let unclosed = || format!("The quote that opens on line {line} is never closed. Close it, or double it.");
            let end = closing_quote(inside);
            let (quoted, after) = end.map_or((inside, ""), |end| (&inside[..end], &inside[end + 1..]));
            let breaks = quoted.matches('\n').count() as u32;
            let tail = self.cell_end(after);
            if end.is_some() && after[..tail].trim().is_empty() {
                (self.rest, self.line) = (&after[tail..], line + breaks);
                let changes = quoted.contains(['"', '\r']);
                return Ok(if changes {
                    quoted.replace("\"\"", "\"").replace("\r\n", "\n").into()
                } else {
                    quoted.into()
                });
            }
            // On one line, as in `"Big" Joe`, the quotes are part of the text. Across lines, rows would be lost.
            if end.is_none() || breaks > 0 {
                return Err(unclosed());
            }
        }
        let (cell, rest) = whole.split_at(self.cell_end(whole));
        self.rest = rest;
        self.stray_quotes |= cell.contains('"');
        Ok(cell.trim().into())
    }

    fn cell_end(&self, text: &str) -> usize {
        text.bytes().position(|byte| byte == self.delimiter || byte == b'\n' || byte == b'\r').unwrap_or(text.len())
    }
}

/// A part of a text that borrows if the text did.
fn slice_cow<'a>(text: Cow<'a, str>, part: impl Fn(&str) -> &str) -> Cow<'a, str> {
    match text {
        Cow::Borrowed(text) => part(text).into(),
        Cow::Owned(text) => part(&text).to_owned().into(),
    }
}

fn closing_quote(inside: &str) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr::memchr(b'"', &inside.as_bytes()[at..])?;
        if !inside[at + 1..].starts_with('"') {
            return Some(at);
        }
        at += 2;
    }
}

impl<'a> Iterator for Rows<'a> {
    type Item = Result<Row<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.rest.is_empty() {
            let row = self.row().inspect_err(|_| self.rest = "");
            if !row.as_ref().is_ok_and(|row| row.filled() == 0) {
                return Some(row);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::data::csv_writer::write;
    use crate::data::json;

    fn cells(text: &str) -> Result<Value> {
        Ok(parse(text, delimiter(text, b',', None))?.iter().map(|row| json!(row.cells)).collect())
    }

    fn written(data: &Value, delimiter: char) -> Result<String> {
        write(&json::parse(&data.to_string(), &mut Vec::new())?[0], delimiter, &mut Vec::new())
    }

    #[test]
    fn the_delimiter_is_found() {
        for text in
            ["a;b\r\n1,5;x\r\n", "a\tb\r1,5\tx", "a|b\n1,5|x\n", "sep=:\na:b\n1,5:x", "a, b\n\n \"1,5\" , x\n,\n"]
        {
            assert_eq!(cells(text), Ok(json!([["a", "b"], ["1,5", "x"]])), "{text:?}");
        }
        assert_eq!(cells("tags\na;b\nc;d\n"), Ok(json!([["tags"], ["a;b"], ["c;d"]])));
        assert_eq!(cells("n,tags\n1,a;b;c\n2,d;e;f\n").unwrap()[1], json!(["1", "a;b;c"]));
    }

    #[test]
    fn stray_quotes_are_text_but_an_unclosed_one_is_an_error() {
        assert_eq!(cells("a,b\n5\" nail,\"Big\" Joe\n").unwrap()[1], json!(["5\" nail", "\"Big\" Joe"]));
        for text in ["a,b\n1,\"open\n2,x\n", "a,b\n1,\"open\n2,\"x\"\n"] {
            assert!(cells(text).unwrap_err().contains("line 2 is never closed"));
        }
    }

    #[test]
    fn the_header_is_every_key_in_order_of_appearance() {
        let data = json!([{"a": -1, "b": null}, {"c": [1, 2], "a": "=1+1"}]);
        assert_eq!(written(&data, ',').unwrap(), "a,b,c\n-1,,\n'=1+1,,\"[1,2]\"\n");
        assert!(written(&json!([1, 2]), ',').unwrap_err().contains("list of objects"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn written_cells_read_back_the_same_and_hold_no_formula(
            rows in prop::collection::vec(["[a0]{1,3}", "[a1 ,;|\t\"\n='+@é-]{0,6}", "[a1 ,;\"='-]{0,6}"], 1..6),
            delimiter in prop::sample::select(vec![',', '\t']),
        ) {
            let text = written(&json!(rows), delimiter).unwrap();
            let read: Value = parse(&text, super::delimiter(&text, delimiter as u8, None)).unwrap().iter().map(|row| json!(row.cells)).collect();
            let keep_guard = |cell: &String| Some(format!("'{cell}")).filter(|cell| formula::keeps_guard(cell));
            let expected = |cell: &String| keep_guard(cell).filter(|_| !formula::keeps_guard(cell)).unwrap_or(cell.clone());
            prop_assert_eq!(read, json!(rows.iter().map(|row| row.each_ref().map(expected)).collect::<Vec<_>>()), "{:?}", text);
            let mut raw = Rows::new(&text, delimiter as u8);
            while !raw.rest.is_empty() {
                prop_assert!(!formula::is_formula(&raw.cell().unwrap()));
                raw.rest = &raw.rest[1..];
            }
        }

        #[test]
        fn no_letter_is_ever_dropped(text in "[aé ,;\t\"\r\n]{0,40}") {
            if let Ok(read) = cells(&text) {
                prop_assert_eq!(read.to_string().matches('é').count(), text.matches('é').count());
            }
        }
    }
}

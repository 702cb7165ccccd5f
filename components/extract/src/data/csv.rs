//! Delimited text. csv-core, the engine of the csv crate, splits it. Unlike csv it shows the text that each cell came
//! from, which tells a quote that is never closed, and lets cells borrow from the file.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::limits::{ValueBudget, push};
use super::node::Node;
use super::row::Row;
use super::{Result, formula, line_ends};

/// How a cell holds a delimiter or a line end.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq)]
pub enum Quoting {
    /// `"a ""b"""`, as RFC 4180 has it.
    #[default]
    Double,
    /// `"a \"b\""`.
    Backslash,
    /// `'it''s'`.
    Single,
    /// It cannot: quotes are text.
    None,
}

/// How a text is split into cells. [`Dialect::detect`] finds it.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq)]
pub struct Dialect {
    pub delimiter: u8,
    pub quoting: Quoting,
}

/// Excel reads and writes a first line such as `sep=;`.
pub(super) fn declared_delimiter(text: &str) -> Option<u8> {
    match text.as_bytes() {
        [b's', b'e', b'p', b'=', delimiter @ 0..128, b'\r' | b'\n', ..] if !b"\"\r\n".contains(delimiter) => {
            Some(*delimiter)
        }
        _ => None,
    }
}

/// The rows that are not blank, up to the first that is malformed or cut short.
pub fn leading_rows(text: &str, dialect: Dialect) -> impl Iterator<Item = Row<'_>> {
    Rows::new(text, dialect).map_while(Result::ok)
}

/// The rows that are not blank. Every cell is text, so nothing is rounded or loses its zeros.
pub fn parse(text: &str, dialect: Dialect) -> Result<Vec<Row<'_>>> {
    let (mut rows, mut budget) = (Vec::new(), ValueBudget::default());
    for row in Rows::new(text, dialect) {
        let row = row?;
        budget.add(row.cells.len())?;
        row.cells.iter().try_for_each(|cell| budget.add_copy(cell))?;
        push(&mut rows, row)?;
    }
    Ok(rows)
}

/// What the rows so far show of how well their dialect fits.
#[derive(Default)]
pub(super) struct Seen {
    pub quoted_cells: usize,
    /// A cell that was not well quoted held a quote, as happens under the wrong delimiter.
    pub stray_quotes: bool,
    /// A cell began with a quote and was not well quoted.
    pub broken_quotes: bool,
}

pub(super) struct Rows<'a> {
    rest: &'a str,
    /// The length of the whole text.
    length: usize,
    dialect: Dialect,
    reader: Reader,
    line: u32,
    pub seen: Seen,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Self {
        let rest = if declared_delimiter(text).is_some() { &text["sep=;".len()..] } else { text };
        let reader = ReaderBuilder::new()
            .delimiter(dialect.delimiter)
            .quoting(dialect.quoting != Quoting::None)
            .quote(if dialect.quoting == Quoting::Single { b'\'' } else { b'"' })
            .escape((dialect.quoting == Quoting::Backslash).then_some(b'\\'))
            .build();
        Self { rest, length: text.len(), dialect, reader, line: 1, seen: Seen::default() }
    }

    fn row(&mut self) -> Result<Row<'a>> {
        let (number, offset, mut cells) = (self.line, (self.length - self.rest.len()) as u32, Vec::new());
        loop {
            let (source, is_last) = self.split();
            let cell = match self.unquote(source)? {
                Cow::Borrowed(text) => formula::unguard(text).into(),
                Cow::Owned(text) => formula::unguard(&text).to_owned().into(),
            };
            push(&mut cells, Node::Text(cell))?;
            if is_last {
                // A copy of the exact size: shrinking in place would leave a gap after every row.
                return Ok(Row { number, offset, cells: cells.drain(..).collect() });
            }
        }
    }

    /// The next cell as it is typed, and whether it ends its row. A line end is left for `skip_blank_lines`.
    fn split(&mut self) -> (&'a str, bool) {
        let text = if self.dialect.delimiter == b' ' { self.rest } else { self.rest.trim_start_matches(' ') };
        let (mut read, mut unused) = (0, [0; 64]);
        while read < text.len() {
            let (result, taken, _) = self.reader.read_field(&text.as_bytes()[read..], &mut unused);
            read += taken;
            if let ReadFieldResult::Field { record_end } = result {
                self.rest = &text[read - usize::from(record_end)..];
                return (&text[..read - 1], record_end);
            }
        }
        self.rest = "";
        (text, true)
    }

    /// Space around a cell is dropped unless it is inside the quotes.
    fn unquote(&mut self, source: &'a str) -> Result<Cow<'a, str>> {
        let (quote, doubled) = if self.dialect.quoting == Quoting::Single { ("'", "''") } else { ("\"", "\"\"") };
        let Some(opened) = source.strip_prefix(quote).filter(|_| self.dialect.quoting != Quoting::None) else {
            self.seen.stray_quotes |= source.contains('"');
            return Ok(source.trim().into());
        };
        let unescape = |inside: &str, with: &str, backslash: &str| match self.dialect.quoting {
            Quoting::Backslash => {
                let parts = inside.split(r"\\").map(|part| part.replace("\\\"", with).replace(doubled, with));
                parts.collect::<Vec<_>>().join(backslash)
            }
            _ => inside.replace(doubled, with),
        };
        let (line, breaks) = (self.line, line_ends(opened));
        self.line += breaks as u32;
        let is_plain = |inside: &str| !inside.contains(['"', '\'', '\\', '\r']);
        let is_closed = |inside: &&str| {
            is_plain(inside) || unescape(&format!("{inside}{quote}"), "", "").matches(quote).count() == 1
        };
        if let Some(inside) = opened.trim_end().strip_suffix(quote).filter(is_closed) {
            self.seen.quoted_cells += 1;
            let text = (!is_plain(inside)).then(|| unescape(inside, quote, "\\").replace("\r\n", "\n"));
            return Ok(text.filter(|text| text != inside).map_or(inside.into(), Cow::Owned));
        }
        (self.seen.stray_quotes, self.seen.broken_quotes) = (true, true);
        // On one line, as in `"Big" Joe`, the quotes are part of the text. Across lines, rows would be lost.
        if breaks > 0 || !unescape(opened, "", "").contains(quote) {
            return Err(format!(
                "The quote that opens on line {line} is never closed. Close it, double it, or set `quoting`."
            ));
        }
        Ok(source.trim().into())
    }

    fn skip_blank_lines(&mut self) {
        let padding = if self.dialect.delimiter == b' ' { '\n' } else { ' ' };
        let (blank, rest) =
            self.rest.split_at(self.rest.len() - self.rest.trim_start_matches(['\r', '\n', '\u{feff}', padding]).len());
        (self.line, self.rest) = (self.line + line_ends(blank) as u32, rest);
    }
}

impl<'a> Iterator for Rows<'a> {
    type Item = Result<Row<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            self.skip_blank_lines();
            if self.rest.is_empty() {
                return None;
            }
            let row = self.row().inspect_err(|_| self.rest = "");
            if !row.as_ref().is_ok_and(|row| row.filled() == 0) {
                return Some(row);
            }
        }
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
        let dialect = Dialect::detect(text, b',', None, None, &mut Vec::new());
        Ok(parse(text, dialect)?.iter().map(|row| json!(row.cells)).collect())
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
    fn other_ways_of_quoting_are_found() {
        for (text, cell) in [
            ("a,b,c\n1,\"Rule, 12\\\" C:\\x\",4\n2,\"Tape\",2\n", "Rule, 12\" C:\\x"),
            ("a;b;c\n1;\"say \\\"hi; there\\\"\";4\n2;x;2\n", "say \"hi; there\""),
            ("a,b,c\n1,\"C:\\\",4\n2,\"Tape\",2\n", "C:\\"),
            ("a,b,c\n1,'Lee, O''Neil',4\n2,x,2\n", "Lee, O'Neil"),
            ("a,b,c\n1,'tis,4\n2,the boys',2\n", "'tis"),
            ("a\tb\tc\n1\t\"Come in.\t4\n2\tSit.\"\t2\n", "\"Come in."),
            ("a|b|c\n1|\"Come in.|4\n2|Sit.|2\n", "\"Come in."),
            ("a\tb\tc\n1\t\"two\nlines\"\t4\n2\tx\t2\n", "two\nlines"),
        ] {
            let rows = cells(text).unwrap();
            assert_eq!((&rows[1], &rows[2][2]), (&json!(["1", cell, "4"]), &json!("2")), "{text:?}");
        }
    }

    #[test]
    fn rows_keep_the_numbers_of_their_lines() {
        for end in ["\n", "\r\n", "\r"] {
            let text = "a,b\n\n1,\"x\ny\"\n  \n2,".replace('\n', end);
            let rows = parse(&text, Dialect { delimiter: b',', ..Dialect::default() }).unwrap();
            assert_eq!(
                rows.iter().map(|row| (row.number, row.cells.len())).collect::<Vec<_>>(),
                [(1, 2), (3, 2), (6, 2)]
            );
        }
    }

    #[test]
    fn the_header_is_every_key_in_order_of_appearance() {
        let data = json!([{"a": -1, "b": null}, {"c": [1, 2], "a": "=1+1"}]);
        assert_eq!(written(&data, ',').unwrap(), "a,b,c\n-1,,\n'=1+1,,\"[1,2]\"\n");
        assert!(written(&json!([1, 2]), ',').unwrap_err().contains("list of objects"));
    }

    proptest! {
        #![proptest_config(crate::data::seeded())]

        #[test]
        fn written_cells_read_back_the_same_and_hold_no_formula(
            rows in prop::collection::vec(["[a0]{1,3}", "[a1 ,;|\t\"\n='+@é-]{0,6}", "[a1 ,;\"='-]{0,6}"], 1..6),
            delimiter in prop::sample::select(vec![',', '\t']),
        ) {
            let text = written(&json!(rows), delimiter).unwrap();
            let dialect = Dialect::detect(&text, delimiter as u8, None, None, &mut Vec::new());
            let read: Value = parse(&text, dialect).unwrap().iter().map(|row| json!(row.cells)).collect();
            let keep_guard = |cell: &String| Some(format!("'{cell}")).filter(|cell| formula::keeps_guard(cell));
            let expected = |cell: &String| keep_guard(cell).filter(|_| !formula::keeps_guard(cell)).unwrap_or(cell.clone());
            prop_assert_eq!(read, json!(rows.iter().map(|row| row.each_ref().map(expected)).collect::<Vec<_>>()), "{:?}", text);
            let mut raw = Rows::new(&text, dialect);
            while !raw.rest.is_empty() {
                let source = raw.split().0;
                prop_assert!(!formula::is_formula(&raw.unquote(source).unwrap()));
                raw.skip_blank_lines();
            }
        }

        #[test]
        fn no_letter_is_ever_dropped(text in "[aé ,;\t\"'\\\\\r\n]{0,40}") {
            if let Ok(read) = cells(&text) {
                prop_assert_eq!(read.to_string().matches('é').count(), text.matches('é').count());
            }
        }
    }
}

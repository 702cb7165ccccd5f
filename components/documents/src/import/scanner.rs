//! Cuts a stream of JSON into records without parsing it, so that a file of any size needs the
//! memory of one record, one bad record spoils no other, and a later call can resume mid-file.

use std::io::BufRead;

use serde::{Deserialize, Serialize};

/// Room for the longest content even when every character is a `\uXXXX` escape.
const MAX_RECORD_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Layout {
    /// One record on each line.
    Lines,
    /// Records one after another, or in an array.
    Values,
    /// Records inside one object, as in `{"count": 2, "items": [{…}, {…}]}`.
    Wrapped,
}

/// A point between two records.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    layout: Layout,
    /// In bytes of the stream.
    pub offset: u64,
    /// How many records come before.
    pub records: i64,
    line: u64,
    /// Brackets open around the records.
    depth: u64,
}

impl Place {
    pub fn start(layout: Layout) -> Self {
        Self { layout, offset: 0, records: 0, line: 1, depth: 0 }
    }
}

pub struct Record {
    pub line: u64,
    /// Or why it was left out, worded to follow its name.
    pub json: Result<Vec<u8>, String>,
}

pub struct Scanner<R> {
    reader: R,
    place: Place,
}

impl<R: BufRead> Scanner<R> {
    /// `reader` must stand at `place`.
    pub fn new(reader: R, place: Place) -> Self {
        Self { reader, place }
    }

    pub fn place(&self) -> Place {
        self.place
    }

    /// The next record. After an error, nothing more can be told apart.
    pub fn next_record(&mut self) -> Result<Option<Record>, String> {
        loop {
            self.take(None, |byte| (!byte.is_ascii_whitespace()).then_some(Stop::Before))?;
            let line = self.place.line;
            let Some(&first) = self.reader.fill_buf().map_err(unreadable)?.first() else {
                return if self.place.depth == 0 { Ok(None) } else { Err(ends_early(line)) };
            };
            let mut json = Vec::new();
            match (self.place.layout, first, self.place.depth) {
                (Layout::Lines, ..) => self.take_line(&mut json)?,
                (Layout::Wrapped, b'{', 0) | (_, b'[', _) => self.step(1)?,
                (Layout::Wrapped, b'}', 1..) | (_, b']', 1..) => self.step(-1)?,
                (Layout::Wrapped, b':', _) | (_, b',', _) => self.step(0)?,
                (_, b'{', _) | (Layout::Values, b'"' | b'-' | b'0'..=b'9' | b'a'..=b'z', 1..) => {
                    self.take_value(&mut json)?
                }
                (Layout::Wrapped, b'"' | b'-' | b'0'..=b'9' | b'a'..=b'z', 1..) => self.take_value(&mut Vec::new())?,
                (_, b'/', _) => return Err(format!("line {line} has a comment, which JSON does not allow")),
                (_, b'`', _) => return Err(format!("line {line} is a Markdown fence, which JSON does not allow")),
                _ => return Err(format!("line {line} is not valid JSON, or holds no record")),
            }
            if !json.is_empty() {
                self.place.records += 1;
                let too_large = || format!("is larger than {} MiB", MAX_RECORD_BYTES >> 20);
                let json = if json.len() > MAX_RECORD_BYTES { Err(too_large()) } else { Ok(json) };
                return Ok(Some(Record { line, json }));
            }
        }
    }

    fn step(&mut self, deeper: i64) -> Result<(), String> {
        self.place.depth = self.place.depth.saturating_add_signed(deeper);
        self.take(None, |_| Some(Stop::After)).map(drop)
    }

    fn take_line(&mut self, json: &mut Vec<u8>) -> Result<(), String> {
        self.take(Some(json), |byte| matches!(byte, b'\n' | b'\r').then_some(Stop::Before))?;
        if json.len() <= MAX_RECORD_BYTES {
            // Files that were joined keep their byte-order marks, and cut-up arrays their commas.
            let record = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json).trim_ascii();
            *json = record.strip_suffix(b",").unwrap_or(record).to_vec();
        }
        Ok(())
    }

    fn take_value(&mut self, json: &mut Vec<u8>) -> Result<(), String> {
        let (mut depth, mut in_string, mut escaped) = (0_u64, false, false);
        let stopped = self.take(Some(json), |byte| {
            match (in_string, byte) {
                (true, b'\n') => return Some(Stop::Before),
                (true, _) if escaped => escaped = false,
                (true, b'\\') => escaped = true,
                (false, b'"') => in_string = true,
                (true, b'"') => {
                    in_string = false;
                    return (depth == 0).then_some(Stop::After);
                }
                (false, b'{' | b'[') => depth += 1,
                (false, b'}' | b']' | b',') if depth == 0 => return Some(Stop::Before),
                (false, b'}' | b']') => {
                    depth -= 1;
                    return (depth == 0).then_some(Stop::After);
                }
                _ => {}
            }
            None
        })?;
        match (stopped, in_string) {
            (false, _) => Err(ends_early(self.place.line)),
            (true, true) => Err(format!("line {} is not valid JSON: a string is not closed", self.place.line)),
            (true, false) => Ok(()),
        }
    }

    /// Consumes bytes until `stop` says so, which it returns, or to the end. Keeps at most one
    /// byte more than a record may have.
    fn take(
        &mut self,
        mut kept: Option<&mut Vec<u8>>,
        mut stop: impl FnMut(u8) -> Option<Stop>,
    ) -> Result<bool, String> {
        loop {
            let buffer = self.reader.fill_buf().map_err(unreadable)?;
            let end = buffer.iter().enumerate().find_map(|(index, byte)| Some(index + stop(*byte)? as usize));
            let taken = &buffer[..end.unwrap_or(buffer.len())];
            if let Some(kept) = &mut kept {
                kept.extend_from_slice(&taken[..taken.len().min(MAX_RECORD_BYTES + 1 - kept.len())]);
            }
            let length = taken.len();
            self.place.line += taken.iter().filter(|byte| **byte == b'\n').count() as u64;
            self.place.offset += length as u64;
            self.reader.consume(length);
            if end.is_some() || length == 0 {
                return Ok(end.is_some());
            }
        }
    }
}

/// Whether the byte that ends a scan is consumed with it.
enum Stop {
    Before = 0,
    After = 1,
}

fn unreadable(error: std::io::Error) -> String {
    format!("it cannot be read: {error}")
}

fn ends_early(line: u64) -> String {
    format!("the JSON ends early, at line {line}")
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    fn scan(text: &str, layout: Layout) -> (Vec<String>, Option<String>) {
        let mut scanner = Scanner::new(text.as_bytes(), Place::start(layout));
        let mut records = Vec::new();
        loop {
            match scanner.next_record() {
                Ok(Some(Record { line, json })) => {
                    records.push(format!(
                        "{line} {}",
                        json.map_or_else(|why| why, |json| String::from_utf8_lossy(&json).into())
                    ));
                }
                end => return (records, end.err()),
            }
        }
    }

    #[test]
    fn a_broken_line_spoils_no_other() {
        let (records, error) = scan("{\"a\": \"cut\r\n\r\n\u{feff}{\"b\": 1},\r\n{}", Layout::Lines);
        assert_eq!(records, ["1 {\"a\": \"cut", "3 {\"b\": 1}", "4 {}"]);
        assert_eq!(error, None);
    }

    #[test]
    fn an_array_that_breaks_off_gives_its_whole_records_and_then_the_line() {
        assert_eq!(
            scan("[{},\n null, {\"a\":", Layout::Values),
            (vec!["1 {}".into(), "2 null".into()], Some(ends_early(2)))
        );
        assert_eq!(scan("[{}", Layout::Values).1, Some(ends_early(1)));
        assert!(scan("[\n{\"a\": \"5\" wide\"},\n{}]", Layout::Values).1.unwrap().starts_with("line 2 is not valid"));
    }

    #[test]
    fn an_oversized_record_is_left_out_and_the_next_is_read() {
        let text = format!("{{\"a\": \"{}\"}}\n{{}}", "x".repeat(MAX_RECORD_BYTES));
        assert_eq!(scan(&text, Layout::Lines).0, ["1 is larger than 32 MiB", "2 {}"]);
    }

    const NOISE: &str = r#"[{}\[\]"\\,:\n 語1n]{0,12}"#;

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn records_come_back_whole_in_every_layout_when_resumed_after_each(
            texts in prop::collection::vec((NOISE, NOISE), 1..4), note in NOISE,
        ) {
            let records: Vec<_> = texts.iter().map(|(text, key)| json!({"text": text, "more": [{key: null}]})).collect();
            let wrapper = json!({"note": note, "count": 4, "items": records, "next": null});
            for (layout, text) in [
                (Layout::Lines, records.iter().map(|record| format!("{record}\n")).collect()),
                (Layout::Values, records.iter().map(|record| format!("{record:#}")).collect()),
                (Layout::Values, format!("{:#}", json!(records))),
                (Layout::Wrapped, wrapper.to_string()),
                (Layout::Wrapped, format!("{wrapper:#}")),
            ] {
                let (mut place, mut found) = (Place::start(layout), Vec::<Value>::new());
                loop {
                    let rest = BufReader::with_capacity(7, &text.as_bytes()[place.offset as usize..]);
                    let mut scanner = Scanner::new(rest, place);
                    let Some(record) = scanner.next_record().unwrap() else { break };
                    found.push(serde_json::from_slice(&record.json.unwrap()).unwrap());
                    place = scanner.place();
                }
                prop_assert_eq!(&found, &records);
            }
        }

        #[test]
        fn scanning_noise_ends_and_invents_nothing(text in NOISE) {
            for layout in [Layout::Lines, Layout::Values, Layout::Wrapped] {
                let found = scan(&text, layout).0;
                prop_assert!(found.iter().all(|record| text.contains(record.split_once(' ').unwrap().1)));
            }
        }
    }
}

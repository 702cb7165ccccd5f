//! Opens a file of records: its encoding, its layout, and the place to resume at.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::Timestamp;

use super::record::{self, Problem};
use super::scanner::{Layout, Place, Scanner};

/// Each read is a call to the host.
const BUFFER_BYTES: usize = 64 << 10;

pub fn open(path: &Path, resume: Option<Place>) -> io::Result<Scanner<impl BufRead + use<>>> {
    let place = match resume {
        Some(place) => place,
        None => {
            let extension = path.extension().unwrap_or_default();
            Place::start(layout(utf8_from(path, 0)?, !extension.eq_ignore_ascii_case("json"))?)
        }
    };
    Ok(Scanner::new(utf8_from(path, place.offset)?, place))
}

/// The file as UTF-8, from `offset` in that form. PowerShell's `>` writes UTF-16.
fn utf8_from(path: &Path, offset: u64) -> io::Result<BufReader<Box<dyn Read>>> {
    let mut file = File::open(path)?;
    let mut head = Vec::new();
    (&file).take(3).read_to_end(&mut head)?;
    let reader: Box<dyn Read> = if let [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] = head[..] {
        file.rewind()?;
        let file = BufReader::with_capacity(BUFFER_BYTES, file);
        let mut decoded = DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
        io::copy(&mut (&mut decoded).take(offset), &mut io::sink())?;
        Box::new(decoded)
    } else {
        let mark = if head == "\u{feff}".as_bytes() { head.len() } else { 0 };
        file.seek(SeekFrom::Start(offset + mark as u64))?;
        Box::new(file)
    };
    Ok(BufReader::with_capacity(BUFFER_BYTES, reader))
}

/// Names are a hint only: `.jsonl` files hold arrays, and `.json` files hold lines.
fn layout(mut reader: impl BufRead, named_lines: bool) -> io::Result<Layout> {
    let head = reader.fill_buf()?.trim_ascii_start();
    let first_line = head.split(|byte| *byte == b'\n').next().unwrap_or_default().trim_ascii();
    if head.starts_with(b"[") {
        return Ok(Layout::Values);
    } else if named_lines && first_line != b"{" {
        return Ok(Layout::Lines);
    }
    let mut scanner = Scanner::new(reader, Place::start(Layout::Values));
    let wraps = match scanner.next_record().map(|first| first.map(|first| first.json)) {
        Ok(Some(Ok(json))) => {
            record::parse(&json, "", 0, Timestamp::UNIX_EPOCH) == Err(Problem::NoContent)
                && matches!(scanner.next_record(), Ok(None))
        }
        // Too large to be a record.
        Ok(Some(Err(_))) => true,
        Ok(None) | Err(_) => false,
    };
    Ok(if wraps { Layout::Wrapped } else { Layout::Values })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layout_follows_the_contents_more_than_the_name() {
        for (text, named_lines, expected) in [
            ("{\"text\": \"cut\n{}", true, Layout::Lines),
            (" [{\"text\": \"a\"}]", true, Layout::Values),
            ("{\r\n\"text\": \"a\"\r\n}", true, Layout::Values),
            ("{\"text\": \"a\", \"items\": [{}]}", false, Layout::Values),
            ("{\"title\": \"a\"}\n{\"text\": \"b\"}", false, Layout::Values),
            ("{\"content\": [{\"text\": \"a\"}]}", false, Layout::Wrapped),
        ] {
            assert_eq!(layout(text.as_bytes(), named_lines).unwrap(), expected, "{text}");
        }
    }
}

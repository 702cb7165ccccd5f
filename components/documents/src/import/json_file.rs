//! Opens a file of records: its encoding, its layout, and the place to resume at.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use jiff::Timestamp;
use toolcrib_extract::charset::{Charset, Decoder};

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

/// The file from `offset`, with ASCII as single bytes so that it can be scanned. PowerShell's `>` writes UTF-16.
fn utf8_from(path: &Path, offset: u64) -> io::Result<BufReader<Box<dyn Read>>> {
    let mut file = File::open(path)?;
    let head = blocks(&file).next().transpose()?.unwrap_or_default();
    let reader: Box<dyn Read> = match Charset::sniff(&head, None) {
        Some((charset, _)) if charset.is_wide() => {
            file.rewind()?;
            let mut decoded = TextReader { blocks: Decoder::new(blocks(file), None), current: Cursor::default() };
            io::copy(&mut (&mut decoded).take(offset), &mut io::sink())?;
            Box::new(decoded)
        }
        sniffed => {
            file.seek(SeekFrom::Start(offset + sniffed.map_or(0, |(_, mark)| mark as u64)))?;
            Box::new(file)
        }
    };
    Ok(BufReader::with_capacity(BUFFER_BYTES, reader))
}

fn blocks(mut file: impl Read) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    std::iter::from_fn(move || {
        let mut block = Vec::with_capacity(BUFFER_BYTES);
        let length = (&mut file).take(BUFFER_BYTES as u64).read_to_end(&mut block);
        length.map(|length| (length > 0).then_some(block)).transpose()
    })
}

/// Reads blocks of text as bytes.
struct TextReader<I> {
    blocks: I,
    current: Cursor<String>,
}

impl<I: Iterator<Item = io::Result<String>>> Read for TextReader<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.fill_buf()?.is_empty() {
            self.current = Cursor::new(self.blocks.next().transpose()?.unwrap_or_default());
        }
        self.current.read(buffer)
    }
}

/// Decodes records that are not UTF-8 by the charset of their whole file. One short record is too little to detect it by.
pub struct Transcoder<'a> {
    path: &'a Path,
    charset: Option<Charset>,
}

impl<'a> Transcoder<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, charset: None }
    }

    pub fn transcode(&mut self, record: Vec<u8>) -> Vec<u8> {
        if str::from_utf8(&record).is_ok() {
            return record;
        }
        let detect = || {
            let mut decoder = Decoder::new(blocks(File::open(self.path).ok()?), None);
            while decoder.charset().is_none() {
                decoder.next()?.ok()?;
            }
            decoder.charset()
        };
        match *self.charset.get_or_insert_with(|| detect().unwrap_or(Charset::UTF_8)) {
            // The file mixes encodings, so the record is decoded alone when it is parsed.
            charset if charset == Charset::UTF_8 => record,
            charset => charset.decode(&record).into_bytes(),
        }
    }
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

//! `read_file`'s `cursor`: where the next piece begins in the file, so that a call need not read all that is before it.
//!
//! An instance lives for one call, so the caller carries this state. If the file or the arguments have changed
//! since, only the cursor's line or row counts, and the file is read from its start.

use std::hash::{DefaultHasher, Hash, Hasher};

use toolcrib_extract::charset::{Charset, Decoder, SeekPoint};
use toolcrib_extract::data::csv::Quoting;

use crate::Result;
use crate::disk::File;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cursor {
    /// The next line, row, item or key, from 1.
    pub start: u64,
    pub layout: Layout,
    /// A digest of the file's size and time, and of the arguments that decide how it is read.
    pub version: u64,
    pub point: SeekPoint,
}

/// What the next call needs to know of the whole file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Text {
        column: u64,
        terminator: u8,
    },
    /// `columns` is a digest of the delimiter and the columns.
    Table {
        total: usize,
        columns: u64,
        /// It is found from the whole file, so the first rows alone may not show it.
        quoting: Quoting,
    },
    /// A JSON list, or with `keyed` an object.
    Json {
        total: usize,
        keyed: bool,
    },
    /// The pages of a document that the next piece is likely to need. The cursor's `skip` counts from the first.
    Pages {
        first: usize,
        last: usize,
    },
}

/// In the order of their numbers.
const QUOTINGS: [Quoting; 4] = [Quoting::Double, Quoting::Backslash, Quoting::Single, Quoting::None];

/// 32 bits keep a cursor short, and are enough to notice a change.
pub fn digest(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish() >> 32
}

impl Cursor {
    pub fn parse(text: &str) -> Result<Self> {
        let parsed = || {
            let (fields, check) = text.rsplit_once(':')?;
            let (numbers, charset) =
                fields.rsplit_once(':').filter(|_| format!("{:x}", digest(&fields) >> 16) == check)?;
            let numbers: Option<Vec<_>> = numbers.split(':').map(|hex| u64::from_str_radix(hex, 16).ok()).collect();
            let [start @ 1..=0xFFFF_FFFF, kind, first, second, version, file_offset, skip] = numbers?[..] else {
                return None;
            };
            let layout = match kind {
                0 => Layout::Text { column: first, terminator: second as u8 },
                1 => Layout::Table {
                    total: first as usize,
                    columns: second >> 2,
                    quoting: QUOTINGS[second as usize & 3],
                },
                3 => Layout::Pages { first: first as usize, last: second as usize },
                _ => Layout::Json { total: first as usize, keyed: second != 0 },
            };
            let point = SeekPoint { file_offset, skip, charset: Charset::for_label(charset) };
            Some(Self { start, layout, version, point })
        };
        parsed().ok_or_else(|| "`cursor` is not a `next_cursor` of read_file. Copy it exactly, or use `start`.".into())
    }

    /// The file's text from the cursor on.
    pub fn text<'a>(&self, file: &'a File) -> Decoder<impl Iterator<Item = Result<Vec<u8>>> + use<'a>> {
        Decoder::resume(file.blocks_from(self.point.file_offset), self.point)
    }
}

impl std::fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { start, layout, version, point: SeekPoint { file_offset, skip, charset } } = self;
        let (kind, first, second) = match *layout {
            Layout::Text { column, terminator } => (0, column, terminator.into()),
            Layout::Table { total, columns, quoting } => (1, total as u64, columns << 2 | quoting as u64),
            Layout::Json { total, keyed } => (2, total as u64, keyed.into()),
            Layout::Pages { first, last } => (3, first as u64, last as u64),
        };
        let charset = charset.map_or("", Charset::name);
        let fields = format!("{start:x}:{kind}:{first:x}:{second:x}:{version:x}:{file_offset:x}:{skip:x}:{charset}");
        write!(formatter, "{fields}:{:x}", digest(&fields.as_str()) >> 16)
    }
}

/// The end of a sentence that says how to continue.
pub fn advice(cursor: Option<Cursor>) -> String {
    cursor.map(|cursor| format!(" and cursor={cursor}")).unwrap_or_default()
}

//! The arguments of `read_file` that say how to read a file.

use toolcrib_extract::Pages;
use toolcrib_extract::charset::{Charset, SeekPoint};
use toolcrib_extract::data::csv::Quoting;

use super::cursor::{Cursor, Layout, digest};
use crate::Result;
use crate::data::Format;
use crate::disk::File;

/// Below this size, reading a file from its start costs less than a cursor's tokens.
const MIN_CURSOR_FILE_BYTES: u64 = 200_000;

pub struct Request {
    pub start: Option<i64>,
    pub count: Option<u64>,
    pub parse: Option<bool>,
    pub pages: Option<Pages>,
    pub line_numbers: bool,
    pub column: Option<u64>,
    pub format: Option<Format>,
    pub pointer: Option<String>,
    pub sheet: Option<String>,
    pub header_row: Option<u32>,
    pub delimiter: Option<String>,
    pub quoting: Option<Quoting>,
    pub encoding: Option<Charset>,
    /// Only one that agrees with `start`.
    pub cursor: Option<Cursor>,
    /// How many bytes of this file's text the result may hold.
    pub budget: usize,
}

impl Request {
    pub fn implies_parsing(&self) -> bool {
        self.format.is_some()
            || self.pointer.is_some()
            || self.header_row.is_some()
            || self.delimiter.is_some()
            || self.quoting.is_some()
            || self.cursor.is_some_and(|cursor| matches!(cursor.layout, Layout::Table { .. } | Layout::Json { .. }))
    }

    /// A digest of all that must stay the same for a cursor to hold.
    pub fn version(&self, file: &File) -> Result<u64> {
        let (format, encoding) = (self.format.map(|format| format as u8), self.encoding.map(Charset::name));
        Ok(digest(&(file.version()?, format, &self.pointer, self.header_row, &self.delimiter, self.quoting, encoding)))
    }

    /// A cursor for the next call, if the file is large enough to need one.
    pub fn cursor_at(&self, file: &File, start: u64, layout: Layout, point: SeekPoint) -> Option<Cursor> {
        file.size().ok().filter(|size| *size >= MIN_CURSOR_FILE_BYTES)?;
        Some(Cursor { start, layout, version: self.version(file).ok()?, point })
    }
}

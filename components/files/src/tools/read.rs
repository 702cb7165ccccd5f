//! `read_file`.

use std::path::Path;

use toolcrib_sdk::{Output, tool};

use super::cursor::Cursor;
use super::request::Request;
use super::{MAX_PATH, MAX_POSITION, attempt, budget, lines, open, pages, parsed, several};
use crate::data::{Format, Quoting};
use crate::disk::{self, File};
use crate::document::{self, DocumentFile};
use crate::media::{self, Media};
use crate::text::encoding;
use crate::{MB, Result, picture};

/// In base64 this is just under the 1 MB that a result may be.
const MAX_MEDIA_BYTES: u64 = 700_000;
/// A picture that is to be scaled down is held twice, beside its pixels.
const MAX_PICTURE_BYTES: u64 = 30 * MB;

/// Reads a file as text in any common encoding, gives the text of a document (PDF, docx, pptx, odt, epub, RTF, eml), or
/// shows an image or a sound. Long text comes in pieces that say how to continue. To find files use list_directory or
/// search_files.
///
/// With `parse`, JSON, JSON Lines, YAML, CSV and workbooks (xlsx, xls, xlsb, ods) come back in `data` (up to 50 MB). A
/// table is a list of objects keyed by its header. CSV cells stay strings, and a number that JavaScript would round
/// becomes a string. Read the `note`: it says what was assumed or is missing.
#[tool(read_only)]
pub fn read_file(
    /// The file: absolute, or relative to the workspace.
    #[schemars(length(min = 1, max = MAX_PATH))]
    path: String,
    /// The first line to return, from 1; when parsing, the first row, item or key. -20 gives the last 20.
    #[schemars(range(min = -MAX_POSITION, max = MAX_POSITION))]
    start: Option<i64>,
    /// How many lines, rows, items or keys to return. Default: as many as fit.
    #[schemars(range(min = 1, max = MAX_POSITION))]
    count: Option<u64>,
    /// Return parsed `data` in place of `text`, or for HTML its readable text. A workbook is parsed without it.
    parse: Option<bool>,
    /// Where to begin in a very long first line, from 1.
    #[schemars(range(min = 1, max = MAX_POSITION))]
    column: Option<u64>,
    /// If the extension does not tell how to parse.
    format: Option<Format>,
    /// JSON and YAML: a JSON Pointer to the part to return, such as `/items/0`.
    #[schemars(length(max = 4096))]
    pointer: Option<String>,
    /// Workbooks: the sheet's name. Default: the first that holds a table.
    #[schemars(length(max = 255))]
    sheet: Option<String>,
    /// Tables: the row that names the columns, or 0 for none. Default: detected.
    #[schemars(range(min = 0, max = 1_000_000))]
    header_row: Option<u32>,
    /// CSV: the character between cells. Default: detected.
    #[schemars(length(max = 1))]
    delimiter: Option<String>,
    /// CSV: how quotes are written. Default: detected.
    quoting: Option<Quoting>,
    /// Such as `windows-1252`. Default: detected.
    #[schemars(length(max = 40))]
    encoding: Option<String>,
    /// The last result's `next_cursor`.
    #[schemars(length(max = 200))]
    cursor: Option<String>,
    /// The pages, slides or sheets to read as text, such as `3` or `1,4-6`. Scanned pages come as images.
    #[schemars(length(max = 200))]
    pages: Option<String>,
    /// Start each line with its number and a tab.
    line_numbers: Option<bool>,
    /// More text files or documents to read.
    #[schemars(length(max = 49), inner(length(min = 1, max = MAX_PATH)))]
    more_paths: Option<Vec<String>>,
) -> Result<Output> {
    let given = |text: Option<String>| text.filter(|text| !text.is_empty());
    let encoding = encoding::by_label(encoding)?;
    let cursor = given(cursor).as_deref().map(Cursor::parse).transpose()?;
    let start = start.or(cursor.map(|cursor| cursor.start as i64));
    let cursor = cursor.filter(|cursor| start == Some(cursor.start as i64));
    let (pointer, sheet, delimiter) = (given(pointer), given(sheet), given(delimiter));
    let request = Request {
        start,
        count,
        parse,
        pages: given(pages).map(|pages| pages.parse()).transpose().map_err(document::sentence)?,
        line_numbers: line_numbers.unwrap_or(false),
        column,
        format,
        pointer,
        sheet,
        header_row,
        delimiter,
        quoting: quoting.map(Into::into),
        encoding,
        cursor,
        budget: budget(),
    };
    match more_paths.filter(|more| !more.is_empty()) {
        Some(more) => several::read([path].into_iter().chain(more).collect(), request),
        None => attempt("read", &path, |path| read(path, &request)),
    }
}

fn read(path: &Path, request: &Request) -> Result<Output> {
    let (file, head) = open(path)?;
    match media::identify(&head) {
        Some(Media::Image(kind)) => return image(path, &file, kind),
        Some(Media::Audio(kind)) => {
            let bytes = file.whole(MAX_MEDIA_BYTES, "More cannot fit in a result. Save a shorter copy.")?;
            return Ok(Output::new().text(caption(path, kind, &bytes)).audio(kind, bytes));
        }
        _ => {}
    }
    // These arguments ask for a text file as it is written, whatever its name.
    let as_document = if request.implies_parsing() || request.encoding.is_some() { Some(false) } else { request.parse };
    if let Some(source) = DocumentFile::identify(&file, &head, &path.to_string_lossy(), as_document)? {
        let wants_text = request.pages.is_some() || request.line_numbers;
        return match source.format {
            toolcrib_extract::Format::Workbook if !wants_text => parsed::sheet(path, &source.bytes, request),
            _ => pages::read(path, &file, &source, request),
        };
    }
    if request.parse.unwrap_or_else(|| request.implies_parsing()) {
        return parsed::read(path, &file, request);
    }
    lines::read(path, &file, file.blocks_after(head), request)?.into_output()
}

fn image(path: &Path, file: &File, kind: &str) -> Result<Output> {
    let bytes = file.whole(MAX_PICTURE_BYTES, "Save a smaller copy.")?;
    let caption = caption(path, kind, &bytes);
    if bytes.len() as u64 <= MAX_MEDIA_BYTES {
        return Ok(Output::new().text(caption).image(kind, bytes));
    }
    let picture::Shrunk { jpeg, from, to } = picture::shrink(bytes, MAX_MEDIA_BYTES as usize)?;
    let caption = format!("{caption}, {}×{} pixels, shown as a JPEG of {}×{}", from.0, from.1, to.0, to.1);
    Ok(Output::new().text(caption).image("image/jpeg", jpeg))
}

fn caption(path: &Path, kind: &str, bytes: &[u8]) -> String {
    format!("{} ({kind}, {})", path.display(), disk::show_size(bytes.len() as u64))
}

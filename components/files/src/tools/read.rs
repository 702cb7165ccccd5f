//! `read_file`.

use std::path::Path;

use encoding_rs::Encoding;
use toolcrib_sdk::{Output, context, data, tool};

use super::{MAX_PATH, MAX_POSITION, attempt, budget, join_notes, parsed, refuse_nested_piece};
use crate::data::Format;
use crate::disk::{self, File};
use crate::media::{self, Media};
use crate::text::decode::Decoder;
use crate::text::encoding;
use crate::text::piece::{self, Position};
use crate::{MB, Result, paths, picture};

/// In base64 this is just under the 1 MB that a result may be.
const MAX_MEDIA_BYTES: u64 = 700_000;
/// A picture that is to be scaled down is held twice, beside its pixels.
const MAX_PICTURE_BYTES: u64 = 30 * MB;

/// Reads a file as text in any common encoding, or as parsed data, or shows a PNG, JPEG, GIF or WebP image
/// (up to 30 MB) or a sound (700 KB). Text of any size comes in pieces of up to 50,000 characters that say how to
/// continue. To find files use list_directory or search_files; for PDF and docx use import_documents.
///
/// With `parse`, JSON, JSON Lines, YAML, CSV and xlsx come back in `data` (up to 50 MB, 5 million values and
/// 100 levels). A table is a list of objects keyed by its header. CSV cells stay strings, and a number that
/// JavaScript would round becomes a string. Read the `note`: it says what was assumed.
#[tool(read_only)]
pub fn read_file(
    /// The file: absolute, or relative to the workspace.
    #[schemars(length(min = 1, max = MAX_PATH))]
    path: String,
    /// The first line to return, from 1; when parsing, the first row, item or key. Negative counts back from
    /// the end: -20 gives the last 20.
    #[schemars(range(min = -MAX_POSITION, max = MAX_POSITION))]
    start: Option<i64>,
    /// How many lines, rows, items or keys to return. Default: as many as fit.
    #[schemars(range(min = 1, max = MAX_POSITION))]
    count: Option<u64>,
    /// Return parsed `data` in place of `text`. An xlsx file is always parsed.
    parse: Option<bool>,
    /// The character of the first line to begin at, from 1. For continuing inside a very long line.
    #[schemars(range(min = 1, max = MAX_POSITION))]
    column: Option<u64>,
    /// The format to parse as, where the file's extension does not tell.
    format: Option<Format>,
    /// JSON and YAML: a JSON Pointer to the part to return, such as `/items/0`.
    #[schemars(length(max = 4096))]
    pointer: Option<String>,
    /// xlsx: the sheet's name. Default: the first that holds a table.
    #[schemars(length(max = 255))]
    sheet: Option<String>,
    /// CSV and xlsx: the number of the row that names the columns, or 0 if none does. Default: detected.
    #[schemars(range(min = 0, max = 1_000_000))]
    header_row: Option<u32>,
    /// CSV: the character between cells. Default: detected among comma, semicolon, tab and bar.
    #[schemars(length(max = 1))]
    delimiter: Option<String>,
    /// The text's encoding, such as `windows-1252`. Default: detected.
    #[schemars(length(max = 40))]
    encoding: Option<String>,
) -> Result<Output> {
    let given = |text: Option<String>| text.filter(|text| !text.is_empty());
    let encoding = given(encoding).as_deref().map(encoding::by_label).transpose()?;
    let (pointer, sheet, delimiter) = (given(pointer), given(sheet), given(delimiter));
    let request = parsed::Request { start, count, format, pointer, sheet, header_row, delimiter, encoding };
    attempt("read", &path, |path| {
        let file = File::open(path).map_err(|code| paths::explain(path, code))?;
        let mut blocks = file.blocks();
        let head = blocks.next().transpose().map_err(|reason| folder_or(path, reason))?.unwrap_or_default();
        match media::identify(&head) {
            Some(Media::Image(kind)) => image(path, &file, kind),
            Some(Media::Audio(kind)) => {
                let bytes = file.whole(MAX_MEDIA_BYTES, "More cannot fit in a result. Save a shorter copy.")?;
                Ok(Output::new().text(caption(path, kind, &bytes)).audio(kind, bytes))
            }
            Some(Media::Zip) => parsed::read(path, &file, &request),
            _ if parse.unwrap_or_else(|| request.implies_parsing()) => parsed::read(path, &file, &request),
            _ => {
                let start = Position { line: first_line(&file, start, encoding)?, column: column.unwrap_or(1) };
                text(path, Decoder::new([Ok(head)].into_iter().chain(blocks), encoding), start, count)
            }
        }
    })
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

/// A folder opens like a file, and fails only when it is read.
fn folder_or(path: &Path, reason: String) -> String {
    match disk::status(path) {
        Ok(status) if status.kind == disk::Kind::Directory => disk::reason(disk::ErrorCode::IsDirectory),
        _ => reason,
    }
}

fn first_line(file: &File, start: Option<i64>, encoding: Option<&'static Encoding>) -> Result<u64> {
    Ok(match start.unwrap_or(1) {
        back @ ..0 => {
            piece::count_lines(Decoder::new(file.blocks(), encoding))?.saturating_sub(back.unsigned_abs()) + 1
        }
        line => line.max(1) as u64,
    })
}

#[data]
struct Text {
    path: String,
    text: String,
    start: u64,
    next_start: Option<u64>,
    next_column: Option<u64>,
    note: Option<String>,
}

fn text(
    path: &Path,
    mut decoder: Decoder<impl Iterator<Item = Result<Vec<u8>>>>,
    start: Position,
    count: Option<u64>,
) -> Result<Output> {
    let piece = piece::cut(&mut decoder, start, count.unwrap_or(u64::MAX), budget())?;
    if piece.cut {
        refuse_nested_piece("Open the file in the script, or pass `start` and `count`.")?;
    }
    let continuation = piece.next.map(|next| match next.column {
        1 if next.line == start.line + 1 => {
            format!("This is line {}. To continue, call again with start={}.", start.line, next.line)
        }
        1 => format!(
            "This is lines {} to {}. To continue, call again with start={}.",
            start.line,
            next.line - 1,
            next.line
        ),
        column => format!("Line {0} goes on. To continue, call again with start={0} and column={column}.", next.line),
    });
    let empty = piece.text.is_empty().then(|| "The file is empty.".to_owned());
    let result = Text {
        path: path.display().to_string(),
        text: piece.text,
        start: start.line,
        next_start: piece.next.map(|next| next.line),
        next_column: piece.next.map(|next| next.column).filter(|column| *column > 1),
        note: join_notes([empty, decoder.remark(), continuation].into_iter().flatten()),
    };
    let output = Output::structured(&result).map_err(|error| error.message().to_owned())?;
    // A script reads the structured content alone, so it is spared a second copy of the text.
    let shown = Some(result.text).filter(|text| !text.is_empty() && !context::is_nested());
    Ok(shown.into_iter().chain(result.note.map(|note| format!("[{note}]"))).fold(output, Output::text))
}

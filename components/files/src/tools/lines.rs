//! The part of `read_file` that returns lines of `text`.

use std::path::Path;

use toolcrib_extract::charset::{Charset, Decoder};
use toolcrib_sdk::{Output, context, data};

use super::cursor::{self, Cursor, Layout};
use super::request::Request;
use super::{budget, join_notes, refuse_nested_piece};
use crate::Result;
use crate::disk::File;
use crate::text::encoding;
use crate::text::piece::{self, Piece, Position};

#[data]
struct Text {
    path: String,
    text: String,
    start: u64,
    next_start: Option<u64>,
    next_column: Option<u64>,
    next_cursor: Option<String>,
    note: Option<String>,
}

/// `blocks` are the file's, from its start.
pub fn read(
    path: &Path,
    file: &File,
    blocks: impl Iterator<Item = Result<Vec<u8>>>,
    request: &Request,
) -> Result<Output> {
    let line = first_line(file, request.start, request.encoding)?;
    let mut start = Position { line, column: request.column.unwrap_or(1) };
    if let Some(cursor @ Cursor { layout: Layout::Text { column, terminator }, .. }) = request.cursor {
        start.column = request.column.unwrap_or(column);
        if start.column == column && cursor.version == request.version(file)? {
            return read_piece(path, file, cursor.text(file), start, Some(terminator), request);
        }
    }
    read_piece(path, file, encoding::decoder(blocks, request.encoding), start, None, request)
}

fn first_line(file: &File, start: Option<i64>, encoding: Option<Charset>) -> Result<u64> {
    Ok(match start.unwrap_or(1) {
        back @ ..0 => {
            piece::count_lines(encoding::decoder(file.blocks(), encoding))?.saturating_sub(back.unsigned_abs()) + 1
        }
        line => line.max(1) as u64,
    })
}

fn read_piece(
    path: &Path,
    file: &File,
    mut decoder: Decoder<impl Iterator<Item = Result<Vec<u8>>>>,
    start: Position,
    resumed: Option<u8>,
    request: &Request,
) -> Result<Output> {
    let piece = piece::cut(&mut decoder, start, resumed, request.count.unwrap_or(u64::MAX), budget())?;
    if piece.cut {
        refuse_nested_piece("Open the file in the script, or pass `start` and `count`.")?;
    }
    let cursor = piece.next.and_then(|Position { line, column }| {
        let layout = Layout::Text { column, terminator: piece.terminator };
        request.cursor_at(file, line, layout, decoder.seek_point(piece.end_offset))
    });
    respond(path, piece, start, cursor, decoder.note())
}

fn respond(path: &Path, piece: Piece, start: Position, cursor: Option<Cursor>, note: Option<String>) -> Result<Output> {
    let continuation = piece.next.map(|Position { line, column }| {
        let (what, place) = match column {
            1 if line == start.line + 1 => (format!("This is line {}", start.line), String::new()),
            1 => (format!("This is lines {} to {}", start.line, line - 1), String::new()),
            _ => (format!("Line {line} goes on"), format!(" and column={column}")),
        };
        format!("{what}. To continue, call again with start={line}{place}{}.", cursor::advice(cursor))
    });
    let empty = piece.text.is_empty().then(|| "The file is empty.".to_owned());
    let result = Text {
        path: path.display().to_string(),
        text: piece.text,
        start: start.line,
        next_start: piece.next.map(|next| next.line),
        next_column: piece.next.map(|next| next.column).filter(|column| *column > 1),
        next_cursor: cursor.map(|cursor| cursor.to_string()),
        note: join_notes([empty, note, continuation].into_iter().flatten()),
    };
    let output = Output::structured(&result).map_err(|error| error.message().to_owned())?;
    // A script reads the structured content alone, so it is spared a second copy of the text.
    let shown = Some(result.text).filter(|text| !text.is_empty() && !context::is_nested());
    Ok(shown.into_iter().chain(result.note.map(|note| format!("[{note}]"))).fold(output, Output::text))
}

//! The part of `read_file` that returns lines of `text`.

use std::path::Path;

use toolcrib_extract::charset::Decoder;
use toolcrib_sdk::{Output, context, data};

use super::cursor::{self, Cursor, Layout};
use super::request::Request;
use super::{join_notes, refuse_nested_piece};
use crate::Result;
use crate::disk::File;
use crate::text::encoding;
use crate::text::piece::{self, Piece, Position};

/// The most that a line's number and its tab take.
const NUMBER_BYTES: usize = 10;

#[data]
pub struct Text {
    pub path: String,
    pub title: Option<String>,
    /// The pages, slides or parts of the whole document.
    pub page_count: Option<usize>,
    pub text: String,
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
) -> Result<Text> {
    if request.pages.is_some() {
        return Err("`pages` is for PDFs, slides, workbooks and e-books. For lines use `start` and `count`.".into());
    }
    let line = first_line(request.start, || piece::count_lines(encoding::decoder(file.blocks(), request.encoding)))?;
    let mut start = Position { line, column: request.column.unwrap_or(1) };
    if let Some(cursor @ Cursor { layout: Layout::Text { column, terminator }, .. }) = request.cursor {
        start.column = request.column.unwrap_or(column);
        if start.column == column && cursor.version == request.version(file)? {
            return read_piece(path, file, cursor.text(file), start, Some(terminator), request);
        }
    }
    read_piece(path, file, encoding::decoder(blocks, request.encoding), start, None, request)
}

/// The line that a `start` argument means.
pub fn first_line(start: Option<i64>, count_lines: impl FnOnce() -> Result<u64>) -> Result<u64> {
    Ok(match start.unwrap_or(1) {
        back @ ..0 => count_lines()?.saturating_sub(back.unsigned_abs()) + 1,
        line => line.max(1) as u64,
    })
}

/// [`piece::cut`], within the request's bounds.
pub fn cut(
    blocks: impl Iterator<Item = Result<String>>,
    start: Position,
    resumed: Option<u8>,
    request: &Request,
) -> Result<Piece> {
    let (mut lines, mut budget) = (request.count.unwrap_or(u64::MAX), request.budget);
    if request.line_numbers && !context::is_nested() {
        let for_numbers = budget / 5;
        (lines, budget) = (lines.min((for_numbers / NUMBER_BYTES).max(1) as u64), budget - for_numbers);
    }
    let piece = piece::cut(blocks, start, resumed, lines, budget)?;
    if piece.cut {
        refuse_nested_piece("Open the file in the script, or pass `start` and `count`.")?;
    }
    Ok(piece)
}

fn read_piece(
    path: &Path,
    file: &File,
    mut decoder: Decoder<impl Iterator<Item = Result<Vec<u8>>>>,
    start: Position,
    resumed: Option<u8>,
    request: &Request,
) -> Result<Text> {
    let piece = cut(&mut decoder, start, resumed, request)?;
    let cursor = piece.next.and_then(|Position { line, column }| {
        let layout = Layout::Text { column, terminator: piece.terminator };
        request.cursor_at(file, line, layout, decoder.seek_point(piece.end_offset))
    });
    let empty = piece.text.is_empty().then(|| "The file is empty.".to_owned());
    Ok(Text::new(path, piece, start, cursor, empty.into_iter().chain(decoder.note()), request))
}

impl Text {
    pub fn new(
        path: &Path,
        piece: Piece,
        start: Position,
        cursor: Option<Cursor>,
        notes: impl Iterator<Item = String>,
        request: &Request,
    ) -> Self {
        let continuation = piece.next.map(|Position { line, column }| {
            let (what, place) = match column {
                1 if line == start.line + 1 => (format!("This is line {}", start.line), String::new()),
                1 => (format!("This is lines {} to {}", start.line, line - 1), String::new()),
                _ => (format!("Line {line} goes on"), format!(" and column={column}")),
            };
            format!("{what}. To continue, call again with start={line}{place}{}.", cursor::advice(cursor))
        });
        let numbered = || {
            let lines = piece.text.split_inclusive(char::from(piece.terminator));
            (start.line..).zip(lines).map(|(number, line)| format!("{number}\t{line}")).collect()
        };
        Self {
            path: path.display().to_string(),
            title: None,
            page_count: None,
            text: if request.line_numbers { numbered() } else { piece.text },
            start: start.line,
            next_start: piece.next.map(|next| next.line),
            next_column: piece.next.map(|next| next.column).filter(|column| *column > 1),
            next_cursor: cursor.map(|cursor| cursor.to_string()),
            note: join_notes(notes.chain(continuation)),
        }
    }

    pub fn add_note(&mut self, note: Option<String>) {
        self.note = join_notes(self.note.take().into_iter().chain(note));
    }

    pub fn into_output(self) -> Result<Output> {
        Ok(self.add_blocks(Output::structured(&self).map_err(|error| error.message().to_owned())?))
    }

    /// Adds the text and the note, for clients that show a result's blocks.
    pub fn add_blocks(&self, output: Output) -> Output {
        // A script reads the structured content alone, so it is spared a second copy of the text.
        let shown = (!self.text.is_empty() && !context::is_nested()).then(|| self.text.clone());
        shown.into_iter().chain(self.note.as_ref().map(|note| format!("[{note}]"))).fold(output, Output::text)
    }
}

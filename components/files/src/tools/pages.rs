//! The part of `read_file` that returns a document's text, and its scanned pages as pictures.

use std::path::Path;

use toolcrib_extract::charset::SeekPoint;
use toolcrib_extract::{Document, Location, page_image};
use toolcrib_sdk::{Output, context};

use super::cursor::{Cursor, Layout};
use super::lines::{self, Text};
use super::request::Request;
use crate::Result;
use crate::disk::File;
use crate::document::{DocumentFile, part_offsets, sentence};
use crate::text::piece::{self, Position};

/// Each picture costs a model about 1,500 tokens, and more would be too coarse to read.
const MAX_PICTURES: usize = 3;
/// In base64, and with a piece of text, this is under the 1 MB that a result may be.
const MAX_PICTURE_BYTES: usize = 600_000;

/// The document's text, followed by pictures of the scanned pages that were asked for.
pub fn read(path: &Path, file: &File, source: &DocumentFile, request: &Request) -> Result<Output> {
    let (mut text, document) = read_text(path, file, source, request)?;
    // A caller who names no pages gets pictures only when there is nothing else.
    let wants_pictures = request.pages.is_some() || (document.parts.is_empty() && !context::is_nested());
    if document.scanned_pages.is_empty() || !wants_pictures {
        text.add_note(scan_advice(&document));
        return text.into_output();
    }
    let (shown, rest) = document.scanned_pages.split_at(document.scanned_pages.len().min(MAX_PICTURES));
    text.add_note(rest.first().map(|next| {
        format!("One result shows {MAX_PICTURES} scanned pages. For the next, call again with pages={next}-.")
    }));
    // Clients that see structured content ignore the blocks, and with them the pictures.
    let mut output = if context::is_nested() { text.into_output()? } else { text.add_blocks(Output::new()) };
    for number in shown {
        output = match page_image(&source.bytes, *number, MAX_PICTURE_BYTES / shown.len()) {
            Ok(jpeg) => output.text(format!("[Page {number}, as a picture]")).image("image/jpeg", jpeg),
            Err(error) => output.text(format!("[Page {number} cannot be shown. {}]", sentence(error))),
        };
    }
    Ok(output)
}

pub fn scan_advice(document: &Document) -> Option<String> {
    document.scanned_pages.first().map(|page| format!("To see a scanned page as a picture, set pages={page}."))
}

/// One piece of the text, and the pages that were read for it.
pub fn read_text(path: &Path, file: &File, source: &DocumentFile, request: &Request) -> Result<(Text, Document)> {
    let resumed = resume(file, source, request);
    let skip = resumed.as_ref().map(|(_, skip)| *skip);
    let document = resumed.map_or_else(|| source.read(request.pages.clone()), |(document, _)| Ok(document))?;
    let body = document.body();
    let blocks =
        || [&body[skip.unwrap_or(0)..]].into_iter().filter(|text| !text.is_empty()).map(|text| Ok(text.into()));

    let line = lines::first_line(request.start, || piece::count_lines(blocks()))?;
    let start = Position { line, column: request.column.unwrap_or(1) };
    let piece = lines::cut(blocks(), start, skip.map(|_| b'\n'), request)?;
    let cursor = piece.next.filter(|next| next.column == 1 && request.pages.is_none()).and_then(|next| {
        let end = skip.unwrap_or(0) + piece.end_offset as usize;
        let (layout, skip) = place(&document, &body, end - piece.text.len()..end)?;
        let point = SeekPoint { skip, ..SeekPoint::default() };
        Some(Cursor { start: next.line, layout, version: request.version(file).ok()?, point })
    });

    let blank = (body.is_empty() && document.notes.is_empty()).then(|| "It has no text.".to_owned());
    let notes = blank.into_iter().chain(document.notes.iter().cloned());
    let mut text = Text::new(path, piece, start, cursor, notes, request);
    (text.title, text.page_count) = (document.title.clone(), document.page_count);
    Ok((text, document))
}

/// The pages that the piece after `piece` is likely to need, and where it begins in the text of the first of them.
fn place(document: &Document, body: &str, piece: std::ops::Range<usize>) -> Option<(Layout, u64)> {
    let offsets = part_offsets(document, body);
    let part_at = |offset: usize| offsets.partition_point(|start| *start <= offset) - 1;
    let page_at = |offset: usize| document.parts[part_at(offset)].location.as_ref().map(Location::number);
    let (previous, first) = (page_at(piece.start)?, page_at(piece.end)?);
    let last = first + (first - previous) * 3 / 2 + 2;
    Some((Layout::Pages { first, last }, (piece.end - offsets[part_at(piece.end)]) as u64))
}

/// Reads only the pages that a cursor points at. Returns them with the offset of the cursor in their text.
fn resume(file: &File, source: &DocumentFile, request: &Request) -> Option<(Document, usize)> {
    let cursor = request.cursor.filter(|cursor| Ok(cursor.version) == request.version(file))?;
    let Layout::Pages { first, mut last } = cursor.layout else { return None };
    if request.pages.is_some() || request.column.is_some_and(|column| column > 1) {
        return None;
    }
    let skip = cursor.point.skip as usize;
    loop {
        let document = source.read(format!("{first}-{last}").parse().ok()).ok()?;
        let body = document.body();
        let rest = body.get(skip..)?;
        let has_more_lines = request.count.is_some_and(|count| rest.lines().count() as u64 > count);
        if rest.len() > request.budget || has_more_lines || Some(last) >= document.page_count {
            return Some((document, skip));
        }
        last += last.saturating_sub(first) + 1;
    }
}

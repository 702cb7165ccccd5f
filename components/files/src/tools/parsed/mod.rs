//! The part of `read_file` that returns `data`.

mod format;
mod reply;
mod resume;

use std::path::Path;

use toolcrib_extract::Workbook;
use toolcrib_extract::data::{Node, Table, csv, json, unfence, yaml};
use toolcrib_sdk::{Output, context};

use self::reply::{About, Selection};
use super::cursor::{Cursor, Layout};
use super::request::Request;
use crate::data::{Format, page};
use crate::disk::File;
use crate::document::sentence;
use crate::text::encoding;
use crate::{MB, Result};

/// The file is held in memory, with what is parsed from it.
const MAX_PARSED_BYTES: u64 = 50 * MB;
const TOO_LARGE: &str = "Read it without `parse`, in pieces.";

/// Makes a cursor from the index of the next row, item or key, the file's layout, and an offset in its text.
type CursorAt<'a> = &'a dyn Fn(usize, Layout, usize) -> Option<Cursor>;

pub fn read(path: &Path, file: &File, request: &Request) -> Result<Output> {
    let cursor = request.cursor.filter(|cursor| !context::is_nested() && Ok(cursor.version) == request.version(file));
    if let Some(output) = cursor.and_then(|cursor| resume::read(path, file, cursor, request)) {
        return Ok(output);
    }
    let mut about = About::new(path);
    let mut whole = String::with_capacity(file.size_within(MAX_PARSED_BYTES, TOO_LARGE)? as usize);
    let mut decoder = encoding::decoder(file.blocks(), request.encoding);
    decoder.try_for_each(|block| block.map(|block| whole.push_str(&block)))?;
    about.notes.extend(decoder.note());

    let text = unfence(&whole);
    if text.trim().is_empty() {
        return Err("It is empty, so there is nothing to parse.".into());
    }
    let cursor_at = |index: usize, layout, offset: usize| {
        let is_usable = text.len() == whole.len() && !context::is_nested();
        request.cursor_at(file, index as u64 + 1, layout, decoder.seek_point(offset as u64)).filter(|_| is_usable)
    };
    match format::choose(path, text, request)? {
        Format::Xlsx => Err("It is text, not an xlsx workbook. Set `format`, or read it without `parse`.".into()),
        format @ (Format::Csv | Format::Tsv) => {
            let dialect = format::dialect(text, format, request, &mut about.notes)?;
            let rows = csv::parse(text, dialect)?;
            let table = Table::new(rows, request.header_row, Node::Text("".into()), &mut about.notes)?;
            let (selection, columns) = (select_rows(&table, request)?, resume::columns_digest(&table, dialect));
            let layout = Layout::Table { total: selection.total, columns, quoting: dialect.quoting };
            reply::table(about, &table, selection, |index| cursor_at(index, layout, table.rows[index].offset as usize))
        }
        format => document(about, text, format, request, &cursor_at),
    }
}

/// One sheet of a workbook.
pub fn sheet(path: &Path, bytes: &[u8], request: &Request) -> Result<Output> {
    let mut workbook = Workbook::open(bytes).map_err(sentence)?;
    let sheet = workbook.sheet(request.sheet.as_deref()).map_err(sentence)?;
    let mut about = About::new(path);
    (about.sheet, about.sheets) = (Some(sheet.name.clone()), workbook.sheet_names());
    let table = sheet.into_table(request.header_row, &mut about.notes)?;
    reply::table(about, &table, select_rows(&table, request)?, |_| None)
}

fn select(total: usize, request: &Request) -> Result<Selection> {
    Ok(Selection { wanted: page::range(total, request.start, request.count)?, before: 0, total })
}

fn select_rows(table: &Table, request: &Request) -> Result<Selection> {
    if request.pointer.is_some() {
        return Err("`pointer` is for JSON and YAML. For a table use `start` and `count`.".into());
    }
    select(table.rows.len(), request)
}

fn document(mut about: About, text: &str, format: Format, request: &Request, cursor_at: CursorAt) -> Result<Output> {
    let mut notes = Vec::new();
    let mut values =
        if format == Format::Yaml { yaml::parse(text, &mut notes) } else { json::parse(text, &mut notes) }?;
    // The JSON parser's only note is of a repeated key, which makes positions in the text differ from those in the data.
    let can_seek = format != Format::Yaml && notes.is_empty();
    about.notes.extend(notes);
    // One record of JSON Lines is still a list of records, unless the file is really one JSON array.
    let lines = format == Format::Jsonl && !(matches!(values[..], [Node::List(_)]) && text.trim().contains('\n'));
    if values.len() > 1 && !lines {
        about.notes.push(format!("The file holds {} documents, given as a list.", values.len()));
    }
    let is_sequence = lines || values.len() > 1;
    let root = if is_sequence { Node::List(values.into()) } else { values.pop().unwrap_or_default() };
    let pointer = request.pointer.as_deref().unwrap_or_default();
    let node = page::select(&root, pointer)?;
    let total = node.width().unwrap_or(0);
    reply::document(about, node, pointer, select(total, request)?, |index| {
        let offset = can_seek.then(|| json::offset_of(text, is_sequence, page::steps(pointer), index))??;
        cursor_at(index, Layout::Json { total, keyed: matches!(node, Node::Map(_)) }, offset)
    })
}

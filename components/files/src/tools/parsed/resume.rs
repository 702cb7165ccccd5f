//! Parses only the part of a CSV or JSON file that a cursor points at.

use std::path::Path;

use toolcrib_extract::data::csv::{self, Dialect};
use toolcrib_extract::data::{Node, Table, json};
use toolcrib_sdk::Output;

use super::format;
use super::reply::{self, About, Selection};
use crate::data::page;
use crate::disk::File;
use crate::text::encoding;
use crate::tools::cursor::{Cursor, Layout, digest};
use crate::tools::request::Request;
use crate::{PIECE_BYTES, Result};

/// Enough text to fill a piece, even if most of it is indentation.
const WINDOW_BYTES: usize = 3 * PIECE_BYTES;
/// Enough rows to find the delimiter and the header as the whole file gave them.
const HEAD_ROWS: usize = 100;

/// The page at `cursor`. None if that takes the whole file, as when one item is larger than the window.
pub fn read(path: &Path, file: &File, cursor: Cursor, request: &Request) -> Option<Output> {
    let mut decoder = cursor.text(file);
    let text = window(&mut decoder)?;
    let before = cursor.start as usize - 1;
    let cursor_at = |index: usize, offset: usize| {
        Some(Cursor { start: cursor.start + index as u64, point: decoder.seek_point(offset as u64), ..cursor })
    };
    // The last item in the window may be cut short, so it only marks where the next page begins.
    let select = |found: usize, total: usize| {
        let whole = if before + found == total && text.len() < WINDOW_BYTES { found } else { found.checked_sub(1)? };
        let wanted = page::range(whole, None, request.count).ok().filter(|wanted| !wanted.is_empty())?;
        Some(Selection { wanted, before, total })
    };
    match cursor.layout {
        Layout::Text { .. } | Layout::Pages { .. } => None,
        Layout::Table { total, columns, quoting } => {
            let head = window(&mut encoding::decoder(file.blocks(), request.encoding))?;
            let format = format::choose(path, &head, request).ok()?;
            let dialect = Dialect { quoting, ..format::dialect(&head, format, request, &mut Vec::new()).ok()? };
            let first_rows = csv::leading_rows(&head, dialect).take(HEAD_ROWS).collect();
            let mut table = Table::new(first_rows, request.header_row, Node::Text("".into()), &mut Vec::new()).ok()?;
            table.rows = csv::leading_rows(&text, dialect).collect();
            let selection = select(table.rows.len(), total).filter(|_| columns_digest(&table, dialect) == columns)?;
            let next = |index: usize| cursor_at(index, table.rows[index].offset as usize);
            reply::table(About::new(path), &table, selection, next).ok()
        }
        Layout::Json { total, keyed } => {
            let (offsets, members): (Vec<_>, Vec<_>) =
                json::leading_members(&text, keyed).take(total.checked_sub(before)?).unzip();
            let selection = select(members.len(), total)?;
            let node = match keyed {
                true => Node::Map(members.into()),
                false => Node::List(members.into_iter().map(|(_, item)| item).collect()),
            };
            let pointer = request.pointer.as_deref().unwrap_or_default();
            reply::document(About::new(path), &node, pointer, selection, |index| cursor_at(index, offsets[index])).ok()
        }
    }
}

pub fn columns_digest(table: &Table, dialect: Dialect) -> u64 {
    digest(&(&table.columns, dialect))
}

/// At least [`WINDOW_BYTES`] of text, unless the file ends first.
fn window(blocks: &mut impl Iterator<Item = Result<String>>) -> Option<String> {
    let mut text = String::new();
    while text.len() < WINDOW_BYTES {
        let Some(block) = blocks.next() else { break };
        text += &block.ok()?;
    }
    Some(text)
}

//! A row of a CSV file or a sheet, and the kinds of value in its cells.

use std::borrow::Cow;

use super::excerpt;
use super::json;
use super::node::Node;

/// How far down a header is looked for, and how many rows show what a usual row is like.
pub const SAMPLE_ROWS: usize = 50;

#[derive(Debug)]
pub struct Row<'a> {
    /// Its line in a text file, or its row in a sheet.
    pub number: u32,
    /// Where it begins in a text file, in bytes of decoded text. 0 in a sheet.
    pub offset: u32,
    pub cells: Box<[Node<'a>]>,
}

pub fn is_blank(cell: &Node) -> bool {
    matches!(cell, Node::Null) || matches!(cell, Node::Text(text) if text.is_empty())
}

/// A number, or a date or time in digits.
pub fn is_numeric_cell(cell: &Node) -> bool {
    match cell {
        Node::Text(text) => {
            let in_digits = |byte: u8| byte.is_ascii_digit() || b"+-.,/: ".contains(&byte);
            json::is_number(text) || (text.bytes().all(in_digits) && text.bytes().any(|byte| byte.is_ascii_digit()))
        }
        other => matches!(other, Node::Float(_)),
    }
}

impl Row<'_> {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !is_blank(cell)).count()
    }

    pub fn cell(&self, column: usize) -> Option<&Node<'_>> {
        self.cells.get(column).filter(|cell| !is_blank(cell))
    }

    pub fn has_numbers(&self) -> bool {
        let is_year = |cell: &Node| matches!(cell.to_text().parse(), Ok(1900..=2100));
        self.cells.iter().any(|cell| is_numeric_cell(cell) && !is_year(cell))
    }

    /// The texts of the cells that are not blank. Neighbours with the same text, as merged cells have, count once.
    pub fn distinct(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.cells.chunk_by(PartialEq::eq).map(|same| &same[0]).filter(|cell| !is_blank(cell)).map(Node::to_text)
    }

    pub fn quote(&self) -> String {
        format!("{:?}", excerpt(&self.distinct().take(120).collect::<Vec<_>>().join(", "), 0, 120))
    }
}

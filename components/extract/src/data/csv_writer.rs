//! Writing delimited text. Its tests are with the reader's, which reads back what it writes.

use std::collections::HashMap;

use csv_core::{QuoteStyle, WriterBuilder};

use super::Result;
use super::formula;
use super::limits::ValueBudget;
use super::node::Node;

/// A list of objects, whose keys become the header, or a list of lists, as delimited text.
pub fn write(data: &Node, delimiter: char, notes: &mut Vec<String>) -> Result<String> {
    let rows = match data {
        Node::List(rows) => rows,
        Node::Map(entries) if entries.iter().all(|(_, value)| value.width().is_none()) => std::slice::from_ref(data),
        _ => return Err(NOT_ROWS.into()),
    };
    let styled = |style| WriterBuilder::new().delimiter(delimiter as u8).quote_style(style).build();
    let mut writer = Writer {
        text: Vec::new(),
        plain: styled(QuoteStyle::Necessary),
        quoted: styled(QuoteStyle::Always),
        guarded: 0,
    };
    if let Some(Node::Map(_)) = rows.first() {
        let (mut header, mut columns, mut records) = (Vec::new(), HashMap::new(), Vec::new());
        for row in rows {
            let Node::Map(entries) = row else { return Err(NOT_ROWS.into()) };
            for (key, _) in entries {
                columns.entry(key).or_insert_with(|| {
                    header.push(Node::Text(key.clone()));
                    header.len() - 1
                });
            }
            records.push(entries);
        }
        ValueBudget::default().add(header.len().saturating_mul(records.len()))?;
        writer.row(header.iter());
        for entries in records {
            let mut cells = vec![&Node::Null; header.len()];
            entries.iter().for_each(|(key, value)| cells[columns[key]] = value);
            writer.row(cells.into_iter());
        }
    } else {
        for row in rows {
            let Node::List(cells) = row else { return Err(NOT_ROWS.into()) };
            writer.row(cells.iter());
        }
    }
    if writer.guarded > 0 {
        notes.push(format!("Cells that a spreadsheet would run as formulas ({}) got a ' in front.", writer.guarded));
    }
    String::from_utf8(writer.text).map_err(|error| error.to_string())
}

const NOT_ROWS: &str = r#"A table needs `data` to be a list of objects, like [{"name": "Ann"}], or a list of lists."#;

struct Writer {
    text: Vec<u8>,
    plain: csv_core::Writer,
    quoted: csv_core::Writer,
    guarded: usize,
}

impl Writer {
    fn row<'n>(&mut self, cells: impl ExactSizeIterator<Item = &'n Node<'n>>) {
        let count = cells.len();
        for cell in cells {
            let mut cell = cell.to_text();
            if formula::needs_guard(&cell) {
                cell = format!("'{cell}").into();
                self.guarded += 1;
            }
            // Other delimiters are quoted too: a spreadsheet set to `;` would split `a;=1` into a formula.
            // So is a cell that would read as quoted with `'`.
            let is_enclosed = cell.len() > 1 && cell.starts_with('\'') && cell.ends_with('\'');
            let is_unsafe =
                cell.contains([',', ';', '\t', '|']) || cell.trim() != cell || (count == 1 && cell.is_empty());
            let writer = if is_unsafe || is_enclosed { &mut self.quoted } else { &mut self.plain };
            let mut end = self.text.len();
            self.text.resize(end + 2 * cell.len() + r#""","#.len(), 0);
            end += writer.field(cell.as_bytes(), &mut self.text[end..]).2;
            end += writer.delimiter(&mut self.text[end..]).1;
            self.text.truncate(end);
        }
        // The line ends in place of the last delimiter.
        self.text.truncate(self.text.len() - count.min(1));
        self.text.push(b'\n');
    }
}

//! Writing delimited text. Its tests are with the reader's, which reads back what it writes.

use std::collections::HashMap;

use super::formula;
use super::limits::ValueBudget;
use super::node::Node;
use crate::Result;

/// A list of objects, whose keys become the header, or a list of lists, as delimited text.
pub fn write(data: &Node, delimiter: char, notes: &mut Vec<String>) -> Result<String> {
    let rows = match data {
        Node::List(rows) => rows,
        Node::Map(entries) if entries.iter().all(|(_, value)| value.width().is_none()) => std::slice::from_ref(data),
        _ => return Err(NOT_ROWS.into()),
    };
    let mut writer = Writer { text: String::new(), delimiter, guarded: 0 };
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
    Ok(writer.text)
}

const NOT_ROWS: &str = r#"A table needs `data` to be a list of objects, like [{"name": "Ann"}], or a list of lists."#;

struct Writer {
    text: String,
    delimiter: char,
    guarded: usize,
}

impl Writer {
    fn row<'n>(&mut self, cells: impl ExactSizeIterator<Item = &'n Node<'n>>) {
        let alone = cells.len() == 1;
        for (index, cell) in cells.enumerate() {
            let mut cell = cell.to_text();
            if formula::needs_guard(&cell) {
                cell = format!("'{cell}").into();
                self.guarded += 1;
            }
            self.text.extend((index > 0).then_some(self.delimiter));
            // Other delimiters are quoted too: a spreadsheet set to `;` would split `a;=1` into a formula.
            if cell.contains([',', ';', '\t', '|', '"', '\r', '\n'])
                || cell.trim() != cell
                || (alone && cell.is_empty())
            {
                cell = format!("\"{}\"", cell.replace('"', "\"\"")).into();
            }
            self.text.push_str(&cell);
        }
        self.text.push('\n');
    }
}

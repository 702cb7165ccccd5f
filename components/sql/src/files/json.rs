//! JSON and JSON Lines. Each item of a list, or each line, is a row, and each key is a column.

use std::collections::HashMap;

use toolcrib_extract::data::{Node, json};

use super::Result;
use super::builder::{Builder, Heading};
use super::column::means_missing;
use super::name::Name;
use super::text::{self, Window};
use crate::names::comma_list;

#[derive(Default)]
struct Reader {
    heading: Heading,
    columns: HashMap<String, usize>,
    /// The rows are the items of one list, and not values that follow each other.
    is_list: bool,
}

pub fn read(name: &Name, is_lines: bool, builder: &mut Builder) -> Result<Heading> {
    let mut reader = Reader::default();
    let decoding = text::read(name, |window| {
        if !window.is_first {
            return reader.stream(window, 0, builder);
        }
        let inside = window.text.trim_start().strip_prefix('[').filter(|_| !is_lines && name.pointer.is_none());
        if let Some(inside) = inside {
            reader.is_list = true;
            reader.stream(window, window.text.len() - inside.len(), builder)
        } else if name.pointer.is_none() && json::leading_members(window.text, false).nth(1).is_some() {
            reader.stream(window, 0, builder)
        } else if window.is_last {
            reader.document(window.text, name.pointer.as_deref(), is_lines, builder).map(|()| 0)
        } else {
            Ok(0)
        }
    })?;
    reader.heading.notes.extend(decoding);
    Ok(reader.heading)
}

fn select<'n>(root: &'n Node<'n>, pointer: &str) -> Result<&'n Node<'n>> {
    pointer.split('/').filter(|step| !step.is_empty()).try_fold(root, |node, step| {
        let step = step.replace("~1", "/").replace("~0", "~");
        let found = match node {
            Node::Map(entries) => entries.iter().find(|(key, _)| *key == step).map(|(_, value)| value),
            other => step.parse().ok().and_then(|index| other.child(index)),
        };
        found.ok_or_else(|| format!("The pointer has no match at {step:?}."))
    })
}

/// The pointers to the lists of objects that are reached through objects alone.
fn lists_of_rows(node: &Node, pointer: &str) -> Vec<String> {
    match node {
        Node::List(items) if matches!(items.first(), Some(Node::Map(_))) => vec![pointer.into()],
        Node::Map(entries) => {
            let step = |key: &str| format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
            entries.iter().flat_map(|(key, value)| lists_of_rows(value, &step(key))).collect()
        }
        _ => Vec::new(),
    }
}

impl Reader {
    /// A text that is parsed whole, because its rows are somewhere inside one value.
    fn document(&mut self, text: &str, pointer: Option<&str>, is_lines: bool, builder: &mut Builder) -> Result<()> {
        let mut values = json::parse(text, &mut self.heading.notes)?;
        let root = if values.len() == 1 { values.remove(0) } else { Node::List(values.into()) };
        let mut rows = select(&root, pointer.unwrap_or_default())?;
        if pointer.is_none() && !is_lines && matches!(rows, Node::Map(_)) {
            self.heading.notes.push(match &lists_of_rows(&root, "")[..] {
                [] => "The file is one object, so it is one row.".into(),
                [only] => {
                    rows = select(&root, only)?;
                    format!("The rows are the list at {only}. For the whole object, set `pointer` to /.")
                }
                several => {
                    return Err(format!("It has several lists, so set `pointer` to one of: {}.", comma_list(several)));
                }
            });
        }
        match rows {
            Node::List(items) => items.iter().try_for_each(|item| self.push(item, builder)),
            single => self.push(single, builder),
        }
    }

    /// Reads the rows from `start`, and leaves the window's last for the next, since it may be cut short.
    fn stream(&mut self, window: &Window, mut start: usize, builder: &mut Builder) -> Result<usize> {
        // A parser stops at its limit on values, so another goes on from the last row that it gave.
        loop {
            let mut last = None;
            for (offset, (_, row)) in json::leading_members(&window.text[start..], false) {
                if let Some((_, row)) = last.replace((offset, row)) {
                    self.push(&row, builder)?;
                }
            }
            match last {
                Some((offset @ 1.., _)) => start += offset,
                _ => break,
            }
        }
        if window.is_last || start == 0 {
            // The rows end early at a malformed one, which only `parse` reports.
            let rest = window.padded_rest(start, if self.is_list { "[" } else { "" });
            let values = json::parse(&rest, &mut Vec::new())?;
            let rows = match &values[..] {
                [Node::List(items)] if self.is_list => &items[..],
                _ if self.is_list => {
                    return Err("More follows its list. If each line is a row, set `format` to jsonl.".into());
                }
                rows => rows,
            };
            rows.iter().filter(|_| window.is_last).try_for_each(|row| self.push(row, builder))?;
        }
        Ok(start)
    }

    fn push(&mut self, row: &Node, builder: &mut Builder) -> Result<()> {
        match row {
            Node::Map(entries) => {
                (0..).zip(entries).try_for_each(|(place, (key, value))| self.cell(place, key, value, builder))?
            }
            Node::List(items) => (0..)
                .zip(items)
                .try_for_each(|(place, value)| self.cell(place, &format!("column_{}", place + 1), value, builder))?,
            single => self.cell(0, "value", single, builder)?,
        }
        builder.end_row()
    }

    fn cell(&mut self, place: usize, key: &str, value: &Node, builder: &mut Builder) -> Result<()> {
        let names = &mut self.heading.names;
        // Most rows have the keys of the first, in the same order.
        let is_in_place = names.get(place).is_some_and(|name| name == key);
        let column = match is_in_place.then_some(place).or_else(|| self.columns.get(key).copied()) {
            Some(column) => column,
            None => {
                names.push(key.into());
                builder.widen(names.len())?;
                *self.columns.entry(key.into()).or_insert(names.len() - 1)
            }
        };
        // Python writes NaN and Infinity bare, and the parser gives them as strings.
        if let Node::Text(text) = value
            && !(means_missing(text) || matches!(&**text, "Infinity" | "-Infinity"))
        {
            builder.column(column).require_text(text);
        }
        builder.cell(column, value);
        Ok(())
    }
}

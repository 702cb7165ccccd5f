//! Lays a table's cells out on a grid.

use super::content::Filter;
use super::tree::{Node, NodeExt};

/// Pages write `colspan="100"` for "the whole row".
const MAX_COLUMN_SPAN: usize = 30;
/// A cell that spans rows is repeated in each, so that every row reads alone, unless it is longer than this.
const MAX_REPEATED_BYTES: usize = 200;
/// Spans are ignored once they have added this many cells, so that a small table cannot fill memory.
const MAX_ADDED_CELLS: usize = 100_000;

/// Whether a table holds data. Older pages and e-mails use tables to lay out whole articles.
pub fn holds_data(table: Node) -> bool {
    let is_layout = |inner: Node| matches!(inner.tag(), "table" | "h1" | "h2" | "blockquote");
    let has_header = rows(table).flat_map(cells).any(|cell| cell.tag() == "th");
    !matches!(table.attribute("role"), Some("presentation" | "none"))
        && (has_header || rows(table).any(|row| cells(row).nth(1).is_some()))
        && (has_header || !table.descendants().skip(1).any(|inner| is_layout(inner) || inner.tag() == "pre"))
        && !table.descendants().any(|inner| inner.tag() == "h1")
}

fn rows(table: Node) -> impl Iterator<Item = Node> {
    table.children().flat_map(|section| section.children()).filter(|row| row.tag() == "tr")
}

fn cells(row: Node) -> impl Iterator<Item = Node> {
    row.children().filter(|cell| matches!(cell.tag(), "td" | "th"))
}

/// The text of each cell, by row and column.
pub fn grid(table: Node, filter: Filter, mut render: impl FnMut(Node) -> String) -> Vec<Vec<String>> {
    let mut grid = Vec::new();
    // By column: how many more rows a cell from above covers, and its text.
    let mut above: Vec<(usize, String)> = Vec::new();
    let mut added = 0;
    for row in rows(table).filter(|row| !filter.drops(*row)) {
        if added > MAX_ADDED_CELLS || row.prev_siblings().all(|earlier| earlier.tag() != "tr") {
            above.clear();
        }
        let mut line = Vec::new();
        let mut own = 0;
        for cell in cells(row) {
            continue_spans(&mut line, &mut above);
            let span = |key| cell.attribute(key).and_then(|value| value.trim().parse().ok()).unwrap_or(1_usize).max(1);
            let columns = if added + line.len() - own > MAX_ADDED_CELLS { 1 } else { span("colspan") };
            let mut text = render(cell);
            for _ in 0..columns.min(MAX_COLUMN_SPAN) {
                if span("rowspan") > 1 {
                    above.resize(above.len().max(line.len() + 1), (0, String::new()));
                    let repeated = if text.len() <= MAX_REPEATED_BYTES { text.clone() } else { String::new() };
                    above[line.len()] = (span("rowspan") - 1, repeated);
                }
                line.push(std::mem::take(&mut text));
            }
            own += 1;
        }
        while line.len() < above.len() {
            continue_spans(&mut line, &mut above);
            line.push(String::new());
        }
        added += line.len() - own;
        while line.len() > own && line.last().is_some_and(String::is_empty) {
            line.pop();
        }
        grid.push(line);
    }
    grid
}

fn continue_spans(line: &mut Vec<String>, above: &mut [(usize, String)]) {
    while let Some((rows_left @ 1.., text)) = above.get_mut(line.len()) {
        *rows_left -= 1;
        line.push(text.clone());
    }
}

//! Tells a table of data from one that lays out a page.

use super::tree::{Node, NodeExt};

/// Whether a table holds data. Older pages and e-mails use tables to lay out whole articles.
pub fn holds_data(table: Node) -> bool {
    let is_layout = |inner: Node| matches!(inner.tag(), "table" | "h1" | "h2" | "blockquote");
    let rows = || table.children().flat_map(rows);
    let has_header = rows().flat_map(cells).any(|cell| cell.tag() == "th");
    !matches!(table.attribute("role"), Some("presentation" | "none"))
        && (has_header || rows().any(|row| cells(row).nth(1).is_some()))
        && (has_header || !table.descendants().skip(1).any(|inner| is_layout(inner) || inner.tag() == "pre"))
        && !table.descendants().any(|inner| inner.tag() == "h1")
}

/// The rows of a `thead`, a `tbody` or a `tfoot`.
pub fn rows(group: Node) -> impl Iterator<Item = Node> {
    group.children().filter(|row| row.tag() == "tr")
}

pub fn cells(row: Node) -> impl Iterator<Item = Node> {
    row.children().filter(|cell| matches!(cell.tag(), "td" | "th"))
}

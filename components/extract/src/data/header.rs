//! Finding the row that names a table's columns.

use std::ops::Range;

use super::node::Node;
use super::row::{Row, SAMPLE_ROWS, is_numeric_cell};

/// Cells that are merged across columns: the numbers of their rows, and the indexes of their columns.
pub type Span = (Range<u32>, Range<usize>);

/// The index of the first row that is not a title, a comment, a row of group names or a block of details.
pub fn find(rows: &[Row]) -> usize {
    let rows = &rows[..rows.len().min(SAMPLE_ROWS)];
    let first = after_titles(rows);
    (first + 1..rows.len()).find(|at| follows_details(&rows[first..], at - first)).unwrap_or(first)
}

fn after_titles(rows: &[Row]) -> usize {
    let mut widths: Vec<usize> = rows.iter().map(Row::filled).collect();
    widths.sort_unstable();
    // The upper quartile: one overlong row does not move it, and nor do a few titles or gaps.
    let usual = widths[(widths.len() * 3 / 4).min(widths.len() - 1)];
    let is_preamble = |at: usize| {
        let (row, next) = (&rows[at], &rows[at + 1]);
        if matches!(row.cell(0), Some(Node::Text(text)) if text.starts_with("# "))
            && (row.filled() < usual || row.filled() == 1)
        {
            return true;
        }
        if usual == 1 {
            return at == 0
                && next.number > row.number + 1
                && rows.get(2).is_some_and(|third| third.number == next.number + 1);
        }
        let names_follow = next.filled() > row.filled() && !next.has_numbers();
        let sparse = row.filled() * 2 <= usual;
        // `,value` over `0,7` is a header whose index column has no name.
        let only_index_unnamed = row.cell(0).is_none() && row.filled() + 1 >= usual && !names_follow;
        (sparse && !only_index_unnamed)
            || (row.filled() < usual && names_follow && rows.get(at + 2).is_some_and(Row::has_numbers))
    };
    let found = (0..rows.len() - 1).find(|at| !is_preamble(*at)).unwrap_or(rows.len() - 1);
    // Skipping rows is wrong if it leads to data: the header was merely shorter than the rows.
    if found > 0
        && rows[found].has_numbers()
        && !rows[found - 1].has_numbers()
        && rows[found - 1].number + 1 == rows[found].number
    {
        return found - 1;
    }
    found
}

/// Whether the rows before `at` are details, such as a statement's account and dates, and `at` is the header.
fn follows_details(rows: &[Row], at: usize) -> bool {
    let (above, [names, first, ..]) = rows.split_at(at) else { return false };
    let is_adjacent = |upper: &Row, lower: &Row| upper.number + 1 == lower.number;
    let is_full = names.filled() >= first.filled().max(2) && names.distinct().count() == names.filled();
    if !is_full || names.has_numbers() || !is_adjacent(names, first) {
        return false;
    }
    let numeric = |row: &Row| (0..row.cells.len()).filter(|at| is_numeric_cell(&row.cells[*at])).collect::<Vec<_>>();
    let has_gap = !is_adjacent(&above[at - 1], names);
    if !first.has_numbers() {
        return has_gap && above[0].has_numbers();
    }
    // A row of the table that merely lacks its numbers has rows above it like those below.
    if above.iter().any(|row| numeric(row) == numeric(first) && row.filled() >= first.filled()) {
        return false;
    }
    let has_label = above[0].cell(0).is_some_and(|cell| cell.to_text().ends_with(':'));
    // A header over several rows of one shape is a table of its own.
    let is_table = at > 2 && above[1].has_numbers() && above[1..].iter().all(|row| numeric(row) == numeric(&above[1]));
    let differs = at > 1 || above[0].filled() != names.filled();
    (above[0].has_numbers() && (has_gap || numeric(&above[0]).len() * 2 <= above[0].filled()))
        || has_label
        || (has_gap && differs && !is_table)
}

/// The rows that name a sheet's columns: the header, and the rows of merged group names above it.
pub fn find_in_sheet(rows: &[Row], spans: &[Span]) -> Range<usize> {
    let rows = &rows[..rows.len().min(SAMPLE_ROWS)];
    let Some(left) = rows.iter().filter_map(|row| (0..row.cells.len()).find(|at| row.cell(*at).is_some())).min() else {
        return 0..0;
    };
    let spans_in = |row: &Row| {
        spans
            .iter()
            .filter(|(numbers, _)| numbers.contains(&row.number))
            .map(|(_, columns)| columns)
            .collect::<Vec<_>>()
    };
    let is_title = |row: &Row| matches!(spans_in(row)[..], [span] if span.start <= left && row.filled() <= span.len());
    let has_groups = |row: &Row| !spans_in(row).is_empty() && !is_title(row);
    // A merged title is as wide as a header, but is one cell.
    let mut as_typed = Vec::new();
    for row in rows {
        let length = if is_title(row) { left + 1 } else { row.cells.len() };
        as_typed.push(Row {
            number: row.number,
            offset: 0,
            cells: row.cells.iter().take(length).map(Node::borrowed).collect(),
        });
    }
    let mut last = find(&as_typed);
    let is_adjacent = |at: usize| rows[at].number + 1 == rows[at + 1].number;
    while let [row, next, rest @ ..] = &rows[last..] {
        let is_shared = (0..row.cells.len()).any(|at| row.cell(at).is_some() && row.cell(at) == next.cell(at));
        let names_follow = is_shared || (!next.has_numbers() && rest.iter().take(2).any(Row::has_numbers));
        if !has_groups(row) || is_title(next) || !names_follow {
            break;
        }
        last += 1;
    }
    let first = (0..last).rev().take_while(|at| has_groups(&rows[*at]) && is_adjacent(*at)).last();
    first.unwrap_or(last)..last + 1
}

/// One row in which each column has the names of all `rows`, such as `Q1 Plan`.
pub fn joined(rows: &[Row]) -> Row<'static> {
    let name = |column: usize| {
        let mut parts: Vec<_> = rows.iter().filter_map(|row| Some(row.cell(column)?.to_text())).collect();
        parts.dedup();
        Node::Text(parts.join(" ").into())
    };
    let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    Row { number: rows.last().map_or(0, |row| row.number), offset: 0, cells: (0..width).map(name).collect() }
}

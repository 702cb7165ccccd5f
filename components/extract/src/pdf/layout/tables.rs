//! Finds lines whose parts stand in columns, so that a value stays under its heading when its neighbour is empty.

use super::rows::{Cell, Row};

/// Rows further apart than this are not of one table.
const MAX_ROW_GAP: f64 = 3.5;
/// Lines of one cell each that may come between two rows: wrapped text, or a subheading.
const MAX_LONE_LINES: usize = 4;
/// More are the labels of a chart or a map.
const MAX_COLUMNS: usize = 64;
/// A longer cell over several columns is a line of prose.
const MAX_HEADING_BYTES: usize = 60;
/// Two lines of justified text can have a gap at the same place by chance, but not one this wide.
const SURE_GAP: f64 = 1.5;

#[derive(Clone, Copy)]
struct Column {
    x0: f64,
    x1: f64,
}

/// How many of the first `rows` belong together, and their cells if they are a table.
pub fn find(rows: &[Row], is_backwards: bool) -> (usize, Option<Vec<Vec<String>>>) {
    let count = extent(rows);
    let mut grid = grid(&rows[..count]);
    if is_backwards {
        grid.iter_mut().flatten().for_each(|row| row.reverse());
    }
    (count, grid)
}

fn extent(rows: &[Row]) -> usize {
    let (mut count, mut widest) = (1, &rows[0]);
    if widest.cells.len() < 2 {
        return 1;
    }
    for (index, pair) in rows.windows(2).enumerate() {
        let (above, row) = (&pair[0], &pair[1]);
        if row.y - above.y > MAX_ROW_GAP * row.size.max(above.size) || index + 1 - count > MAX_LONE_LINES {
            break;
        }
        let under = |cell: &Cell| widest.cells.iter().filter(|it| it.x0 < cell.x1 && cell.x0 < it.x1).count();
        match &row.cells[..] {
            [cell] if under(cell) > 1 => break,
            // A last line that is not in the first column can only be the table's.
            [cell] if cell.x0 > widest.cells[0].x1 && !super::starts_paragraph(above, row) => count = index + 2,
            [_] => {}
            cells => {
                count = index + 2;
                if cells.len() > widest.cells.len() {
                    widest = row;
                }
            }
        }
    }
    count
}

/// The indexes of the columns that `cell` overlaps. If there are none, the range is empty at the place for one.
fn overlapped(columns: &[Column], cell: &Cell) -> std::ops::Range<usize> {
    let first = columns.partition_point(|column| column.x1 < cell.x0);
    first..columns.partition_point(|column| column.x0 <= cell.x1).max(first)
}

fn columns(rows: &[Row]) -> Option<Vec<Column>> {
    // The fullest rows go first, so that a heading over two columns does not make one of them.
    let mut fullest: Vec<_> = rows.iter().collect();
    fullest.sort_by_key(|row| std::cmp::Reverse(row.cells.len()));
    let mut columns: Vec<Column> = Vec::new();
    for cell in fullest.iter().flat_map(|row| &row.cells) {
        let range = overlapped(&columns, cell);
        match &mut columns[range.clone()] {
            [] => columns.insert(range.start, Column { x0: cell.x0, x1: cell.x1 }),
            [column] => *column = Column { x0: column.x0.min(cell.x0), x1: column.x1.max(cell.x1) },
            _ => {}
        }
        if columns.len() > MAX_COLUMNS {
            return None;
        }
    }
    Some(columns)
}

fn grid(rows: &[Row]) -> Option<Vec<Vec<String>>> {
    let has_wide_gap = |row: &Row| row.cells.windows(2).any(|pair| pair[1].x0 - pair[0].x1 > SURE_GAP * row.size);
    let is_label_and_value = |row: &Row| matches!(&row.cells[..], [label, _] if label.text.ends_with(':'));
    if rows.len() < 2 || (rows.len() < 4 && !rows.iter().any(has_wide_gap)) || rows.iter().all(is_label_and_value) {
        return None;
    }
    let columns = columns(rows)?;
    let (mut grid, mut misfits) = (vec![vec![String::new(); columns.len()]; rows.len()], 0);
    for (index, (row, line)) in rows.iter().zip(&mut grid).enumerate() {
        for cell in &row.cells {
            let range = overlapped(&columns, cell);
            // A heading is given for each column that it covers. A number would be counted twice.
            let is_heading =
                index == 0 && cell.text.len() <= MAX_HEADING_BYTES && cell.text.contains(char::is_alphabetic);
            misfits += usize::from(range.len() > 1 && !is_heading);
            for text in line[range].iter_mut().take(if is_heading { MAX_COLUMNS } else { 1 }) {
                misfits += usize::from(!text.is_empty());
                text.extend([if text.is_empty() { "" } else { " " }, &cell.text]);
            }
        }
    }
    join_headings(&mut grid);
    (misfits * 4 <= rows.iter().map(|row| row.cells.len()).sum()).then_some(grid)
}

/// A heading set at the left of a wide column does not overlap the numbers at its right, yet they are one column.
fn join_headings(grid: &mut [Vec<String>]) {
    for right in (1..grid[0].len()).rev() {
        let is_bare_heading = grid[1..].iter().all(|row| row[right - 1].is_empty());
        if is_bare_heading && grid[0][right].is_empty() {
            grid[0].swap(right - 1, right);
            grid.iter_mut().for_each(|row| drop(row.remove(right - 1)));
        }
    }
}

//! Markdown tables.

/// The lines of a table whose first row is its header. Rows with no text are left out.
pub fn lines(rows: &[Vec<String>]) -> Vec<String> {
    let rows: Vec<_> = rows.iter().filter(|row| row.iter().any(|cell| !cell.is_empty())).collect();
    let Some((header, body)) = rows.split_first() else { return Vec::new() };
    // Markdown pads a short row but drops the cells beyond its header, so only the header is widened.
    let width = rows.iter().map(|row| row.len()).max().unwrap_or(0);
    let mut lines = vec![line(header, width), format!("|{}", " --- |".repeat(width))];
    lines.extend(body.iter().map(|row| line(row, 0)));
    lines
}

/// One row, padded to `width` cells.
pub fn line(cells: &[String], width: usize) -> String {
    let mut line = String::from("|");
    for cell in cells {
        line.push(' ');
        line.push_str(&cell.replace('|', "\\|").replace('\n', " "));
        line.push_str(" |");
    }
    line + &"  |".repeat(width.saturating_sub(cells.len()))
}

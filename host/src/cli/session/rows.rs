//! A result that has `columns` and `rows`, as `query_sql`'s does, laid out for a terminal. No value is cut.

use console::{Alignment, Style, measure_text_width, pad_str};
use serde_json::Value;
use toolcrib_model::text;

use crate::cli::terminal::{self, style};

const GAP: &str = "  ";

/// The keys that the table, its count and its note stand for.
const KEYS: [&str; 6] = ["database", "columns", "rows", "truncated", "next_offset", "note"];

struct Cell {
    text: String,
    style: Style,
}

impl From<&Value> for Cell {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Self { text: "null".into(), style: Style::new().dim() },
            Value::String(words) => Self { text: text::one_line(words).into_owned(), style: Style::new() },
            other => Self { text: terminal::printable_json(&other.to_string()), style: Style::new().yellow() },
        }
    }
}

/// Nothing if the result has another shape. Rows that are too wide for a table are shown one below the other.
pub fn lay_out(result: &Value, width: usize) -> Option<Vec<String>> {
    let columns = result["columns"].as_array().filter(|columns| !columns.is_empty())?;
    let names: Vec<_> = columns.iter().map(|name| name.as_str().map(text::one_line)).collect::<Option<_>>()?;
    let rows = result["rows"].as_array()?.iter().map(|row| row.as_array().filter(|row| row.len() == names.len()));
    let rows: Vec<_> = rows.collect::<Option<_>>()?;
    result.as_object()?.keys().all(|key| KEYS.contains(&key.as_str())).then_some(())?;

    let cells: Vec<Vec<Cell>> = rows.iter().map(|row| row.iter().map(Cell::from).collect()).collect();
    let heading: Vec<_> =
        names.iter().map(|name| Cell { text: name.to_string(), style: Style::new().cyan() }).collect();
    let column = |at: usize| {
        let width = cells.iter().chain([&heading]).map(|row| measure_text_width(&row[at].text)).max().unwrap_or(0);
        let is_numeric = rows.iter().any(|row| row[at].is_number());
        (width, if is_numeric { Alignment::Right } else { Alignment::Left })
    };
    let layout: Vec<_> = (0..names.len()).map(column).collect();
    let needed = layout.iter().map(|(width, _)| width + GAP.len()).sum::<usize>() - GAP.len();
    let mut lines = if needed <= width { table(&heading, &cells, &layout) } else { records(&heading, &cells) };
    lines.push(style(format!("({})", text::counted(rows.len() as u64, "row"))).dim().to_string());
    lines.extend(result["note"].as_str().iter().flat_map(|note| terminal::wrap(&text::printable(note), width)));
    Some(lines)
}

fn pad(cell: &Cell, (width, alignment): (usize, Alignment)) -> String {
    pad_str(&cell.style.apply_to(&cell.text).to_string(), width, alignment, None).into_owned()
}

fn table(heading: &[Cell], rows: &[Vec<Cell>], layout: &[(usize, Alignment)]) -> Vec<String> {
    let rule: Vec<_> =
        layout.iter().map(|(width, _)| Cell { text: "─".repeat(*width), style: Style::new().dim() }).collect();
    let line = |row: &[Cell]| {
        let cells: Vec<_> = row.iter().zip(layout).map(|(cell, layout)| pad(cell, *layout)).collect();
        cells.join(GAP).trim_end().to_owned()
    };
    [heading, &rule].into_iter().chain(rows.iter().map(Vec::as_slice)).map(line).collect()
}

fn records(heading: &[Cell], rows: &[Vec<Cell>]) -> Vec<String> {
    let width = heading.iter().map(|name| measure_text_width(&name.text)).max().unwrap_or(0);
    let mut lines = Vec::new();
    for row in rows {
        for (name, Cell { text, style }) in heading.iter().zip(row) {
            lines.push(format!("{}{GAP}{}", pad(name, (width, Alignment::Left)), style.apply_to(text)));
        }
        lines.push(String::new());
    }
    lines
}

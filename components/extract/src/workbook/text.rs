//! A workbook as a document: each sheet a part, with the values and notes that it has as a table.

use super::{Sheet, Workbook};
use crate::bounds::Budget;
use crate::data::{Row, header};
use crate::markdown::table;
use crate::{Document, Error, Location, Pages};

pub fn read(bytes: &[u8], pages: Option<&Pages>) -> Result<Document, Error> {
    let mut workbook = Workbook::open(bytes)?;
    let count = workbook.tabs.len();
    let (mut document, mut budget) = (Document { page_count: Some(count), ..Document::default() }, Budget::default());
    for number in Pages::select(pages, count)? {
        let sheet = workbook.sheet_at(number - 1)?;
        let place = if count > 1 { format!("Sheet {:?}: ", sheet.name) } else { String::new() };
        for note in &sheet.notes {
            budget.spend(note.len())?;
            document.notes.push(format!("{place}{note}"));
        }
        document.add(Some(Location::Sheet(number, sheet.name.clone())), markdown(&sheet, &mut budget)?);
    }
    Ok(document)
}

fn markdown(Sheet { rows, heading, remarks, .. }: &Sheet, budget: &mut Budget) -> Result<String, Error> {
    let mut text = String::new();
    let mut add = |line: &str, end: &str| budget.spend(line.len() + end.len()).map(|()| text.extend([line, end]));
    for title in &rows[..heading.start] {
        add(&title.distinct().collect::<Vec<_>>().join(", "), "\n\n")?;
    }
    let (names, body) = (header::joined(&rows[heading.clone()]), &rows[heading.end..]);
    let mut is_used = vec![false; body.iter().chain([&names]).map(|row| row.cells.len()).max().unwrap_or(0)];
    for row in body.iter().chain([&names]) {
        (0..row.cells.len()).for_each(|column| is_used[column] |= row.cell(column).is_some());
    }
    let columns: Vec<_> = (0..is_used.len()).filter(|column| is_used[*column]).collect();
    let line = |row: &Row| {
        let cell = |column: &usize| row.cell(*column).map(|cell| cell.to_text().into()).unwrap_or_default();
        table::line(&columns.iter().map(cell).collect::<Vec<_>>(), 0)
    };
    if !columns.is_empty() {
        add(&line(&names), &format!("\n|{}\n", " --- |".repeat(columns.len())))?;
    }
    body.iter().try_for_each(|row| add(&line(row), "\n"))?;
    remarks.iter().try_for_each(|remark| add("\n", remark))?;
    text.truncate(text.trim_end().len());
    Ok(text)
}

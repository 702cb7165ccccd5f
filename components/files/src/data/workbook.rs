//! The rows of one sheet of an xlsx workbook.

use std::io::Cursor;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Style, Xlsx, XlsxError};

use super::limits::{BYTES_PER_VALUE, ValueBudget, push};
use super::node::Node;
use super::row::Row;
use crate::{MB, Result};

/// A sheet is streamed, so this bounds time. The most cells allowed unpack to about half of it.
const MAX_UNPACKED_BYTES: u64 = 400 * MB;
/// Excel's own limit.
const MAX_COLUMNS: u32 = 16_384;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub struct Sheet {
    pub name: String,
    pub all_names: Vec<String>,
    pub rows: Vec<Row<'static>>,
}

/// The sheet called `wanted`, or else the first visible one that holds a table.
pub fn read(bytes: &[u8], wanted: Option<&str>, notes: &mut Vec<String>) -> Result<Sheet> {
    let mut budget = ValueBudget::default();
    let mut workbook = open(bytes, &mut budget)?;
    let sheet = choose(&mut workbook, wanted, budget)?;
    if sheet.all_names.len() > 1 && wanted.is_none() {
        notes.push(format!("This is the sheet {:?}. For another, set `sheet`.", sheet.name));
    }
    notes.extend(uncalculated_row(&mut workbook, &sheet.name).map(|row| {
        format!("Formulas, from row {row} on, have no saved result and are null. Save it from a spreadsheet program.")
    }));
    Ok(sheet)
}

/// The first row with a formula that has no saved result. A library that writes one writes many, so only the start
/// of the sheet is checked.
fn uncalculated_row(workbook: &mut Workbook, name: &str) -> Option<u32> {
    const CELLS_TRIED: usize = 50_000;
    let mut reader = workbook.worksheet_cells_reader(name).ok()?;
    let mut cells = std::iter::from_fn(|| reader.next_cell_with_formula().ok()?).take(CELLS_TRIED);
    cells.find(|cell| cell.formula.is_some() && cell.value == DataRef::Empty).map(|cell| cell.pos.0.saturating_add(1))
}

fn choose(workbook: &mut Workbook, wanted: Option<&str>, budget: ValueBudget) -> Result<Sheet> {
    let sheets: Vec<_> =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).cloned().collect();
    let all_names: Vec<String> = sheets.iter().map(|sheet| sheet.name.clone()).collect();
    if let Some(wanted) = wanted {
        let fold = |name: &str| name.trim().to_lowercase();
        let name = all_names
            .iter()
            .find(|name| *name == wanted)
            .or_else(|| all_names.iter().find(|name| fold(name) == fold(wanted)));
        let name = name.ok_or_else(|| format!("It has no sheet {wanted:?}. Its sheets are {all_names:?}."))?.clone();
        return Ok(Sheet { rows: rows(workbook, &name, budget)?, name, all_names });
    }
    let mut best: Option<(String, Vec<Row>)> = None;
    for sheet in sheets.into_iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        let rows = rows(workbook, &sheet.name, budget.clone())?;
        if rows.iter().filter(|row| row.filled() > 1).nth(1).is_some() {
            return Ok(Sheet { name: sheet.name, all_names, rows });
        }
        let weight = |rows: &[Row]| rows.iter().map(Row::filled).sum::<usize>();
        if best.as_ref().is_none_or(|(_, best)| weight(&rows) > weight(best)) {
            best = Some((sheet.name, rows));
        }
    }
    let (name, rows) = best.ok_or_else(|| format!("It has no visible sheet. Set `sheet` to one of {all_names:?}."))?;
    Ok(Sheet { name, all_names, rows })
}

fn open<'a>(bytes: &'a [u8], budget: &mut ValueBudget) -> Result<Workbook<'a>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))
        .map_err(|error| format!("It is a damaged or unfinished workbook or zip archive ({error})."))?;
    let has = |part: &str| archive.index_for_name(part).is_some();
    if has("word/document.xml") {
        return Err("It is a Word document. Use import_documents on it, then get_document.".into());
    }
    if has("content.xml") || has("xl/workbook.bin") {
        return Err("It is an OpenDocument or xlsb file. Save it as xlsx or CSV.".into());
    }
    if !has("[Content_Types].xml") || has("ppt/presentation.xml") {
        return Err("It is a zip archive, but no xlsx workbook. Unpack it first.".into());
    }
    if archive.decompressed_size().is_some_and(|size| size > MAX_UNPACKED_BYTES.into()) {
        return Err(format!("It unpacks to over {} MB, which is the limit. Split it.", MAX_UNPACKED_BYTES / MB));
    }
    // Unlike the sheets, the text that they share is loaded whole.
    let shared = archive.by_name("xl/sharedStrings.xml").map_or(0, |part| part.size());
    budget.add(shared as usize / BYTES_PER_VALUE)?;
    Xlsx::new(Cursor::new(bytes)).map_err(unreadable)
}

fn unreadable(error: XlsxError) -> String {
    format!("It is not a readable xlsx workbook ({error}).")
}

fn rows(workbook: &mut Workbook, name: &str, mut budget: ValueBudget) -> Result<Vec<Row<'static>>> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    let widths: Vec<usize> = reader.styles().iter().map(padded_width).collect();
    let (mut rows, mut cells, mut number) = (Vec::new(), Vec::new(), 0);
    let mut finish = |number, cells: &mut Vec<_>| match cells.is_empty() {
        true => Ok(()),
        false => push(&mut rows, Row { number, offset: 0, cells: cells.drain(..).collect() }),
    };
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(unreadable)? {
        let (row, column) = cell.get_position();
        let value = convert(cell.get_value(), widths.get(style).copied().unwrap_or(0));
        if value == Node::Null || column >= MAX_COLUMNS {
            continue;
        }
        if row.saturating_add(1) != number {
            finish(std::mem::replace(&mut number, row.saturating_add(1)), &mut cells)?;
        }
        let length = cells.len().max(column as usize + 1);
        budget.add(length - cells.len())?;
        budget.add_copy(&value)?;
        cells.resize(length, Node::Null);
        cells[column as usize] = value;
    }
    finish(number, &mut cells)?;
    Ok(rows)
}

/// 5 for the format `00000`, which is how a sheet shows the leading zeros of a postal code.
fn padded_width(style: &Style) -> usize {
    let code = style.number_format.as_ref().map_or("", |format| &format.format_code);
    if code.bytes().all(|byte| byte == b'0') { code.len() } else { 0 }
}

fn convert(value: &DataRef, width: usize) -> Node<'static> {
    let text = |text: &str| if text.trim().is_empty() { Node::Null } else { Node::Text(text.trim().to_owned().into()) };
    match value {
        DataRef::Empty => Node::Null,
        DataRef::Bool(value) => Node::Bool(*value),
        DataRef::Int(number) => Node::Number(number.to_string().into()),
        DataRef::Float(number) if width > 1 && number.fract() == 0.0 => text(&format!("{number:0width$}")),
        // As a number this would be rounded again on the way, or shown with an exponent.
        DataRef::Float(number) if !number.is_finite() || (9e15..1e21).contains(&number.abs()) => {
            text(&number.to_string())
        }
        DataRef::Float(number) => Node::Float(*number),
        DataRef::SharedString(value) => text(value),
        DataRef::String(value) | DataRef::DateTimeIso(value) | DataRef::DurationIso(value) => text(value),
        DataRef::DateTime(moment) => text(&show_moment(moment)),
        DataRef::Error(error) => text(&error.to_string()),
    }
}

/// ISO 8601 for a date, and `h:mm:ss` for a time of day or a duration.
fn show_moment(moment: &ExcelDateTime) -> String {
    let days = moment.as_f64();
    if moment.is_duration() || days < 1.0 {
        let (sign, seconds) = (if days < 0.0 { "-" } else { "" }, (days.abs() * 86_400.0).round() as u64);
        return format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    match (hour, minute, second, milli) {
        (0, 0, 0, 0) => date,
        (.., 0) => format!("{date}T{hour:02}:{minute:02}:{second:02}"),
        _ => format!("{date}T{hour:02}:{minute:02}:{second:02}.{milli:03}"),
    }
}

#[cfg(test)]
mod tests {
    use calamine::ExcelDateTimeType::{DateTime, TimeDelta};

    use super::*;

    #[test]
    fn dates_times_and_durations_are_spelled_out() {
        let show = |days, kind, is_1904| show_moment(&ExcelDateTime::new(days, kind, is_1904));
        assert_eq!(show(46_084.0, DateTime, false), "2026-03-03");
        assert_eq!(show(46_084.5 - 1462.0, DateTime, true), "2026-03-03T12:00:00");
        assert_eq!(show(0.75, DateTime, false), "18:00:00");
        assert_eq!(show(1.5, TimeDelta, false), "36:00:00");
    }

    #[test]
    fn a_broken_archive_is_named_as_that() {
        assert!(read(b"PK\x03\x04 and no more", None, &mut Vec::new()).err().unwrap().contains("damaged"));
    }
}

//! The values of xlsx, xlsb and xls workbooks, from calamine.

use std::collections::HashMap;
use std::io::Cursor;

use calamine::{Data, ExcelDateTime, Reader, SheetType, SheetVisible, Xls, XlsError, XlsOptions, Xlsb, Xlsx};

use super::layout::{Layout, Place};
use super::look::Style;
use super::sheet::{Builder, Sheet, clock, text, too_many};
use super::{Tab, xls, xlsb, xlsx};
use crate::Error;
use crate::archive::Archive;
use crate::data::Node;
use crate::data::limits::{BYTES_PER_VALUE, MAX_VALUES};
use crate::office::Relations;

/// calamine holds all sheets of an xls file at once, and copies the one that is read.
const MAX_XLS_CELLS: usize = 2_000_000;

type Bytes<'a> = Cursor<&'a [u8]>;

pub enum Book<'a> {
    Xlsx(Xlsx<Bytes<'a>>, Package<'a>, xlsx::Shared),
    Xlsb(Xlsb<Bytes<'a>>, Package<'a>, xlsb::Shared),
    Xls(Xls<Bytes<'a>>, xls::Shared),
}

/// The archive of an xlsx or xlsb file.
pub struct Package<'a> {
    pub archive: Archive<'a>,
    /// The path of the workbook's own part, and what it refers to.
    pub main: String,
    pub related: Relations,
    /// The id of each sheet's part, by the sheet's name.
    pub sheets: HashMap<String, String>,
}

impl Package<'_> {
    pub fn part(&self, kind: &str, usual: &str) -> String {
        self.related.parts(kind).next().unwrap_or(usual).into()
    }

    pub fn sheet_path(&self, name: &str) -> Result<String, Error> {
        let path = self.sheets.get(name).and_then(|id| self.related.path(id));
        path.map(String::from).ok_or_else(|| Error::Corrupt(format!("the sheet {name:?} has no part")))
    }
}

impl<'a> Book<'a> {
    pub fn zipped(bytes: &'a [u8], mut archive: Archive<'a>) -> Result<(Self, Vec<Tab>), Error> {
        // Unlike the sheets, the text that they share is loaded whole.
        if ["xml", "bin"]
            .iter()
            .any(|end| archive.size(&format!("xl/sharedStrings.{end}")) / BYTES_PER_VALUE > MAX_VALUES)
        {
            return Err(too_many(()));
        }
        let usual = ["xl/workbook.xml", "xl/workbook.bin"].into_iter().find(|path| archive.contains(path));
        let declared = Relations::read(&mut archive, "")?.parts("officeDocument").next().map(String::from);
        let main = usual.map(String::from).or(declared.filter(|path| path.contains("workbook")));
        let main =
            main.ok_or_else(|| Error::Corrupt("it is a zip archive, but no workbook; unpack it first".into()))?;
        let related = Relations::read(&mut archive, &main)?;
        let mut package = Package { archive, main, related, sheets: HashMap::new() };
        // The layout is read first, since only that reading checks a part against its stated size.
        if package.main.ends_with(".bin") {
            let shared = xlsb::Shared::read(&mut package)?;
            let values = Xlsb::new(Cursor::new(bytes)).map_err(unreadable)?;
            let tabs = tabs(&values);
            return Ok((Self::Xlsb(values, package, shared), tabs));
        }
        let shared = xlsx::Shared::read(&mut package)?;
        let values = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
        let tabs = tabs(&values);
        Ok((Self::Xlsx(values, package, shared), tabs))
    }

    pub fn xls(bytes: &'a [u8]) -> Result<(Self, Vec<Tab>), Error> {
        let shared = xls::Shared::read(bytes)?;
        let mut options = XlsOptions::default();
        options.max_cells = MAX_XLS_CELLS;
        let values = Xls::new_with_options(Cursor::new(bytes), options).map_err(|error| match error {
            XlsError::CellLimitExceeded { .. } => {
                Error::TooLarge(format!("its sheets span over {MAX_XLS_CELLS} cells"))
            }
            other => unreadable(other),
        })?;
        let tabs = tabs(&values);
        Ok((Self::Xls(values, shared), tabs))
    }

    pub fn sheet(&mut self, name: &str) -> Result<Sheet, Error> {
        match self {
            Self::Xlsx(values, package, shared) => {
                let layout = shared.layout(package, name)?;
                let mut reader = values.worksheet_cells_reader(name).map_err(unreadable)?;
                let cells = std::iter::from_fn(|| reader.next_cell().map_err(unreadable).transpose());
                build(
                    cells.map(|cell| cell.map(|cell| (cell.get_position(), cell.get_value().clone().into()))),
                    layout,
                    &shared.styles,
                )
            }
            Self::Xlsb(values, package, shared) => {
                let layout = shared.layout(package, name)?;
                let mut reader = values.worksheet_cells_reader(name).map_err(unreadable)?;
                let cells = std::iter::from_fn(|| reader.next_cell().map_err(unreadable).transpose());
                build(
                    cells.map(|cell| cell.map(|cell| (cell.get_position(), cell.get_value().clone().into()))),
                    layout,
                    &shared.styles,
                )
            }
            Self::Xls(values, shared) => {
                let index = values.sheets_metadata().iter().position(|sheet| sheet.name == name);
                let range = values.worksheet_range(name).map_err(unreadable)?;
                let (top, left) = range.start().unwrap_or_default();
                let cells = range
                    .used_cells()
                    .map(|(row, column, value)| Ok(((top + row as u32, left + column as u32), value.clone())));
                build(cells, shared.layout(index.unwrap_or_default())?, &shared.styles)
            }
        }
    }
}

fn tabs<'a>(book: &impl Reader<Bytes<'a>>) -> Vec<Tab> {
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    sheets.map(|sheet| Tab { name: sheet.name.clone(), is_hidden: sheet.visible != SheetVisible::Visible }).collect()
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::Corrupt(format!("it is not a readable workbook ({error})"))
}

fn build(
    cells: impl Iterator<Item = Result<(Place, Data), Error>>,
    layout: Layout,
    styles: &[Style],
) -> Result<Sheet, Error> {
    let (mut builder, plain) = (Builder::default(), Style::default());
    for cell in cells {
        let (place, value) = cell?;
        let style = styles.get(layout.style(place)).unwrap_or(&plain);
        let mut look = style.look.clone();
        let value = match layout.marked.get(&place) {
            _ if layout.formulas.is_placeholder(place) => Node::Null,
            Some(marked) => {
                look.font = Default::default();
                text(marked)
            }
            None => convert(value),
        };
        builder.add(place, value, &look, |number| style.show(number))?;
    }
    builder.finish(layout)
}

fn convert(value: Data) -> Node<'static> {
    match value {
        Data::Empty => Node::Null,
        Data::Bool(value) => Node::Bool(value),
        Data::Int(number) => Node::Float(number as f64),
        Data::Float(number) => Node::Float(number),
        Data::String(value) | Data::DateTimeIso(value) | Data::DurationIso(value) => text(&value),
        Data::DateTime(moment) => show_moment(&moment),
        Data::Error(error) => text(&error.to_string()),
    }
}

/// ISO 8601 for a date, and `h:mm:ss` for a time of day or a duration.
fn show_moment(moment: &ExcelDateTime) -> Node<'static> {
    if moment.is_duration() || moment.as_f64() < 1.0 {
        return clock(moment.as_f64() * 86_400.0);
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    text(&match (hour, minute, second, milli) {
        (0, 0, 0, 0) => date,
        (.., 0) => format!("{date}T{hour:02}:{minute:02}:{second:02}"),
        _ => format!("{date}T{hour:02}:{minute:02}:{second:02}.{milli:03}"),
    })
}

#[cfg(test)]
mod tests {
    use calamine::ExcelDateTimeType::{DateTime, TimeDelta};

    use super::*;

    #[test]
    fn dates_times_and_durations_are_spelled_out() {
        let show = |days, kind, is_1904| show_moment(&ExcelDateTime::new(days, kind, is_1904));
        assert_eq!(show(46_084.0, DateTime, false), text("2026-03-03"));
        assert_eq!(show(46_084.5 - 1462.0, DateTime, true), text("2026-03-03T12:00:00"));
        assert_eq!(show(0.75, DateTime, false), text("18:00:00"));
        assert_eq!(show(1.5, TimeDelta, false), text("36:00:00"));
    }
}

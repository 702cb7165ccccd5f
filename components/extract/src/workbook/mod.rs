//! Spreadsheets: xlsx, xlsb, xls and ods.
//!
//! calamine gives the values in Excel's formats. It does not say what is hidden or, except in xlsx, how a cell is
//! formatted, so each format has a module that reads that [`layout::Layout`].

mod biff;
mod excel;
mod layout;
mod look;
mod ods;
mod rich_text;
mod sheet;
mod text;
mod xls;
mod xls_damage;
mod xlsb;
mod xlsx;

use crate::Error;
use crate::archive::{Archive, OLE_SIGNATURE};
use crate::data::Row;
pub use sheet::Sheet;
pub(crate) use text::read;
pub(crate) use xls::is_xls;

/// A sheet's name, and whether its tab shows.
#[derive(Clone)]
struct Tab {
    name: String,
    is_hidden: bool,
}

enum Source<'a> {
    Excel(Box<excel::Book<'a>>),
    Ods(Box<ods::Book>),
}

/// An open workbook, whose sheets are read one at a time.
pub struct Workbook<'a> {
    source: Source<'a>,
    tabs: Vec<Tab>,
}

impl<'a> Workbook<'a> {
    /// Opens a workbook in any of the formats, which its bytes tell apart.
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        let excel = |(book, tabs)| Self { source: Source::Excel(Box::new(book)), tabs };
        if bytes.starts_with(OLE_SIGNATURE) && is_xls(bytes) {
            return excel::Book::xls(bytes).map(excel);
        }
        let archive = Archive::open(bytes).map_err(|error| match error {
            Error::Corrupt(_) => Error::Corrupt("it is a damaged or unfinished workbook or zip archive".into()),
            other => other,
        })?;
        if archive.contains("content.xml") {
            let (book, tabs) = ods::Book::open(archive)?;
            return Ok(Self { source: Source::Ods(Box::new(book)), tabs });
        }
        excel::Book::zipped(bytes, archive).map(excel)
    }

    /// The names of the sheets that have cells, in order.
    pub fn sheet_names(&self) -> Vec<String> {
        self.tabs.iter().map(|tab| tab.name.clone()).collect()
    }

    /// The sheet called `wanted`, or else the first visible one that holds a table.
    pub fn sheet(&mut self, wanted: Option<&str>) -> Result<Sheet, Error> {
        let names = self.sheet_names();
        let Some(wanted) = wanted else {
            let mut sheet = self.first_table()?;
            if names.len() > 1 {
                sheet.notes.insert(0, format!("This is the sheet {:?}. For another, set `sheet`.", sheet.name));
            }
            let hidden: Vec<_> = self.tabs.iter().filter(|tab| tab.is_hidden).map(|tab| &tab.name).collect();
            sheet.notes.extend((!hidden.is_empty()).then(|| format!("The sheets {hidden:?} are hidden.")));
            return Ok(sheet);
        };
        let fold = |name: &str| name.trim().to_lowercase();
        let index = names.iter().position(|name| name == wanted);
        let index = index.or_else(|| names.iter().position(|name| fold(name) == fold(wanted)));
        self.sheet_at(
            index.ok_or_else(|| Error::Pages(format!("it has no sheet {wanted:?}; its sheets are {names:?}")))?,
        )
    }

    fn first_table(&mut self) -> Result<Sheet, Error> {
        let weight = |sheet: &Sheet| sheet.rows.iter().map(Row::filled).sum::<usize>();
        let mut best: Option<Sheet> = None;
        for index in 0..self.tabs.len() {
            if self.tabs[index].is_hidden {
                continue;
            }
            let sheet = self.sheet_at(index)?;
            if sheet.holds_table() {
                return Ok(sheet);
            }
            if best.as_ref().is_none_or(|best| weight(&sheet) > weight(best)) {
                best = Some(sheet);
            }
        }
        let names = self.sheet_names();
        best.ok_or_else(|| Error::Pages(format!("it has no visible sheet; set `sheet` to one of {names:?}")))
    }

    fn sheet_at(&mut self, index: usize) -> Result<Sheet, Error> {
        let Tab { name, is_hidden } = self.tabs[index].clone();
        let mut sheet = match &mut self.source {
            Source::Excel(book) => book.sheet(&name),
            Source::Ods(book) => book.sheet(index),
        }?;
        sheet.notes.extend(is_hidden.then(|| "This sheet is hidden.".into()));
        Ok(Sheet { name, ..sheet })
    }
}

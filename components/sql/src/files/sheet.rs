//! One sheet of a workbook.

use std::path::Path;

use toolcrib_extract::{Error, Format, Workbook};

use super::builder::{Builder, Heading};
use super::name::Name;
use super::rows::Places;
use super::{Result, cannot_read};

fn sentence(error: Error) -> String {
    format!("{error}.")
}

fn load(path: &Path) -> Result<Vec<u8>> {
    let limit = Format::Workbook.max_bytes();
    if std::fs::metadata(path).map_err(cannot_read)?.len() > limit as u64 {
        return Err(format!("A workbook may have {} MiB. Save the sheet as CSV.", limit >> 20));
    }
    std::fs::read(path).map_err(cannot_read)
}

pub fn names(path: &Path) -> Result<Vec<String>> {
    Ok(Workbook::open(&load(path)?).map_err(sentence)?.sheet_names())
}

pub fn read(name: &Name, builder: Builder) -> Result<()> {
    let sheet = Workbook::open(&load(&name.path)?).and_then(|mut book| book.sheet(name.sheet.as_deref()));
    let mut notes = Vec::new();
    let table = sheet.map_err(sentence)?.into_table(name.header_row, &mut notes)?;
    builder.run(|builder| {
        let mut places = Places::of(&table, builder)?;
        table.rows.iter().try_for_each(|row| places.push(row, builder).map(drop))?;
        Ok(Heading { names: places.names(&table), notes: notes.clone() })
    })
}

//! CSV and TSV, as a stream of rows. The header, the names and the warnings come from a sample of them.

use toolcrib_extract::data::csv::{self, Dialect};
use toolcrib_extract::data::{Node, Row, Table};

use super::Result;
use super::builder::{Builder, Heading};
use super::name::Name;
use super::number::DecimalMark;
use super::rows::Places;
use super::text::{self, Window};

/// How many rows the readers' warnings look at. Types are inferred from all rows.
const SAMPLE_ROWS: usize = 1_000;

struct Reader {
    dialect: Dialect,
    places: Places,
    /// The line on which the rows below the header begin.
    first_line: u32,
    /// The first rows, each row that opens a column, and the last row, which may be a total.
    sample: Vec<Row<'static>>,
    sampled_until: u32,
}

pub fn read(name: &Name, usual_delimiter: u8, builder: &mut Builder) -> Result<Heading> {
    let (mut reader, mut notes) = (None, Vec::new());
    let decoding = text::read(name, |window| {
        let reader = match &mut reader {
            Some(reader) => reader,
            None => {
                let whole = if window.is_last { window.text } else { whole_rows(window.text) };
                let dialect = Dialect::detect(whole, usual_delimiter, name.delimiter, name.quoting, &mut notes);
                reader.insert(Reader::start(window.text, dialect, name.header_row, builder)?)
            }
        };
        reader.consume(window, builder)
    })?;
    notes.extend(decoding);
    let Some(Reader { places, sample, .. }) = reader else { return Ok(Heading::default()) };
    let table = table(sample, name.header_row, &mut notes)?;
    Ok(Heading { names: places.names(&table), notes })
}

fn table<'a>(rows: Vec<Row<'a>>, header_row: Option<u32>, notes: &mut Vec<String>) -> Result<Table<'a>> {
    Table::new(rows, header_row, Node::Text("".into()), notes)
}

/// The text up to its last line end outside quotes. A cell that is cut off would look like a fault in the quoting.
fn whole_rows(text: &str) -> &str {
    let quotes = |text: &str| text.bytes().filter(|byte| *byte == b'"').count();
    let (mut before, mut end) = (quotes(text), text.len());
    for (at, _) in text.rmatch_indices(['\r', '\n']).take(SAMPLE_ROWS) {
        (before, end) = (before - quotes(&text[at..end]), at);
        if before % 2 == 0 {
            break;
        }
    }
    &text[..end]
}

fn owned(row: &Row) -> Row<'static> {
    Row { cells: row.cells.iter().map(|cell| Node::Text(cell.to_text().into_owned().into())).collect(), ..*row }
}

impl Reader {
    fn start(text: &str, dialect: Dialect, header_row: Option<u32>, builder: &mut Builder) -> Result<Self> {
        // Where commas part the cells, they are seldom the decimal mark too.
        builder.likely_mark = (dialect.delimiter == b',').then_some(DecimalMark::Point);
        let rows =
            || csv::leading_rows(text, dialect).skip_while(|row| Some(row.number) < header_row).take(SAMPLE_ROWS);
        let sample: Vec<_> = rows().map(|row| owned(&row)).collect();
        let first = table(rows().collect(), header_row, &mut Vec::new())?;
        let sampled_until = sample.last().map_or(0, |row| row.number);
        let first_line = first.rows.first().map_or(sampled_until + 1, |row| row.number);
        Ok(Self { dialect, places: Places::of(&first, builder)?, first_line, sample, sampled_until })
    }

    /// Leaves the window's last row for the next, since it may be cut short.
    fn consume(&mut self, window: &Window, builder: &mut Builder) -> Result<usize> {
        let mut last = None;
        for mut row in csv::leading_rows(window.text, self.dialect) {
            row.number += window.lines_before as u32;
            if let Some(row) = last.replace(row) {
                self.push(&row, false, builder)?;
            }
        }
        let offset = last.as_ref().map_or(0, |row| row.offset as usize);
        // The rows end early at a malformed one, which only `parse` reports.
        if (window.is_last || offset == 0) && csv::parse(&window.text[offset..], self.dialect).is_err() {
            csv::parse(&window.padded_rest(offset, ""), self.dialect)?;
        }
        if let Some(row) = last.filter(|_| window.is_last) {
            self.push(&row, true, builder)?;
        }
        Ok(offset)
    }

    fn push(&mut self, row: &Row, is_last: bool, builder: &mut Builder) -> Result<()> {
        let opens_column = row.number >= self.first_line && self.places.push(row, builder)?;
        if (opens_column || is_last) && row.number > self.sampled_until {
            self.sample.push(owned(row));
        }
        Ok(())
    }
}

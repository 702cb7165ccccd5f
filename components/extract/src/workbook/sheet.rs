//! A sheet's rows as a person sees them, with notes on what the values alone do not say.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::layout::{Area, Layout, MAX_COLUMNS, Place, Runs, address, letters};
use super::look::{Look, Meaning};
use crate::Error;
use crate::data::limits::{MAX_ITEMS, MAX_VALUES, ValueBudget};
use crate::data::{Node, Row, Table, excerpt, header};
use crate::symbols::SymbolFont;

/// More notes of one kind would bury the others.
const MAX_NOTES: usize = 12;

/// One sheet of a workbook.
#[derive(Default)]
pub struct Sheet {
    /// The name on its tab.
    pub name: String,
    /// What the values alone do not say: formats, hidden rows, formulas with no result.
    pub notes: Vec<String>,
    pub(super) rows: Vec<Row<'static>>,
    /// The indexes of the rows that name the columns: the header, and any rows of group names above it.
    pub(super) heading: Range<usize>,
    /// Comments and links, each with its cell's address.
    pub(super) remarks: Vec<String>,
}

impl Sheet {
    /// The sheet as a table. Its notes are added to `notes`. `header_row` is as for [`Table::new`].
    pub fn into_table(mut self, header_row: Option<u32>, notes: &mut Vec<String>) -> Result<Table<'static>, String> {
        notes.append(&mut self.notes);
        let more = self.remarks.len().saturating_sub(MAX_NOTES);
        notes.extend(self.remarks.drain(..).take(MAX_NOTES));
        notes.extend((more > 0).then(|| format!("{more} more comments and links were left out.")));
        if header_row.is_some() || self.rows.is_empty() {
            return Table::new(self.rows, header_row, Node::Null, notes);
        }
        let names = header::joined(&self.rows[self.heading.clone()]);
        self.rows.splice(self.heading.clone(), [names]);
        Table::with_found_header(self.rows, self.heading.start, Node::Null, notes)
    }

    pub(super) fn holds_table(&self) -> bool {
        let varies = |row: &&Row| row.filled() > 1 && row.distinct().nth(1).is_some();
        self.rows.iter().filter(varies).nth(1).is_some()
    }
}

/// The cells of one column that have one format.
struct Formatted {
    meaning: Meaning,
    rows: Runs,
    example: String,
}

/// Takes a sheet's values, row by row.
#[derive(Default)]
pub struct Builder {
    rows: Vec<Row<'static>>,
    /// The row that is being filled.
    open: (u32, Vec<Node<'static>>),
    budget: ValueBudget,
    formatted: BTreeMap<(u32, Rc<str>), Formatted>,
    struck: Runs,
}

impl Builder {
    /// `shown` gives a number as the spreadsheet shows it.
    pub fn add(
        &mut self,
        place: Place,
        value: Node<'static>,
        look: &Look,
        shown: impl Fn(f64) -> String,
    ) -> Result<(), Error> {
        let (row, column) = place;
        let value = match (value, &look.format) {
            (Node::Null, _) => return Ok(()),
            _ if column >= MAX_COLUMNS => return Ok(()),
            (Node::Float(number), Some((Meaning::Code, _))) if number.fract() == 0.0 && number.abs() < 1e18 => {
                text(&shown(number))
            }
            (value, Some((meaning, name)))
                if matches!((&value, meaning), (Node::Float(_), _) | (_, Meaning::Blank)) =>
            {
                self.note_format(place, (*meaning, name), &value, shown)?;
                value
            }
            (value, _) => value,
        };
        let value = match value {
            Node::Text(words) if look.font.is_struck => {
                text(&format!("~~{}~~", SymbolFont::apply(look.font.symbols, &words)))
            }
            Node::Text(words) if look.font.symbols.is_some() => text(&SymbolFont::apply(look.font.symbols, &words)),
            // As a number this would be rounded again on the way, or shown with an exponent.
            Node::Float(number) if !number.is_finite() || (9e15..1e21).contains(&number.abs()) => {
                text(&number.to_string())
            }
            other => other,
        };
        if look.font.is_struck {
            self.struck.add(row);
        }
        if row != self.open.0 {
            self.close_row()?;
            self.open.0 = row;
        }
        let cells = &mut self.open.1;
        let length = cells.len().max(column as usize + 1);
        self.budget.add(length - cells.len()).and_then(|()| self.budget.add_copy(&value)).map_err(too_many)?;
        cells.resize(length, Node::Null);
        cells[column as usize] = value;
        Ok(())
    }

    fn note_format(
        &mut self,
        (row, column): Place,
        (meaning, name): (Meaning, &Rc<str>),
        value: &Node,
        shown: impl Fn(f64) -> String,
    ) -> Result<(), Error> {
        /// About what an entry takes, in values.
        const ENTRY_COST: usize = 16;
        let known = self.formatted.len();
        let new = || Formatted { meaning, rows: Runs::default(), example: String::new() };
        let entry = self.formatted.entry((column, name.clone())).or_insert_with(new);
        entry.rows.add(row);
        // Zero often has a format of its own, such as a dash.
        if let (Node::Float(number), true) = (value, entry.example.is_empty())
            && (1e-9..1e18).contains(&number.abs())
        {
            entry.example = format!(", so that {number} shows as {}", excerpt(shown(*number).trim(), 0, 60));
        }
        self.budget.add((self.formatted.len() - known) * ENTRY_COST).map_err(too_many)
    }

    fn close_row(&mut self) -> Result<(), Error> {
        if self.rows.len() == MAX_ITEMS {
            return Err(Error::TooLarge(format!("a sheet has over {MAX_ITEMS} rows")));
        }
        let (row, cells) = &mut self.open;
        if !cells.is_empty() {
            self.rows.push(Row { number: row.saturating_add(1), offset: 0, cells: cells.drain(..).collect() });
        }
        Ok(())
    }

    pub fn finish(mut self, mut layout: Layout) -> Result<Sheet, Error> {
        self.close_row()?;
        if !self.rows.is_sorted_by_key(|row| row.number) {
            self.rows.sort_by_key(|row| row.number);
        }
        layout.merges.iter().try_for_each(|area| self.fill(*area))?;
        let spans = layout.merges.iter().filter(|area| area.first.1 < area.last.1);
        let spans =
            spans.map(|area| (area.first.0 + 1..area.last.0 + 2, area.first.1 as usize..area.last.1 as usize + 1));
        let heading = header::find_in_sheet(&self.rows, &spans.collect::<Vec<_>>());

        let mut notes: Vec<_> = layout.formulas.notes().collect();
        self.describe(&layout, &header::joined(&self.rows[heading.clone()]), &mut notes);
        notes.append(&mut layout.notes);
        layout.remarks.sort_by_key(|(place, _)| *place);
        let remarks = layout.remarks.iter().map(|(place, text)| format!("{}: {text}", address(*place))).collect();
        Ok(Sheet { name: String::new(), notes, rows: self.rows, heading, remarks })
    }

    /// Copies a merged cell's value to the cells that it covers. A row with no values of its own is only height.
    fn fill(&mut self, Area { first, last }: Area) -> Result<(), Error> {
        let start = self.rows.partition_point(|row| row.number <= first.0);
        let origin = self.rows.get(start).filter(|row| row.number == first.0 + 1);
        let Some(value) = origin.and_then(|row| row.cells.get(first.1 as usize)).cloned() else { return Ok(()) };
        let columns = first.1 as usize..last.1 as usize + 1;
        for row in self.rows[start..].iter_mut().take_while(|row| row.number <= last.0 + 1) {
            let mut cells = std::mem::take(&mut row.cells).into_vec();
            let length = cells.len().max(columns.end);
            self.budget.add((length - cells.len()).max(1)).map_err(too_many)?;
            cells.resize(length, Node::Null);
            for cell in &mut cells[columns.clone()] {
                // Areas that overlap must not be filled for free.
                let cost = usize::from(*cell != Node::Null);
                self.budget.add(cost).and_then(|()| self.budget.add_copy(&value)).map_err(too_many)?;
                *cell = value.clone();
            }
            row.cells = cells.into();
        }
        Ok(())
    }

    fn describe(&self, layout: &Layout, names: &Row, notes: &mut Vec<String>) {
        let name = |column: u32| match names.cell(column as usize) {
            Some(name) => format!("{} ({:?})", letters(column), excerpt(&name.to_text(), 0, 40)),
            None => letters(column),
        };
        let quote = |rows: &Runs| {
            let mut found = self.rows.iter().filter(|row| rows.contains(row.number - 1));
            let quoted: Vec<_> = found.by_ref().take(3).map(Row::quote).collect();
            let more = if found.next().is_some() { "; …" } else { "" };
            (!quoted.is_empty()).then(|| format!("{rows} ({}{more})", quoted.join("; ")))
        };
        notes.extend(
            quote(&layout.hidden_rows)
                .map(|rows| format!("Hidden or filtered out in the sheet, but given here: {rows}.")),
        );
        let width = self.rows.iter().map(|row| row.cells.len() as u32).max().unwrap_or(0);
        let is_hidden =
            |column: &u32| layout.hidden_columns.iter().any(|(first, last)| (first..=last).contains(&column));
        let hidden: Vec<_> = (0..width).filter(is_hidden).map(name).collect();
        if !hidden.is_empty() {
            notes
                .push(format!("Hidden in the sheet, but given here: column {}.", excerpt(&hidden.join(", "), 0, 1000)));
        }
        notes.extend(quote(&self.struck).map(|rows| format!("Cells are struck out in {rows}.")));
        for ((column, _), Formatted { meaning, rows, example }) in self.formatted.iter().take(MAX_NOTES) {
            let (column, kind) = (
                name(*column),
                match meaning {
                    Meaning::Percent => "a percent format",
                    Meaning::Currency => "a currency format",
                    Meaning::Blank => "a format that keeps the value hidden",
                    Meaning::Code | Meaning::Other => "a number format",
                },
            );
            let example = if *meaning == Meaning::Blank { "" } else { example };
            notes.push(format!("Column {column} has {kind} in {rows}{example}."));
        }
        if self.formatted.len() > MAX_NOTES {
            let mut columns: Vec<_> =
                self.formatted.keys().skip(MAX_NOTES).map(|(column, _)| letters(*column)).collect();
            columns.dedup();
            notes.push(format!(
                "More percent, currency or unit formats are in column {}.",
                excerpt(&columns.join(", "), 0, 300)
            ));
        }
    }
}

/// A cell with this text, or an empty one.
pub fn text(text: &str) -> Node<'static> {
    if text.trim().is_empty() { Node::Null } else { Node::Text(text.trim().to_owned().into()) }
}

/// `h:mm:ss`, for a time of day or a duration.
pub fn clock(seconds: f64) -> Node<'static> {
    let (sign, seconds) = (if seconds < 0.0 { "-" } else { "" }, seconds.abs().round() as u64);
    text(&format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60))
}

pub fn too_many<T>(_: T) -> Error {
    Error::TooLarge(format!("it is over the limit of {MAX_VALUES} values, or fewer long ones"))
}

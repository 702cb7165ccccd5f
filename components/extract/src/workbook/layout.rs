//! What a sheet holds beside its values.

use std::collections::BTreeMap;
use std::fmt::{Display, Formatter};

use crate::Error;

/// Excel's own limits.
pub const MAX_COLUMNS: u32 = 16_384;
pub const MAX_ROWS: u32 = 1 << 20;
/// Merged areas, changes of style, comments, links and marked texts, together.
const MAX_DETAILS: usize = 5_000_000;
/// A note names this many ranges of rows or columns, and counts the rest.
const MAX_NAMED_RUNS: usize = 20;

/// A row and a column, from 0.
pub type Place = (u32, u32);

/// The cells from one corner to the other.
#[derive(Clone, Copy)]
pub struct Area {
    pub first: Place,
    pub last: Place,
}

#[derive(Default)]
pub struct Layout {
    pub hidden_rows: Runs,
    pub hidden_columns: Vec<(u32, u32)>,
    pub merges: Vec<Area>,
    pub formulas: Formulas,
    /// Text with raised, struck or symbol parts, which replaces calamine's plain text.
    pub marked: BTreeMap<Place, Box<str>>,
    /// Comments and links.
    pub remarks: Vec<(Place, String)>,
    pub notes: Vec<String>,
    /// For each column, the rows at which its style changes, with the new style.
    styles: Vec<Vec<(u32, u32)>>,
    details: usize,
}

impl Layout {
    /// Counts what is about to be stored, in units of 8 bytes.
    fn spend(&mut self, bytes: usize) -> Result<(), Error> {
        self.details += bytes.div_ceil(8);
        if self.details > MAX_DETAILS {
            return Err(Error::TooLarge("a sheet's styles, merges and comments are over 40 MB".into()));
        }
        Ok(())
    }

    pub fn set_style(&mut self, (row, column): Place, style: u32) -> Result<(), Error> {
        if column >= MAX_COLUMNS {
            return Ok(());
        }
        self.styles.resize(self.styles.len().max(column as usize + 1), Vec::new());
        let changes = &mut self.styles[column as usize];
        if changes.last().map_or(0, |(_, last)| *last) == style {
            return Ok(());
        }
        changes.push((row, style));
        self.spend(8)
    }

    pub fn style(&self, (row, column): Place) -> usize {
        let changes = self.styles.get(column as usize).map_or(&[][..], Vec::as_slice);
        changes[..changes.partition_point(|(from, _)| *from <= row)].last().map_or(0, |(_, style)| *style as usize)
    }

    pub fn merge(&mut self, first: Place, last: Place) -> Result<(), Error> {
        let last = (last.0.min(MAX_ROWS - 1), last.1.min(MAX_COLUMNS - 1));
        self.merges.extend((first.0 <= last.0 && first.1 <= last.1 && first != last).then_some(Area { first, last }));
        self.spend(size_of::<Area>())
    }

    pub fn hide_columns(&mut self, first: u32, last: u32) {
        if self.hidden_columns.len() < MAX_COLUMNS as usize {
            self.hidden_columns.push((first, last));
        }
    }

    pub fn mark(&mut self, place: Place, text: &str) -> Result<(), Error> {
        self.marked.insert(place, text.into());
        self.spend(48 + text.len())
    }

    pub fn remark(&mut self, place: Place, text: String) -> Result<(), Error> {
        self.spend(48 + text.len())?;
        self.remarks.push((place, text));
        Ok(())
    }

    /// Adds a note, once.
    pub fn note(&mut self, note: &str) {
        if !self.notes.iter().any(|known| known == note) {
            self.notes.push(note.into());
        }
    }
}

pub const UNREAD_DRAWINGS: &str = "The sheet's charts, pictures and text boxes were not read.";
pub const UNREAD_REMARKS: &str = "The sheet's comments and link targets were not read. Saved as xlsx, they would be.";
pub const UNREAD_MARKS: &str =
    "Raised, lowered or struck parts of a cell's text are not marked, so 10^6 may read as 106. In xlsx they are.";

/// What a file has saved as a formula's result.
#[derive(Clone, Copy, PartialEq)]
pub enum Saved {
    Nothing,
    /// 0 or empty text, which libraries that cannot calculate write.
    Placeholder,
    Value,
}

#[derive(Default)]
pub struct Formulas {
    /// The file asks to be calculated when it is opened.
    pub is_stale: bool,
    first_unsaved: Option<u32>,
    /// The cells that may hold placeholders, for as long as no formula has a real result.
    placeholders: Vec<Place>,
    has_placeholder: bool,
    has_value: bool,
}

impl Formulas {
    pub fn add(&mut self, place: Place, saved: Saved) {
        match saved {
            Saved::Nothing => drop(self.first_unsaved.get_or_insert(place.0)),
            Saved::Placeholder => self.has_placeholder = true,
            Saved::Value => (self.has_value, self.placeholders) = (true, Vec::new()),
        }
        if saved == Saved::Placeholder && !self.has_value && self.placeholders.len() < MAX_DETAILS {
            self.placeholders.push(place);
        }
    }

    /// Whether the cell's value is known to be no result.
    pub fn is_placeholder(&self, place: Place) -> bool {
        self.is_stale && self.placeholders.binary_search(&place).is_ok()
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let unsaved = self
            .first_unsaved
            .map(|row| format!("Formulas, from row {} on, have no saved result and are null.", row.saturating_add(1)));
        let doubt = match (self.placeholders.first().map(|place| address(*place)), self.is_stale) {
            (Some(first), true) => Some(format!("Formulas, from {first} on, were never calculated and are null.")),
            (Some(first), false) => Some(format!(
                "Every formula, from {first} on, has 0 or nothing as its result, so they may never have been calculated."
            )),
            (None, true) if self.has_placeholder => {
                Some("Formulas whose saved result is 0 may never have been calculated.".into())
            }
            (None, true) if self.has_value => Some("The saved results of its formulas may be out of date.".into()),
            (None, _) => None,
        };
        let advice = " Recalculate it in a spreadsheet program, and save it.";
        unsaved.into_iter().chain(doubt).map(move |note| note + advice)
    }
}

/// Rows, added in ascending order. It displays as `row 3` or `rows 3-5, 9`.
#[derive(Default)]
pub struct Runs {
    named: Vec<(u32, u32)>,
    more: usize,
}

impl Runs {
    pub fn add(&mut self, row: u32) {
        let is_full = self.named.len() == MAX_NAMED_RUNS;
        match self.named.last_mut() {
            Some((_, last)) if row.saturating_sub(*last) <= 1 => *last = row.max(*last),
            _ if is_full => self.more += 1,
            _ => self.named.push((row, row)),
        }
    }

    pub fn contains(&self, row: u32) -> bool {
        self.named.iter().any(|(first, last)| (*first..=*last).contains(&row))
    }
}

impl Display for Runs {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> std::fmt::Result {
        let name = |&(first, last): &(u32, u32)| match (u64::from(first) + 1, u64::from(last) + 1) {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        };
        let unit = if matches!(self.named[..], [(first, last)] if first == last) { "row" } else { "rows" };
        write!(formatter, "{unit} {}", self.named.iter().map(name).collect::<Vec<_>>().join(", "))?;
        if self.more > 0 { write!(formatter, " and {} more", self.more) } else { Ok(()) }
    }
}

/// `A` for column 0, `AA` for column 26.
pub fn letters(column: u32) -> String {
    let before = if column < 26 { String::new() } else { letters(column / 26 - 1) };
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

/// Such as `B7`.
pub fn address((row, column): Place) -> String {
    format!("{}{}", letters(column), u64::from(row) + 1)
}

pub fn parse_address(text: &str) -> Option<Place> {
    let (letters, digits) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).take(3).count());
    let column = letters.bytes().fold(0, |sum, letter| sum * 26 + u32::from(letter.to_ascii_uppercase() - b'A') + 1);
    Some((digits.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?))
}

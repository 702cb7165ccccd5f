//! Infers a column's type from all of its cells, one batch at a time.
//!
//! A column starts with the narrowest reading, and moves to the next when a cell does not fit. If it has already given
//! values in another reading, the file is read again.

use toolcrib_extract::data::excerpt;

use super::number::DecimalMark::{self, Comma, Point};
use super::number::{self, Number};
use crate::host::{Chunk, Texts, Values};

/// `None` stands for plain numbers, and a mark for formatted ones.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Boolean,
    Integer(Option<DecimalMark>),
    Real(Option<DecimalMark>),
    Text,
}

use Reading::{Boolean, Integer, Real, Text};

/// The readings to try, in order. Each list ends in text, which every cell fits.
pub type Readings = &'static [Reading];

const ANY_MARK: Readings =
    &[Boolean, Integer(None), Real(None), Integer(Some(Point)), Real(Some(Point)), Real(Some(Comma)), Text];
const POINT: Readings = &[Boolean, Integer(None), Real(None), Integer(Some(Point)), Real(Some(Point)), Text];
const COMMA: Readings = &[Boolean, Integer(None), Integer(Some(Comma)), Real(Some(Comma)), Text];
pub const TEXT: Readings = &[Text];

pub fn readings(mark: Option<DecimalMark>) -> Readings {
    mark.map_or(ANY_MARK, |mark| if mark == Point { POINT } else { COMMA })
}

/// What spreadsheets, R, pandas and database exports write where a value is missing.
pub fn means_missing(text: &str) -> bool {
    matches!(text, "" | "NA" | "N/A" | "n/a" | "NULL" | "null" | "NaN" | "nan" | "None" | r"\N" | "-")
        || matches!(text, "#N/A" | "#DIV/0!" | "#VALUE!" | "#REF!" | "#NUM!" | "#NAME?")
}

fn boolean(text: &str) -> Option<i64> {
    ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(text)).map(|at| at as i64)
}

/// What this pass over the file has shown of a column.
#[derive(Default)]
struct Seen {
    has_values: bool,
    has_placeholders: bool,
    /// The first word that was read as NULL.
    missing: Option<String>,
    /// The first number that is not plain.
    formatted: Option<String>,
    currency: Option<char>,
    /// The first cell that has another value with the other decimal mark.
    ambiguous: Option<String>,
    /// A cell is a number with this column's decimal mark alone.
    is_mark_certain: bool,
    has_comma: bool,
    /// The format has numbers of its own here, and those have a decimal point.
    has_stored_reals: bool,
}

pub struct Column {
    readings: Readings,
    cells: Texts,
    nulls: Vec<bool>,
    seen: Seen,
    /// Why a column that is mostly numbers is text.
    obstacle: Option<String>,
    /// Its earlier chunks were made with another reading.
    pub is_outdated: bool,
}

impl Column {
    pub fn new(readings: Readings) -> Self {
        let (cells, nulls) = (Texts::with_capacity(0), Vec::new());
        Self { readings, cells, nulls, seen: Seen::default(), obstacle: None, is_outdated: false }
    }

    pub fn begin_pass(&mut self) {
        (self.seen, self.is_outdated) = (Seen::default(), false);
    }

    fn pad(&mut self, rows: usize) {
        while self.nulls.len() < rows {
            self.nulls.push(true);
            self.cells.close();
        }
    }

    /// Sets the cell in a row of this batch. A row that gets no cell is NULL.
    pub fn push(&mut self, row: usize, text: &str) {
        self.pad(row);
        self.nulls.push(false);
        self.cells.joined.push_str(text);
        self.cells.close();
    }

    pub fn note_stored_real(&mut self) {
        self.seen.has_stored_reals = true;
    }

    fn switch(&mut self, readings: Readings) {
        self.is_outdated |= self.seen.has_values || self.seen.has_placeholders;
        (self.readings, self.seen) =
            (readings, Seen { has_stored_reals: self.seen.has_stored_reals, ..Seen::default() });
    }

    /// For a cell that its format calls a string, whatever it looks like.
    pub fn require_text(&mut self, cell: &str) {
        if self.readings != TEXT {
            let has_numbers = self.seen.has_values || self.cells.iter().any(|cell| number::plain(cell).is_some());
            let has_numbers = has_numbers || number::plain(cell).is_some();
            self.obstacle = has_numbers.then(|| format!("the file has {} as a string", quoted(cell)));
            self.switch(TEXT);
        }
    }

    /// The batch so far, or nothing if it is all NULL.
    pub fn take(&mut self, rows: usize) -> Option<Chunk> {
        if self.nulls.is_empty() {
            return None;
        }
        self.pad(rows);
        let cells = std::mem::replace(&mut self.cells, Texts::with_capacity(rows));
        let nulls = std::mem::take(&mut self.nulls);
        let had_numbers = self.seen.has_values && self.readings[0] != Boolean;
        while self.readings != TEXT {
            if let Some((values, nulls)) = self.convert(&cells) {
                self.observe(&cells);
                return nulls.contains(&false).then(|| Chunk::new(nulls, values));
            }
            self.switch(&self.readings[1..]);
            if self.readings == TEXT {
                self.obstacle = obstacle(&cells, had_numbers);
            }
        }
        Some(Chunk::new(nulls, Values::Texts(cells)))
    }

    /// The values, and which are NULL. Nothing if a cell does not fit the reading.
    fn convert(&self, cells: &Texts) -> Option<(Values, Vec<bool>)> {
        fn all<T: Default>(cells: &Texts, read: impl Fn(&str) -> Option<T>) -> Option<(Vec<T>, Vec<bool>)> {
            let (mut values, mut nulls) = (Vec::with_capacity(cells.ends.len()), Vec::with_capacity(cells.ends.len()));
            for cell in cells.iter() {
                let value = read(cell);
                nulls.push(value.is_none());
                values.push(value.or_else(|| means_missing(cell).then(T::default))?);
            }
            Some((values, nulls))
        }
        let sign = self.seen.currency.or_else(|| self.mark().and_then(|_| number::currency(&cells.joined)));
        let read = |cell: &str, mark| match mark {
            None => number::plain(cell),
            // Amounts in two currencies must not be added up.
            Some(_) if number::currency(cell).is_some_and(|found| Some(found) != sign) => None,
            Some(mark) => number::formatted(cell, mark),
        };
        let integers = |(values, nulls)| (Values::Integers(values), nulls);
        match self.readings[0] {
            Boolean => all(cells, boolean).map(integers),
            _ if self.mark() == Some(Comma) && self.seen.has_stored_reals => None,
            Integer(mark) => all(cells, |cell| read(cell, mark)?.as_integer()).map(integers),
            Real(mark) => {
                all(cells, |cell| read(cell, mark)?.as_real()).map(|(all, nulls)| (Values::Reals(all), nulls))
            }
            Text => None,
        }
    }

    fn mark(&self) -> Option<DecimalMark> {
        if let Integer(mark) | Real(mark) = self.readings[0] { mark } else { None }
    }

    /// Records what the notes and the choice of a decimal mark need from a batch that fits.
    fn observe(&mut self, cells: &Texts) {
        let (mark, is_whole) = (self.mark(), matches!(self.readings[0], Boolean | Integer(None)));
        let (ours, other) = if mark == Some(Comma) { (Comma, Point) } else { (Point, Comma) };
        let seen = &mut self.seen;
        seen.has_comma |= mark.is_some() && cells.joined.contains(',');
        seen.currency = seen.currency.or_else(|| mark.and_then(|_| number::currency(&cells.joined)));
        seen.is_mark_certain |= seen.has_stored_reals;
        for cell in cells.iter() {
            if means_missing(cell) {
                seen.has_placeholders = true;
                if seen.missing.is_none() && !cell.is_empty() {
                    seen.missing = Some(cell.into());
                }
                continue;
            }
            seen.has_values = true;
            if mark.is_some() && seen.formatted.is_none() && number::plain(cell) != number::formatted(cell, ours) {
                seen.formatted = Some(cell.into());
            }
            if !is_whole && !seen.is_mark_certain {
                let value = |mark| number::formatted(cell, mark).and_then(Number::as_real);
                seen.is_mark_certain = value(other).is_none();
                if seen.ambiguous.is_none() && value(other) != value(ours) {
                    seen.ambiguous = Some(cell.into());
                }
            }
        }
    }

    /// The decimal mark that this column's cells show the file to have.
    pub fn certain_mark(&self) -> Option<DecimalMark> {
        let mark = self.mark().unwrap_or(Point);
        let is_certain = self.seen.is_mark_certain && !self.seen.has_stored_reals;
        (is_certain && (mark == Point || self.seen.has_comma)).then_some(mark)
    }

    fn ambiguous_cell(&self) -> Option<&String> {
        self.seen.ambiguous.as_ref().filter(|_| !self.seen.is_mark_certain)
    }

    /// Decides what only the whole file can. `mark` is the file's decimal mark, if anything shows it.
    pub fn settle(&mut self, mark: Option<DecimalMark>) {
        let is_comma = self.mark() == Some(Comma);
        if self.seen.missing.is_some() && !self.seen.has_values {
            self.switch(TEXT);
        } else if is_comma && mark != Some(Comma) && !self.seen.has_comma {
            // `192.168.100.200` has the shape of a number in groups.
            self.switch(TEXT);
        } else if let Some(cell) = self.ambiguous_cell().filter(|_| !is_comma) {
            if mark == Some(Comma) {
                self.switch(&COMMA[2..]);
            } else if mark.is_none() && self.seen.has_comma {
                self.obstacle = Some(format!("{} has two readings; set `decimal` to . or ,", quoted(cell)));
                self.switch(TEXT);
            }
        }
    }

    pub fn declared_type(&self) -> &'static str {
        match self.readings[0] {
            Boolean if self.seen.has_values => "BOOLEAN",
            Integer(_) => "INTEGER",
            Real(_) => "REAL",
            Boolean | Text => "TEXT",
        }
    }

    /// What a caller should know about the reading. `mark` is as for [`Self::settle`].
    pub fn note(&self, name: &str, mark: Option<DecimalMark>) -> Option<String> {
        if let Some(obstacle) = &self.obstacle {
            return Some(format!("Column {name:?} is TEXT, and sorts and compares as text, because {obstacle}."));
        }
        let unsure = self.ambiguous_cell().filter(|_| mark.is_none());
        let example = unsure.or(self.seen.formatted.as_ref()).and_then(|cell| {
            let value = number::formatted(cell, self.mark().unwrap_or(Point))?.as_real()?;
            Some(format!("{} was read as {value}", quoted(cell)))
        });
        let missing = self.seen.missing.iter().map(|word| format!("{} was read as NULL", quoted(word)));
        let readings: Vec<_> = example.into_iter().chain(missing).collect();
        let remedy = if self.ambiguous_cell().is_some() { "`decimal`" } else { "`types` to text" };
        (!readings.is_empty())
            .then(|| format!("In column {name:?}, {}. If that is wrong, set {remedy}.", readings.join(" and ")))
    }
}

fn quoted(cell: &str) -> String {
    format!("{:?}", excerpt(cell, 0, 40))
}

/// Why a batch fits no numeric reading, if a caller would expect it to. Codes with leading zeros need no reason.
fn obstacle(cells: &Texts, had_numbers: bool) -> Option<String> {
    let filled = || cells.iter().filter(|cell| !means_missing(cell));
    let is_figure = |cell: &&str| {
        cell.parse::<f64>().is_ok() || [Point, Comma].iter().any(|mark| number::formatted(cell, *mark).is_some())
    };
    if !had_numbers && filled().filter(is_figure).count() * 2 < filled().count() {
        return None;
    }
    if let Some(word) = filled().find(|cell| !is_figure(cell)) {
        return Some(format!("it has {}", quoted(word)));
    }
    let is_code = |cell: &str| matches!(cell.as_bytes(), [b'0' | b'+', b'0'..=b'9', ..]);
    if filled().any(is_code) {
        return None;
    }
    let is_long = |cell: &&str| cell.parse::<f64>().is_ok() && number::plain(cell).and_then(Number::as_real).is_none();
    Some(match filled().find(is_long) {
        Some(cell) => format!("a number type would lose digits of {}", quoted(cell)),
        None => "its numbers are not all written in one way".into(),
    })
}

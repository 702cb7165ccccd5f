//! Gathers a reader's cells into batches, and hands them to the host.

use std::collections::HashSet;

use toolcrib_extract::data::Node;

use super::Result;
use super::column::{self, Column, Readings};
use super::name::Name;
use super::number::DecimalMark;
use crate::host::{self, Chunk, Table};

/// SQLite's own limit.
const MAX_COLUMNS: usize = 2_000;
/// A batch ends at the first of these, which keeps it to a small part of the guest's memory.
const BATCH_ROWS: usize = 16_384;
const BATCH_CELLS: usize = 1 << 20;
const BATCH_BYTES: usize = 8 << 20;
/// More notes on columns would bury the others.
const MAX_COLUMN_NOTES: usize = 6;

/// What a reader knows of a table when it has given all the rows.
#[derive(Default)]
pub struct Heading {
    pub names: Vec<String>,
    pub notes: Vec<String>,
}

pub struct Builder<'a> {
    table: &'a Table,
    readings: Readings,
    /// The caller's choice.
    mark: Option<DecimalMark>,
    /// The decimal mark to assume if no cell shows one.
    pub likely_mark: Option<DecimalMark>,
    columns: Vec<Column>,
    /// For each column whose format gives its type: that type, and its chunk of this batch.
    typed: Vec<Option<(&'static str, Option<Chunk>)>>,
    rows: usize,
    bytes: usize,
}

impl<'a> Builder<'a> {
    pub fn new(table: &'a Table, name: &Name) -> Self {
        let readings = if name.is_all_text { column::TEXT } else { column::readings(name.decimal) };
        let (columns, typed) = (Vec::new(), Vec::new());
        Self { table, readings, mark: name.decimal, likely_mark: None, columns, typed, rows: 0, bytes: 0 }
    }

    /// Stores the table that `read` gives. It is called again if a late cell changes the type of a column.
    pub fn run(mut self, mut read: impl FnMut(&mut Self) -> Result<Heading>) -> Result<()> {
        loop {
            let heading = read(&mut self)?;
            self.flush()?;
            let mark = self.mark.or_else(|| self.shown_mark()).or(self.likely_mark);
            if !self.is_outdated() {
                self.columns.iter_mut().for_each(|column| column.settle(mark));
            }
            if !self.is_outdated() {
                return self.finish(heading, mark);
            }
            self.table.clear();
            self.columns.iter_mut().for_each(Column::begin_pass);
        }
    }

    fn is_outdated(&self) -> bool {
        self.columns.iter().any(|column| column.is_outdated)
    }

    /// The one mark of all columns that show theirs.
    fn shown_mark(&self) -> Option<DecimalMark> {
        let mut marks = self.columns.iter().filter_map(Column::certain_mark);
        marks.next().filter(|first| marks.all(|mark| mark == *first))
    }

    /// Makes room for this many columns.
    pub fn widen(&mut self, columns: usize) -> Result<()> {
        if columns > MAX_COLUMNS {
            return Err(format!("It has over {MAX_COLUMNS} columns, which is SQLite's limit."));
        }
        while self.columns.len() < columns {
            self.columns.push(Column::new(self.readings));
            self.typed.push(None);
        }
        Ok(())
    }

    /// How many rows of about this size a batch may have.
    pub fn batch_rows_of(&self, row_bytes: u64) -> usize {
        let fitting = (BATCH_BYTES as u64 / row_bytes.max(1)).max(1) as usize;
        BATCH_ROWS.min(BATCH_CELLS / self.columns.len().max(1)).min(fitting)
    }

    pub fn column(&mut self, column: usize) -> &mut Column {
        &mut self.columns[column]
    }

    /// Sets a cell of the current row. Text is read as a number if its whole column can be.
    pub fn cell(&mut self, column: usize, value: &Node) {
        let column = &mut self.columns[column];
        match value {
            Node::Null => return,
            Node::Float(real) if real.fract() != 0.0 => column.note_stored_real(),
            Node::Number(_) => column.note_stored_real(),
            Node::List(_) | Node::Map(_) => column.require_text(&value.to_text()),
            _ => {}
        }
        let text = value.to_text();
        self.bytes += text.len();
        column.push(self.rows, &text);
    }

    /// Sets a whole column of the current batch.
    pub fn typed_chunk(&mut self, column: usize, declared_type: &'static str, chunk: Option<Chunk>) {
        self.typed[column] = Some((declared_type, chunk));
    }

    pub fn end_row(&mut self) -> Result<()> {
        self.rows += 1;
        let is_full = self.rows == BATCH_ROWS || self.rows * self.columns.len() >= BATCH_CELLS;
        if is_full || self.bytes >= BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    /// Ends a batch that was given column by column.
    pub fn end_batch(&mut self, rows: usize) -> Result<()> {
        self.rows = rows;
        self.flush()
    }

    fn flush(&mut self) -> Result<()> {
        let rows = std::mem::take(&mut self.rows);
        self.bytes = 0;
        let chunks = self.columns.iter_mut().zip(&mut self.typed).map(|(column, typed)| match typed {
            Some((_, chunk)) => chunk.take(),
            None => column.take(rows),
        });
        let chunks: Vec<_> = chunks.collect();
        if rows == 0 || self.is_outdated() { Ok(()) } else { self.table.append(rows as u32, &chunks) }
    }

    fn finish(self, Heading { names, mut notes }: Heading, mark: Option<DecimalMark>) -> Result<()> {
        if names.is_empty() {
            return Err("It is empty, so it has no columns.".into());
        }
        let (mut columns, mut taken, mut remarks) = (Vec::new(), HashSet::new(), Vec::new());
        for ((given, column), typed) in names.iter().zip(&self.columns).zip(&self.typed) {
            // SQLite ignores the case of a name, and ends it at a NUL.
            let mut name = given.replace('\0', " ");
            while !taken.insert(name.to_ascii_lowercase()) {
                name = format!("{name}_{}", columns.len() + 1);
            }
            remarks.extend((name != *given).then(|| format!("The column {given:?} is called {name:?}.")));
            let declared_type = typed.as_ref().map_or(column.declared_type(), |(declared, _)| declared);
            let remark = column.note(&name, mark);
            if declared_type != "TEXT" || remark.is_some() {
                // The readers warn of figures that are left as text, and this column has been dealt with.
                let lead = format!("Column {given:?} ");
                notes.retain(|note| !note.starts_with(&lead) || note.contains(" dates"));
            }
            remarks.extend(remark);
            columns.push(host::Column { name, declared_type: declared_type.into() });
        }
        let more = remarks.len().saturating_sub(MAX_COLUMN_NOTES);
        notes.extend(remarks.into_iter().take(MAX_COLUMN_NOTES));
        notes.extend((more > 0).then(|| format!("{more} more such notes were left out.")));
        self.table.finish(&columns, &notes)
    }
}

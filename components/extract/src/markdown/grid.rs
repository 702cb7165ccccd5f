//! Lays a table's cells out in rows and columns. A merged cell is repeated in each, so that every row reads alone.

use crate::Error;
use crate::bounds::Budget;

/// Word's limit on a table's columns. Web pages write `colspan="100"` for "the whole row".
const MAX_COLUMN_SPAN: usize = 63;
/// A longer cell is given once, and [`CONTINUED`] stands in the other places that it covers.
const MAX_REPEATED_BYTES: usize = 200;
const CONTINUED: &str = "(merged)";
/// What a cell takes in a guest's memory, however short it is.
const CELL_COST_BYTES: usize = 12;

#[derive(Default)]
pub struct Grid {
    rows: Vec<Vec<String>>,
    /// By column: how many more rows a cell from above covers, and what stands for it there.
    above: Vec<(usize, String)>,
    /// The columns up to the last in which a cell starts.
    width: usize,
}

impl Grid {
    pub fn start_row(&mut self, budget: &mut Budget) -> Result<(), Error> {
        self.end_row(budget)?;
        self.rows.push(Vec::new());
        Ok(())
    }

    /// Ends the cells that span rows, as the end of a group of rows does in HTML.
    pub fn end_spans(&mut self, budget: &mut Budget) -> Result<(), Error> {
        self.end_row(budget)?;
        self.above.clear();
        Ok(())
    }

    /// Adds a cell at the next place that no cell from above covers.
    pub fn add(&mut self, text: String, columns: usize, rows: usize, budget: &mut Budget) -> Result<(), Error> {
        self.continue_spans(budget)?;
        let copy = if text.len() <= MAX_REPEATED_BYTES { text.clone() } else { CONTINUED.into() };
        let (first, mut text) = (self.column(), Some(text));
        self.width = self.width.max(first + 1);
        for column in first..first + columns.clamp(1, MAX_COLUMN_SPAN) {
            if rows > 1 {
                self.above.resize(self.above.len().max(column + 1), (0, String::new()));
                self.above[column] = (rows - 1, copy.clone());
            }
            budget.spend(if text.is_some() { 0 } else { copy.len() })?;
            self.push(text.take().unwrap_or_else(|| copy.clone()), budget)?;
        }
        Ok(())
    }

    /// Adds a cell that is merged with the one over it, as Word and RTF mark it.
    pub fn add_as_above(&mut self, columns: usize, budget: &mut Budget) -> Result<(), Error> {
        let above = self.rows.iter().nth_back(1).and_then(|row| row.get(self.column()));
        self.add_copy(above.map_or("", String::as_str).into(), columns, budget)
    }

    /// Adds a cell that is merged with the one before it.
    pub fn add_as_left(&mut self, columns: usize, budget: &mut Budget) -> Result<(), Error> {
        let left = self.rows.last().and_then(|row| row.last());
        self.add_copy(left.map_or("", String::as_str).into(), columns, budget)
    }

    fn add_copy(&mut self, text: String, columns: usize, budget: &mut Budget) -> Result<(), Error> {
        let text = if text.len() <= MAX_REPEATED_BYTES { text } else { CONTINUED.into() };
        budget.spend(text.len())?;
        self.add(text, columns, 1, budget)
    }

    pub fn finish(mut self, budget: &mut Budget) -> Result<Vec<Vec<String>>, Error> {
        self.end_row(budget)?;
        self.rows.iter_mut().for_each(|row| row.truncate(self.width));
        Ok(self.rows)
    }

    fn column(&self) -> usize {
        self.rows.last().map_or(0, Vec::len)
    }

    fn push(&mut self, text: String, budget: &mut Budget) -> Result<(), Error> {
        match self.rows.last_mut() {
            Some(row) => row.push(text),
            None => self.rows.push(vec![text]),
        }
        budget.spend(CELL_COST_BYTES)
    }

    fn continue_spans(&mut self, budget: &mut Budget) -> Result<(), Error> {
        let mut column = self.column();
        while let Some((rows_left @ 1.., text)) = self.above.get_mut(column) {
            *rows_left -= 1;
            let text = text.clone();
            budget.spend(text.len())?;
            self.push(text, budget)?;
            column += 1;
        }
        Ok(())
    }

    fn end_row(&mut self, budget: &mut Budget) -> Result<(), Error> {
        self.continue_spans(budget)?;
        while self.above.last().is_some_and(|(rows_left, _)| *rows_left == 0) {
            self.above.pop();
        }
        while self.column() < self.above.len() {
            self.push(String::new(), budget)?;
            self.continue_spans(budget)?;
        }
        Ok(())
    }
}

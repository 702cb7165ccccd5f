//! The rows of a CSV file or a sheet, whose cells belong to columns by their place.

use toolcrib_extract::data::{Row, Table};

use super::Result;
use super::builder::Builder;

/// For each place in a row, its column. A place with no name and no value has none.
pub struct Places {
    columns: Vec<Option<usize>>,
    count: usize,
}

impl Places {
    pub fn of(table: &Table, builder: &mut Builder) -> Result<Self> {
        let mut places = Self { columns: Vec::new(), count: 0 };
        table.columns.iter().try_for_each(|(_, place)| places.add(*place, builder).map(drop))?;
        Ok(places)
    }

    fn add(&mut self, place: usize, builder: &mut Builder) -> Result<usize> {
        self.count += 1;
        builder.widen(self.count)?;
        self.columns.resize(self.columns.len().max(place + 1), None);
        Ok(*self.columns[place].insert(self.count - 1))
    }

    /// Gives a row to the builder, and tells whether it was the first to have a value in some place.
    pub fn push(&mut self, row: &Row, builder: &mut Builder) -> Result<bool> {
        let count = self.count;
        for place in 0..row.cells.len() {
            let Some(cell) = row.cell(place) else { continue };
            let column = self.columns.get(place).copied().flatten().map_or_else(|| self.add(place, builder), Ok)?;
            builder.cell(column, cell);
        }
        builder.end_row().map(|()| self.count > count)
    }

    /// The name that `table` has for each column.
    pub fn names(&self, table: &Table) -> Vec<String> {
        let mut names = vec![String::new(); self.count];
        for (name, place) in &table.columns {
            if let Some(Some(column)) = self.columns.get(*place) {
                names[*column].clone_from(name);
            }
        }
        names
    }
}

//! One flow of paragraphs and tables: the body, a note, a header or a text box.

use std::collections::BTreeSet;

use crate::Error;
use crate::bounds::Budget;
use crate::markdown::{Blocks, Grid, Inline, Role};

/// Word allows 63 columns.
const MAX_CELLS: usize = 256;
/// Edges of cells that are closer than this, in twentieths of a point, are one edge.
const EDGE_TOLERANCE: i32 = 30;

#[derive(Clone, Copy, Default)]
pub struct CellShape {
    pub right: i32,
    pub continues_above: bool,
    pub continues_left: bool,
}

#[derive(Default)]
pub struct Story {
    pub line: Inline,
    /// The label of the list item being written.
    pub label: Option<String>,
    /// What follows the paragraph being written: its comments and text boxes.
    pub asides: Vec<String>,
    /// The shape of the next cell to be declared.
    pub shape: CellShape,
    shapes: Vec<CellShape>,
    cell: Option<Blocks>,
    cells: Vec<String>,
    rows: Vec<Vec<(String, CellShape)>>,
    blocks: Blocks,
}

impl Story {
    pub fn end_paragraph(
        &mut self,
        mut role: Role,
        depth: usize,
        in_table: bool,
        budget: &mut Budget,
    ) -> Result<(), Error> {
        role.item = self.label.take().map(|label| (depth, label));
        if !in_table {
            self.end_table(budget)?;
        }
        let blocks = if in_table { self.cell.get_or_insert_with(Blocks::one_line) } else { &mut self.blocks };
        blocks.paragraph(&role, &std::mem::take(&mut self.line).finish());
        self.asides.drain(..).for_each(|aside| blocks.block(&aside));
        Ok(())
    }

    pub fn start_row_shapes(&mut self) {
        (self.shapes, self.shape) = Default::default();
    }

    pub fn declare_cell(&mut self, right: i32) {
        let shape = CellShape { right, ..std::mem::take(&mut self.shape) };
        self.shapes.extend((self.shapes.len() < MAX_CELLS).then_some(shape));
    }

    pub fn end_cell(&mut self, budget: &mut Budget) -> Result<(), Error> {
        self.cells.push(self.cell.take().map(Blocks::finish).unwrap_or_default());
        budget.spend(size_of::<(String, CellShape)>())
    }

    pub fn end_row(&mut self) {
        let shapes = self.shapes.iter().copied().chain(std::iter::repeat(CellShape::default()));
        let row: Vec<_> = self.cells.drain(..).zip(shapes).collect();
        self.rows.extend(Some(row).filter(|row| !row.is_empty()));
    }

    /// A cell may span columns just by being wide, so the columns are known only when all the rows are.
    fn end_table(&mut self, budget: &mut Budget) -> Result<(), Error> {
        self.cells.extend(self.cell.take().map(Blocks::finish));
        self.end_row();
        if self.rows.is_empty() {
            return Ok(());
        }
        let edges: BTreeSet<_> = self.rows.iter().flatten().map(|(_, shape)| shape.right).collect();
        let mut edges = Vec::from_iter(edges.into_iter().filter(|edge| *edge > 0));
        edges.dedup_by(|edge, kept| *edge - *kept < EDGE_TOLERANCE);
        let mut grid = Grid::default();
        for row in self.rows.drain(..) {
            grid.start_row(budget)?;
            let mut column = 0;
            for (text, shape) in row {
                let columns = edges.partition_point(|edge| *edge <= shape.right).saturating_sub(column).max(1);
                column += columns;
                match text.is_empty() {
                    true if shape.continues_above => grid.add_as_above(columns, budget)?,
                    true if shape.continues_left => grid.add_as_left(columns, budget)?,
                    _ => grid.add(text, columns, 1, budget)?,
                }
            }
        }
        self.blocks.table(&grid.finish(budget)?);
        Ok(())
    }

    pub fn finish(mut self, budget: &mut Budget) -> Result<Blocks, Error> {
        self.end_paragraph(Role::default(), 0, false, budget)?;
        Ok(self.blocks)
    }
}

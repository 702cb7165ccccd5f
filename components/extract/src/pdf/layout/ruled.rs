//! Finds tables whose cells have lines around them. The lines show what gaps cannot: a cell that wraps, a merged cell,
//! and cells with almost no space between them.

use std::ops::Range;

use hayro_font::kurbo::Rect;

use super::rows::{self, Row};
use super::runs::Run;
use crate::Error;
use crate::bounds::Budget;
use crate::pdf::drawing::Drawing;

/// Lines this many points apart are one line, or a double one.
const SNAP: f64 = 3.0;
/// More are graph paper.
const MAX_COLUMNS: usize = 64;
const MAX_ROWS: usize = 300;
/// A box with more lines of text is part of the page's design.
const MAX_CELL_LINES: usize = 15;
/// A longer text is given only in the first cell that it covers.
const MAX_REPEATED_BYTES: usize = 200;

/// The lines of one table, in the coordinates of runs.
pub struct Grid {
    xs: Vec<f64>,
    ys: Vec<f64>,
    /// For each cell, row by row, the index of the first cell of those that it is merged with.
    owners: Vec<usize>,
}

/// The grids on a page, from top to bottom.
pub fn grids(drawing: &Drawing) -> Vec<Grid> {
    let flipped = drawing.borders.iter().map(|line| Rect::new(line.x0, -line.y1, line.x1, -line.y0));
    let (mut uprights, levels): (Vec<_>, Vec<_>) = flipped.partition(|line| line.height() > line.width());
    uprights.sort_by(|one, other| one.y0.total_cmp(&other.y0));
    let (mut grids, mut rest) = (Vec::new(), &uprights[..]);
    while let Some(first) = rest.first() {
        let (mut bounds, mut count) = (*first, 1);
        while let Some(next) = rest.get(count).filter(|next| next.y0 < bounds.y1 + SNAP) {
            (bounds, count) = (bounds.union(*next), count + 1);
        }
        let crossing = levels.iter().filter(|line| line.overlaps(bounds.inflate(0.0, SNAP)));
        grids.extend(Grid::new(&rest[..count], &crossing.copied().collect::<Vec<_>>()));
        rest = &rest[count..];
    }
    grids
}

fn snapped(places: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut places: Vec<_> = places.collect();
    places.sort_by(f64::total_cmp);
    places.dedup_by(|next, kept| *next - *kept < SNAP);
    places
}

/// The index of the last of `edges` that is not past `place`.
fn edge_at(edges: &[f64], place: f64) -> usize {
    edges.partition_point(|edge| *edge <= place).saturating_sub(1)
}

/// The cells between `edges` whose middles are from `start` to `end`.
fn covered(edges: &[f64], start: f64, end: f64) -> impl Iterator<Item = usize> {
    (0..edges.len() - 1).filter(move |at| (start..=end).contains(&edges[*at].midpoint(edges[at + 1])))
}

impl Grid {
    fn new(uprights: &[Rect], levels: &[Rect]) -> Option<Self> {
        let xs = snapped(uprights.iter().map(|line| line.center().x));
        let ys = snapped(levels.iter().map(|line| line.center().y));
        let (width, height) = (xs.len().checked_sub(1)?, ys.len().checked_sub(1)?);
        if !(2..=MAX_COLUMNS).contains(&width) || !(2..=MAX_ROWS).contains(&height) {
            return None;
        }
        let (mut has_left, mut has_top) = (vec![false; width * height], vec![false; width * height]);
        for line in uprights {
            let column = edge_at(&xs, line.center().x);
            covered(&ys, line.y0, line.y1).for_each(|row| has_left[row * width + column % width] = true);
        }
        for line in levels {
            let row = edge_at(&ys, line.center().y) % height;
            covered(&xs, line.x0, line.x1).for_each(|column| has_top[row * width + column] = true);
        }
        let mut owners = Vec::with_capacity(width * height);
        for at in 0..width * height {
            owners.push(match () {
                () if at % width > 0 && !has_left[at] => owners[at - 1],
                () if at >= width && !has_top[at] => owners[at - width],
                () => at,
            });
        }
        Some(Self { xs, ys, owners })
    }

    /// Which of `runs`, sorted from top to bottom, are level with the grid.
    pub fn beside(&self, runs: &[Run]) -> Range<usize> {
        let first_below = |y: f64| runs.partition_point(|run| run.y - 0.3 * run.size < y);
        let start = first_below(self.ys[0]);
        start..first_below(self.ys[self.ys.len() - 1]).max(start)
    }

    /// The text of each cell. None if the lines are not those of a table with a line around every cell.
    pub fn cells(
        &self,
        runs: &[Run],
        drawing: &Drawing,
        is_backwards: bool,
        budget: &mut Budget,
    ) -> Result<Option<Vec<Vec<String>>>, Error> {
        let (width, height) = (self.xs.len() - 1, self.ys.len() - 1);
        let mut contents = vec![Vec::new(); self.owners.len()];
        for run in runs {
            let column = edge_at(&self.xs, run.x0.midpoint(run.x1));
            if column == width || run.x1 < self.xs[0] {
                return Ok(None);
            }
            let row = edge_at(&self.ys, run.y - 0.3 * run.size).min(height - 1);
            contents[self.owners[row * width + column]].push(run.clone());
        }
        let boxes = self.owners.iter().enumerate().filter(|(at, owner)| at == *owner).count();
        let filled = contents.iter().filter(|runs| !runs.is_empty()).count();
        if filled < 3 || filled * 4 < boxes {
            return Ok(None);
        }
        let (mut texts, mut heights) = (Vec::new(), Vec::new());
        for runs in contents {
            let lines = rows::rows(runs, &drawing.links, is_backwards, budget)?;
            if holds_several_cells(&lines) {
                return Ok(None);
            }
            heights.push(lines.len());
            texts.push(lines.iter().map(Row::text).collect::<Vec<_>>().join(" "));
        }
        // Cells that wrap seldom all take the same number of lines. Rows with no lines between them do.
        if heights.chunks(width).any(|row| row[0] > 1 && row.iter().all(|lines| *lines == row[0])) {
            return Ok(None);
        }
        let text = |(at, owner): (usize, &usize)| match &texts[*owner] {
            long if at != *owner && long.len() > MAX_REPEATED_BYTES => "(merged)".into(),
            text => text.clone(),
        };
        let cells: Vec<_> = self.owners.iter().enumerate().map(text).collect();
        let mut rows: Vec<_> = cells.chunks(width).map(<[_]>::to_vec).collect();
        if is_backwards {
            rows.iter_mut().for_each(|row| row.reverse());
        }
        Ok(Some(rows))
    }
}

/// Statements often have no lines between their rows, or between some of their columns.
fn holds_several_cells(lines: &[Row]) -> bool {
    let is_figure = |line: &&Row| {
        let text = line.text();
        text.chars().filter(char::is_ascii_digit).count() > text.chars().filter(|it| it.is_alphabetic()).count()
    };
    lines.len() > MAX_CELL_LINES
        || lines.iter().filter(is_figure).count() > 1
        || lines.iter().filter(|line| line.cells.len() > 1).count() > 1
        || lines
            .iter()
            .filter(is_figure)
            .any(|line| line.cells.len() > 1 && line.cells.iter().all(|cell| cell.text.contains(char::is_numeric)))
}

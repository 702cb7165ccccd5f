//! Puts a page's glyphs in reading order. A PDF need not store words, lines, columns or tables.
//!
//! Glyphs join into `runs`. `ruled` takes out the tables that have borders, `columns` cuts the rest into regions that
//! are read one after the other, `rows` finds the lines of each, and `tables` the lines whose parts stand in columns.
//! Distances are in font sizes.

mod bidi;
mod columns;
mod hyphens;
mod rows;
mod ruled;
mod runs;
mod tables;

use unicode_normalization::UnicodeNormalization;

use super::drawing::Drawing;
use crate::Error;
use crate::bounds::Budget;
use crate::markdown::table;
use hyphens::Hyphens;
use rows::Row;

/// Kerning stays under a tenth, and the tightest word space is about a fifth.
const WORD_GAP: f64 = 0.14;
/// Wider than a space of any font, and narrower than the padding between two cells or columns.
const CELL_GAP: f64 = 0.8;
/// Lines of one paragraph are at most about one and a half apart.
const PARAGRAPH_GAP: f64 = 1.7;

enum Region {
    /// Lines, and whether they are read from the right.
    Lines(Vec<Row>, bool),
    Table(Vec<Vec<String>>),
}

fn regions(drawing: &Drawing) -> Result<Vec<Region>, Error> {
    let (mut regions, mut budget) = (Vec::new(), Budget::default());
    for (is_upright, mut runs) in runs::by_direction(drawing) {
        let is_backwards = bidi::is_mostly_backwards(runs.iter().map(|run| run.text.as_str()));
        runs.sort_by(|one, other| one.y.total_cmp(&other.y));
        let grids = if is_upright { ruled::grids(drawing) } else { Vec::new() };
        // Each table, with the text below it, from the last up.
        let mut pieces = Vec::new();
        for grid in grids.iter().rev() {
            let beside = grid.beside(&runs);
            if let Some(cells) = grid.cells(&runs[beside.clone()], drawing, is_backwards, &mut budget)? {
                pieces.push((Some(Region::Table(cells)), runs.split_off(beside.end)));
                runs.truncate(beside.start);
            }
        }
        for (table, runs) in [(None, runs)].into_iter().chain(pieces.into_iter().rev()) {
            regions.extend(table);
            for region in columns::regions(runs, is_backwards) {
                regions
                    .push(Region::Lines(rows::rows(region, &drawing.links, is_backwards, &mut budget)?, is_backwards));
            }
        }
    }
    Ok(regions)
}

pub fn text(drawing: &Drawing) -> Result<String, Error> {
    let regions = regions(drawing)?;
    let hyphens = Hyphens::new(
        regions.iter().flat_map(|region| if let Region::Lines(rows, _) = region { &rows[..] } else { &[] }),
    );
    let mut text = String::new();
    for region in &regions {
        let (rows, is_backwards) = match region {
            Region::Lines(rows, is_backwards) => (rows, is_backwards),
            Region::Table(cells) => {
                add_table(&mut text, cells);
                continue;
            }
        };
        let mut index = 0;
        while index < rows.len() {
            let is_continued = index > 0 && !starts_paragraph(&rows[index - 1], &rows[index]);
            let (count, grid) = tables::find(&rows[index..], *is_backwards);
            match grid {
                Some(grid) => add_table(&mut text, &grid),
                None => add_lines(&mut text, &rows[index..index + count], is_continued, &hyphens),
            }
            crate::bounds::check_text(text.len())?;
            index += count;
        }
    }
    for comment in &drawing.comments {
        end_paragraph(&mut text);
        text.push_str(comment);
    }
    let text = text.trim_end();
    Ok(if unicode_normalization::is_nfc(text) { text.into() } else { text.nfc().collect() })
}

fn starts_paragraph(above: &Row, row: &Row) -> bool {
    row.y - above.y > PARAGRAPH_GAP * row.size.max(above.size)
}

fn add_lines(text: &mut String, rows: &[Row], first_is_continued: bool, hyphens: &Hyphens) {
    for (index, row) in rows.iter().enumerate() {
        let line = row.text();
        let is_continued = if index == 0 { first_is_continued } else { !starts_paragraph(&rows[index - 1], row) };
        if !is_continued {
            end_paragraph(text);
        } else if !text.ends_with('\n') && !hyphens.join(text, &line) {
            text.push('\n');
        }
        text.push_str(&line);
    }
}

fn add_table(text: &mut String, cells: &[Vec<String>]) {
    end_paragraph(text);
    text.push_str(&table::lines(cells).join("\n"));
    end_paragraph(text);
}

fn end_paragraph(text: &mut String) {
    if !text.is_empty() && !text.ends_with("\n\n") {
        text.push_str("\n\n");
    }
}

//! Gathers runs into lines by their position, and marks what is raised, lowered, struck out or linked.

use hayro_font::kurbo::Rect;

use super::runs::Run;
use super::{CELL_GAP, WORD_GAP, bidi};
use crate::Error;
use crate::bounds::Budget;
use crate::markdown::{Inline, Script, Style};

/// Superscripts rise by less than this.
const LINE_GAP: f64 = 0.6;

/// A stretch of a line, with a wide gap on each side.
pub struct Cell {
    pub text: String,
    pub x0: f64,
    pub x1: f64,
}

pub struct Row {
    /// From left to right.
    pub cells: Vec<Cell>,
    pub y: f64,
    pub size: f64,
    is_backwards: bool,
}

impl Row {
    pub fn text(&self) -> String {
        let mut cells: Vec<_> = self.cells.iter().map(|cell| cell.text.as_str()).collect();
        if self.is_backwards {
            cells.reverse();
        }
        cells.join(" ")
    }
}

/// The lines of `runs`, which are sorted from top to bottom.
pub fn rows(
    runs: Vec<Run>,
    links: &[(Rect, String)],
    page_is_backwards: bool,
    budget: &mut Budget,
) -> Result<Vec<Row>, Error> {
    // Each line, with the index of the run whose baseline is the line's.
    let mut lines: Vec<(usize, Vec<Run>)> = Vec::new();
    for run in runs {
        match lines.last_mut() {
            Some((main, line)) if shares_line(&line[*main], &run) => {
                let weight = |run: &Run| (!run.kind.in_field, (run.size * 2.0) as u32, run.text.len());
                if weight(&run) > weight(&line[*main]) {
                    *main = line.len();
                }
                line.push(run);
            }
            _ => lines.push((0, vec![run])),
        }
    }
    let row =
        |(main, line): (usize, Vec<Run>)| row(line[main].y, line[main].size, line, links, page_is_backwards, budget);
    lines.into_iter().map(row).collect()
}

fn shares_line(main: &Run, run: &Run) -> bool {
    // The second bound keeps a large letter from gathering the lines beside it.
    run.y - main.y <= (LINE_GAP * main.size.max(run.size)).min(main.size.min(run.size))
}

fn row(
    y: f64,
    size: f64,
    mut runs: Vec<Run>,
    links: &[(Rect, String)],
    page_is_backwards: bool,
    budget: &mut Budget,
) -> Result<Row, Error> {
    runs.sort_by(|one, other| one.x0.total_cmp(&other.x0));
    // Some writers make bold text, or a shadow, by printing twice.
    runs.dedup_by(|run, first| {
        let is_near = (run.x0 - first.x0).abs().max((run.y - first.y).abs()) < 0.1 * run.size;
        is_near && run.text == first.text && run.x1 > run.x0
    });
    let texts = runs.iter().map(|run| run.text.as_str());
    let has_backwards = texts.clone().any(bidi::has_backwards);
    let is_backwards = has_backwards && (page_is_backwards || bidi::is_mostly_backwards(texts));

    let (mut cells, mut start, mut reach) = (Vec::new(), 0, f64::MIN);
    for (index, run) in runs.iter().enumerate() {
        reach = reach.max(run.x1);
        if runs.get(index + 1).is_none_or(|next| next.x0 - reach >= CELL_GAP * run.size.max(next.size)) {
            let text = cell_text(&runs[start..=index], links, has_backwards.then_some(is_backwards), budget)?;
            cells.push(Cell { text, x0: runs[start].x0, x1: reach });
            start = index + 1;
        }
    }
    // A list item is not a row of a table.
    if let [label, item] = &mut cells[..]
        && is_list_label(&label.text)
    {
        (label.text, label.x1) = (format!("{} {}", label.text, item.text), item.x1);
        cells.pop();
    }
    Ok(Row { cells, y, size, is_backwards })
}

fn is_list_label(text: &str) -> bool {
    let is_count = |part: &str| part.len() <= 2 || (part.len() <= 4 && part.chars().all(|it| "ivx".contains(it)));
    match text.strip_suffix(['.', ')', ']']) {
        Some(count) => count.trim_start_matches(['(', '[']).split('.').all(is_count),
        None => text.parse::<char>().is_ok_and(|bullet| !bullet.is_alphanumeric() || bullet == 'o'),
    }
}

/// `direction` is none for a line with no Hebrew or Arabic, and else says whether it is read from the right.
fn cell_text(
    runs: &[Run],
    links: &[(Rect, String)],
    direction: Option<bool>,
    budget: &mut Budget,
) -> Result<String, Error> {
    let mut pieces: Vec<(Style, String)> = Vec::new();
    // A footnote opens with its raised number.
    let mut base = runs.get(1).filter(|second| second.size * 0.85 > runs[0].size).unwrap_or(&runs[0]);
    let mut reach = runs[0].x0;
    for (index, run) in runs.iter().enumerate() {
        let before = &runs[index.saturating_sub(1)];
        let gap = (run.x0 - reach) / run.size.max(before.size);
        let script = script(run, base, gap);
        if script == Script::Normal {
            base = run;
        }
        let overlaps = run.x0 < before.x1 - 0.5 * run.size && script == Script::Normal;
        let is_apart = gap > WORD_GAP
            || (run.follows_space && run.order > before.order)
            || overlaps
            || run.kind.in_field
            || before.kind.in_field;
        if let Some((_, text)) = pieces.last_mut().filter(|_| is_apart) {
            text.push(' ');
        }
        let link = run.kind.link.and_then(|index| Style::link_to(&links[index].1));
        let style = Style { script, is_struck: run.kind.is_struck, link, ..Style::default() };
        match pieces.last_mut() {
            Some((last, text)) if *last == style => text.push_str(&run.text),
            _ => pieces.push((style, run.text.clone())),
        }
        reach = reach.max(run.x1);
    }
    if let Some(is_backwards) = direction {
        pieces.iter_mut().for_each(|(_, text)| *text = bidi::reading_order(text, is_backwards));
        if is_backwards {
            pieces.reverse();
        }
    }
    let mut line = Inline::default();
    pieces.iter().try_for_each(|(style, text)| line.add(text, style, budget))?;
    Ok(line.finish())
}

fn script(run: &Run, base: &Run, gap: f64) -> Script {
    let (rise, scale) = ((base.y - run.y) / base.size, run.size / base.size);
    // Words of an OCR layer wander up and down, but they have spaces between them.
    let least = match scale {
        _ if run.kind.in_field || base.kind.in_field => return Script::Normal,
        ..0.87 if gap < WORD_GAP || scale < 0.75 => 0.08,
        ..1.05 if gap < WORD_GAP => 0.2,
        _ => return Script::Normal,
    };
    match rise {
        _ if rise > f64::max(least, 0.15) => Script::Raised,
        _ if rise < -least => Script::Lowered,
        _ => Script::Normal,
    }
}

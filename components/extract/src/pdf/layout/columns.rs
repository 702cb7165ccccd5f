//! Finds text that is set in columns, each of which is read to its end before the next.
//!
//! The columns of a table have a gap between them too, but are read across. The two are told apart by what the
//! lines look like, and by the order in which they were drawn.

use std::collections::BTreeMap;

use super::runs::Run;

/// Each cut takes off one column, or the text above and below some columns.
const MAX_CUTS: usize = 8;
/// How many of the commonest left edges are tried as the start of a column.
const MAX_CANDIDATES: usize = 6;
/// A line of running text has at least this many bytes; most cells of tables have fewer.
const MIN_PROSE_BYTES: usize = 18;
/// Columns of short entries, as in an index, are recognised from this many lines on.
const MIN_LIST_LINES: usize = 25;

/// Parts of the page, in reading order. `runs` and each part are sorted from top to bottom.
pub fn regions(mut runs: Vec<Run>, is_backwards: bool) -> Vec<Vec<Run>> {
    // Columns of Hebrew or Arabic are read from the right, so they are cut as their mirror image.
    let mirror = |run: &mut Run| {
        if is_backwards {
            (run.x0, run.x1) = (-run.x1, -run.x0);
        }
    };
    runs.iter_mut().for_each(mirror);
    let mut regions = Vec::new();
    cut(runs, MAX_CUTS, &mut regions);
    regions.iter_mut().flatten().for_each(mirror);
    regions
}

fn cut(mut runs: Vec<Run>, cuts_left: usize, regions: &mut Vec<Vec<Run>>) {
    let stretches = |edge| Some((edge, stretches_in_columns(&runs, edge))).filter(|(_, found)| !found.is_empty());
    let found = if cuts_left == 0 { None } else { left_edges(&runs).into_iter().find_map(stretches) };
    let Some((edge, stretches)) = found else {
        return regions.extend(Some(runs).filter(|runs| !runs.is_empty()));
    };
    let mut pieces = Vec::new();
    for stretch in stretches.into_iter().rev() {
        pieces.push(runs.split_off(stretch.end));
        let (left, right) = runs.split_off(stretch.start).into_iter().partition(|run| is_left(run, edge));
        pieces.extend([right, left]);
    }
    pieces.push(runs);
    pieces.into_iter().rev().for_each(|piece| cut(piece, cuts_left - 1, regions));
}

fn is_left(run: &Run, edge: f64) -> bool {
    run.x0 < edge - 0.3 * run.size
}

/// Where several runs start, to the point, commonest first.
fn left_edges(runs: &[Run]) -> Vec<f64> {
    let mut counts = BTreeMap::<i64, (usize, usize)>::new();
    for run in runs {
        let (count, bytes) = counts.entry(run.x0.floor() as i64).or_default();
        (*count, *bytes) = (*count + 1, *bytes + run.text.len());
    }
    counts.pop_first();
    let mut edges: Vec<_> = counts.into_iter().filter(|(_, (count, _))| *count > 1).collect();
    edges.sort_by_key(|(_, (_, bytes))| std::cmp::Reverse(*bytes));
    edges.into_iter().take(MAX_CANDIDATES).map(|(edge, _)| edge as f64).collect()
}

/// The stretches of `runs` that are two columns, with a gap just before `edge`.
fn stretches_in_columns(runs: &[Run], edge: f64) -> Vec<std::ops::Range<usize>> {
    let crosses = |run: &Run| is_left(run, edge) && run.x1 > edge - 0.5 * run.size;
    let (mut stretches, mut start, mut end) = (Vec::new(), 0, 0);
    let mut close = |start: usize, end: usize| {
        let inner = without_margins(&runs[start..end]);
        let stretch = start + inner.start..start + inner.end;
        if are_columns(&runs[stretch.clone()], edge) {
            stretches.push(stretch);
        }
    };
    for line in runs.chunk_by(on_one_line) {
        if line.iter().any(crosses) {
            close(start, end);
            start = end + line.len();
        }
        end += line.len();
    }
    close(start, end);
    stretches
}

fn on_one_line(one: &Run, next: &Run) -> bool {
    next.y - one.y < 0.2 * one.size.min(next.size)
}

/// Leaves out a running head and a footer, which stand apart and belong to neither column.
fn without_margins(runs: &[Run]) -> std::ops::Range<usize> {
    let lines: Vec<_> = runs.chunk_by(on_one_line).collect();
    let stands_apart = |above: &[Run], below: &[Run]| below[0].y - above[0].y > 2.5 * above[0].size.max(below[0].size);
    match lines[..] {
        [head, second, _, .., last, foot] => {
            let start = if stands_apart(head, second) { head.len() } else { 0 };
            start..runs.len() - if stands_apart(last, foot) { foot.len() } else { 0 }
        }
        _ => 0..runs.len(),
    }
}

/// One side's part of a line.
struct Line {
    y: f64,
    size: f64,
    bytes: usize,
    /// It has no gap as wide as that between two cells.
    is_unbroken: bool,
    has_letters: bool,
    starts_small: bool,
}

fn lines(side: &[&Run]) -> Vec<Line> {
    let describe = |runs: &[&Run]| {
        let mut runs = runs.to_vec();
        runs.sort_by(|one, other| one.x0.total_cmp(&other.x0));
        Line {
            y: runs[0].y,
            size: runs[0].size,
            bytes: runs.iter().map(|run| run.text.len()).sum(),
            is_unbroken: runs.windows(2).all(|pair| pair[1].x0 - pair[0].x1 < 1.5 * pair[0].size),
            has_letters: runs[0].text.contains(char::is_alphabetic),
            starts_small: runs[0].text.starts_with(char::is_lowercase),
        }
    };
    side.chunk_by(|one, next| next.y - one.y < 0.5 * one.size.max(next.size)).map(describe).collect()
}

fn are_columns(runs: &[Run], edge: f64) -> bool {
    // A field's value belongs beside its label, though all values are drawn last.
    let (left, right): (Vec<_>, Vec<_>) =
        runs.iter().filter(|run| !run.kind.in_field).partition(|run| is_left(run, edge));
    if left.len() < 2 || right.len() < 2 {
        return false;
    }
    let mut sides: Vec<_> = left.iter().map(|run| (run.order, true)).collect();
    sides.extend(right.iter().map(|run| (run.order, false)));
    sides.sort_unstable();
    let switches = sides.windows(2).filter(|pair| pair[0].1 != pair[1].1).count();
    let (left, right) = (lines(&left), lines(&right));
    let fewest = left.len().min(right.len());
    let most = |side: &[Line], test: fn(&Line) -> bool| side.iter().filter(|line| test(line)).count() * 2 >= side.len();
    let both = |test| most(&left, test) && most(&right, test);
    let is_prose = both(|line| line.bytes >= MIN_PROSE_BYTES && line.has_letters);

    // Indented lines are above or below the others, and not beside them.
    if fewest < 2 || left[0].y.max(right[0].y) >= left[left.len() - 1].y.min(right[right.len() - 1].y) {
        return false;
    }
    if switches > 1 + fewest / 5 {
        // Drawn across, as tables are. In columns, sentences still run on from line to line.
        return fewest >= 3 && switches >= fewest * 3 / 2 && is_prose && both(|line| line.starts_small);
    }
    let is_level = |line: &&Line| {
        let nearest = left.get(left.partition_point(|other| other.y < line.y - 0.3 * line.size));
        nearest.is_some_and(|other| other.y < line.y + 0.3 * line.size)
    };
    let rows_line_up = right.iter().filter(is_level).count() * 2 > fewest;
    is_prose || !rows_line_up || (fewest >= MIN_LIST_LINES && both(|line| line.has_letters && line.is_unbroken))
}

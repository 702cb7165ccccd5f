//! Joins glyphs that are drawn one after the other along a baseline.

use hayro_font::kurbo::{Rect, Vec2};

use super::{CELL_GAP, WORD_GAP, bidi};
use crate::markdown::bracketed;
use crate::pdf::drawing::{Drawing, Glyph};

/// Letter spacing up to this is style. Some writers use more of it in place of a space.
const MAX_TRACKING: f64 = 0.2;
/// Each side of a stacked fraction that is recognised has at most this many bytes.
const MAX_FRACTION_BYTES: usize = 24;
/// Rules at the height of a glyph that are tested against it. More are hatching or a chart.
const MAX_NEARBY_RULES: usize = 64;

/// Text on one baseline, turned so that x runs along it and y down the page.
#[derive(Clone)]
pub struct Run {
    /// From left to right as it is seen, in any script.
    pub text: String,
    pub x0: f64,
    pub x1: f64,
    pub y: f64,
    pub size: f64,
    /// Its place in the order of drawing.
    pub order: usize,
    pub follows_space: bool,
    pub kind: Kind,
}

/// What all the glyphs of a run share.
#[derive(Clone, Copy, PartialEq)]
pub struct Kind {
    pub is_struck: bool,
    /// An index of the page's links.
    pub link: Option<usize>,
    pub in_field: bool,
    /// A line of underscores to write on, over which a value may be drawn.
    is_blank: bool,
}

/// The runs of each direction in which text is written, starting with the direction that has most. Each
/// comes with whether it is upright.
pub fn by_direction(drawing: &Drawing) -> Vec<(bool, Vec<Run>)> {
    let mut rules = drawing.rules.clone();
    rules.sort_by(|one, other| one.center().y.total_cmp(&other.center().y));
    let mut uprights: Vec<_> = drawing.borders.iter().filter(|line| line.height() > line.width()).copied().collect();
    uprights.sort_by(|one, other| one.center().x.total_cmp(&other.center().x));
    let mut groups: Vec<(Vec2, Vec<Run>)> = Vec::new();
    let (mut previous, mut follows_space): (Option<(usize, &Glyph)>, _) = (None, false);
    for (order, glyph) in drawing.glyphs.iter().enumerate() {
        let text = drawing.text_of(glyph);
        if text.trim_ascii().is_empty() {
            follows_space |= !text.is_empty();
            continue;
        }
        // Within some ten degrees, since the lines of a scan are not quite parallel.
        let found = groups.iter().position(|(direction, _)| direction.dot(glyph.direction) > 0.98);
        let group = found.unwrap_or_else(|| {
            groups.push((glyph.direction, Vec::new()));
            groups.len() - 1
        });
        let (direction, runs) = &mut groups[group];
        let (x0, y) = (glyph.start.to_vec2().dot(*direction), -glyph.start.to_vec2().dot(direction.turn_90()));
        let kind = Kind {
            is_struck: is_struck(glyph, &rules),
            link: drawing.links.iter().position(|(area, _)| area.contains(glyph.centre())),
            in_field: glyph.in_field,
            is_blank: text == "_",
        };
        let before = previous.replace((group, glyph)).filter(|(before, _)| *before == group).map(|(_, glyph)| glyph);
        let follows_space = std::mem::take(&mut follows_space);
        if let (Some(before), Some(run)) = (before, runs.last_mut()) {
            let size = glyph.size.max(before.size);
            let step = glyph.start - before.start;
            let (gap, rise) = (step.dot(before.direction) - before.width, step.cross(before.direction).abs());
            if rise < 0.5 * size && merges(run, text, before, glyph) {
                run.x1 = run.x1.max(x0 + glyph.width);
                continue;
            }
            let is_level = rise < 0.08 * size && (glyph.size - before.size).abs() < 0.1 * size;
            // A glyph that ends where the last began is the next of a line drawn from right to left.
            let is_onward = gap > -0.5 * size && step.dot(before.direction) > -0.1 * size;
            let is_divided = gap > WORD_GAP * size && is_divided(before, glyph, &uprights);
            if is_level && is_onward && !is_divided && gap < CELL_GAP * size && kind == run.kind {
                if follows_space || gap - before.tracking.clamp(0.0, MAX_TRACKING * size) > WORD_GAP * size {
                    run.text.push(' ');
                }
                bidi::push_as_seen(&mut run.text, text);
                run.x1 = run.x1.max(x0 + glyph.width);
                continue;
            }
            lower_initial(run, x0, y, glyph.size);
        }
        let mut run =
            Run { text: String::new(), x0, x1: x0 + glyph.width, y, size: glyph.size, order, follows_space, kind };
        bidi::push_as_seen(&mut run.text, text);
        runs.push(run);
    }
    let is_upright = |direction: Vec2| direction.x > 0.98;
    let with_fractions =
        |(direction, runs)| if is_upright(direction) { (true, join_fractions(runs, &rules)) } else { (false, runs) };
    let mut groups: Vec<_> = groups.into_iter().map(with_fractions).collect();
    groups.sort_by_cached_key(|(_, runs)| std::cmp::Reverse(runs.iter().map(|run| run.text.len()).sum::<usize>()));
    groups
}

/// The rules whose height on the page is between `low` and `high`.
fn rules_between(rules: &[Rect], low: f64, high: f64) -> impl Iterator<Item = &Rect> {
    let above = &rules[rules.partition_point(|rule| rule.center().y < low)..];
    above.iter().take(MAX_NEARBY_RULES).take_while(move |rule| rule.center().y <= high)
}

/// Whether one of `uprights`, which are sorted from left to right, stands between two glyphs.
fn is_divided(before: &Glyph, glyph: &Glyph, uprights: &[Rect]) -> bool {
    let after = &uprights[uprights.partition_point(|line| line.center().x < before.start.x + before.width)..];
    let mut between = after.iter().take(4 * MAX_NEARBY_RULES).take_while(|line| line.center().x <= glyph.start.x);
    glyph.direction.x > 0.98 && between.any(|line| (line.y0..line.y1).contains(&glyph.centre().y))
}

fn is_struck(glyph: &Glyph, rules: &[Rect]) -> bool {
    if rules.is_empty() || glyph.direction.x < 0.98 || glyph.in_field {
        return false;
    }
    let (middle, baseline) = (glyph.start.x + glyph.width / 2.0, glyph.start.y);
    // Larger letters are a watermark, which the rules of the page cross by chance.
    glyph.size < 40.0
        && rules_between(rules, baseline + 0.18 * glyph.size, baseline + 0.48 * glyph.size)
            .any(|rule| rule.x0 < middle && middle < rule.x1)
}

/// Handles a glyph drawn over the one before: TeX's accents, and bold made by printing twice.
fn merges(run: &mut Run, text: &str, before: &Glyph, glyph: &Glyph) -> bool {
    let apart = ((glyph.start - before.start).dot(glyph.direction) + (glyph.width - before.width) / 2.0).abs();
    if apart >= before.width * 0.4 {
        return false;
    }
    let (Some(last), Ok(letter)) = (run.text.chars().next_back(), text.parse::<char>()) else { return false };
    match (combining(last), combining(letter)) {
        (Some(accent), None) if letter.is_alphabetic() => {
            run.text.pop();
            run.text.extend([if letter == 'ı' { 'i' } else { letter }, accent]);
        }
        (None, Some(accent)) if last.is_alphabetic() => run.text.push(accent),
        _ => return letter == last && (glyph.start - before.start).hypot() < before.width * 0.2,
    }
    true
}

fn combining(accent: char) -> Option<char> {
    const SPACING: &str = "`´ˆ˜¯˘˙¨˚˝ˇ¸˛";
    const COMBINING: &str =
        "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30A}\u{30B}\u{30C}\u{327}\u{328}";
    SPACING.chars().zip(COMBINING.chars()).find(|(spacing, _)| *spacing == accent).map(|(_, mark)| mark)
}

/// A drop capital stands on the second or third line, but belongs to the first, which starts at `x` and `y`.
fn lower_initial(run: &mut Run, x: f64, y: f64, size: f64) {
    let is_beside = (x - run.x1).abs() < size && (size..run.size).contains(&(run.y - y));
    if run.size > 2.0 * size && is_beside && run.text.parse::<char>().is_ok_and(char::is_uppercase) {
        (run.y, run.size, run.x1) = (y, size, x);
    }
}

/// Makes `1/2` of a run over a bar over a run.
fn join_fractions(runs: Vec<Run>, rules: &[Rect]) -> Vec<Run> {
    let mut joined: Vec<Run> = Vec::with_capacity(runs.len());
    let mut runs = runs.into_iter().peekable();
    while let Some(below) = runs.next() {
        let neighbours = [joined.len().checked_sub(2).map(|index| &joined[index]), runs.peek()];
        let line = joined.last().and_then(|above| fraction_line(above, &below, neighbours, rules));
        match (line, joined.last_mut()) {
            (Some((y, size)), Some(above)) => {
                // The space keeps a whole number before the fraction apart from it.
                above.text = format!("{}/{}", bracketed(&above.text), bracketed(&below.text));
                (above.x0, above.x1) = (above.x0.min(below.x0), above.x1.max(below.x1));
                (above.y, above.size, above.follows_space, above.kind.is_struck) = (y, size, true, false);
            }
            _ => joined.push(below),
        }
    }
    joined
}

/// The baseline and size of the text in which two runs are a fraction. A total under a column's rule has no such text.
fn fraction_line(above: &Run, below: &Run, neighbours: [Option<&Run>; 2], rules: &[Rect]) -> Option<(f64, f64)> {
    let (x0, x1, size) = (above.x0.min(below.x0), above.x1.max(below.x1), above.size);
    let is_stacked = (0.5 * size..2.0 * size).contains(&(below.y - above.y))
        && ((above.x0 + above.x1) - (below.x0 + below.x1)).abs() < 0.5 * size;
    if !is_stacked || above.text.len().max(below.text.len()) > MAX_FRACTION_BYTES {
        return None;
    }
    rules_between(rules, -below.y, -above.y).find(|bar| (bar.x0 - x0).abs().max((bar.x1 - x1).abs()) < 0.5 * size)?;
    let is_beside = |run: &&Run| (x0 - run.x1).abs().min((run.x0 - x1).abs()) < 1.5 * run.size;
    let is_between = |run: &&Run| run.y > above.y + 0.1 * size && run.y < below.y - 0.1 * size;
    neighbours.into_iter().flatten().filter(is_beside).find(is_between).map(|run| (run.y, run.size))
}

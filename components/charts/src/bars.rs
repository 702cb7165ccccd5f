//! Bar charts: side by side or stacked, upright or horizontal.

use toolcrib_sdk::{Result, fail};

use crate::axes::{Axis, Plot, TICK_SPACING};
use crate::canvas::{AXIS, Area, Canvas, Type};
use crate::categories::Categories;
use crate::chart::Chart;
use crate::scale::{Scale, all_whole, extent};
use crate::{font, heading, numbers};

/// The widest picture has a pixel for each.
const MAX_CATEGORIES: usize = 2_000;
/// More rows than this make a picture so tall that model APIs shrink it past reading.
const MAX_AUTOMATIC_ROWS: usize = 60;
/// A few bars should not become slabs.
const MAX_THICKNESS: f32 = 110.0;
const FIGURE: Type = Type { size: 13.0, ..Type::LABEL };

/// One bar, or one part of a stack.
#[derive(Debug, PartialEq)]
struct Bar {
    category: usize,
    series: usize,
    from: f64,
    to: f64,
}

pub fn draw(chart: &Chart) -> Result<Canvas> {
    let categories = Categories::even(chart.labels_or_numbers());
    let count = categories.len();
    if count > MAX_CATEGORIES {
        fail!(
            "{count} bars are too many; the limit is {MAX_CATEGORIES}. Use \"line\" or \"histogram\", or group them."
        );
    }
    let (width, mut height) = chart.size();
    let rows = chart.height.map_or(MAX_AUTOMATIC_ROWS, |height| (height as usize).saturating_sub(150) / 16);
    let horizontal =
        chart.horizontal.unwrap_or_else(|| count <= rows && categories.read_better_sideways(width as f32 - 150.0));
    let abreast = if chart.stacked { 1 } else { chart.series.len() };
    if horizontal && chart.height.is_none() {
        height = (160 + count * (12 + 10 * abreast)).clamp(height as usize, 1500) as u32;
    }

    let (mut canvas, area) = heading::start(chart, (width, height));
    let bars = bars(chart, count);
    let ticks = if horizontal { area.width() * 0.7 / TICK_SPACING.0 } else { area.height() / TICK_SPACING.1 };
    let scale = scale(chart, &bars, ticks, if horizontal { 0.15 } else { 0.06 });
    let (labels, values) = ((Axis::Labels(&categories), &*chart.x_label), (Axis::Numbers(&scale), &*chart.y_label));
    let (bottom, left) = if horizontal { (values, labels) } else { (labels, values) };
    let plot = Plot::draw(&mut canvas, area, bottom, left);

    let length = if horizontal { plot.0.height() } else { plot.0.width() };
    let at = |along: f32, value: f64| match horizontal {
        true => plot.at(scale.fraction(value), 1.0 - along / length),
        false => plot.at(along / length, scale.fraction(value)),
    };
    let slot = length / count as f32;
    let thickness = (slot * if slot < 4.0 { 1.0 } else { 0.76 } / abreast as f32).min(MAX_THICKNESS);
    let gap = if abreast > 1 && thickness > 8.0 { 1.0 } else { 0.0 };
    let middle = |bar: &Bar| {
        let offset = (bar.series % abreast) as f32 - (abreast - 1) as f32 / 2.0;
        categories.places[bar.category] * length + offset * thickness
    };
    for bar in bars.iter().filter(|bar| bar.from != bar.to) {
        let half = thickness / 2.0 - gap;
        let shape = Area::between(at(middle(bar) - half, bar.from), at(middle(bar) + half, bar.to));
        canvas.rectangle(shape, chart.colour(bar.series, bar.category));
    }
    canvas.rectangle(Area::between(at(0.0, 0.0), at(length, 0.0)), AXIS);
    let slivers = chart.values().filter(|value| scale.fraction(*value) < 0.002).count();
    if slivers * 2 > bars.len() && !chart.stacked && chart.values().all(|value| value > 0.0) {
        canvas.note("Most bars are too short to see; `log_scale` would show them.".into());
    }

    let room = if abreast == 1 { slot - 4.0 } else { thickness };
    let figures: Vec<_> = ends(&bars, chart.stacked).map(|bar| (bar, numbers::brief(bar.to))).collect();
    let size = |text: &str| if horizontal { FIGURE.size - 1.0 } else { font::width(text, FIGURE.size) };
    if figures.iter().all(|(_, text)| size(text) <= room) {
        for (bar, text) in figures {
            let ((x, y), outwards) = (at(middle(bar), bar.to), if bar.to < 0.0 { -1.0 } else { 1.0 });
            match horizontal {
                true => {
                    canvas.text(&text, (x + 6.0 * outwards, y), if bar.to < 0.0 { FIGURE.ending() } else { FIGURE })
                }
                false => canvas.text(&text, (x, y - 10.0 * outwards), FIGURE.centred()),
            }
        }
    }
    Ok(canvas)
}

/// Stacks grow from zero, positive values one way and negative values the other.
fn bars(chart: &Chart, categories: usize) -> Vec<Bar> {
    let mut stacks = vec![[0.0; 2]; categories];
    let mut bars = Vec::new();
    for (series, data) in chart.series.iter().enumerate() {
        for (category, value) in data.values.iter().enumerate() {
            let Some(value) = *value else { continue };
            let stack = &mut stacks[category][usize::from(value < 0.0)];
            bars.push(Bar { category, series, from: *stack, to: *stack + value });
            if chart.stacked {
                *stack += value;
            }
        }
    }
    bars
}

/// The bars that have a free end to write a figure at.
fn ends(bars: &[Bar], stacked: bool) -> impl Iterator<Item = &Bar> {
    let mut seen = std::collections::BTreeSet::new();
    bars.iter().rev().filter(move |bar| !stacked || seen.insert((bar.category, bar.to < 0.0)))
}

/// A scale that includes zero, with a share of its range as `headroom` for the figures.
fn scale(chart: &Chart, bars: &[Bar], ticks: f32, headroom: f64) -> Scale {
    let ends = bars.iter().map(|bar| bar.to);
    if chart.log_scale {
        let (low, high) = extent(ends);
        return Scale::logarithmic((low, high * 10f64.powf(((high.log10() - low.log10()) * headroom).min(6.0))), ticks);
    }
    let (low, high) = extent(ends.chain([0.0]));
    let pad = |end: f64| if end == 0.0 { 0.0 } else { end + (high - low) * headroom * end.signum() };
    Scale::exact((pad(low), pad(high)), ticks, all_whole(chart.values()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chart::Series;

    #[test]
    fn negative_values_stack_downwards_and_each_stack_has_one_total() {
        let series = [3.0, -2.0, 4.0, -1.0].map(|value| Series { values: vec![Some(value)], ..Series::default() });
        let bars = bars(&Chart { series: series.into(), stacked: true, ..Chart::default() }, 1);
        let spans: Vec<_> = bars.iter().map(|bar| (bar.from, bar.to)).collect();
        assert_eq!(spans, [(0.0, 3.0), (0.0, -2.0), (3.0, 7.0), (-2.0, -3.0)]);
        assert_eq!(ends(&bars, true).map(|bar| bar.to).collect::<Vec<_>>(), [-3.0, 7.0]);
    }
}

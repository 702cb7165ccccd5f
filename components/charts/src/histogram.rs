//! Histograms. Several series share their bins, and overlap.

use crate::axes::{Axis, Plot, TICK_SPACING};
use crate::canvas::{self, Area, Canvas};
use crate::chart::Chart;
use crate::heading;
use crate::scale::{Scale, all_whole, extent, round_step, widened};

/// More bins than this show noise rather than shape.
const MAX_AUTOMATIC_BINS: f64 = 50.0;

#[derive(Debug, PartialEq)]
struct Bins {
    start: f64,
    width: f64,
    count: usize,
}

impl Bins {
    fn choose(values: impl Iterator<Item = f64> + Clone, count: Option<u32>) -> Self {
        let range = extent(values.clone());
        let (low, high) = widened(range);
        if let Some(count) = count {
            return Self { start: low, width: (high - low) / f64::from(count), count: count as usize };
        }
        // Rice's rule.
        let wanted = (2.0 * (values.clone().count() as f64).cbrt()).clamp(5.0, MAX_AUTOMATIC_BINS);
        let width = round_step((high - low) / wanted);
        if all_whole(values) && range.1.abs() < 1e12 && (width <= 1.0 || range.1 - range.0 <= 12.0) {
            // Ratings and the like get a bar each, over their number.
            return Self { start: range.0 - 0.5, width: 1.0, count: (range.1 - range.0) as usize + 1 };
        }
        let start = (low / width + 1e-9).floor() * width;
        Self { start, width, count: ((high - start) / width - 1e-9).ceil().max(1.0) as usize }
    }

    fn edge(&self, index: usize) -> f64 {
        self.start + index as f64 * self.width
    }

    /// A bin holds its lower edge, and the last holds its upper edge too.
    fn tally(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut counts = vec![0.0; self.count];
        for value in values {
            // Nudged, since 0.3 / 0.1 is just under 3.
            counts[(((value - self.start) / self.width + 1e-9) as usize).min(self.count - 1)] += 1.0;
        }
        counts
    }
}

pub fn draw(chart: &Chart) -> Canvas {
    let (mut canvas, area) = heading::start(chart, chart.size());
    let bins = Bins::choose(chart.values(), chart.bins);
    let tallies: Vec<_> = chart.series.iter().map(|series| bins.tally(series.present())).collect();
    let (_, most) = extent(tallies.iter().flatten().copied());
    let x_ticks = area.width() / TICK_SPACING.0;
    let x_scale = Scale::exact((bins.start, bins.edge(bins.count)), x_ticks, all_whole(chart.values()));
    let y_scale = match chart.log_scale {
        true => Scale::logarithmic((1.0, most), area.height() / TICK_SPACING.1),
        false => Scale::rounded((0.0, most), area.height() / TICK_SPACING.1, true),
    };
    let y_label = if chart.y_label.is_empty() { "Count" } else { &chart.y_label };
    let (bottom, left) = ((Axis::Numbers(&x_scale), &*chart.x_label), (Axis::Numbers(&y_scale), y_label));
    let plot = Plot::draw(&mut canvas, area, bottom, left);

    let opacity = if tallies.len() > 1 { 140 } else { 255 };
    let gap = if plot.0.width() / bins.count as f32 > 5.0 { 1.0 } else { 0.0 };
    for (index, tally) in tallies.iter().enumerate() {
        for (bin, count) in tally.iter().enumerate().filter(|(_, count)| **count > 0.0) {
            let (left, foot) = plot.at(x_scale.fraction(bins.edge(bin)), 0.0);
            let (right, top) = plot.at(x_scale.fraction(bins.edge(bin + 1)), y_scale.fraction(*count));
            // An outlier's bin stays visible beside one that holds thousands.
            let shape = Area::between((left + gap, foot), (right, top.min(foot - 2.0)));
            canvas.rectangle(shape, canvas::faded(chart.colour(index, 0), opacity));
        }
    }
    plot.rule(&mut canvas, 0.0);
    canvas
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tally(values: &[f64], count: Option<u32>) -> Vec<f64> {
        Bins::choose(values.iter().copied(), count).tally(values.iter().copied())
    }

    #[test]
    fn a_value_on_an_edge_goes_up_except_at_the_end() {
        assert_eq!(tally(&[0.0, 0.1, 0.2, 0.3, 0.3, 0.4], Some(4)), [1.0, 1.0, 1.0, 3.0]);
    }

    #[test]
    fn small_whole_numbers_get_a_bin_each() {
        assert_eq!(tally(&[1.0, 2.0, 2.0, 5.0], None), [1.0, 2.0, 0.0, 0.0, 1.0]);
        assert_eq!(tally(&[7.0, 7.0], None), [2.0]);
    }

    #[test]
    fn automatic_bins_have_round_edges() {
        let bins = Bins::choose((0..1000).map(|index| 13.7 + f64::from(index) * 0.09), None);
        assert_eq!(bins, Bins { start: 10.0, width: 5.0, count: 19 });
    }
}

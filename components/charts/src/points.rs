//! Line and scatter charts.

use toolcrib_sdk::{Result, fail};

use crate::axes::{Axis, Plot, TICK_SPACING};
use crate::canvas::{self, Canvas, Point};
use crate::categories::Categories;
use crate::chart::{Chart, Kind, Series};
use crate::heading;
use crate::scale::{Scale, all_whole, extent, widened};

/// A line that doubles back cannot be thinned, and each of its segments may cross the whole picture.
const MAX_UNORDERED_POINTS: usize = 20_000;

pub fn draw(chart: &Chart) -> Result<Canvas> {
    let (mut canvas, area) = heading::start(chart, chart.size());
    let (x_ticks, y_ticks) = (area.width() / TICK_SPACING.0, area.height() / TICK_SPACING.1);
    let y_scale = match chart.log_scale {
        true => Scale::logarithmic(extent(chart.values()), y_ticks),
        false => Scale::rounded(extent(chart.values()), y_ticks, all_whole(chart.values())),
    };
    let (x_scale, categories);
    let x_axis = if chart.labels.is_empty() {
        let xs = chart.series.iter().flat_map(|series| (0..series.values.len()).filter_map(|at| x(series, at)));
        if xs.clone().next().is_none() {
            fail!("There is nothing to draw: `x` holds no numbers.");
        }
        let (low, high) = widened(extent(xs.clone()));
        let margin = (high - low) * 0.025;
        x_scale = Scale::exact((low - margin, high + margin), x_ticks, all_whole(xs));
        Axis::Numbers(&x_scale)
    } else {
        categories = Categories::to_scale(chart.labels.clone());
        Axis::Labels(&categories)
    };
    let plot = Plot::draw(&mut canvas, area, (x_axis, &chart.x_label), (Axis::Numbers(&y_scale), &chart.y_label));
    plot.rule(&mut canvas, 0.0);
    if (0.001..0.999).contains(&y_scale.fraction(0.0)) {
        plot.rule(&mut canvas, y_scale.fraction(0.0));
    }

    let total = chart.values().count();
    let mut unordered = 0;
    for (index, series) in chart.series.iter().enumerate() {
        let point = |(at, value): (usize, &Option<f64>)| {
            let across = match x_axis {
                Axis::Numbers(scale) => scale.fraction(x(series, at)?),
                Axis::Labels(labels) => labels.places[at],
            };
            Some(plot.at(across, y_scale.fraction((*value)?)))
        };
        let points: Vec<Option<Point>> = series.values.iter().enumerate().map(point).collect();
        if chart.kind == Kind::Scatter {
            scatter(&mut canvas, &points, total, chart.colour(index, 0));
            continue;
        }
        let xs = points.iter().flatten().map(|(x, _)| x);
        if !xs.clone().is_sorted() && !xs.rev().is_sorted() {
            unordered += points.len();
        }
        if unordered > MAX_UNORDERED_POINTS {
            fail!(
                "Lines of over {MAX_UNORDERED_POINTS} points must be in order of `x`. Sort them, or use \"scatter\"."
            );
        }
        line(&mut canvas, &points, plot.0.width(), chart.colour(index, 0));
    }
    Ok(canvas)
}

/// A value's x position. With none given, values are numbered from 1.
fn x(series: &Series, at: usize) -> Option<f64> {
    series.x.as_ref().map_or(Some(at as f64 + 1.0), |x| x[at])
}

/// Points shrink and fade as they multiply, so that density shows.
fn scatter(canvas: &mut Canvas, points: &[Option<Point>], total: usize, colour: canvas::Colour) {
    let (radius, opacity) = match total {
        0..=100 => (5.0, 215),
        101..=2_000 => (3.5, 160),
        2_001..=30_000 => (2.0, 110),
        _ => (1.2, 70),
    };
    points.iter().flatten().for_each(|point| canvas.dot(*point, radius, canvas::faded(colour, opacity)));
}

fn line(canvas: &mut Canvas, points: &[Option<Point>], length: f32, colour: canvas::Colour) {
    let spacing = length / points.len() as f32;
    let width = if spacing > 4.0 {
        2.5
    } else if spacing > 0.8 {
        1.6
    } else {
        1.0
    };
    for run in points.split(Option::is_none) {
        let run: Vec<Point> = run.iter().flatten().copied().collect();
        canvas.line(&thinned(&run), width, colour);
        // A point between two gaps has no line to show it.
        if spacing > 20.0 || run.len() == 1 {
            run.iter().for_each(|point| canvas.dot(*point, width * 1.6, colour));
        }
    }
}

/// The first, highest, lowest and last point in each column of pixels, which draw the same line as all of them.
fn thinned(points: &[Point]) -> Vec<Point> {
    let mut kept = Vec::new();
    for column in points.chunk_by(|a, b| a.0.floor() == b.0.floor()) {
        if let [first, _, _, _, .., last] = column {
            let (top, bottom) = extent(column.iter().map(|(_, y)| f64::from(*y)));
            kept.extend([*first, (first.0, top as f32), (last.0, bottom as f32), *last]);
        } else {
            kept.extend(column);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_a_lone_spike() {
        let points: Vec<Point> =
            (0..10_000).map(|at| (at as f32 / 100.0, if at == 5_050 { 7.0 } else { 50.0 })).collect();
        let kept = thinned(&points);
        assert_eq!(kept.len(), 400);
        assert!(kept.contains(&(50.0, 7.0)));
    }
}

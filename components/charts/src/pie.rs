//! Pie charts, with a legend that gives each slice's value and share.

use std::f32::consts::TAU;

use toolcrib_sdk::{Result, fail};

use crate::canvas::{self, Area, Canvas, Colour, INK, Point, Type, WHITE};
use crate::chart::Chart;
use crate::{font, heading, numbers};

/// One for each hue. Thinner slices cannot be told apart, so the smallest are joined.
const MAX_SLICES: usize = 10;
const SIZE: f32 = Type::LABEL.size;
const COLUMN_GAP: f32 = 18.0;

/// A label, a value, and the colour that the caller gave it.
type Slice = (String, f64, Option<Colour>);

pub fn draw(chart: &Chart) -> Result<Canvas> {
    let [series] = &chart.series[..] else {
        fail!("A pie chart takes one series, with a value for each of `labels`. To compare series, use \"bar\".");
    };
    if let Some(value) = series.present().find(|value| *value < 0.0) {
        fail!("A pie chart cannot show the negative value {value}. Use \"bar\".");
    }
    let total: f64 = series.present().sum();
    if total == 0.0 {
        fail!("There is nothing to draw: the values add up to zero.");
    }
    let (mut canvas, area) = heading::start(chart, chart.size());
    let named = chart.labels_or_numbers().into_iter().zip(&series.values);
    let slices: Vec<_> =
        named.enumerate().filter_map(|(at, (label, value))| Some((label, (*value)?, series.colour_at(at)))).collect();
    if slices.len() > MAX_SLICES {
        canvas
            .note(format!("The {} smallest slices are joined; \"bar\" shows them all.", slices.len() - MAX_SLICES + 1));
    }
    let slices = largest(slices);
    let colours: Vec<_> = slices.iter().enumerate().map(|(at, slice)| slice.2.unwrap_or(canvas::colour(at))).collect();

    let widest = |text: &dyn Fn(&Slice) -> String| {
        slices.iter().map(|slice| font::width(&text(slice), SIZE)).fold(0.0, f32::max)
    };
    let shares = widest(&|slice| percent(slice.1 / total)) + COLUMN_GAP;
    // A narrow picture has no room for both figures.
    let values = if area.width() > 550.0 { widest(&|slice| numbers::brief(slice.1)) + COLUMN_GAP } else { 0.0 };
    let names = widest(&|slice| slice.0.clone()).min(area.width() * 0.5 - shares - values - 20.0) + 0.5;
    let legend = 20.0 + names + values + shares;
    let space = area.width() * 0.05;
    let radius = (area.height() - 12.0).min(area.width() - legend - space) / 2.0;
    let centre = (area.centre().0 - (legend + space) / 2.0, area.centre().1);
    disc(&mut canvas, centre, radius, &slices.iter().map(|slice| slice.1 / total).collect::<Vec<_>>(), &colours);

    let row = (area.height() / slices.len() as f32).min(28.0);
    let table = Area { left: centre.0 + radius + space, right: centre.0 + radius + space + legend, ..area };
    for (index, (label, value, _)) in slices.iter().enumerate() {
        let y = centre.1 + (index as f32 - (slices.len() - 1) as f32 / 2.0) * row;
        heading::entry(&mut canvas, (table.left, y), colours[index], &font::elide(label, SIZE, names));
        if values > 0.0 {
            canvas.text(&numbers::brief(*value), (table.right - shares, y), Type::LABEL.ending());
        }
        canvas.text(&percent(value / total), (table.right, y), Type { colour: INK, ..Type::LABEL.ending() });
    }
    Ok(canvas)
}

/// The slices as given or, when there are too many, the largest and then the rest as one.
fn largest(mut slices: Vec<Slice>) -> Vec<Slice> {
    if slices.len() > MAX_SLICES {
        slices.sort_by(|a, b| b.1.total_cmp(&a.1));
        let rest = slices.split_off(MAX_SLICES - 1);
        slices.push((format!("{} others", rest.len()), rest.iter().map(|slice| slice.1).sum(), None));
    }
    slices
}

/// Slices run clockwise from the top.
fn disc(canvas: &mut Canvas, centre: Point, radius: f32, shares: &[f64], colours: &[Colour]) {
    let at =
        |turn: f32, distance: f32| (centre.0 + distance * (turn * TAU).sin(), centre.1 - distance * (turn * TAU).cos());
    let mut edges = vec![0.0];
    for (index, share) in shares.iter().enumerate() {
        let (start, sweep) = (edges[index], *share as f32);
        let steps = (sweep * 360.0).ceil().max(1.0);
        let rim = (0..=steps as u32).map(|step| at(start + sweep * step as f32 / steps, radius));
        canvas.polygon(&rim.chain([centre]).collect::<Vec<_>>(), colours[index]);
        edges.push(start + sweep);
    }
    let style = Type { size: 16.0, colour: WHITE, bold: true, ..Type::LABEL.centred() };
    for ((edge, share), colour) in edges.iter().zip(shares).zip(colours) {
        if shares.iter().all(|share| *share < 1.0) {
            canvas.line(&[centre, at(*edge, radius)], 1.5, WHITE);
        }
        let (text, distance) = (percent(*share), if *share < 1.0 { radius * 0.7 } else { 0.0 });
        if *share as f32 * TAU * radius * 0.7 > font::width(&text, style.size) + 8.0 && radius > 100.0 {
            canvas.text(
                &text,
                at(edge + *share as f32 / 2.0, distance),
                Type { colour: readable_on(*colour), ..style },
            );
        }
    }
}

/// White text, unless the slice is pale.
fn readable_on([red, green, blue, opacity]: Colour) -> Colour {
    let brightness = 0.299 * f32::from(red) + 0.587 * f32::from(green) + 0.114 * f32::from(blue);
    if (255.0 - brightness) * f32::from(opacity) / 255.0 < 80.0 { INK } else { WHITE }
}

fn percent(share: f64) -> String {
    if share > 0.0 && share < 0.0005 { "<0.1%".into() } else { format!("{:.1}%", share * 100.0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_smallest_slices_are_joined_and_the_total_is_kept() {
        let slices = largest((1..=12).map(|value| (value.to_string(), f64::from(value), None)).collect());
        assert_eq!(
            (slices.len(), &slices[0], &slices[9]),
            (10, &("12".into(), 12.0, None), &("3 others".into(), 6.0, None))
        );
    }
}

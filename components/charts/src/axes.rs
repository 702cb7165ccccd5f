//! The frame that lines, points and bars are drawn in: grid, ticks and the axes' names.

use crate::canvas::{AXIS, Area, Canvas, GRID, INK, Point, Type};
use crate::categories::{Categories, Fitted, LINE_HEIGHT};
use crate::font;
use crate::scale::Scale;

const SIZE: f32 = Type::LABEL.size;
const NAME: Type = Type { size: 15.0, colour: INK, ..Type::LABEL }.centred();
const NAME_ROOM: f32 = 28.0;
/// Between an axis and its labels.
const PADDING: f32 = 9.0;
/// The pixels that a tick should have to itself, across and up.
pub const TICK_SPACING: Point = (110.0, 70.0);

#[derive(Clone, Copy)]
pub enum Axis<'a> {
    Numbers(&'a Scale),
    Labels(&'a Categories),
}

/// The inside of the axes.
pub struct Plot(pub Area);

impl Plot {
    /// Draws the bottom and left axes, each with its name, within `area`.
    pub fn draw(canvas: &mut Canvas, area: Area, bottom: (Axis, &str), left: (Axis, &str)) -> Self {
        let name_room = |name: &str| if name.is_empty() { 0.0 } else { NAME_ROOM };
        let mut inner = Area { right: area.right - 8.0, bottom: area.bottom - name_room(bottom.1), ..area };
        let side = match left.0 {
            Axis::Numbers(scale) => numbers(scale),
            Axis::Labels(labels) => labels.beside(inner.height() - LINE_HEIGHT - PADDING, area.width() * 0.36),
        };
        inner.left += name_room(left.1) + side.depth + PADDING;
        let foot = match bottom.0 {
            Axis::Numbers(scale) => thinned(numbers(scale), inner.width()),
            Axis::Labels(labels) => labels.below(inner.width(), inner.height() * 0.38),
        };
        inner.bottom = (inner.bottom - foot.depth - PADDING).max(inner.top + 1.0).round();
        inner.left = inner.left.round();

        let plot = Self(inner);
        canvas.rectangle(Area::between(plot.at(0.0, 0.0), plot.at(1.0, 0.0)), GRID);
        plot.left_axis(canvas, left.0, &side);
        plot.bottom_axis(canvas, bottom.0, &foot);
        for (axis, fitted) in [(left.0, &side), (bottom.0, &foot)] {
            if let Axis::Labels(all) = axis
                && fitted.labels.len() < all.len()
                && !all.is_sequence()
            {
                canvas.note(format!("Only {} of the {} labels fit.", fitted.labels.len(), all.len()));
            }
        }
        let (x, y) = inner.centre();
        canvas.text(&font::elide(bottom.1, NAME.size, inner.width()), (x, area.bottom - 8.0), NAME);
        let upright = Type { degrees: -90.0, ..NAME };
        canvas.text(&font::elide(left.1, NAME.size, inner.height() + 30.0), (area.left + 6.0, y), upright);
        plot
    }

    /// The pixel at these fractions of the way across and up.
    pub fn at(&self, across: f32, up: f32) -> Point {
        (self.0.left + across * self.0.width(), self.0.bottom - up * self.0.height())
    }

    /// A level line right across the plot.
    pub fn rule(&self, canvas: &mut Canvas, up: f32) {
        canvas.rectangle(Area::between(self.at(0.0, up), self.at(1.0, up)), AXIS);
    }

    fn left_axis(&self, canvas: &mut Canvas, axis: Axis, fitted: &Fitted) {
        for (place, lines) in &fitted.labels {
            // Numbers rise, but a list reads downwards.
            let (x, y) = self.at(0.0, if let Axis::Numbers(_) = axis { *place } else { 1.0 - place });
            if let Axis::Numbers(_) = axis {
                canvas.rectangle(Area::between((x, y), (self.0.right, y)), GRID);
            }
            for (row, line) in lines.iter().enumerate() {
                let offset = (row as f32 - (lines.len() - 1) as f32 / 2.0) * LINE_HEIGHT;
                canvas.text(line, (x - PADDING, y + offset), Type::LABEL.ending());
            }
        }
    }

    fn bottom_axis(&self, canvas: &mut Canvas, axis: Axis, fitted: &Fitted) {
        for (place, lines) in &fitted.labels {
            let (x, y) = self.at(*place, 0.0);
            match axis {
                Axis::Numbers(_) => canvas.rectangle(Area::between((x, self.0.top), (x, y + 4.0)), GRID),
                Axis::Labels(_) => canvas.rectangle(Area::between((x, y), (x, y + 5.0)), AXIS),
            }
            for (row, line) in lines.iter().enumerate() {
                if fitted.slanted {
                    let line = font::elide(line, SIZE, (x - 6.0) * std::f32::consts::SQRT_2);
                    canvas.text(&line, (x + 2.0, y + PADDING + 3.0), Type { degrees: -45.0, ..Type::LABEL.ending() });
                } else {
                    let half = font::width(line, SIZE) / 2.0 + 3.0;
                    let x = x.max(half).min(canvas.size().0 as f32 - half);
                    canvas.text(line, (x, y + PADDING + (row as f32 + 0.5) * LINE_HEIGHT), Type::LABEL.centred());
                }
            }
        }
    }
}

fn numbers(scale: &Scale) -> Fitted {
    let labels = scale.ticks.iter().map(|(value, text)| (scale.fraction(*value), vec![text.clone()])).collect();
    let depth = scale.ticks.iter().map(|(_, text)| font::width(text, SIZE)).fold(0.0, f32::max);
    Fitted { labels, slanted: false, depth }
}

/// Lays numbers along the bottom, leaving out those that would touch.
fn thinned(Fitted { labels, depth: widest, .. }: Fitted, length: f32) -> Fitted {
    let distance = labels.windows(2).map(|pair| pair[1].0 - pair[0].0).fold(1.0, f32::min) * length;
    let every = ((widest + 2.0 * PADDING) / distance).ceil().max(1.0) as usize;
    Fitted { labels: labels.into_iter().step_by(every).collect(), slanted: false, depth: LINE_HEIGHT }
}

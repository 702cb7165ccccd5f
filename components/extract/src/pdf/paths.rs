//! Keeps, of the lines and shapes on a page, those that bear on its text.

use hayro_font::kurbo::{Point, Rect};

use super::drawing::Drawing;

/// A thicker line is a bar or a background.
const MAX_RULE_THICKNESS: f64 = 2.0;
/// A page with more is a map or a chart, and its further lines are ignored.
const MAX_RULES: usize = 5000;
/// Further backgrounds join the last, so that the test for white text stays quick and errs towards keeping it.
const MAX_BACKGROUNDS: usize = 200;

/// The bounds of each piece of the path being built.
#[derive(Default)]
pub struct Path {
    pieces: Vec<Rect>,
}

impl Path {
    pub fn move_to(&mut self, point: Point) {
        if self.pieces.len() < MAX_RULES {
            self.pieces.push(Rect::from_points(point, point));
        } else {
            self.line_to(point);
        }
    }

    pub fn line_to(&mut self, point: Point) {
        if let Some(piece) = self.pieces.last_mut() {
            *piece = piece.union_pt(point);
        }
    }

    pub fn discard(&mut self) {
        self.pieces.clear();
    }

    /// Ends the path. `is_background` says that white text would show on it.
    pub fn paint(&mut self, is_background: bool, drawing: &mut Drawing) {
        for piece in self.pieces.drain(..) {
            if piece.height() > MAX_RULE_THICKNESS {
                if is_background {
                    add_background(drawing, piece);
                }
            } else if piece.width() > MAX_RULE_THICKNESS && drawing.rules.len() < MAX_RULES {
                drawing.rules.push(piece);
            }
        }
    }
}

pub fn add_background(drawing: &mut Drawing, area: Rect) {
    match drawing.backgrounds.get_mut(MAX_BACKGROUNDS) {
        Some(last) => *last = last.union(area),
        None => drawing.backgrounds.push(area),
    }
}

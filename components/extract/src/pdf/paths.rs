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
    /// The straight lines and the sides of rectangles in it.
    sides: Vec<Rect>,
    /// Where the last line ended.
    end: Point,
}

impl Path {
    pub fn move_to(&mut self, point: Point) {
        self.end = point;
        if self.pieces.len() < MAX_RULES {
            self.pieces.push(Rect::from_points(point, point));
        } else {
            self.curve_to(point);
        }
    }

    pub fn line_to(&mut self, point: Point) {
        if self.sides.len() < MAX_RULES {
            self.sides.push(Rect::from_points(self.end, point));
        }
        self.curve_to(point);
    }

    pub fn rectangle(&mut self, Rect { x0, y0, x1, y1 }: Rect) {
        self.move_to(Point::new(x0, y0));
        [(x1, y0), (x1, y1), (x0, y1), (x0, y0)].into_iter().for_each(|corner| self.line_to(corner.into()));
    }

    pub fn curve_to(&mut self, point: Point) {
        self.end = point;
        if let Some(piece) = self.pieces.last_mut() {
            *piece = piece.union_pt(point);
        }
    }

    pub fn discard(&mut self) {
        self.pieces.clear();
        self.sides.clear();
    }

    /// Ends the path. `is_background` says that white text would show on it.
    pub fn paint(&mut self, is_background: bool, is_stroked: bool, drawing: &mut Drawing) {
        let is_line = |line: &&Rect| (line.width() > MAX_RULE_THICKNESS) != (line.height() > MAX_RULE_THICKNESS);
        let lines = if is_stroked { &self.sides } else { &self.pieces }.iter().filter(is_line);
        drawing.borders.extend(lines.take(MAX_RULES - drawing.borders.len()));
        self.sides.clear();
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

//! Measures, shortens and outlines text in DejaVu Sans, with Unifont for what that lacks, such as Chinese.

use std::sync::LazyLock;

use tiny_skia::{Path, PathBuilder, Rect};
use ttf_parser::{Face, GlyphId, OutlineBuilder};

use crate::direction::visual;

/// Parsing reads only the table directory, so it costs each call next to nothing.
static FACE: LazyLock<Face> = LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the font is valid"));

/// The height of Unifont's glyphs, in pixels.
const BITMAP_SIZE: f32 = 16.0;

enum Glyph {
    Outline(GlyphId),
    Bitmap(&'static unifont::Glyph),
}

/// Whether a character comes out right. The scripts of South and South-East Asia do not: nothing here shapes them.
pub fn can_draw(character: char) -> bool {
    let needs_shaping = matches!(character, '\u{900}'..='\u{109f}' | '\u{1780}'..='\u{17ff}');
    !needs_shaping && !matches!(glyph(character), Glyph::Outline(GlyphId(0)))
}

fn glyph(character: char) -> Glyph {
    let character = if character.is_whitespace() || character.is_control() { ' ' } else { character };
    match FACE.glyph_index(character) {
        Some(id) => Glyph::Outline(id),
        None => unifont::get_glyph(character).map_or(Glyph::Outline(GlyphId(0)), Glyph::Bitmap),
    }
}

/// Bitmaps blur when they shrink, so in small text they keep their own size.
fn bitmap_scale(size: f32) -> f32 {
    if size < BITMAP_SIZE + 2.0 { 1.0 } else { size / BITMAP_SIZE }
}

fn advance(character: char, size: f32) -> f32 {
    match glyph(character) {
        Glyph::Outline(id) => {
            f32::from(FACE.glyph_hor_advance(id).unwrap_or(0)) * size / f32::from(FACE.units_per_em())
        }
        Glyph::Bitmap(bitmap) => bitmap.get_width() as f32 * bitmap_scale(size),
    }
}

pub fn width(text: &str, size: f32) -> f32 {
    visual(text).chars().map(|character| advance(character, size)).sum()
}

/// The text, with an ellipsis for its middle if it is wider than `room`. Long names tend to differ at an end.
pub fn elide(text: &str, size: f32, room: f32) -> String {
    if width(text, size) <= room {
        return text.into();
    }
    let fitting = |characters: &mut dyn Iterator<Item = char>, mut room: f32| -> usize {
        let fits = |character: &char| {
            room -= advance(*character, size);
            room >= 0.0
        };
        characters.take_while(fits).map(char::len_utf8).sum()
    };
    let room = room - advance('…', size);
    let (mut start, rest) = text.split_at(fitting(&mut text.chars(), room * 0.65));
    // "Stage 1…" must not stand for "Stage 12".
    if rest.starts_with(char::is_numeric) && !start.chars().all(char::is_numeric) {
        start = start.trim_end_matches(char::is_numeric);
    }
    let end = &text[text.len() - fitting(&mut text.chars().rev(), room - width(start, size))..];
    format!("{}…{}", start.trim_end(), end.trim_start())
}

/// Breaks text between words into at most `max_lines`. A long word, or the last line, may exceed `room`.
pub fn wrap(text: &str, size: f32, room: f32, max_lines: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        let full = lines.len() == max_lines;
        match lines.last_mut() {
            Some(line) if full || width(line, size) + advance(' ', size) + width(word, size) <= room => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(word.into()),
        }
    }
    lines
}

/// The text's shape, starting at x = 0 with the middle of its capitals at y = 0.
pub fn outline(text: &str, size: f32) -> Option<Path> {
    let scale = size / f32::from(FACE.units_per_em());
    let mut pen = Pen { path: PathBuilder::new(), left: 0.0, baseline: (size * 0.365).round(), scale };
    for character in visual(text).chars() {
        match glyph(character) {
            Glyph::Outline(id) => _ = FACE.outline_glyph(id, &mut pen),
            Glyph::Bitmap(bitmap) => pen.stamp(bitmap, bitmap_scale(size)),
        }
        pen.left += advance(character, size);
    }
    pen.path.finish()
}

struct Pen {
    path: PathBuilder,
    left: f32,
    baseline: f32,
    scale: f32,
}

impl Pen {
    /// Adds a square of side `dot` for each of a bitmap's pixels.
    fn stamp(&mut self, bitmap: &unifont::Glyph, dot: f32) {
        let (left, top) = (self.left.round(), (-dot * BITMAP_SIZE / 2.0).round());
        let pixels = (0..BITMAP_SIZE as usize).flat_map(|y| (0..bitmap.get_width()).map(move |x| (x, y)));
        for (x, y) in pixels.filter(|&(x, y)| bitmap.get_pixel(x, y)) {
            if let Some(square) = Rect::from_xywh(left + x as f32 * dot, top + y as f32 * dot, dot, dot) {
                self.path.push_rect(square);
            }
        }
    }

    fn place(&self, x: f32, y: f32) -> (f32, f32) {
        (self.left + x * self.scale, self.baseline - y * self.scale)
    }
}

impl OutlineBuilder for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        let (x, y) = self.place(x, y);
        self.path.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        let (x, y) = self.place(x, y);
        self.path.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        let ((x1, y1), (x, y)) = (self.place(x1, y1), self.place(x, y));
        self.path.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        let ((x1, y1), (x2, y2), (x, y)) = (self.place(x1, y1), self.place(x2, y2), self.place(x, y));
        self.path.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_keeps_both_ends_and_fits() {
        let short = elide("Département des achats généraux, région 12", 14.0, 150.0);
        assert!(short.starts_with("Départ") && short.contains('…') && short.ends_with("12"), "{short}");
        assert!(width(&short, 14.0) <= 150.0);
        assert!((100..220).all(|room| !elide("Stage number 12 of the pipeline", 14.0, room as f32).contains("1…")));
        assert_eq!(elide("Short", 14.0, 150.0), "Short");
        assert_eq!(elide("Anything", 14.0, -5.0), "…");
    }

    #[test]
    fn wrapping_loses_no_word() {
        assert_eq!(wrap("one two\nthree four five", 14.0, 62.0, 2), ["one two", "three four five"]);
    }
}

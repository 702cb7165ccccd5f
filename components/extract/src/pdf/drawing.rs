//! What one page draws, in the page's own coordinates: points, with y upwards.

use std::ops::Range;

use hayro_font::kurbo::{Affine, Point, Rect, Vec2};
use hayro_syntax::object::Stream;

use crate::Error;

/// A page of the smallest print has some 30,000. This many take 60 MiB.
const MAX_GLYPHS: usize = 750_000;

/// Whether a person sees a glyph.
#[derive(Clone, Copy, PartialEq)]
pub enum Visibility {
    Shown,
    /// Drawn without ink, as the text that OCR lays over a scan is.
    Inkless,
    /// Off the page, in a layer that is switched off, or white on white.
    Hidden,
}

#[derive(Clone)]
pub struct Glyph {
    /// Its letters, in [`Drawing::letters`].
    pub letters: Range<u32>,
    pub start: Point,
    /// The way that the text runs, of length one.
    pub direction: Vec2,
    pub width: f64,
    pub size: f64,
    /// The letter spacing in force.
    pub tracking: f64,
    pub visibility: Visibility,
    /// Part of a form field's value, which is placed by its box and not by the baseline of its label.
    pub in_field: bool,
}

impl Glyph {
    /// About the middle of a small letter.
    pub fn centre(&self) -> Point {
        self.start + self.direction * (self.width / 2.0) + self.direction.turn_90() * (self.size * 0.3)
    }
}

pub struct Picture<'a> {
    /// None for a picture written into the page's content, which is meant for icons and is not decoded.
    pub stream: Option<Stream<'a>>,
    /// From the unit square to the page.
    pub transform: Affine,
    /// Whether a stencil is painted in white.
    pub is_white: bool,
}

#[derive(Default)]
pub struct Drawing<'a> {
    pub area: Rect,
    pub letters: String,
    pub glyphs: Vec<Glyph>,
    /// Thin horizontal lines: table rules, fraction bars, and lines through text.
    pub rules: Vec<Rect>,
    /// Thin lines of both directions, and the sides of stroked rectangles: what may be the borders of cells.
    pub borders: Vec<Rect>,
    /// Areas that are not white, on which white text shows.
    pub backgrounds: Vec<Rect>,
    pub pictures: Vec<Picture<'a>>,
    pub links: Vec<(Rect, String)>,
    pub comments: Vec<String>,
    /// How many glyphs have no known letter.
    pub unmapped: usize,
    pub is_damaged: bool,
}

impl Drawing<'_> {
    /// Adds `glyph` with the letters of `text`.
    pub fn add(&mut self, text: &str, glyph: Glyph) -> Result<(), Error> {
        if self.glyphs.len() >= MAX_GLYPHS {
            return Err(Error::TooLarge(format!("one page has over {MAX_GLYPHS} characters")));
        }
        let start = self.letters.len() as u32;
        self.letters.push_str(text);
        self.glyphs.push(Glyph { letters: start..self.letters.len() as u32, ..glyph });
        crate::bounds::check_text(self.letters.len())
    }

    pub fn text_of(&self, glyph: &Glyph) -> &str {
        &self.letters[glyph.letters.start as usize..glyph.letters.end as usize]
    }

    /// Whether pictures cover most of the page, and no OCR text lies over them.
    pub fn is_mostly_picture(&self) -> bool {
        let bounds = |picture: &Picture| picture.transform.transform_rect_bbox(Rect::new(0.0, 0.0, 1.0, 1.0));
        let covered: f64 = self.pictures.iter().map(|picture| bounds(picture).intersect(self.area).area()).sum();
        covered > self.area.area() * 0.6 && self.glyphs.iter().all(|glyph| glyph.visibility != Visibility::Inkless)
    }

    /// Removes the text that a person does not see, and says whether there was any.
    pub fn drop_invisible_text(&mut self) -> bool {
        // Inkless text stands for a picture of the same words, or for their outlines.
        let keeps_inkless =
            !self.pictures.is_empty() || self.glyphs.iter().all(|glyph| glyph.visibility != Visibility::Shown);
        let mut glyphs = std::mem::take(&mut self.glyphs);
        let mut dropped_text = false;
        glyphs.retain(|glyph| {
            let is_kept =
                glyph.visibility == Visibility::Shown || (glyph.visibility == Visibility::Inkless && keeps_inkless);
            dropped_text |= !is_kept && !self.text_of(glyph).trim().is_empty();
            is_kept
        });
        self.glyphs = glyphs;
        dropped_text
    }
}

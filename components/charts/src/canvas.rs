//! The picture: shapes and text in pixels, and its PNG form.

use std::collections::BTreeSet;

use tiny_skia::{FillRule, LineCap, LineJoin, Paint, PathBuilder, Pixmap, PremultipliedColorU8, Stroke, Transform};
use toolcrib_sdk::Result;

use crate::font;

/// In base64 this stays under the 1 MB that clients accept.
pub const MAX_PNG_BYTES: usize = 650_000;

/// Red, green, blue and opacity.
pub type Colour = [u8; 4];
pub type Point = (f32, f32);

pub const WHITE: Colour = [255, 255, 255, 255];
pub const INK: Colour = [28, 33, 42, 255];
pub const SOFT_INK: Colour = [66, 74, 87, 255];
pub const AXIS: Colour = [130, 138, 150, 255];
pub const GRID: Colour = [229, 232, 237, 255];

/// The colour of a series: ten hues, then their tints.
pub fn colour(index: usize) -> Colour {
    const HUES: [u32; 10] =
        [0x2f6fce, 0xee8a1d, 0x1f9e89, 0xd6455d, 0x8460c9, 0x8c6239, 0x4db8e0, 0xd970b8, 0x93ab2b, 0x64707f];
    let [_, rgb @ ..] = HUES[index % HUES.len()].to_be_bytes();
    let [red, green, blue] = rgb.map(|part| if index < HUES.len() { part } else { part / 2 + 128 });
    [red, green, blue, 255]
}

pub fn faded([red, green, blue, own]: Colour, opacity: u8) -> Colour {
    [red, green, blue, own.min(opacity)]
}

#[derive(Clone, Copy)]
pub struct Area {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Area {
    pub fn between((x1, y1): Point, (x2, y2): Point) -> Self {
        Self { left: x1.min(x2), top: y1.min(y2), right: x1.max(x2), bottom: y1.max(y2) }
    }

    pub fn width(&self) -> f32 {
        self.right - self.left
    }

    pub fn height(&self) -> f32 {
        self.bottom - self.top
    }

    pub fn centre(&self) -> Point {
        ((self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0)
    }
}

/// How to set a piece of text.
#[derive(Clone, Copy)]
pub struct Type {
    pub size: f32,
    pub colour: Colour,
    /// Which part of the text lies at the given point: 0 is its start and 1 its end.
    pub anchor: f32,
    pub degrees: f32,
    pub bold: bool,
}

impl Type {
    pub const LABEL: Self = Self { size: 14.0, colour: SOFT_INK, anchor: 0.0, degrees: 0.0, bold: false };

    pub const fn centred(self) -> Self {
        Self { anchor: 0.5, ..self }
    }

    pub const fn ending(self) -> Self {
        Self { anchor: 1.0, ..self }
    }
}

pub struct Canvas {
    pixels: Pixmap,
    notes: Vec<String>,
    undrawable: BTreeSet<char>,
}

impl Canvas {
    pub fn new((width, height): (u32, u32)) -> Self {
        let mut pixels = Pixmap::new(width, height).expect("the schema bounds the size");
        pixels.data_mut().fill(255);
        Self { pixels, notes: Vec::new(), undrawable: BTreeSet::new() }
    }

    pub fn size(&self) -> (u32, u32) {
        (self.pixels.width(), self.pixels.height())
    }

    /// Tells the caller something that the picture does not show.
    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    pub fn into_notes(mut self) -> Vec<String> {
        if !self.undrawable.is_empty() {
            let sample: String = self.undrawable.iter().take(10).collect();
            self.notes.push(format!("The fonts cannot show {sample} properly: write those words in another script."));
        }
        self.notes
    }

    /// Fills whole pixels, at least one each way, so that edges are sharp and nothing vanishes.
    pub fn rectangle(&mut self, area: Area, colour: Colour) {
        let span = |from: f32, to: f32| from.round() as i32..(to.round() as i32).max(from.round() as i32 + 1);
        for y in span(area.top, area.bottom) {
            for x in span(area.left, area.right) {
                self.blend(x, y, colour, 1.0);
            }
        }
    }

    /// Drawn directly, because filling a path for each of 500,000 points is too slow.
    pub fn dot(&mut self, (x, y): Point, radius: f32, colour: Colour) {
        for row in (y - radius - 1.0) as i32..=(y + radius) as i32 {
            for column in (x - radius - 1.0) as i32..=(x + radius) as i32 {
                let distance = ((column as f32 + 0.5 - x).powi(2) + (row as f32 + 0.5 - y).powi(2)).sqrt();
                self.blend(column, row, colour, (radius + 0.5 - distance).clamp(0.0, 1.0));
            }
        }
    }

    fn blend(&mut self, x: i32, y: i32, [red, green, blue, opacity]: Colour, coverage: f32) {
        let (width, height) = self.size();
        if (0..width as i32).contains(&x) && (0..height as i32).contains(&y) {
            let pixel = &mut self.pixels.pixels_mut()[y as usize * width as usize + x as usize];
            let share = (f32::from(opacity) * coverage) as u32;
            let mix = |old: u8, new: u8| ((u32::from(old) * (255 - share) + u32::from(new) * share + 127) / 255) as u8;
            let (red, green, blue) = (mix(pixel.red(), red), mix(pixel.green(), green), mix(pixel.blue(), blue));
            *pixel = PremultipliedColorU8::from_rgba(red, green, blue, 255).expect("it is opaque");
        }
    }

    pub fn line(&mut self, points: &[Point], width: f32, colour: Colour) {
        if let Some(path) = path_through(points) {
            let stroke = Stroke { width, line_cap: LineCap::Round, line_join: LineJoin::Round, ..Stroke::default() };
            self.pixels.stroke_path(&path, &paint(colour), &stroke, Transform::identity(), None);
        }
    }

    pub fn polygon(&mut self, points: &[Point], colour: Colour) {
        if let Some(path) = path_through(points) {
            self.pixels.fill_path(&path, &paint(colour), FillRule::Winding, Transform::identity(), None);
        }
    }

    /// Writes one line, centred on `y`.
    pub fn text(&mut self, text: &str, (x, y): Point, style: Type) {
        self.undrawable.extend(text.chars().filter(|character| !font::can_draw(*character)));
        let Some(path) = font::outline(text, style.size) else { return };
        let place = Transform::from_translate(x.round(), y.round())
            .pre_rotate(style.degrees)
            .pre_translate((-style.anchor * font::width(text, style.size)).round(), 0.0);
        self.pixels.fill_path(&path, &paint(style.colour), FillRule::Winding, place, None);
        if style.bold {
            // A second strike spares the component a second font of 700 KB.
            let beside = place.pre_translate(style.size / 24.0, 0.0);
            self.pixels.fill_path(&path, &paint(style.colour), FillRule::Winding, beside, None);
        }
    }

    /// The PNG. A picture that is too noisy for `MAX_PNG_BYTES` loses shades until it fits.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let (width, height) = self.size();
        for step in [1, 17, 51, 85, 255] {
            let shades: [u8; 256] = std::array::from_fn(|part| ((part + step / 2) / step * step) as u8);
            let mut rgb = Vec::with_capacity(self.pixels.data().len());
            for pixel in self.pixels.pixels() {
                rgb.extend([pixel.red(), pixel.green(), pixel.blue()].map(|part| shades[usize::from(part)]));
            }
            let mut png = Vec::new();
            let mut encoder = png::Encoder::new(&mut png, width, height);
            encoder.set_color(png::ColorType::Rgb);
            // Flat colours compress best, and soonest, as they are.
            encoder.set_filter(png::Filter::NoFilter);
            let mut writer = encoder.write_header()?;
            writer.write_image_data(&rgb)?;
            writer.finish()?;
            if png.len() <= MAX_PNG_BYTES {
                return Ok(png);
            }
        }
        Err("The picture is too large to send. Use a smaller `width` and `height`, or fewer points.".into())
    }
}

fn paint([red, green, blue, opacity]: Colour) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, opacity);
    paint
}

fn path_through(points: &[Point]) -> Option<tiny_skia::Path> {
    let (&(x, y), rest) = points.split_first()?;
    let mut path = PathBuilder::new();
    path.move_to(x, y);
    rest.iter().for_each(|&(x, y)| path.line_to(x, y));
    path.finish()
}

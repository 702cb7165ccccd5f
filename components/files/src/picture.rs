//! Shrinking a picture that is too large for a result, as most photos and many screenshots are.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, Rgb, RgbImage};

use crate::{MB, Result};

/// A 28-megapixel photo or a 6K screenshot. A progressive JPEG takes as much again to decode.
const MAX_DECODED_BYTES: u64 = 85 * MB;
/// Models scale a larger picture down themselves.
const LONGEST_SIDE: u32 = 2000;
/// Keeps the small print of a screenshot legible.
const QUALITY: u8 = 85;

pub struct Shrunk {
    pub jpeg: Vec<u8>,
    /// Width and height.
    pub from: (u32, u32),
    pub to: (u32, u32),
}

/// An upright JPEG of at most `limit` bytes. An animation gives its first frame.
pub fn shrink(bytes: Vec<u8>, limit: usize) -> Result<Shrunk> {
    let (mut picture, orientation) = decode(bytes)?;
    let from = (picture.width(), picture.height());
    let mut side = from.0.max(from.1).min(LONGEST_SIDE);
    loop {
        if picture.width().max(picture.height()) > side {
            picture = picture.thumbnail(side, side);
        }
        let mut upright = DynamicImage::from(on_white(&picture));
        upright.apply_orientation(orientation);
        let mut jpeg = Vec::new();
        upright.write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, QUALITY)).map_err(damaged)?;
        if jpeg.len() <= limit || side == 1 {
            return Ok(Shrunk { jpeg, from, to: (upright.width(), upright.height()) });
        }
        side = side * 3 / 4;
    }
}

fn decode(bytes: Vec<u8>) -> Result<(DynamicImage, Orientation)> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|error| damaged(error.into()))?;
    let mut decoder = reader.into_decoder().map_err(damaged)?;
    if decoder.total_bytes() > MAX_DECODED_BYTES {
        let (width, height) = decoder.dimensions();
        return Err(format!("At {width}×{height} pixels it is too large to scale down. Save a smaller copy."));
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    Ok((DynamicImage::from_decoder(decoder).map_err(damaged)?, orientation))
}

/// JPEG has no transparency, and dropping it would put a diagram's black lines on black.
fn on_white(picture: &DynamicImage) -> RgbImage {
    let picture = picture.to_rgba8();
    RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [red, green, blue, alpha] = picture.get_pixel(x, y).0.map(u16::from);
        Rgb([red, green, blue].map(|channel| (255 - (255 - channel) * alpha / 255) as u8))
    })
}

fn damaged(error: ImageError) -> String {
    format!("It is a damaged picture ({error}).")
}

#[cfg(test)]
mod tests {
    use image::{ImageFormat, Rgba, RgbaImage};

    use super::*;

    fn png(picture: RgbaImage) -> Vec<u8> {
        let mut bytes = Cursor::new(Vec::new());
        picture.write_to(&mut bytes, ImageFormat::Png).unwrap();
        bytes.into_inner()
    }

    #[test]
    fn a_picture_shrinks_until_it_fits_and_keeps_its_shape() {
        let noise = RgbaImage::from_fn(160, 80, |x, y| Rgba([(x * x * y) as u8, (y * y * 31) as u8, x as u8, 255]));
        let shrunk = shrink(png(noise), 2000).unwrap();
        assert!(shrunk.jpeg.len() <= 2000 && shrunk.to.0 < 160);
        assert!(shrunk.to.0.abs_diff(2 * shrunk.to.1) <= 2, "{:?}", shrunk.to);
    }

    #[test]
    fn what_is_transparent_becomes_white() {
        let shrunk = shrink(png(RgbaImage::new(8, 8)), 2000).unwrap();
        assert_eq!(image::load_from_memory(&shrunk.jpeg).unwrap().to_rgb8().get_pixel(4, 4), &Rgb([255; 3]));
    }
}

//! A scanned page as a picture. Only the page's images are painted: its text and line drawings are not.

use hayro_font::kurbo::{Affine, Point, Rect};
use hayro_syntax::object::stream::{ImageColorSpace, ImageDecodeParams};
use hayro_syntax::object::{Array, Dict, Name, Object, Stream};
use image::RgbImage;
use image::codecs::jpeg::JpegEncoder;

use super::drawing::Picture;
use super::operators::Interpreter;
use super::streams;
use crate::{Error, Format, Pages, bounds};

/// About 150 dots an inch on A4, at which small print is legible. Models scale a larger picture down.
const LONGEST_SIDE: f64 = 1750.0;
/// One image, decoded: a colour A4 page at 500 dots an inch.
const MAX_IMAGE_BYTES: usize = 80 << 20;
/// All the pixels decoded and painted for one page: a few layers at the largest size.
const MAX_WORK_PIXELS: usize = 300_000_000;
/// The JPEG qualities to try, until the picture is small enough.
const QUALITIES: [u8; 4] = [80, 55, 30, 10];

/// A JPEG of at most `max_bytes` that shows the images on one page of a PDF, upright. Pages count from 1.
pub fn page_image(bytes: &[u8], number: usize, max_bytes: usize) -> Result<Vec<u8>, Error> {
    bounds::check("the PDF", bytes.len(), Format::Pdf.max_bytes())?;
    let pdf = super::open(bytes)?;
    Pages::select(Some(&number.to_string().parse()?), pdf.pages().len())?;
    let page = &pdf.pages()[number - 1];
    let catalog = pdf.xref().get::<Dict>(pdf.xref().root_id()).unwrap_or_default();
    let pictures = Interpreter::new(&catalog).page(page)?.pictures;
    if pictures.iter().all(|picture| picture.stream.is_none()) {
        return Err(Error::Pages(format!("page {number} has no scanned picture to show")));
    }

    let (width, height) = page.render_dimensions();
    let scale = LONGEST_SIDE / f64::from(width.max(height));
    let side = |points: f32| (f64::from(points) * scale).clamp(1.0, LONGEST_SIDE) as u32;
    let mut canvas = RgbImage::from_pixel(side(width), side(height), [255; 3].into());
    let to_canvas = Affine::new(page.initial_transform(true).as_coeffs()).then_scale(scale);
    let mut work = 0;
    for picture in &pictures {
        paint(&mut canvas, picture, to_canvas * picture.transform, &mut work)?;
    }
    for quality in QUALITIES {
        let mut jpeg = Vec::new();
        let outcome = JpegEncoder::new_with_quality(&mut jpeg, quality).encode_image(&canvas);
        if outcome.is_ok() && jpeg.len() <= max_bytes {
            return Ok(jpeg);
        }
    }
    Err(Error::TooLarge(format!("the picture of page {number} does not fit in {max_bytes} bytes")))
}

fn paint(canvas: &mut RgbImage, picture: &Picture, transform: Affine, work: &mut usize) -> Result<(), Error> {
    let Some(stream) = &picture.stream else { return Ok(()) };
    let whole = Rect::new(0.0, 0.0, canvas.width().into(), canvas.height().into());
    let area = transform.transform_rect_bbox(Rect::new(0.0, 0.0, 1.0, 1.0)).round().intersect(whole);
    spend(work, area.area() as usize)?;
    let image = Samples::decode(stream, work)?;
    let entries = stream.dict();
    let mask = entries.get::<Stream>("SMask").or_else(|| entries.get("Mask"));
    let mask = mask.map(|mask| Samples::decode(&mask, work)).transpose()?;
    let to_image = transform.inverse();
    for (x, y) in (area.y0 as u32..area.y1 as u32).flat_map(|y| (area.x0 as u32..area.x1 as u32).map(move |x| (x, y))) {
        let pixel = Rect::from_origin_size(Point::new(x.into(), y.into()), (1.0, 1.0));
        let source = to_image.transform_rect_bbox(pixel);
        let (colour, mut opacity) = match image.is_stencil {
            true => ([if picture.is_white { 255 } else { 0 }; 3], image.opacity(source)),
            false => (image.average(source), 255),
        };
        if let Some(mask) = &mask {
            opacity = mask.opacity(source);
        }
        for (below, above) in canvas.get_pixel_mut(x, y).0.iter_mut().zip(colour) {
            *below = ((above * opacity + u32::from(*below) * (255 - opacity)) / 255) as u8;
        }
    }
    Ok(())
}

fn spend(work: &mut usize, pixels: usize) -> Result<(), Error> {
    *work = work.saturating_add(pixels);
    if *work > MAX_WORK_PIXELS {
        return Err(Error::TooLarge(format!("the page's pictures have over {MAX_WORK_PIXELS} pixels")));
    }
    Ok(())
}

/// A decoded image.
struct Samples {
    data: Vec<u8>,
    width: usize,
    height: usize,
    bits: usize,
    channels: usize,
    is_inverted: bool,
    is_stencil: bool,
    /// The colours that the samples index, with the channels of each.
    palette: Option<(Vec<u8>, usize)>,
}

impl Samples {
    fn decode(stream: &Stream, work: &mut usize) -> Result<Self, Error> {
        let entries = stream.dict();
        let is_stencil = entries.get("ImageMask").unwrap_or(false);
        let space = entries.get::<Object>("ColorSpace");
        let palette = space.clone().and_then(palette);
        let is_ink = space.clone().and_then(Object::into_array).and_then(|space| space.iter::<Name>().next());
        let is_ink = is_ink.is_some_and(|family| family.as_str() == "Separation");
        let (width, height) = (entries.get("Width").unwrap_or(0_u32), entries.get("Height").unwrap_or(0_u32));
        let (bits, channels) = (entries.get("BitsPerComponent").unwrap_or(1_u8), space.map_or(1, channels));
        let pixels = (width as usize).saturating_mul(height as usize);
        let size = pixels.saturating_mul(channels * usize::from(bits)) / 8;
        bounds::check("one picture, unpacked,", size, MAX_IMAGE_BYTES)?;
        spend(work, pixels)?;
        streams::check_inflated_size(stream, "one picture, unpacked,", MAX_IMAGE_BYTES)?;

        let (is_indexed, bpc, num_components) = (palette.is_some(), Some(bits), Some(channels as u8));
        let hints = ImageDecodeParams { is_indexed, bpc, num_components, target_dimension: None, width, height };
        let decoded = stream.decoded_image(&hints).ok().filter(|_| pixels > 0);
        let decoded = decoded.ok_or_else(|| Error::Corrupt("a picture on the page cannot be decoded".into()))?;
        let (width, height, bits, channels) = decoded.image_data.map_or((width, height, bits, channels), |found| {
            let channels = match found.color_space {
                Some(ImageColorSpace::Gray) => 1,
                Some(ImageColorSpace::Rgb) => 3,
                Some(ImageColorSpace::Cmyk) => 4,
                _ => channels,
            };
            (found.width, found.height, found.bits_per_component, channels)
        });
        let is_inverted = entries.get::<Array>("Decode").and_then(|range| range.iter::<f64>().next()) > Some(0.5);
        Ok(Self {
            data: decoded.data.into_owned(),
            width: (width as usize).max(1),
            height: (height as usize).max(1),
            bits: usize::from(bits).clamp(1, 16),
            channels,
            is_inverted: is_inverted != is_ink,
            is_stencil,
            palette,
        })
    }

    fn colour(&self, x: usize, y: usize) -> [u32; 3] {
        let row = y * (self.width * self.channels * self.bits).div_ceil(8);
        let bits = self.bits.min(8);
        let most = (1 << bits) - 1;
        let sample = |channel: usize| {
            let bit = (x * self.channels + channel) * self.bits;
            let byte = u32::from(self.data.get(row + bit / 8).copied().unwrap_or(255));
            let value = (byte >> (8 - bits).saturating_sub(bit % 8)) & most;
            if self.is_inverted { most - value } else { value }
        };
        match &self.palette {
            Some((colours, channels)) => to_rgb(*channels, |channel| {
                colours.get(sample(0) as usize * channels + channel).copied().unwrap_or(0).into()
            }),
            None => to_rgb(self.channels, |channel| sample(channel) * 255 / most),
        }
    }

    /// The mean colour of a part of the unit square, so that thin strokes survive scaling down.
    fn average(&self, part: Rect) -> [u32; 3] {
        /// Samples along each side, however large the part is.
        const MAX_STEPS: usize = 4;
        let steps = |from: f64, to: f64, size: usize| {
            let first = ((from * size as f64).round() as usize).min(size - 1);
            let end = ((to * size as f64).round() as usize).clamp(first + 1, size);
            (first..end).step_by((end - first).div_ceil(MAX_STEPS))
        };
        let (mut sum, mut count) = ([0; 3], 0);
        for y in steps(1.0 - part.y1, 1.0 - part.y0, self.height) {
            for x in steps(part.x0, part.x1, self.width) {
                sum.iter_mut().zip(self.colour(x, y)).for_each(|(sum, channel)| *sum += channel);
                count += 1;
            }
        }
        sum.map(|channel| channel / count)
    }

    /// A stencil paints where it is black, and a soft mask where it is white.
    fn opacity(&self, part: Rect) -> u32 {
        let [level, ..] = self.average(part);
        if self.is_stencil { 255 - level } else { level }
    }
}

fn to_rgb(channels: usize, channel: impl Fn(usize) -> u32) -> [u32; 3] {
    match channels {
        3 => [0, 1, 2].map(channel),
        4 => [0, 1, 2].map(|index| (255 - channel(index)) * (255 - channel(3)) / 255),
        _ => [channel(0); 3],
    }
}

fn channels(space: Object) -> usize {
    let parts: Vec<Object> = match space {
        Object::Array(parts) => parts.iter().take(2).collect(),
        name => vec![name],
    };
    match &parts[..] {
        [_, Object::Stream(profile)] => profile.dict().get("N").unwrap_or(3_usize).clamp(1, 4),
        [Object::Name(name), ..] if matches!(name.as_str(), "DeviceRGB" | "CalRGB" | "Lab") => 3,
        [Object::Name(name), ..] if name.as_str() == "DeviceCMYK" => 4,
        _ => 1,
    }
}

fn palette(space: Object) -> Option<(Vec<u8>, usize)> {
    let [family, base, _, colours] =
        space.into_array()?.iter::<Object>().take(4).collect::<Vec<_>>().try_into().ok()?;
    let colours = match colours {
        _ if family.into_name()?.as_str() != "Indexed" => return None,
        Object::String(colours) => colours.as_bytes().to_vec(),
        colours => streams::decode(&colours.into_stream()?).ok()??,
    };
    Some((colours, channels(base)))
}

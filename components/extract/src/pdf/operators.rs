//! Follows a page's operators (ISO 32000, sections 8 and 9) to learn what is drawn where.

use std::collections::HashSet;
use std::rc::Rc;

use hayro_font::kurbo::{Affine, Point, Rect, Vec2};
use hayro_syntax::content::UntypedIter;
use hayro_syntax::object::{Array, Dict, Name, Object, ObjectIdentifier, Stream};
use hayro_syntax::page::{Page, Resources};

use super::drawing::{Drawing, Glyph, Picture, Visibility};
use super::fonts::{Font, Fonts};
use super::paths::{Path, add_background};
use super::{annotations, streams, text_string};
use crate::{Error, bounds};

/// Forms hold forms two or three deep in practice.
const MAX_FORM_DEPTH: usize = 16;
/// Saved graphics states beyond this are not kept. The standard's own limit was 28.
const MAX_SAVED_STATES: usize = 1024;
/// All content read, counting a form each time that it is drawn: forms that draw each other multiply it.
const MAX_WORK_BYTES: usize = 512 << 20;
/// What looking up a form counts as, however short it is.
const FORM_COST_BYTES: usize = 1024;
/// Some scanners cut a page into strips or blocks, but not into more than this.
const MAX_PICTURES: usize = 2000;

#[derive(Clone, Default)]
pub struct State<'a> {
    transform: Affine,
    font: Option<Rc<Font<'a>>>,
    size: f64,
    letter_spacing: f64,
    word_spacing: f64,
    stretch: f64,
    leading: f64,
    rise: f64,
    render_mode: u8,
    fills_white: bool,
    /// Inside a layer that is switched off.
    is_hidden: bool,
    matrix: Affine,
    line_matrix: Affine,
}

impl State<'_> {
    pub fn new(transform: Affine) -> Self {
        Self { transform, size: 1.0, stretch: 1.0, ..Self::default() }
    }

    fn start_line(&mut self, matrix: Affine) {
        (self.matrix, self.line_matrix) = (matrix, matrix);
    }

    fn move_line(&mut self, x: f64, y: f64) {
        self.start_line(self.line_matrix * Affine::translate((x, y)));
    }

    fn is_vertical(&self) -> bool {
        self.font.as_ref().is_some_and(|font| font.is_vertical())
    }

    fn advance(&mut self, distance: f64) {
        let step = if self.is_vertical() { (0.0, distance) } else { (distance * self.stretch, 0.0) };
        self.matrix *= Affine::translate(step);
    }
}

/// An open sequence of marked content.
enum Mark {
    Plain,
    /// Its glyphs, from this one on, stand for this text.
    Replaced(usize, String),
    /// It hides what it holds.
    HiddenLayer,
}

pub struct Interpreter<'a> {
    pub drawing: Drawing<'a>,
    /// The form asks viewers to draw its fields afresh from their values.
    pub has_stale_fields: bool,
    fonts: Fonts<'a>,
    hidden_layers: HashSet<ObjectIdentifier>,
    open_forms: Vec<ObjectIdentifier>,
    /// Forms that are only line drawings, which need not be read twice.
    textless: HashSet<ObjectIdentifier>,
    work: usize,
}

impl<'a> Interpreter<'a> {
    pub fn new(catalog: &Dict<'a>) -> Self {
        let layers = || catalog.get::<Dict>("OCProperties")?.get::<Dict>("D")?.get::<Array>("OFF");
        let has_stale_fields = || catalog.get::<Dict>("AcroForm")?.get::<bool>("NeedAppearances");
        Self {
            drawing: Drawing::default(),
            has_stale_fields: has_stale_fields().unwrap_or(false),
            fonts: Fonts::new(),
            hidden_layers: layers().iter().flat_map(Array::iter::<Dict>).filter_map(|it| it.obj_id()).collect(),
            open_forms: Vec::new(),
            textless: HashSet::new(),
            work: 0,
        }
    }

    pub fn page(&mut self, page: &Page<'a>) -> Result<Drawing<'a>, Error> {
        let area = page.intersected_crop_box();
        self.drawing.area = Rect::new(area.x0, area.y0, area.x1, area.y1);
        let parts = match page.raw().get::<Array>("Contents") {
            Some(parts) => parts.iter::<Stream>().collect(),
            None => Vec::from_iter(page.raw().get::<Stream>("Contents")),
        };
        let mut content = Vec::new();
        for part in parts {
            content.append(&mut self.read(&part)?);
            content.push(b'\n');
            bounds::check("the content of one page", content.len(), streams::MAX_PAGE_BYTES)?;
        }
        self.run(&content, page.resources(), State::new(Affine::IDENTITY))?;
        annotations::read(self, page)?;
        Ok(std::mem::take(&mut self.drawing))
    }

    /// Counts `bytes` against the limit on the whole document's work.
    pub fn charge(&mut self, bytes: usize) -> Result<(), Error> {
        self.work += bytes + FORM_COST_BYTES;
        bounds::check("the content of its pages", self.work, MAX_WORK_BYTES)
    }

    fn read(&mut self, stream: &Stream) -> Result<Vec<u8>, Error> {
        let content = streams::decode(stream)?;
        self.drawing.is_damaged |= content.is_none();
        let content = content.unwrap_or_default();
        self.charge(content.len())?;
        Ok(content)
    }

    fn run(&mut self, content: &[u8], resources: &Resources<'a>, mut state: State<'a>) -> Result<(), Error> {
        let (mut saved, mut marks, mut path) = (Vec::new(), Vec::new(), Path::default());
        let (is_all_hidden, mut hidden_marks) = (state.is_hidden, 0_usize);
        let mut instructions = UntypedIter::new(content);
        while let Some(instruction) = instructions.next() {
            let operand = |index| instruction.operands().nth(index);
            let number = |index| if let Some(Object::Number(number)) = operand(index) { number.as_f64() } else { 0.0 };
            let name = |index| if let Some(Object::Name(name)) = operand(index) { Some(name) } else { None };
            let matrix = || Affine::new(std::array::from_fn(number));
            let point = |index| state.transform * Point::new(number(index), number(index + 1));
            match &**instruction.operator {
                b"q" if saved.len() < MAX_SAVED_STATES => saved.push(state.clone()),
                b"Q" => state = saved.pop().unwrap_or(state),
                b"cm" => state.transform *= matrix(),
                b"BT" => state.start_line(Affine::IDENTITY),
                b"Tm" => state.start_line(matrix()),
                b"Td" => state.move_line(number(0), number(1)),
                b"TD" => {
                    state.leading = -number(1);
                    state.move_line(number(0), number(1));
                }
                b"T*" => state.move_line(0.0, -state.leading),
                b"TL" => state.leading = number(0),
                b"Tc" => state.letter_spacing = number(0),
                b"Tw" => state.word_spacing = number(0),
                b"Tz" => state.stretch = number(0) / 100.0,
                b"Ts" => state.rise = number(0),
                b"Tr" => state.render_mode = number(0) as u8,
                b"Tf" => {
                    state.font = self.fonts.load(name(0).and_then(|name| resources.get_font(name)))?;
                    state.size = number(1);
                }
                operator @ (b"Tj" | b"TJ" | b"'" | b"\"") => {
                    if operator == b"\"" {
                        (state.word_spacing, state.letter_spacing) = (number(0), number(1));
                    }
                    if operator.len() == 1 {
                        state.move_line(0.0, -state.leading);
                    }
                    match instruction.operands().last() {
                        Some(Object::Array(parts)) => {
                            parts.iter::<Object>().try_for_each(|part| self.show(&part, &mut state))?;
                        }
                        Some(text) => self.show(text, &mut state)?,
                        None => {}
                    }
                }
                b"g" => state.fills_white = number(0) >= 1.0,
                b"rg" => state.fills_white = (0..3).all(|index| number(index) >= 1.0),
                b"k" => state.fills_white = (0..4).all(|index| number(index) <= 0.0),
                // In other colour spaces the same numbers may mean full ink.
                b"cs" | b"sc" | b"scn" => state.fills_white = false,
                b"m" => path.move_to(point(0)),
                b"l" => path.line_to(point(0)),
                b"v" | b"y" => [0, 2].into_iter().for_each(|index| path.curve_to(point(index))),
                b"c" => [0, 2, 4].into_iter().for_each(|index| path.curve_to(point(index))),
                b"re" => {
                    let shape = Rect::from_origin_size((number(0), number(1)), (number(2), number(3)));
                    let shape = state.transform.transform_rect_bbox(shape);
                    path.rectangle(shape);
                }
                b"f" | b"F" | b"f*" if state.fills_white => path.discard(),
                b"f" | b"F" | b"f*" => path.paint(true, false, &mut self.drawing),
                b"B" | b"B*" | b"b" | b"b*" => path.paint(true, true, &mut self.drawing),
                b"S" | b"s" => path.paint(false, true, &mut self.drawing),
                b"n" => path.discard(),
                b"sh" => add_background(&mut self.drawing, Rect::new(f64::MIN, f64::MIN, f64::MAX, f64::MAX)),
                b"BMC" | b"BDC" if marks.len() < MAX_SAVED_STATES => {
                    marks.push(self.open_mark(operand(1), resources));
                    hidden_marks += usize::from(matches!(marks.last(), Some(Mark::HiddenLayer)));
                }
                b"EMC" => match marks.pop() {
                    Some(Mark::Replaced(first, text)) => self.replace(first, &text)?,
                    Some(Mark::HiddenLayer) => hidden_marks -= 1,
                    _ => {}
                },
                b"BI" => self.picture(None, &state),
                b"Do" => {
                    if let Some(form) = name(0).and_then(|name| resources.get_x_object(name)) {
                        self.form(&form, resources, state.clone())?;
                    }
                }
                _ => {}
            }
            state.is_hidden = is_all_hidden || hidden_marks > 0;
        }
        Ok(())
    }

    fn open_mark(&self, properties: Option<&Object>, resources: &Resources<'a>) -> Mark {
        let describe = |properties: &Dict| match properties.get::<Object>("ActualText") {
            _ if self.is_hidden_layer(properties) => Mark::HiddenLayer,
            Some(Object::String(text)) => Mark::Replaced(self.drawing.glyphs.len(), text_string(text.as_bytes())),
            _ => Mark::Plain,
        };
        match properties {
            Some(Object::Dict(properties)) => describe(properties),
            Some(Object::Name(name)) => {
                resources.properties.get::<Dict>(&**name).as_ref().map_or(Mark::Plain, describe)
            }
            _ => Mark::Plain,
        }
    }

    fn is_hidden_layer(&self, layer: &Dict) -> bool {
        layer.obj_id().is_some_and(|id| self.hidden_layers.contains(&id))
    }

    /// Makes one glyph, which reads as `text`, of those from `first` on.
    fn replace(&mut self, first: usize, text: &str) -> Result<(), Error> {
        let replaced = self.drawing.glyphs.split_off(first.min(self.drawing.glyphs.len()));
        let Some(glyph) = replaced.first() else { return Ok(()) };
        let unmapped = replaced.iter().filter(|glyph| self.drawing.text_of(glyph) == "\u{FFFD}").count();
        self.drawing.unmapped = self.drawing.unmapped.saturating_sub(unmapped);
        let reach = |other: &Glyph| (other.start - glyph.start).dot(glyph.direction) + other.width;
        let width = replaced.iter().map(reach).fold(0.0, f64::max);
        self.drawing.add(&text.replace(char::is_control, " "), Glyph { width, ..glyph.clone() })
    }

    fn picture(&mut self, stream: Option<Stream<'a>>, state: &State) {
        add_background(&mut self.drawing, state.transform.transform_rect_bbox(Rect::new(0.0, 0.0, 1.0, 1.0)));
        if !state.is_hidden && self.drawing.pictures.len() < MAX_PICTURES {
            self.drawing.pictures.push(Picture { stream, transform: state.transform, is_white: state.fills_white });
        }
    }

    pub fn form(&mut self, form: &Stream<'a>, outer: &Resources<'a>, mut state: State<'a>) -> Result<(), Error> {
        let (id, entries) = (form.obj_id(), form.dict());
        state.is_hidden |= entries.get::<Dict>("OC").is_some_and(|layer| self.is_hidden_layer(&layer));
        if entries.get::<Name>("Subtype").is_some_and(|kind| kind.as_str() == "Image") {
            self.picture(Some(form.clone()), &state);
            return Ok(());
        }
        state.transform *= entries.get::<[f64; 6]>("Matrix").map_or(Affine::IDENTITY, Affine::new);
        if self.textless.contains(&id) {
            let [x0, y0, x1, y1] = entries.get::<[f64; 4]>("BBox").unwrap_or_default();
            add_background(&mut self.drawing, state.transform.transform_rect_bbox(Rect::new(x0, y0, x1, y1)));
            return Ok(());
        }
        if self.open_forms.contains(&id) || self.open_forms.len() >= MAX_FORM_DEPTH {
            return Ok(());
        }
        let own = entries.get::<Dict>("Resources").map(Resources::new);
        let count = |drawing: &Drawing| (drawing.glyphs.len(), drawing.pictures.len());
        let (content, before) = (self.read(form)?, count(&self.drawing));
        self.open_forms.push(id);
        self.run(&content, own.as_ref().unwrap_or(outer), state)?;
        self.open_forms.pop();
        if count(&self.drawing) == before {
            self.textless.insert(id);
        }
        Ok(())
    }

    /// Shows a string, or moves back by a number of thousandths of the font size.
    fn show(&mut self, part: &Object, state: &mut State<'a>) -> Result<(), Error> {
        let bytes = match part {
            Object::String(text) => text.as_bytes(),
            Object::Number(shift) => {
                state.advance(-shift.as_f64() / 1000.0 * state.size);
                return Ok(());
            }
            _ => return Ok(()),
        };
        let to_page = state.transform * state.matrix;
        let scaled = |vector: Vec2| to_page * vector.to_point() - to_page * Point::ZERO;
        let (along, across, stretch) = match state.is_vertical() {
            true => (scaled(Vec2::new(0.0, 1.0)), scaled(Vec2::new(1.0, 0.0)), 1.0),
            false => (scaled(Vec2::new(1.0, 0.0)), scaled(Vec2::new(0.0, 1.0)), state.stretch),
        };
        let forwards = if state.is_vertical() { -state.size } else { state.size * stretch };
        let (origin, scale) = (to_page * Point::new(0.0, state.rise), along.hypot() * stretch.abs());
        let mut glyph = Glyph {
            letters: 0..0,
            start: origin,
            direction: (along * forwards.signum()).normalize(),
            width: 0.0,
            size: across.hypot() * state.size.abs(),
            tracking: state.letter_spacing * scale,
            visibility: Visibility::Shown,
            in_field: false,
        };
        let (mut offset, mut distance) = (0, 0.0);
        while offset < bytes.len() {
            let (code, length) = state.font.as_ref().map_or((0, 1), |font| font.read_code(bytes, offset));
            offset += length.max(1);
            let character = state.font.as_ref().map(|font| font.character(code));
            let advance = character.as_ref().map_or(0.5, |it| (it.advance.x + it.advance.y) / 1000.0) * state.size;
            let text = character.as_ref().and_then(|it| it.text.as_deref());
            (glyph.start, glyph.width) = (origin + along * (distance * stretch), advance.abs() * scale);
            glyph.visibility = self.visibility(&glyph, state);
            self.drawing.unmapped += usize::from(text.is_none());
            self.drawing.add(text.unwrap_or("\u{FFFD}"), glyph.clone())?;
            let word_spacing = if (code, length) == (32, 1) { state.word_spacing } else { 0.0 };
            distance += advance + state.letter_spacing + word_spacing;
        }
        state.advance(distance);
        Ok(())
    }

    fn visibility(&self, glyph: &Glyph, state: &State) -> Visibility {
        let is_on_white = || !self.drawing.backgrounds.iter().any(|area| area.contains(glyph.centre()));
        // A line that runs a little over the edge is a fault of layout, and its author meant it to be read.
        let margin = self.drawing.area.inflate(self.drawing.area.width(), 2.0 * glyph.size);
        let is_placed = margin.contains(glyph.start) && glyph.direction.is_finite() && glyph.width.is_finite();
        match state.render_mode {
            _ if state.is_hidden || !is_placed => Visibility::Hidden,
            3 | 7 => Visibility::Inkless,
            0 if state.fills_white && is_on_white() => Visibility::Hidden,
            _ => Visibility::Shown,
        }
    }
}

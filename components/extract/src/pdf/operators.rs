//! Follows a page's text operators (ISO 32000, section 9) to learn what is written where.

use std::collections::HashSet;
use std::sync::Arc;

use hayro_cmap::BfString;
use hayro_font::hayro_syntax::content::UntypedIter;
use hayro_font::hayro_syntax::object::{Array, Dict, Name, Object, ObjectIdentifier, Stream};
use hayro_font::hayro_syntax::page::{Page, Resources};
use hayro_font::kurbo::{Affine, Point, Vec2};
use hayro_font::{CMapResolverFn, Font, FontCache, FontGlyph, FontQuery, FontResolverFn, GlyphId, StandardFont};

use super::layout::{Layout, Place};
use super::{streams, text_string};
use crate::Error;
use crate::bounds::{self, MAX_TEXT_BYTES};

/// Forms hold forms two or three deep in practice.
const MAX_FORM_DEPTH: usize = 16;
/// Saved graphics states beyond this are not kept. The standard's own limit was 28.
const MAX_SAVED_STATES: usize = 1024;
/// All content read, counting a form each time that it is drawn: forms that draw each other multiply it.
const MAX_WORK_BYTES: usize = 512 << 20;
/// What looking up a form counts as, however short it is.
const FORM_COST_BYTES: usize = 1024;

#[derive(Clone)]
struct State<'a> {
    transform: Affine,
    font: Option<Font<'a>>,
    size: f64,
    letter_spacing: f64,
    word_spacing: f64,
    stretch: f64,
    leading: f64,
    matrix: Affine,
    line_matrix: Affine,
}

impl State<'_> {
    fn new() -> Self {
        let (transform, matrix, line_matrix) = (Affine::IDENTITY, Affine::IDENTITY, Affine::IDENTITY);
        let (size, stretch, letter_spacing, word_spacing, leading) = (1.0, 1.0, 0.0, 0.0, 0.0);
        Self { transform, font: None, size, letter_spacing, word_spacing, stretch, leading, matrix, line_matrix }
    }

    fn start_line(&mut self, matrix: Affine) {
        (self.matrix, self.line_matrix) = (matrix, matrix);
    }

    fn move_line(&mut self, x: f64, y: f64) {
        self.start_line(self.line_matrix * Affine::translate((x, y)));
    }

    fn is_vertical(&self) -> bool {
        self.font.as_ref().is_some_and(|font| !font.is_horizontal())
    }

    fn advance(&mut self, distance: f64) {
        let step = if self.is_vertical() { (0.0, distance) } else { (distance * self.stretch, 0.0) };
        self.matrix *= Affine::translate(step);
    }
}

pub struct Interpreter<'a> {
    fonts: FontCache<'a>,
    substitutes: FontResolverFn,
    character_maps: CMapResolverFn,
    layout: Layout,
    open_forms: Vec<ObjectIdentifier>,
    /// Pictures, and forms that are only drawings, which need not be read twice.
    textless: HashSet<ObjectIdentifier>,
    work: usize,
    glyphs: usize,
    unmapped_glyphs: usize,
    damaged_streams: usize,
}

impl<'a> Interpreter<'a> {
    pub fn new() -> Self {
        Self {
            fonts: FontCache::new(),
            substitutes: Arc::new(|query| match query {
                FontQuery::Standard(font) => Some(font.get_font_data()),
                FontQuery::Fallback(wanted) => Some(wanted.pick_standard_font().get_font_data()),
            }),
            character_maps: Arc::new(hayro_cmap::load_embedded),
            layout: Layout::default(),
            open_forms: Vec::new(),
            textless: HashSet::new(),
            work: 0,
            glyphs: 0,
            unmapped_glyphs: 0,
            damaged_streams: 0,
        }
    }

    pub fn finish(self) -> Result<String, Error> {
        let text = self.layout.finish();
        match (text.is_empty(), self.damaged_streams) {
            _ if self.unmapped_glyphs * 10 > self.glyphs * 9 => Err(Error::UnreadableFonts),
            (true, 0) => Err(Error::NoText),
            (true, _) => Err(Error::Corrupt("the PDF's pages cannot be decompressed".into())),
            (false, 0) => Ok(text),
            (false, _) => Ok(text + "\n\n[Parts of the PDF are damaged and were left out.]"),
        }
    }

    pub fn page(&mut self, page: &Page<'a>) -> Result<(), Error> {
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
        self.run(&content, page.resources(), State::new())?;
        // What was typed into a form is in its fields' appearances, not in the page.
        for annotation in page.raw().get::<Array>("Annots").iter().flat_map(Array::iter::<Dict>) {
            if let Some(appearance) = annotation.get::<Dict>("AP").and_then(|states| states.get::<Stream>("N")) {
                self.layout.end_paragraph();
                self.form(&appearance, page.resources(), State::new())?;
            }
        }
        self.layout.end_paragraph();
        Ok(())
    }

    fn read(&mut self, stream: &Stream) -> Result<Vec<u8>, Error> {
        let content = streams::decode(stream)?;
        self.damaged_streams += usize::from(content.is_none());
        let content = content.unwrap_or_default();
        self.work += content.len() + FORM_COST_BYTES;
        bounds::check("the content of its pages", self.work, MAX_WORK_BYTES)?;
        Ok(content)
    }

    fn run(&mut self, content: &[u8], resources: &Resources<'a>, mut state: State<'a>) -> Result<(), Error> {
        let mut saved = Vec::new();
        // How many marked sequences are open, from the one whose text replaces its glyphs.
        let mut replaced_depth = 0_usize;
        let mut instructions = UntypedIter::new(content);
        while let Some(instruction) = instructions.next() {
            let operand = |index| instruction.operands().nth(index);
            let number = |index| if let Some(Object::Number(number)) = operand(index) { number.as_f64() } else { 0.0 };
            let name = |index| if let Some(Object::Name(name)) = operand(index) { Some(name) } else { None };
            let matrix = || Affine::new(std::array::from_fn(number));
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
                b"Tf" => (state.font, state.size) = (self.font(name(0), resources), number(1)),
                operator @ (b"Tj" | b"TJ" | b"'" | b"\"") => {
                    if operator == b"\"" {
                        (state.word_spacing, state.letter_spacing) = (number(0), number(1));
                    }
                    if operator.len() == 1 {
                        state.move_line(0.0, -state.leading);
                    }
                    match instruction.operands().last() {
                        Some(Object::Array(parts)) => {
                            parts.iter::<Object>().for_each(|part| self.show(&part, &mut state))
                        }
                        Some(text) => self.show(text, &mut state),
                        None => {}
                    }
                    bounds::check("its text", self.layout.size(), MAX_TEXT_BYTES)?;
                }
                b"BMC" | b"BDC" if replaced_depth > 0 => replaced_depth += 1,
                b"BDC" => {
                    if let Some(Object::Dict(properties)) = operand(1)
                        && let Some(Object::String(text)) = properties.get::<Object>("ActualText")
                    {
                        self.layout.replace_with(Some(text_string(text.as_bytes())));
                        replaced_depth = 1;
                    }
                }
                b"EMC" if replaced_depth > 0 => {
                    replaced_depth -= 1;
                    if replaced_depth == 0 {
                        self.layout.replace_with(None);
                    }
                }
                b"Do" => {
                    if let Some(form) = name(0).and_then(|name| resources.get_x_object(name)) {
                        self.form(&form, resources, state.clone())?;
                    }
                }
                _ => {}
            }
        }
        if replaced_depth > 0 {
            self.layout.replace_with(None);
        }
        Ok(())
    }

    fn font(&self, name: Option<&Name>, resources: &Resources<'a>) -> Option<Font<'a>> {
        match name.and_then(|name| resources.get_font(name)) {
            Some(font) => self.fonts.font(&font, &self.substitutes, &self.character_maps),
            // Viewers do the same for a font that the page forgot to list.
            None => self.fonts.standard_font(StandardFont::Helvetica, &self.substitutes),
        }
    }

    fn form(&mut self, form: &Stream<'a>, outer: &Resources<'a>, mut state: State<'a>) -> Result<(), Error> {
        let (id, entries) = (form.obj_id(), form.dict());
        let is_image = entries.get::<Name>("Subtype").is_some_and(|kind| kind.as_str() == "Image");
        if is_image || self.textless.contains(&id) {
            return Ok(());
        }
        if self.open_forms.contains(&id) || self.open_forms.len() >= MAX_FORM_DEPTH {
            return Ok(());
        }
        state.transform *= entries.get::<[f64; 6]>("Matrix").map_or(Affine::IDENTITY, Affine::new);
        let own = entries.get::<Dict>("Resources").map(Resources::new);
        let (content, glyphs_before) = (self.read(form)?, self.glyphs);
        self.open_forms.push(id);
        self.run(&content, own.as_ref().unwrap_or(outer), state)?;
        self.open_forms.pop();
        if self.glyphs == glyphs_before {
            self.textless.insert(id);
        }
        Ok(())
    }

    /// Shows a string, or moves back by a number of thousandths of the font size.
    fn show(&mut self, part: &Object, state: &mut State<'a>) {
        let bytes = match part {
            Object::String(text) => text.as_bytes(),
            Object::Number(shift) => return state.advance(-shift.as_f64() / 1000.0 * state.size),
            _ => return,
        };
        let Some(font) = state.font.clone() else {
            self.glyphs += bytes.len();
            self.unmapped_glyphs += bytes.len();
            return;
        };
        let mut offset = 0;
        while offset < bytes.len() {
            let (code, length) = font.read_code(bytes, offset);
            offset += length.max(1);
            // The text depends on the code alone, so the glyph's outline is not looked up.
            let text = match font.glyph(GlyphId::NOTDEF, code) {
                FontGlyph::Outline(glyph) => glyph.as_unicode(),
                // Bitmap fonts from old TeX name their glyphs by number, and keep letters at their ASCII codes.
                FontGlyph::Type3(glyph) => {
                    glyph.as_unicode().or(char::from_u32(code).filter(char::is_ascii_graphic).map(BfString::Char))
                }
            };
            let width = font.code_advance(code) / 1000.0 * state.size;
            let (along, across) = match state.is_vertical() {
                true => (Vec2::new(0.0, -1.0), Vec2::new(1.0, 0.0)),
                false => (Vec2::new(1.0, 0.0), Vec2::new(0.0, 1.0)),
            };
            let to_page = state.transform * state.matrix;
            let start = to_page * Point::ZERO;
            let place = Place {
                start,
                end: to_page * Point::new(width.x * state.stretch, width.y),
                direction: (to_page * (along * state.size.signum()).to_point() - start).normalize(),
                size: (to_page * (across * state.size).to_point() - start).hypot(),
                tracking: (to_page * (along * state.letter_spacing).to_point() - start).hypot()
                    * state.letter_spacing.signum(),
            };
            self.glyphs += 1;
            self.unmapped_glyphs += usize::from(text.is_none());
            match text {
                Some(BfString::Char(letter)) => self.layout.glyph(letter.encode_utf8(&mut [0; 4]), place),
                Some(BfString::String(letters)) => self.layout.glyph(&letters, place),
                None => self.layout.glyph("\u{FFFD}", place),
            }
            let word_spacing = if (code, length) == (32, 1) { state.word_spacing } else { 0.0 };
            state.advance(width.x + width.y + state.letter_spacing + word_spacing);
        }
    }
}

//! The letters and the width of each character code of a font.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use hayro_cmap::{BfString, CMap, CMapName, CidFamily};
use hayro_font::kurbo::Vec2;
use hayro_font::{CMapResolverFn, FontCache, FontGlyph, FontQuery, FontResolverFn, StandardFont};
use hayro_syntax::object::{self, Array, Dict, Name, ObjectIdentifier};
use unicode_normalization::UnicodeNormalization;

use super::streams;
use crate::Error;
use crate::symbols::SymbolFont;

/// A whole Chinese font, embedded with every glyph, is up to about 25 MiB.
const MAX_FONT_BYTES: usize = 48 << 20;

pub struct Character {
    /// None if the font does not say.
    pub text: Option<String>,
    /// In thousandths of the font size.
    pub advance: Vec2,
}

pub struct Font<'a> {
    parsed: hayro_font::Font<'a>,
    entries: Dict<'a>,
    symbols: Option<SymbolFont>,
    /// Codes below 256 by index, because a lookup is made for every glyph.
    low_codes: Vec<OnceCell<Rc<Character>>>,
    high_codes: RefCell<HashMap<u32, Rc<Character>>>,
    /// From codes to CIDs, and from those to Unicode.
    collection: OnceCell<Option<(Option<CMap>, CMap)>>,
    /// The embedded font's own table, reversed: from glyph to letter.
    letters: OnceCell<HashMap<u32, char>>,
}

pub struct Fonts<'a> {
    programs: FontCache<'a>,
    substitutes: FontResolverFn,
    character_maps: CMapResolverFn,
    loaded: HashMap<FontKey<'a>, Option<Rc<Font<'a>>>>,
}

/// A font that is written inside another object has that object's id, so its bytes are part of the key.
type FontKey<'a> = (Option<ObjectIdentifier>, &'a [u8]);

impl<'a> Fonts<'a> {
    pub fn new() -> Self {
        Self {
            programs: FontCache::new(),
            substitutes: Arc::new(|query| match query {
                FontQuery::Standard(font) => Some(font.get_font_data()),
                FontQuery::Fallback(wanted) => Some(wanted.pick_standard_font().get_font_data()),
            }),
            character_maps: Arc::new(hayro_cmap::load_embedded),
            loaded: HashMap::new(),
        }
    }

    pub fn load(&mut self, entries: Option<Dict<'a>>) -> Result<Option<Rc<Font<'a>>>, Error> {
        let key = entries.as_ref().map_or((None, &[][..]), |it| (it.obj_id(), it.data()));
        if let Some(known) = self.loaded.get(&key) {
            return Ok(known.clone());
        }
        entries.iter().try_for_each(check_streams)?;
        let load = || {
            let parsed = match &entries {
                Some(entries) => self.programs.font(entries, &self.substitutes, &self.character_maps),
                // Viewers do the same for a font that the page forgot to list.
                None => self.programs.standard_font(StandardFont::Helvetica, &self.substitutes),
            }?;
            let entries = entries.unwrap_or_default();
            let name = entries.get::<Name>("BaseFont");
            Some(Rc::new(Font {
                parsed,
                symbols: name.and_then(|name| SymbolFont::named(name.as_str().rsplit('+').next()?)),
                entries,
                low_codes: vec![OnceCell::new(); 256],
                high_codes: RefCell::default(),
                collection: OnceCell::new(),
                letters: OnceCell::new(),
            }))
        };
        Ok(self.loaded.entry(key).or_insert_with(load).clone())
    }
}

/// hayro inflates a font's program and tables without a limit.
fn check_streams(font: &Dict) -> Result<(), Error> {
    let descendant = font.get::<Array>("DescendantFonts").and_then(|all| all.iter::<Dict>().next());
    let descriptor = descendant.as_ref().unwrap_or(font).get::<Dict>("FontDescriptor");
    for entries in [font].into_iter().chain(&descendant).chain(&descriptor) {
        for key in ["ToUnicode", "Encoding", "CIDToGIDMap", "FontFile", "FontFile2", "FontFile3"] {
            if let Some(stream) = entries.get::<object::Stream>(key) {
                streams::check_inflated_size(&stream, "one font, unpacked,", MAX_FONT_BYTES)?;
            }
        }
    }
    Ok(())
}

impl Font<'_> {
    pub fn is_vertical(&self) -> bool {
        !self.parsed.is_horizontal()
    }

    /// The code at `offset` of a string, and its length in bytes.
    pub fn read_code(&self, bytes: &[u8], offset: usize) -> (u32, usize) {
        self.parsed.read_code(bytes, offset)
    }

    pub fn character(&self, code: u32) -> Rc<Character> {
        let look_up = || Rc::new(Character { text: self.text(code), advance: self.parsed.code_advance(code) });
        match self.low_codes.get(code as usize) {
            Some(known) => known.get_or_init(look_up).clone(),
            None => self.high_codes.borrow_mut().entry(code).or_insert_with(look_up).clone(),
        }
    }

    fn text(&self, code: u32) -> Option<String> {
        let glyph = self.parsed.glyph(self.parsed.map_code(code), code);
        let declared = match &glyph {
            FontGlyph::Outline(glyph) => glyph.as_unicode(),
            // Bitmap fonts from old TeX name their glyphs by number, and keep letters at their ASCII codes.
            FontGlyph::Type3(glyph) => {
                glyph.as_unicode().or(char::from_u32(code).filter(char::is_ascii_graphic).map(BfString::Char))
            }
        };
        let is_simple = !self.entries.contains_key("DescendantFonts");
        let by_position = || char::from_u32(code).filter(|_| is_simple && self.symbols.is_some());
        let found = declared.or_else(|| self.by_collection(code));
        let text = match found.or_else(|| by_position().or_else(|| self.by_program(&glyph)).map(BfString::Char))? {
            BfString::Char(letter) => letter.into(),
            BfString::String(letters) => letters,
        };
        let mut plain = String::new();
        for letter in text.chars() {
            match (letter, self.symbols) {
                // Symbol's letters have names, so only its private-use codes are left to translate.
                ('\u{F020}'..='\u{F0FF}', Some(font)) => plain.push(font.translate(letter)),
                ('!'..='ÿ', Some(font)) if font != SymbolFont::Symbol => plain.push(font.translate(letter)),
                // The bullets of Word's symbol fonts, when the font has lost its name.
                ('\u{F0B7}' | '\u{F0A7}', _) => plain.push('•'),
                // Ligatures and presentation forms would not match a search for their letters.
                ('\u{FB00}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}' | '\u{2F00}'..='\u{2FDF}', _) => {
                    plain.extend(letter.nfkc());
                }
                _ if letter.is_whitespace() => plain.push(' '),
                _ if letter.is_control() => {}
                _ => plain.push(letter),
            }
        }
        Some(plain)
    }

    /// Chinese, Japanese and Korean fonts number their glyphs by a public character collection.
    fn by_collection(&self, code: u32) -> Option<BfString> {
        let load = |name: CMapName| CMap::parse(hayro_cmap::load_embedded(name)?, hayro_cmap::load_embedded);
        let maps = self.collection.get_or_init(|| {
            let descendant = self.entries.get::<Array>("DescendantFonts")?.iter::<Dict>().next()?;
            let system = descendant.get::<Dict>("CIDSystemInfo")?;
            let (registry, ordering) =
                (system.get::<object::String>("Registry")?, system.get::<object::String>("Ordering")?);
            let family = CidFamily::from_registry_ordering(registry.as_bytes(), ordering.as_bytes());
            let to_unicode = load(family.ucs2_cmap()?)?;
            let to_cid = match self.entries.get::<Name>("Encoding") {
                Some(name) if name.starts_with(b"Identity") => None,
                Some(name) => Some(load(CMapName::from_bytes(&name))?),
                None => {
                    let data = streams::decode(&self.entries.get("Encoding")?).ok()??;
                    Some(CMap::parse(&data, hayro_cmap::load_embedded)?)
                }
            };
            Some((to_cid, to_unicode))
        });
        let (to_cid, to_unicode) = maps.as_ref()?;
        let cid = match to_cid {
            Some(map) => (1..=4).find_map(|length| map.lookup_cid_code(code, length))?,
            None => code,
        };
        to_unicode.lookup_bf_string(cid)
    }

    fn by_program(&self, glyph: &FontGlyph) -> Option<char> {
        let FontGlyph::Outline(glyph) = glyph else { return None };
        let reversed = || {
            // A substitute for a font that is not embedded has other glyphs at these numbers.
            let descendant = self.entries.get::<Array>("DescendantFonts").and_then(|all| all.iter::<Dict>().next());
            let descriptor = descendant.as_ref().unwrap_or(&self.entries).get::<Dict>("FontDescriptor")?;
            let program = glyph.font_data().filter(|_| descriptor.contains_key("FontFile2"))?;
            let face = ttf_parser::RawFace::parse((*program.data).as_ref(), 0).ok()?;
            let tables = ttf_parser::cmap::Table::parse(face.table(ttf_parser::Tag::from_bytes(b"cmap"))?)?.subtables;
            let table = tables.into_iter().find(|table| table.is_unicode())?;
            // Descending, so that the lowest letter wins a glyph that several share.
            let letters = (' '..='\u{FFFC}').rev();
            Some(letters.filter_map(|letter| Some((table.glyph_index(letter.into())?.0.into(), letter))).collect())
        };
        let id = glyph.glyph_id().to_u32();
        self.letters.get_or_init(|| reversed().unwrap_or_default()).get(&id).copied().filter(|_| id != 0)
    }
}

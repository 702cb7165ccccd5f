//! Streams the XML of an xlsx file, whose sheets and strings are too large to hold as trees.

use std::borrow::Cow;
use std::io::BufRead;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::look::Font;
use crate::Error;
use crate::bounds::Budget;
use crate::markdown::{Inline, Script, Style};
use crate::symbols::SymbolFont;

pub enum Step<'a> {
    Open(&'a str, &'a BytesStart<'a>),
    Text(&'a str),
    Close(&'a str),
}

/// Calls `visit` for each tag and piece of text. Names have no prefixes.
pub fn walk(source: impl BufRead, mut visit: impl FnMut(Step) -> Result<(), Error>) -> Result<(), Error> {
    let (mut reader, mut buffer) = (Reader::from_reader(source), Vec::new());
    reader.config_mut().check_end_names = false;
    loop {
        buffer.clear();
        match &reader.read_event_into(&mut buffer).map_err(|error| Error::Corrupt(error.to_string()))? {
            Event::Start(tag) => visit(Step::Open(tag.local_name().into_inner(), tag))?,
            Event::Empty(tag) => {
                visit(Step::Open(tag.local_name().into_inner(), tag))?;
                visit(Step::Close(tag.local_name().into_inner()))?;
            }
            Event::End(tag) => visit(Step::Close(tag.local_name().into_inner()))?,
            Event::Text(text) => visit(Step::Text(text))?,
            Event::GeneralRef(name) => {
                visit(Step::Text(&quick_xml::escape::unescape(&format!("&{};", &**name)).unwrap_or_default()))?;
            }
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// The values of these attributes, with their entities left as they are. `id` also matches `r:id`.
pub fn attributes<'a, const N: usize>(tag: &'a BytesStart, names: [&str; N]) -> [Option<Cow<'a, str>>; N] {
    let mut values = [const { None }; N];
    for attribute in tag.attributes().with_checks(false).map_while(Result::ok) {
        if let Some(index) = names.iter().position(|name| *name == attribute.key.local_name().into_inner()) {
            values[index] = Some(attribute.value);
        }
    }
    values
}

impl Font {
    /// Applies one child of a `font` or `rPr` element.
    pub fn set(&mut self, property: &str, value: Option<&str>) {
        match (property, value) {
            ("strike", value) => self.is_struck = !matches!(value, Some("0" | "false")),
            ("vertAlign", Some("superscript")) => self.script = Script::Raised,
            ("vertAlign", Some("subscript")) => self.script = Script::Lowered,
            ("name" | "rFont", Some(name)) => self.symbols = SymbolFont::named(name),
            _ => {}
        }
    }
}

/// Collects one string: the inside of an `si` or `is` element.
#[derive(Default)]
pub struct RichText {
    line: Inline,
    font: Font,
    in_run: bool,
    in_text: bool,
    is_marked: bool,
    budget: Budget,
}

impl RichText {
    pub fn visit(&mut self, step: &Step) -> Result<(), Error> {
        match *step {
            Step::Open("r", _) => (self.in_run, self.font) = (true, Font::default()),
            Step::Close("r") => self.in_run = false,
            // Text outside a run has the cell's own font, or is a guide to pronunciation.
            _ if !self.in_run => {}
            Step::Open("t", _) => self.in_text = true,
            Step::Close("t") => self.in_text = false,
            Step::Open(name, tag) => self.font.set(name, attributes(tag, ["val"])[0].as_deref()),
            Step::Text(text) if self.in_text => {
                self.is_marked |= self.font != Font::default();
                let style = Style { script: self.font.script, is_struck: self.font.is_struck, ..Style::default() };
                let text = SymbolFont::apply(self.font.symbols, text).replace("_x000D_", "");
                self.line.add(&text, &style, &mut self.budget)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// The text with its marks, if it needs any. The next string starts here.
    pub fn take(&mut self) -> Option<String> {
        let Self { line, is_marked, .. } = std::mem::take(self);
        is_marked.then(|| line.finish())
    }
}

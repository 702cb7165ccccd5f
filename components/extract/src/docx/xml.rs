//! A flat view of XML, without namespace prefixes: writers choose their own.

use std::io::BufRead;

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::Error;

/// Tables in text boxes in tables stay under a hundred.
const MAX_DEPTH: usize = 1000;

pub enum Item<'a> {
    Start(Element<'a>),
    End(&'a str),
    Text(&'a str),
}

pub struct Element<'a>(&'a BytesStart<'a>);

impl Element<'_> {
    pub fn name(&self) -> &str {
        self.0.local_name().into_inner()
    }

    pub fn attribute(&self, name: &str) -> Option<String> {
        let mut attributes = self.0.attributes();
        let found =
            attributes.with_checks(false).map_while(Result::ok).find(|it| it.key.local_name().into_inner() == name);
        Some(found?.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
    }

    /// The `val` attribute, where Word keeps most settings.
    pub fn value<T: std::str::FromStr>(&self) -> Option<T> {
        self.attribute("val")?.parse().ok()
    }
}

pub fn scan(source: impl BufRead, mut visit: impl FnMut(Item) -> Result<(), Error>) -> Result<(), Error> {
    let mut reader = Reader::from_reader(source);
    reader.config_mut().expand_empty_elements = true;
    let (mut buffer, mut depth) = (Vec::new(), 0_usize);
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(|error| Error::Corrupt(error.to_string()))? {
            Event::Start(_) if depth == MAX_DEPTH => {
                return Err(Error::TooLarge(format!("its XML is nested over {MAX_DEPTH} deep")));
            }
            Event::Start(element) => {
                depth += 1;
                visit(Item::Start(Element(&element)))?;
            }
            Event::End(element) => {
                depth = depth.saturating_sub(1);
                visit(Item::End(element.local_name().into_inner()))?;
            }
            Event::Text(text) => visit(Item::Text(&text))?,
            Event::CData(text) => visit(Item::Text(&text))?,
            Event::GeneralRef(reference) => match reference.resolve_char_ref() {
                Ok(Some(letter)) => visit(Item::Text(letter.encode_utf8(&mut [0; 4])))?,
                _ => visit(Item::Text(resolve_predefined_entity(&reference).unwrap_or("\u{FFFD}")))?,
            },
            Event::Eof if depth > 0 => return Err(Error::Corrupt("its XML is cut short".into())),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

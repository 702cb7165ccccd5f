//! XML as a tree, without namespace prefixes: writers choose their own.
//!
//! A node is 16 bytes that point into the source, so that the largest part allowed fits in a guest's memory.

use std::borrow::Cow;
use std::str::FromStr;

use quick_xml::events::Event;
use quick_xml::events::attributes::Attributes;
use quick_xml::{Reader, XmlVersion};

use crate::Error;

/// The readers recurse. Tables in text boxes in tables stay under a hundred.
const MAX_DEPTH: usize = 256;
/// A thousand pages from Word have about a million.
const MAX_NODES: usize = 5_000_000;
/// Attributes past this length of a tag are not searched. Only embedded data is longer.
const MAX_TAG_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Element,
    Text,
    Verbatim,
}

struct Entry {
    /// The text, or the tag from its local name to the end of its attributes.
    start: u32,
    end: u32,
    /// The index after the last descendant.
    after: u32,
    name_length: u16,
    kind: Kind,
}

pub struct Xml {
    source: String,
    entries: Vec<Entry>,
}

/// An element, a piece of text, or the document, whose name is empty.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    xml: &'a Xml,
    index: usize,
}

impl Xml {
    pub fn parse(source: String) -> Result<Self, Error> {
        let too_many = || Error::TooLarge(format!("its XML has over {MAX_NODES} elements and pieces of text"));
        let tags = source.bytes().filter(|byte| *byte == b'<').count();
        let mut entries = Vec::with_capacity(tags.min(MAX_NODES) + 2);
        entries.push(Entry { start: 0, end: 0, after: 0, name_length: 0, kind: Kind::Element });
        let (mut reader, mut open, mut in_text) = (Reader::from_str(&source), Vec::new(), false);
        loop {
            let start = reader.buffer_position() as u32;
            let event = reader.read_event().map_err(|error| Error::Corrupt(error.to_string()))?;
            let (end, after) = (reader.buffer_position() as u32, entries.len() as u32 + 1);
            let was_in_text = std::mem::replace(&mut in_text, matches!(event, Event::Text(_) | Event::GeneralRef(_)));
            match &event {
                _ if entries.len() > MAX_NODES => return Err(too_many()),
                Event::Start(_) if open.len() == MAX_DEPTH => {
                    return Err(Error::TooLarge(format!("its XML is nested over {MAX_DEPTH} deep")));
                }
                Event::Start(tag) | Event::Empty(tag) => {
                    let (name, local) = (tag.name().into_inner().len(), tag.local_name().into_inner().len());
                    let (start, end) = (start + 1 + (name - local) as u32, start + 1 + tag.len() as u32);
                    open.extend(matches!(event, Event::Start(_)).then_some(entries.len()));
                    let name_length = u16::try_from(local).unwrap_or(0);
                    entries.push(Entry { start, end, after, name_length, kind: Kind::Element });
                }
                Event::End(_) => open.pop().into_iter().for_each(|index| entries[index].after = after - 1),
                Event::Text(_) | Event::GeneralRef(_) => match entries.last_mut() {
                    Some(text) if was_in_text => text.end = end,
                    _ => entries.push(Entry { start, end, after, name_length: 0, kind: Kind::Text }),
                },
                Event::CData(_) => {
                    let (start, end) = (start + "<![CDATA[".len() as u32, end - "]]>".len() as u32);
                    entries.push(Entry { start, end, after, name_length: 0, kind: Kind::Verbatim });
                }
                Event::Eof if open.is_empty() => break,
                Event::Eof => return Err(Error::Corrupt("its XML is cut short".into())),
                _ => {}
            }
        }
        entries[0].after = entries.len() as u32;
        Ok(Self { source, entries })
    }

    pub fn root(&self) -> Node<'_> {
        Node { xml: self, index: 0 }
    }
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a Entry {
        &self.xml.entries[self.index]
    }

    fn source(self) -> &'a str {
        self.xml.source.get(self.entry().start as usize..self.entry().end as usize).unwrap_or_default()
    }

    /// Empty for text.
    pub fn name(self) -> &'a str {
        self.source().get(..self.entry().name_length.into()).unwrap_or_default()
    }

    fn find_attribute(self, is_wanted: impl Fn(&str) -> bool) -> Option<Cow<'a, str>> {
        let tag = Some(self.source()).filter(|_| !self.name().is_empty())?;
        let mut attributes = Attributes::new(&tag[..tag.floor_char_boundary(MAX_TAG_BYTES)], self.name().len());
        let found = attributes.with_checks(false).map_while(Result::ok).find(|it| is_wanted(it.key.into_inner()))?;
        found.normalized_value(XmlVersion::Implicit1_0).ok()
    }

    pub fn attribute(self, name: &str) -> Option<Cow<'a, str>> {
        self.find_attribute(|key| key.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with(':')))
    }

    /// The `r:id` that names a related part, on an element that may have a plain `id` too.
    pub fn relation(self) -> Option<Cow<'a, str>> {
        self.find_attribute(|key| key.ends_with(":id"))
    }

    pub fn has(self, attribute: &str, value: &str) -> bool {
        self.attribute(attribute).is_some_and(|found| found == value)
    }

    pub fn number<T: FromStr>(self, attribute: &str) -> Option<T> {
        self.attribute(attribute)?.trim().parse().ok()
    }

    /// The `val` attribute of a child, where Office keeps most settings.
    pub fn setting<T: FromStr>(self, child: &str) -> Option<T> {
        self.child(child)?.attribute("val")?.parse().ok()
    }

    /// Whether a switch such as `<w:strike/>` or `<w:strike w:val="0"/>` is on.
    pub fn is_on(self) -> bool {
        !matches!(self.attribute("val").as_deref(), Some("0" | "false" | "off"))
    }

    /// Elements and pieces of text.
    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let at = move |index: usize| (index < self.entry().after as usize).then_some(Self { index, ..self });
        std::iter::successors(at(self.index + 1), move |node| at(node.entry().after as usize))
    }

    pub fn children_named(self, name: &str) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(move |node| node.name() == name)
    }

    pub fn child(self, name: &str) -> Option<Self> {
        self.children_named(name).next()
    }

    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index + 1..self.entry().after as usize).map(move |index| Self { index, ..self })
    }

    pub fn descendants_named(self, name: &str) -> impl Iterator<Item = Self> {
        self.descendants().filter(move |node| node.name() == name)
    }

    pub fn find(self, name: &str) -> Option<Self> {
        self.descendants_named(name).next()
    }

    /// The text of this node, if it is a piece of text.
    pub fn as_text(self) -> Option<Cow<'a, str>> {
        match self.entry().kind {
            Kind::Element => None,
            Kind::Text => Some(quick_xml::escape::unescape(self.source()).unwrap_or(self.source().into())),
            Kind::Verbatim => Some(self.source().into()),
        }
    }

    /// All the text below this element.
    pub fn text(self) -> String {
        self.descendants().filter_map(Self::as_text).collect()
    }
}

//! What a reader gives.

use std::fmt::{Display, Formatter};

use crate::Error;

/// What a document says.
#[derive(Debug, Default, PartialEq)]
pub struct Document {
    /// The title that the document declares, or else its first top-level heading.
    pub title: Option<String>,
    /// The text, in reading order. Pages with no text have no part.
    pub parts: Vec<Part>,
    /// How many pages, slides, chapters or sheets the whole document has. None if its format has no such thing.
    pub page_count: Option<usize>,
    /// Sentences that say what a person would see and the text lacks.
    pub notes: Vec<String>,
    /// The pages, of those read, that are a picture with little or no text. [`crate::page_image`] shows one.
    pub scanned_pages: Vec<usize>,
    /// The ids in an HTML page that a `#fragment` can name, each with the byte offset of its line in the text.
    pub anchors: Vec<(String, usize)>,
}

/// The text of one page, or of a whole document that has no pages.
#[derive(Debug, PartialEq)]
pub struct Part {
    /// Where the text is in the document.
    pub location: Option<Location>,
    /// Markdown, without bold and italics.
    pub text: String,
}

/// A place in a document. Numbers count from 1, as [`crate::Pages`] does.
#[derive(Clone, Debug, PartialEq)]
pub enum Location {
    /// A page of a PDF, by its position in the file.
    Page(usize),
    /// A slide of a presentation.
    Slide(usize),
    /// A file in an e-book's reading order.
    Chapter(usize),
    /// A sheet of a workbook, with its name.
    Sheet(usize, String),
}

impl Location {
    /// The number by which [`crate::Pages`] selects this place.
    pub fn number(&self) -> usize {
        let (Self::Page(number) | Self::Slide(number) | Self::Chapter(number) | Self::Sheet(number, _)) = self;
        *number
    }
}

impl Display for Location {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Page(number) => write!(formatter, "Page {number}"),
            Self::Slide(number) => write!(formatter, "Slide {number}"),
            Self::Chapter(number) => write!(formatter, "Part {number}"),
            Self::Sheet(number, name) => write!(formatter, "Sheet {number}: {name}"),
        }
    }
}

impl Document {
    /// A document that has no pages.
    pub fn unpaged(title: Option<String>, text: String) -> Self {
        let mut document = Self { title, ..Self::default() };
        document.add(None, text);
        document
    }

    /// Adds a part, unless it has no text.
    pub fn add(&mut self, location: Option<Location>, text: String) {
        if !text.is_empty() {
            self.parts.push(Part { location, text });
        }
    }

    /// The parts as one text. Where the document has several pages, a line such as `[Page 2]` opens each.
    pub fn body(&self) -> String {
        let mut text = String::new();
        for part in &self.parts {
            if !text.is_empty() {
                text.push_str("\n\n");
            }
            if let Some(location) = part.location.as_ref().filter(|_| self.page_count > Some(1)) {
                text.push_str(&format!("[{location}]\n"));
            }
            text.push_str(&part.text);
        }
        text
    }

    /// [`Document::body`], and after it each note in square brackets.
    pub fn text(&self) -> String {
        let mut text = self.body();
        for note in &self.notes {
            text.extend([if text.is_empty() { "[" } else { "\n\n[" }, note, "]"]);
        }
        text
    }

    /// Refuses a scan, or any document that has notes and no text, for a caller that cannot show pictures.
    pub fn require_text(self) -> Result<Self, Error> {
        match self.parts.is_empty() {
            true if !self.scanned_pages.is_empty() => Err(Error::NoText),
            true if !self.notes.is_empty() => Err(Error::NothingReadable(self.notes.join(" "))),
            _ => Ok(self),
        }
    }
}

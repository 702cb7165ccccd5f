//! Which reader a file needs, and the call that runs it.

use crate::{Document, Error, Pages, bounds, docx, html, media_type, pdf};

/// A format that [`read`] reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// PDF.
    Pdf,
    /// Word.
    Docx,
    /// HTML or XHTML.
    Html,
}

/// How to read a document. The default is all of it.
#[derive(Clone, Debug, Default)]
pub struct Options<'a> {
    /// Only these pages, slides, chapters or sheets. It is an error for a format that has none.
    pub pages: Option<Pages>,
    /// The charset of an HTTP header, which outranks a page's own declaration.
    pub charset: Option<&'a str>,
    /// Where the document came from. Relative links are resolved against it.
    pub url: Option<&'a str>,
}

impl Format {
    /// The format that a file name or a path suggests.
    pub fn by_name(name: &str) -> Option<Self> {
        Some(match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "pdf" => Self::Pdf,
            // The reader says what to do with an old `.doc`.
            "docx" | "docm" | "dotx" | "doc" => Self::Docx,
            "html" | "htm" | "xhtml" => Self::Html,
            _ => return None,
        })
    }

    /// The format of a whole file. Its bytes outrank its name, which may be empty.
    pub fn detect(bytes: &[u8], name: &str) -> Option<Self> {
        match media_type(bytes) {
            Some("application/pdf") => Some(Self::Pdf),
            Some("application/vnd.openxmlformats-officedocument.wordprocessingml.document") => Some(Self::Docx),
            _ => Self::by_name(name),
        }
    }

    /// Whether the file itself is text, which a person may want to see or edit as it is.
    pub fn is_text(self) -> bool {
        self == Self::Html
    }

    /// The size of the largest file that [`read`] takes.
    pub fn max_bytes(self) -> usize {
        match self {
            // The parser needs its own copy of the file, and both must fit in a guest's memory.
            Self::Pdf => 64 << 20,
            // Pictures make up most of a large document, and they are never unpacked.
            Self::Docx => 100 << 20,
            // Above the one-page HTML standard, which is among the largest pages that people read.
            Self::Html => 20 << 20,
        }
    }

    /// The format's name, as in "the PDF".
    pub fn name(self) -> &'static str {
        match self {
            Self::Pdf => "PDF",
            Self::Docx => "Word document",
            Self::Html => "HTML",
        }
    }
}

/// Reads a document. A scan is no error: it has notes and `scanned_pages`, and no parts.
pub fn read(bytes: &[u8], format: Format, options: &Options) -> Result<Document, Error> {
    bounds::check(&format!("the {}", format.name()), bytes.len(), format.max_bytes())?;
    match format {
        Format::Pdf => pdf::read(bytes, options),
        _ if options.pages.is_some() => {
            Err(Error::Pages(format!("the {} has no fixed pages; leave `pages` out", format.name())))
        }
        Format::Docx => docx::read(bytes),
        Format::Html => html::read(bytes, options),
    }
}

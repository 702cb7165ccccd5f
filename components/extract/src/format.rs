//! The formats that can be read, and the options of reading.

use crate::Pages;

/// A format that [`read`](crate::read) reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// PDF.
    Pdf,
    /// Word.
    Docx,
    /// PowerPoint.
    Pptx,
    /// OpenDocument text.
    Odt,
    /// An EPUB e-book.
    Epub,
    /// A spreadsheet: xlsx, xlsb, xls or ods. [`crate::Workbook`] gives its sheets as tables.
    Workbook,
    /// Rich Text Format.
    Rtf,
    /// An e-mail message, as in a `.eml` file.
    Email,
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
    /// Gives each link's text without its target.
    pub without_link_targets: bool,
    /// Gives a web page's menus, buttons and cookie notices too, after its content.
    pub with_navigation: bool,
}

impl Format {
    /// The format that a file name or a path suggests.
    pub fn by_name(name: &str) -> Option<Self> {
        Some(match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "pdf" => Self::Pdf,
            // The readers say what to do with an old `.doc` or `.ppt`.
            "docx" | "docm" | "dotx" | "doc" => Self::Docx,
            "pptx" | "pptm" | "ppsx" | "potx" | "ppt" => Self::Pptx,
            "odt" | "ott" => Self::Odt,
            "xlsx" | "xlsm" | "xltx" | "xlsb" | "xls" | "ods" | "ots" => Self::Workbook,
            "epub" => Self::Epub,
            "rtf" => Self::Rtf,
            "eml" => Self::Email,
            "html" | "htm" | "xhtml" => Self::Html,
            _ => return None,
        })
    }

    /// Whether the file itself is text, which a person may want to see or edit as it is.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Html | Self::Rtf | Self::Email)
    }

    /// The size of the largest file that [`read`](crate::read) takes.
    pub fn max_bytes(self) -> usize {
        match self {
            // The parser needs its own copy of the file, and both must fit in a guest's memory.
            Self::Pdf => 64 << 20,
            // Pictures make up most of a large document, and they are never unpacked.
            Self::Docx | Self::Pptx | Self::Odt | Self::Epub | Self::Rtf => 100 << 20,
            // Its values are held beside it.
            Self::Workbook => 50 << 20,
            // Mail servers take less. Attachments are decoded, and held beside the file.
            Self::Email => 50 << 20,
            // Above the one-page HTML standard, which is among the largest pages that people read.
            Self::Html => 20 << 20,
        }
    }

    /// The format's name, as in "the PDF".
    pub fn name(self) -> &'static str {
        match self {
            Self::Pdf => "PDF",
            Self::Docx => "Word document",
            Self::Pptx => "presentation",
            Self::Odt => "OpenDocument text",
            Self::Epub => "e-book",
            Self::Workbook => "workbook",
            Self::Rtf => "RTF",
            Self::Email => "e-mail",
            Self::Html => "HTML",
        }
    }
}

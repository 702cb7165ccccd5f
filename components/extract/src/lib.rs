//! Readable text from bytes, for the components that read other people's files.
//!
//! [`decode`] handles plain text. The features `html`, `pdf` and `docx` each add a module with an
//! `extract` function. A panic aborts a guest, so odd input must end in an [`Error`].

pub mod charset;
#[cfg(feature = "docx")]
pub mod docx;
#[cfg(feature = "html")]
pub mod html;
#[cfg(feature = "pdf")]
pub mod pdf;
#[cfg(any(feature = "html", feature = "docx"))]
mod table;

pub use charset::{binary_kind, decode, looks_binary};

/// What a document says.
#[derive(Debug, Default, PartialEq)]
pub struct Extracted {
    /// The title that the document declares, or else its first top-level heading.
    pub title: Option<String>,
    /// Markdown for HTML and Word files; plain paragraphs for PDF.
    pub text: String,
}

/// Why a document gave no text.
#[derive(Debug, PartialEq)]
pub enum Error {
    /// It needs a password.
    Encrypted,
    /// Its pages hold no text, as in a scan.
    NoText,
    /// It draws text with fonts that do not say which letters they show.
    UnreadableFonts,
    /// It is damaged, or not of this format. Holds the detail.
    Corrupt(String),
    /// It is past a limit. Holds the limit.
    TooLarge(String),
    /// It is a Word 97-2003 file.
    LegacyWord,
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Encrypted => write!(formatter, "the file is encrypted; save a copy without its password"),
            Self::NoText => write!(formatter, "the PDF has no text; it is blank, or scanned and needs OCR"),
            Self::UnreadableFonts => write!(formatter, "the PDF's fonts do not map to text, so it needs OCR"),
            Self::Corrupt(detail) => write!(formatter, "the file is corrupt or of another format: {detail}"),
            Self::TooLarge(limit) => write!(formatter, "the file is too large: {limit}"),
            Self::LegacyWord => write!(formatter, "the file is in the old Word format (.doc); save it as .docx"),
        }
    }
}

impl std::error::Error for Error {}

#[cfg(any(feature = "html", feature = "pdf", feature = "docx"))]
mod bounds {
    use super::Error;

    /// Some ten long novels. Small files can expand to far more, through links, spans or reuse.
    pub const MAX_TEXT_BYTES: usize = 24 << 20;

    /// Refuses `size` bytes of `what` if they are more than `limit`.
    pub fn check(what: &str, size: usize, limit: usize) -> Result<(), Error> {
        if size > limit { Err(Error::TooLarge(format!("{what} is over {} MiB", limit >> 20))) } else { Ok(()) }
    }

    /// A title on one line, of a length that suits a list of results.
    pub fn title(text: &str) -> Option<String> {
        const MAX_TITLE_CHARS: usize = 300;
        let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
        let line = words.filter(|word| !word.is_empty()).take(MAX_TITLE_CHARS).collect::<Vec<_>>().join(" ");
        (!line.is_empty()).then(|| line.chars().take(MAX_TITLE_CHARS).collect())
    }
}

//! Why a document gave no text.

/// Why a document gave no text. It displays as a clause in lower case, with no full stop.
#[derive(Debug, PartialEq)]
pub enum Error {
    /// It needs a password.
    Encrypted,
    /// It is an e-book with DRM.
    CopyProtected,
    /// It has only parts that cannot be read, such as pictures. Holds the notes.
    NothingReadable(String),
    /// Its pages hold no text, as in a scan.
    NoText,
    /// It draws text with fonts that do not say which letters they show.
    UnreadableFonts,
    /// It is damaged, or not of this format. Holds the detail.
    Corrupt(String),
    /// It is past a limit. Holds the limit.
    TooLarge(String),
    /// It is a Word or PowerPoint 97-2003 file.
    LegacyOffice,
    /// The pages or the sheet that were asked for cannot be given. Holds the reason.
    Pages(String),
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Encrypted => write!(formatter, "the file is encrypted; save a copy without its password"),
            Self::CopyProtected => write!(formatter, "the e-book is copy-protected (DRM)"),
            Self::NothingReadable(notes) => write!(formatter, "the file has no text ({notes})"),
            Self::NoText => write!(formatter, "the PDF has no text; it is blank, or scanned and needs OCR"),
            Self::UnreadableFonts => write!(formatter, "the PDF's fonts do not map to text, so it needs OCR"),
            Self::Corrupt(detail) => write!(formatter, "the file is corrupt or of another format: {detail}"),
            Self::TooLarge(limit) => write!(formatter, "the file is too large: {limit}"),
            Self::LegacyOffice => {
                write!(formatter, "the file is in an old Office format (.doc, .ppt); save it as .docx or .pptx")
            }
            Self::Pages(reason) => formatter.write_str(reason),
        }
    }
}

impl std::error::Error for Error {}

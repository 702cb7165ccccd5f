//! Which reader a file needs, and the call that runs it.

use crate::archive::{Archive, OLE_SIGNATURE};
use crate::markdown::without_link_targets;
use crate::{
    Document, Error, Format, Options, bounds, docx, email, epub, html, media_type, odt, pdf, pptx, rtf, workbook,
};

impl Format {
    /// The format of a whole file. Its bytes outrank its name, which may be empty.
    pub fn detect(bytes: &[u8], name: &str) -> Option<Self> {
        let found = match media_type(bytes) {
            Some("application/pdf") => Some(Self::Pdf),
            _ if bytes.starts_with(br"{\rtf") => Some(Self::Rtf),
            _ if bytes.starts_with(b"PK") => Self::of_archive(bytes),
            _ if bytes.starts_with(OLE_SIGNATURE) && workbook::is_xls(bytes) => Some(Self::Workbook),
            _ => None,
        };
        match found.or_else(|| Self::by_name(name)) {
            // Many programs export a web page or delimited text under the name `.xls`.
            Some(Self::Workbook) if !Self::is_container(bytes) => {
                memchr::memmem::find(&bytes[..bytes.len().min(1 << 16)].to_ascii_lowercase(), b"<table")
                    .map(|_| Self::Html)
            }
            format => format,
        }
    }

    /// Whether a file starts as a ZIP archive or Office's old container, of which only the whole shows the format.
    pub fn is_container(head: &[u8]) -> bool {
        head.starts_with(b"PK\x03\x04") || head.starts_with(OLE_SIGNATURE)
    }

    /// infer goes by the first few entries of an archive, and writers order them as they like.
    fn of_archive(bytes: &[u8]) -> Option<Self> {
        let mut archive = Archive::open(bytes).ok()?;
        let main_parts = [
            ("word/document.xml", Self::Docx),
            ("word/document2.xml", Self::Docx),
            ("ppt/presentation.xml", Self::Pptx),
            ("xl/workbook.xml", Self::Workbook),
            ("xl/workbook.bin", Self::Workbook),
            ("META-INF/container.xml", Self::Epub),
        ];
        let by_part = main_parts.into_iter().find(|(part, _)| archive.contains(part)).map(|(_, format)| format);
        by_part.or_else(|| {
            match archive.bytes("mimetype").ok()?.strip_prefix(b"application/vnd.oasis.opendocument.")? {
                kind if kind.starts_with(b"text") => Some(Self::Odt),
                kind => kind.starts_with(b"spreadsheet").then_some(Self::Workbook),
            }
        })
    }
}

/// Reads a document. A scan is no error: it has notes and `scanned_pages`, and no parts.
pub fn read(bytes: &[u8], format: Format, options: &Options) -> Result<Document, Error> {
    bounds::check(&format!("the {}", format.name()), bytes.len(), format.max_bytes())?;
    let mut document = match format {
        Format::Pdf => pdf::read(bytes, options),
        Format::Pptx => pptx::read(bytes, options),
        Format::Epub => epub::read(bytes, options),
        Format::Workbook => workbook::read(bytes, options.pages.as_ref()),
        _ if options.pages.is_some() => {
            Err(Error::Pages(format!("the {} has no fixed pages; leave `pages` out", format.name())))
        }
        Format::Docx => docx::read(bytes),
        Format::Odt => odt::read(bytes),
        Format::Rtf => rtf::read(bytes),
        Format::Email => email::read(bytes),
        // This reader leaves link targets out itself, since it records where the anchors are in its text.
        Format::Html => return html::read(bytes, options),
    }?;
    bounds::check_text(document.parts.iter().map(|part| part.text.len()).sum())?;
    if options.without_link_targets {
        document.parts.iter_mut().for_each(|part| part.text = without_link_targets(&part.text));
    }
    Ok(document)
}

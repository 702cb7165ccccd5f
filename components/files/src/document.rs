//! Opens PDF, Word and other documents with the shared readers, alike for `read_file` and `search_files`.

use toolcrib_extract::{Document, Error, Format, Options, Pages};

use crate::Result;
use crate::disk::File;
use crate::text::encoding;

/// A whole file in a format that the readers know.
pub struct DocumentFile {
    pub bytes: Vec<u8>,
    pub format: Format,
}

/// The document format that a file's first block and name suggest.
///
/// Some formats are text, which a caller may want as it is written. `parse` decides; by default HTML is source code,
/// and RTF and e-mail, which cannot be read by eye, are documents.
pub fn suggested_format(head: &[u8], name: &str, parse: Option<bool>) -> Option<Format> {
    let format = if Format::is_container(head) { Format::by_name(name) } else { Format::detect(head, name) }?;
    let is_text = encoding::require_text(head, None).is_ok();
    let is_document = match format {
        Format::Html => is_text && parse == Some(true),
        Format::Email => is_text && parse != Some(false),
        Format::Rtf => head.starts_with(br"{\rtf") && parse != Some(false),
        // Junk may come before the header.
        Format::Pdf => !is_text || memchr::memmem::find(head, b"%PDF-").is_some(),
        // Text under a name such as README.doc stays text.
        _ => !is_text,
    };
    is_document.then_some(format)
}

impl DocumentFile {
    /// Loads a file that seems to be of this format. Its bytes have the last word.
    pub fn load(file: &File, suggested: Format) -> Result<Self> {
        let bytes = file.whole(suggested.max_bytes() as u64, "Split it, or save a smaller copy.")?;
        Ok(Self { format: Format::detect(&bytes, "").unwrap_or(suggested), bytes })
    }

    /// Like [`Self::load`], for a file that the caller named, which may be an Office file under any name.
    pub fn identify(file: &File, head: &[u8], name: &str, parse: Option<bool>) -> Result<Option<Self>> {
        if let Some(format) = suggested_format(head, name, parse) {
            return Self::load(file, format).map(Some);
        }
        if !Format::is_container(head) {
            return Ok(None);
        }
        let bytes = file.whole(Format::Docx.max_bytes() as u64, "").unwrap_or_default();
        Ok(Format::detect(&bytes, "").map(|format| Self { bytes, format }))
    }

    pub fn read(&self, pages: Option<Pages>) -> Result<Document> {
        toolcrib_extract::read(&self.bytes, self.format, &Options { pages, ..Options::default() }).map_err(sentence)
    }
}

pub fn sentence(error: Error) -> String {
    let mut text = format!("{error}.");
    text.get_mut(..1).map(str::make_ascii_uppercase);
    text
}

/// Where each part begins in `body`, which is the document's [`Document::body`]: at its marker line, if it has one.
pub fn part_offsets(document: &Document, body: &str) -> Vec<usize> {
    let mut end = body.len();
    let offsets = document.parts.iter().rev().map(|part| {
        let mut start = end - part.text.len();
        if let Some(location) = &part.location {
            start = body[..start].strip_suffix(&format!("[{location}]\n")).map_or(start, str::len);
        }
        end = start.saturating_sub("\n\n".len());
        start
    });
    offsets.collect::<Vec<_>>().into_iter().rev().collect()
}

#[cfg(test)]
mod tests {
    use toolcrib_extract::Location;

    use super::*;

    #[test]
    fn a_part_begins_at_its_marker_whatever_its_text() {
        let mut document = Document { page_count: Some(3), ..Document::default() };
        document.add(Some(Location::Page(1)), "[Page 3]\n\n1".into());
        document.add(Some(Location::Page(3)), "3".into());
        let body = document.body();
        let parts = Vec::from_iter(part_offsets(&document, &body).into_iter().map(|offset| &body[offset..]));
        assert_eq!(parts, [&body[..], "[Page 3]\n3"]);
    }
}

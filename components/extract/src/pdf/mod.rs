//! The text of a PDF, in the order in which its pages draw it.
//!
//! hayro parses the file and its fonts. Only the text operators are interpreted here, which keeps
//! a renderer's colour and image code out of the guest.

mod layout;
mod operators;
mod streams;

use hayro_font::hayro_syntax::{LoadPdfError, Pdf};

use crate::{Error, Extracted, bounds};
use operators::Interpreter;

/// The parser needs its own copy of the file, and both must fit in a guest's memory.
pub const MAX_BYTES: usize = 64 << 20;

/// A PDF's title and text. A file that only restricts printing or copying opens without a password.
pub fn extract(bytes: &[u8]) -> Result<Extracted, Error> {
    bounds::check("the PDF", bytes.len(), MAX_BYTES)?;
    // Offsets in the file count from its header, which junk may precede.
    let header = bytes.windows(5).take(1024).position(|window| window == b"%PDF-");
    let header = header.ok_or_else(|| Error::Corrupt("it does not start as a PDF does".into()))?;
    let pdf = Pdf::new(bytes[header..].to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Error::Encrypted,
        LoadPdfError::Invalid => Error::Corrupt("the PDF's pages cannot be found".into()),
    })?;

    let mut interpreter = Interpreter::new();
    for page in pdf.pages().iter() {
        interpreter.page(page)?;
    }
    let is_complete = bytes[bytes.len().saturating_sub(2048)..].windows(5).any(|window| window == b"%%EOF");
    let mut text = match interpreter.finish() {
        Err(Error::NoText) if !is_complete => Err(Error::Corrupt("the PDF is cut short".into())),
        outcome => outcome,
    }?;
    if !is_complete {
        text.push_str("\n\n[The PDF is cut short, so text may be missing.]");
    }
    let title = pdf.metadata().title.as_deref().and_then(|title| bounds::title(&text_string(title)));
    Ok(Extracted { title: title.filter(|title| !is_placeholder(title)), text })
}

/// What PDF writers put in when the author gave no title.
fn is_placeholder(title: &str) -> bool {
    ["untitled", "(anonymous)", "(unspecified)"].iter().any(|known| title.eq_ignore_ascii_case(known))
}

/// Decodes a string outside page content: Unicode with a byte-order mark, or else PDFDocEncoding.
fn text_string(bytes: &[u8]) -> String {
    /// PDFDocEncoding from 0x80 to 0xA0, where it differs from Latin-1.
    const HIGH: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{FFFD}€";
    if encoding_rs::Encoding::for_bom(bytes).is_some() || str::from_utf8(bytes).is_ok() {
        return crate::decode(bytes, None);
    }
    let high = |byte: u8| HIGH.chars().nth(byte.checked_sub(0x80)?.into());
    bytes.iter().map(|byte| high(*byte).unwrap_or(char::from(*byte))).collect()
}

//! Names a binary format by its signature.

use infer::MatcherType;

/// Viewers allow this much junk before a PDF's header, and scripts that serve PDFs do emit some.
const HEAD_BYTES: usize = 1024;

/// The media type of a binary file, such as `image/png`, from the file or its first kilobytes. None for text.
///
/// Office files may come out as `application/zip`; `Format::detect` tells them apart.
pub fn media_type(bytes: &[u8]) -> Option<&'static str> {
    if is_pdf(bytes) {
        return Some("application/pdf");
    }
    // Some signatures are plain letters, with which a text may begin too: `BM`, `MZ`, `ID3`.
    let starts_as_text = bytes.iter().take(2).all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    let is_marked_text = encoding_rs::Encoding::for_bom(bytes).is_some();
    // A search asks this of every file. With no early exit, the loop becomes SIMD.
    let least = bytes[..bytes.len().min(HEAD_BYTES)].iter().fold(u8::MAX, |least, byte| least.min(*byte));
    if is_marked_text || (starts_as_text && least >= b'\t') {
        return None;
    }
    let kind = infer::get(bytes).filter(|kind| kind.matcher_type() != MatcherType::Text)?;
    Some(match kind.extension() {
        // infer gives this name to every file in Office's old container, encrypted workbooks included.
        "doc" | "msi" => "application/x-ole-storage",
        _ => kind.mime_type(),
    })
}

/// A text that merely mentions the header does not end as a PDF does.
fn is_pdf(bytes: &[u8]) -> bool {
    let holds = |part: &[u8], mark: &[u8]| memchr::memmem::find(part, mark).is_some();
    let (head, tail) = (&bytes[..bytes.len().min(HEAD_BYTES)], &bytes[bytes.len().saturating_sub(HEAD_BYTES)..]);
    head.trim_ascii_start().starts_with(b"%PDF-")
        || (holds(head, b"%PDF-") && holds(tail, b"startxref") && tail.trim_ascii_end().ends_with(b"%%EOF"))
}

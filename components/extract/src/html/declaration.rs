//! The encoding that a page declares for itself.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use crate::charset::for_label;

/// The standard says 1,024 bytes, but browsers honour a `meta` that comes after long scripts.
const SCAN_BYTES: usize = 64 << 10;

/// The label to decode HTML or XML by: the header's, else the document's own.
pub fn label<'a>(bytes: &[u8], header: Option<&'a str>) -> Option<&'a str> {
    match header.and_then(for_label) {
        // Servers add UTF-8 to every page, whatever it holds.
        Some(encoding) if encoding == UTF_8 && str::from_utf8(bytes).is_err() => {
            if crate::charset::is_mostly_utf8(bytes) { header } else { own_label(bytes) }
        }
        Some(_) => header,
        // An editor that saves a page as UTF-8 leaves its old declaration in place.
        None if !bytes.is_ascii() && str::from_utf8(bytes).is_ok() => None,
        None => own_label(bytes),
    }
}

fn own_label(bytes: &[u8]) -> Option<&'static str> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(SCAN_BYTES)]).to_ascii_lowercase();
    let uncommented = head.split("<!--").enumerate().map(|(index, part)| match index {
        0 => part,
        _ => part.split_once("-->").map_or("", |(_, after)| after),
    });
    let mut tags = uncommented.flat_map(|part| part.split('<')).filter_map(|tag| tag.split('>').next());
    let encoding = tags.find_map(|tag| {
        let key = match tag.split(|letter: char| letter.is_whitespace() || letter == '/').next()? {
            "meta" => "charset",
            "?xml" => "encoding",
            _ => return None,
        };
        let value = tag.split_once(key)?.1.trim_start().strip_prefix('=')?;
        for_label(value.split(['"', '\'', ';', ' ', '/', '\r', '\n', '\t']).find(|part| !part.is_empty())?)
    })?;
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    (encoding != UTF_16LE && encoding != UTF_16BE).then(|| encoding.name())
}

//! Tells binary data from text.

use crate::charset::{Charset, SNIFF_BYTES, is_control, is_mostly_utf8};
use crate::media_type;

/// Whether [`crate::decode`] would give nonsense. A PDF counts as binary even when it is all ASCII.
pub fn looks_binary(bytes: &[u8]) -> bool {
    if media_type(bytes).is_some() {
        return true;
    }
    let head = &bytes[..bytes.len().min(SNIFF_BYTES)];
    let has_nul = memchr::memchr(0, head).is_some();
    if (!has_nul && str::from_utf8(bytes).is_ok()) || Charset::sniff(head, None).is_some() {
        return false;
    }
    let controls = |part: &[u8]| part.iter().filter(|byte| **byte != 0 && is_control(char::from(**byte))).count();
    // Fixed-width exports and crashed loggers leave NULs in good text, so a few NULs alone prove nothing.
    let nuls = head.iter().filter(|byte| **byte == 0).count();
    if has_nul && (nuls * 4 > head.len() || controls(head) * 100 > head.len()) {
        return true;
    }
    // One byte in ten of compressed data is a control. Some formats open with pages of XML, so all of it counts too.
    ((nuls + controls(head)) * 30 > head.len() || controls(bytes) * 30 > bytes.len()) && !is_mostly_utf8(bytes)
}

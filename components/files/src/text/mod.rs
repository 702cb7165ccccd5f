//! Plain text: decoding it, reading it in pieces and changing it.

pub mod diff;
pub mod encoding;
pub mod piece;
pub mod replace;

pub use toolcrib_extract::data::excerpt;

/// What ends a line. It is CR only in text from an old Mac, which has no LF at all.
pub fn line_terminator(text: &[u8]) -> u8 {
    let has = |byte| memchr::memchr(byte, text).is_some();
    // A CR at the very end may be half of a CRLF that a block boundary has split.
    if !has(b'\n') && memchr::memchr(b'\r', text).is_some_and(|at| at + 1 < text.len()) { b'\r' } else { b'\n' }
}

/// Reaching the end of a large log is mostly this, so it is written for the compiler to vectorise.
#[cfg_attr(target_family = "wasm", target_feature(enable = "simd128"))]
pub fn count(terminator: u8, text: &[u8]) -> usize {
    let in_run = |run: &[u8]| run.iter().fold(0u8, |found, byte| found + u8::from(*byte == terminator));
    text.chunks(240).map(|run| usize::from(in_run(run))).sum()
}

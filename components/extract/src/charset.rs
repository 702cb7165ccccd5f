//! Tells text from binary data, and finds its encoding.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// How much of a file decides whether it is binary. Git looks at about as much.
const SNIFF_BYTES: usize = 8192;
/// How much the detector reads, from near the first non-ASCII byte. It is slow, and sure long before this.
const DETECT_BYTES: usize = 64 << 10;

const UTF_32LE_MARK: &[u8] = b"\xFF\xFE\0\0";
const UTF_32BE_MARK: &[u8] = b"\0\0\xFE\xFF";

/// Decodes text by its byte-order mark, else the declared label, else as UTF-8, UTF-16 or the likeliest
/// legacy encoding. Bytes that mean nothing become U+FFFD.
///
/// Two labels are what software says by default, so they yield to the bytes: UTF-8 on text that plainly
/// is not, and Latin-1 on text that plainly is UTF-8.
pub fn decode(bytes: &[u8], declared_charset: Option<&str>) -> String {
    if let Some(rest) = bytes.strip_prefix(UTF_32LE_MARK) {
        return decode_utf32(rest, u32::from_le_bytes);
    }
    if let Some(rest) = bytes.strip_prefix(UTF_32BE_MARK) {
        return decode_utf32(rest, u32::from_be_bytes);
    }
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or_else(|| (choose(bytes, declared_charset), 0));
    encoding.decode_without_bom_handling(&bytes[mark..]).0.into_owned()
}

fn decode_utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> String {
    let units = bytes.as_chunks().0.iter();
    units.map(|bytes| char::from_u32(unit(*bytes)).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

pub(crate) fn for_label(label: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(label.trim_matches(['"', '\'', ' ']).as_bytes())
}

fn choose(bytes: &[u8], label: Option<&str>) -> &'static Encoding {
    match label.and_then(for_label) {
        Some(declared) if declared == WINDOWS_1252 => {
            if str::from_utf8(bytes).is_ok() {
                UTF_8
            } else {
                declared
            }
        }
        // The label `utf-16` does not say which byte comes first.
        Some(declared) if declared == UTF_16LE => unmarked_utf16(bytes).unwrap_or(declared),
        Some(declared) if declared != UTF_8 => declared,
        // UTF-16 goes first because Latin text in it is also valid UTF-8, full of NULs.
        _ => unmarked_utf16(bytes).unwrap_or_else(|| if is_mostly_utf8(bytes) { UTF_8 } else { detect(bytes) }),
    }
}

/// A stray byte, or a cut in mid-character, must not turn all the rest into mojibake.
pub(crate) fn is_mostly_utf8(bytes: &[u8]) -> bool {
    if str::from_utf8(bytes).is_ok() {
        return true;
    }
    let (mut sound, mut broken) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sound += chunk.valid().bytes().filter(|byte| *byte >= 0xC0).count();
        broken += usize::from(!chunk.invalid().is_empty());
    }
    sound >= broken
}

fn detect(bytes: &[u8]) -> &'static Encoding {
    // The letters just before the first non-ASCII byte are evidence too.
    let rest = &bytes[Encoding::ascii_valid_up_to(bytes).saturating_sub(64)..];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&rest[..rest.len().min(DETECT_BYTES)], rest.len() <= DETECT_BYTES);
    detector.guess(None, Utf8Detection::Deny)
}

/// Spaces, digits and line ends give UTF-16 away in any script: their high byte is zero.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let sample = &bytes[..bytes.len().min(SNIFF_BYTES)];
    let pairs = sample.as_chunks::<2>().0;
    let zeros = |side: usize| pairs.iter().filter(|pair| pair[side] == 0).count();
    let (first, second) = (zeros(0), zeros(1));
    let most = first.max(second);
    let is_text_with_stray_nuls = most * 2 < pairs.len()
        && str::from_utf8(sample).is_ok_and(|text| !text.chars().any(|letter| letter != '\0' && is_control(letter)));
    if most == 0 || most * 50 < pairs.len() || is_text_with_stray_nuls {
        return None;
    }
    // Some letters, such as 一, have a zero low byte, so white space is the better witness of byte order.
    let blanks =
        |side: usize| pairs.iter().filter(|pair| pair[side] == 0 && pair[1 - side].is_ascii_whitespace()).count();
    let encoding = if (blanks(1), second) >= (blanks(0), first) { UTF_16LE } else { UTF_16BE };
    let (text, _) = encoding.decode_without_bom_handling(sample);
    // The sample may end in mid-character.
    let mut letters = text.trim_end_matches(char::REPLACEMENT_CHARACTER).chars();
    (!letters.any(|letter| is_control(letter) || letter == char::REPLACEMENT_CHARACTER)).then_some(encoding)
}

/// Controls that text does not use. Logs hold bells, backspaces and escapes; DOS files end in Ctrl-Z.
fn is_control(letter: char) -> bool {
    matches!(letter, '\0'..='\x06' | '\x0E'..='\x19' | '\x1C'..='\x1F')
}

/// Whether [`decode`] would give nonsense. A PDF counts as binary even when it is all ASCII.
pub fn looks_binary(bytes: &[u8]) -> bool {
    if binary_kind(bytes).is_some() {
        return true;
    }
    if Encoding::for_bom(bytes).is_some() || bytes.starts_with(UTF_32BE_MARK) || unmarked_utf16(bytes).is_some() {
        return false;
    }
    let sample = &bytes[..bytes.len().min(SNIFF_BYTES)];
    // One byte in ten of compressed data is a control; a text may have the odd one.
    let is_dense = |part: &[u8], least: u8| {
        part.iter().filter(|byte| **byte >= least && is_control(char::from(**byte))).count() * 30 > part.len()
    };
    // Some formats open with pages of XML. Further in, NULs do not count: a crash leaves them in a log.
    is_dense(sample, 0) || is_dense(bytes, 1)
}

/// The media type of a well-known binary format, by its first bytes.
pub fn binary_kind(bytes: &[u8]) -> Option<&'static str> {
    const SIGNATURES: &[(&[u8], &str)] = &[
        (b"\x89PNG\r\n", "image/png"),
        (b"\xFF\xD8\xFF", "image/jpeg"),
        (b"GIF87a", "image/gif"),
        (b"GIF89a", "image/gif"),
        (b"PK\x03\x04", "application/zip"),
        (b"\x1F\x8B\x08", "application/gzip"),
        (b"\x28\xB5\x2F\xFD", "application/zstd"),
        (b"\xD0\xCF\x11\xE0", "application/x-ole-storage"),
        (b"\x7FELF", "application/x-executable"),
        (b"\0asm", "application/wasm"),
        (b"SQLite format 3\0", "application/vnd.sqlite3"),
    ];
    if is_pdf(bytes) {
        return Some("application/pdf");
    }
    if bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WEBP") {
        return Some("image/webp");
    }
    SIGNATURES.iter().find(|(signature, _)| bytes.starts_with(signature)).map(|(_, kind)| *kind)
}

/// Readers allow a kilobyte of junk before the header, and scripts that serve PDFs do emit some.
/// A text that merely mentions the header does not end as a PDF does.
fn is_pdf(bytes: &[u8]) -> bool {
    const SLACK: usize = 1024;
    let holds = |part: &[u8], mark: &[u8]| part.windows(mark.len()).any(|window| window == mark);
    let (head, tail) = (&bytes[..bytes.len().min(SLACK)], &bytes[bytes.len().saturating_sub(SLACK)..]);
    head.trim_ascii_start().starts_with(b"%PDF-")
        || (holds(head, b"%PDF-") && holds(tail, b"startxref") && tail.trim_ascii_end().ends_with(b"%%EOF"))
}

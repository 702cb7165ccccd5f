//! Turns bytes into text, with chardetng and encoding_rs. Every tool decodes here, so a file reads the same in all.
//!
//! The rest is for files that those crates misread: UTF-32, UTF-16 with no mark, and UTF-8 with a damaged byte.

mod stream;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

pub use self::stream::{Decoder, SeekPoint};

/// How much of a file decides whether it is binary or UTF-16. Git looks at about as much.
pub const SNIFF_BYTES: usize = 8192;
/// How much the detector reads, from the first byte that is not ASCII. It is slow, and more adds no accuracy.
const DETECT_BYTES: usize = 32 << 10;
/// How many ASCII bytes before that one the detector also reads, since it scores pairs of letters.
const CONTEXT_BYTES: usize = 16;
/// With fewer non-ASCII bytes than this, the detector needs a hint or it reads `£5` as `Ł5`.
const ENOUGH_EVIDENCE: usize = 8;

/// An encoding of the WHATWG standard, or UTF-32, which the standard leaves out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Charset {
    Standard(&'static Encoding),
    Utf32Le,
    Utf32Be,
}

impl Charset {
    pub const UTF_8: Self = Self::Standard(UTF_8);

    /// The charset with this label: a WHATWG one, or a common one of Python's or Windows's.
    pub fn for_label(label: &str) -> Option<Self> {
        let label = match &*label.to_ascii_lowercase() {
            "utf-32" | "utf-32le" => return Some(Self::Utf32Le),
            "utf-32be" => return Some(Self::Utf32Be),
            "latin-1" => "latin1",
            "cp932" => "shift_jis",
            "cp936" => "gbk",
            "cp949" => "euc-kr",
            "utf-8-sig" => "utf-8",
            _ => label,
        };
        for_label(label).map(Self::Standard)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Standard(encoding) => encoding.name(),
            Self::Utf32Le => "UTF-32LE",
            Self::Utf32Be => "UTF-32BE",
        }
    }

    /// Whether this is UTF-16 or UTF-32, in which ASCII letters are not single bytes.
    pub fn is_wide(self) -> bool {
        !matches!(self, Self::Standard(encoding) if encoding != UTF_16LE && encoding != UTF_16BE)
    }

    /// The bytes of `text`, with no byte-order mark. The error is a character that this charset lacks.
    pub fn encode(self, text: &str) -> Result<Vec<u8>, char> {
        Ok(match self {
            Self::Utf32Le => text.chars().flat_map(|letter| u32::from(letter).to_le_bytes()).collect(),
            Self::Utf32Be => text.chars().flat_map(|letter| u32::from(letter).to_be_bytes()).collect(),
            Self::Standard(encoding) if encoding == UTF_16LE => {
                text.encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            Self::Standard(encoding) if encoding == UTF_16BE => {
                text.encode_utf16().flat_map(u16::to_be_bytes).collect()
            }
            Self::Standard(encoding) => match encoding.encode(text) {
                (bytes, _, false) => bytes.into_owned(),
                _ => {
                    let is_missing = |letter: &char| encoding.encode(letter.encode_utf8(&mut [0; 4])).2;
                    return Err(text.chars().find(is_missing).unwrap_or(char::REPLACEMENT_CHARACTER));
                }
            },
        })
    }

    /// Decodes bytes that have no byte-order mark. Invalid ones become U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> String {
        let unit = match self {
            Self::Standard(encoding) => return encoding.decode_without_bom_handling(bytes).0.into_owned(),
            Self::Utf32Le => u32::from_le_bytes,
            Self::Utf32Be => u32::from_be_bytes,
        };
        let (units, rest) = bytes.as_chunks();
        let letters = units.iter().map(|bytes| char::from_u32(unit(*bytes))).chain(rest.first().map(|_| None));
        letters.map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }

    /// The charset that the start of a file settles, and the length of its byte-order mark. The mark outranks `named`.
    pub fn sniff(head: &[u8], named: Option<Self>) -> Option<(Self, usize)> {
        match head {
            [0xFF, 0xFE, 0, 0, ..] => Some((Self::Utf32Le, 4)),
            [0, 0, 0xFE, 0xFF, ..] => Some((Self::Utf32Be, 4)),
            _ => match Encoding::for_bom(head) {
                Some((encoding, mark)) => Some((Self::Standard(encoding), mark)),
                None => Some((named.or_else(|| unmarked_utf16(head).map(Self::Standard))?, 0)),
            },
        }
    }

    /// The charset of a whole file, and the length of its byte-order mark.
    pub fn of(bytes: &[u8], named: Option<Self>) -> (Self, usize) {
        Self::sniff(bytes, named).unwrap_or_else(|| (detect(bytes), 0))
    }
}

/// Decodes text by its byte-order mark, else the declared label, else as UTF-16, UTF-8 or the likeliest
/// legacy encoding. Invalid bytes become U+FFFD.
///
/// Servers send two labels by default, so the bytes outrank them: UTF-8 on text that is not, and Latin-1 on
/// text that is UTF-8.
pub fn decode(bytes: &[u8], declared_charset: Option<&str>) -> String {
    let declared = declared_charset.and_then(for_label).filter(|declared| {
        // The label `utf-16` does not say which byte comes first.
        let is_open = *declared == UTF_16LE && unmarked_utf16(bytes).is_some();
        *declared != UTF_8 && !is_open && !(*declared == WINDOWS_1252 && str::from_utf8(bytes).is_ok())
    });
    let (charset, mark) = Charset::of(bytes, declared.map(Charset::Standard));
    charset.decode(&bytes[mark..])
}

pub(crate) fn for_label(label: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(label.trim_matches(['"', '\'', ' ']).as_bytes())
}

/// True for UTF-8, also with a stray byte or a cut in mid-character, which must not garble all the rest.
pub(crate) fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let Err(error) = str::from_utf8(bytes) else { return true };
    let (mut valid, mut invalid) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        valid += chunk.valid().bytes().filter(|byte| *byte >= 0xC0).count();
        invalid += usize::from(!chunk.invalid().is_empty());
    }
    // Double-byte legacy text forms some valid sequences by chance, so more than one error needs a clear majority.
    valid >= invalid * 2 || (valid > 0 && (invalid == 1 || error.error_len().is_none()))
}

/// The likeliest charset of bytes that declare none. It depends only on the sample from the first non-ASCII byte,
/// so that a file decoded in blocks reads the same as one decoded whole.
fn detect(bytes: &[u8]) -> Charset {
    let first = Encoding::ascii_valid_up_to(bytes);
    let sample = &bytes[first.saturating_sub(CONTEXT_BYTES)..bytes.len().min(first + DETECT_BYTES)];
    if is_mostly_utf8(sample) {
        return Charset::UTF_8;
    }
    let is_sparse = sample.iter().filter(|byte| !byte.is_ascii()).count() < ENOUGH_EVIDENCE;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, false);
    // chardetng takes its hint as a top-level domain.
    Charset::Standard(detector.guess(is_sparse.then_some(b"uk"), Utf8Detection::Deny))
}

/// UTF-16 with no mark, which chardetng does not detect. In any script, spaces, digits and line ends have a zero byte.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let sample = &bytes[..bytes.len().min(SNIFF_BYTES)];
    memchr::memchr(0, sample)?;
    let pairs = sample.as_chunks::<2>().0;
    let zeros = |side: usize| pairs.iter().filter(|pair| pair[side] == 0).count();
    let (first, second) = (zeros(0), zeros(1));
    let most = first.max(second);
    let is_text_with_stray_nuls = most * 2 < pairs.len()
        && str::from_utf8(sample).is_ok_and(|text| !text.chars().any(|letter| letter != '\0' && is_control(letter)));
    if most == 0 || most * 50 < pairs.len() || is_text_with_stray_nuls {
        return None;
    }
    // Some letters, such as 一, have a zero low byte, so white space shows the byte order more reliably.
    let blanks =
        |side: usize| pairs.iter().filter(|pair| pair[side] == 0 && pair[1 - side].is_ascii_whitespace()).count();
    let encoding = if (blanks(1), second) >= (blanks(0), first) { UTF_16LE } else { UTF_16BE };
    let (text, _) = encoding.decode_without_bom_handling(sample);
    // The sample may end in mid-character.
    let mut letters = text.trim_end_matches(char::REPLACEMENT_CHARACTER).chars();
    (!letters.any(|letter| is_control(letter) || letter == char::REPLACEMENT_CHARACTER)).then_some(encoding)
}

/// Controls that text does not use. Logs hold bells, backspaces and escapes; DOS files end in Ctrl-Z.
pub(crate) fn is_control(letter: char) -> bool {
    matches!(letter, '\0'..='\x06' | '\x0E'..='\x19' | '\x1C'..='\x1F')
}

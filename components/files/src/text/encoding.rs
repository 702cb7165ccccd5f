//! Working out how a file's text is stored, and storing changed text the same way.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::{Result, media};

/// How much is looked at to tell text from binary data.
const HEAD_BYTES: usize = 8 * 1024;
/// How much the detector is given, counted from the first byte that is not ASCII. It is slow.
const SAMPLE_BYTES: usize = 32 * 1024;
/// With fewer scattered bytes than this the detector is tossing a coin, and reads `£5` as `Ł5`.
const ENOUGH_EVIDENCE: usize = 8;

pub fn by_label(label: &str) -> Result<&'static Encoding> {
    let label = label.to_ascii_lowercase().replace("latin-1", "latin1");
    let label = match label.as_str() {
        "cp932" => "shift_jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "utf-8-sig" => "utf-8",
        other => other,
    };
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        format!("The encoding {label:?} is unknown. Use a name such as utf-8, utf-16le, windows-1252 or shift_jis.")
    })
}

/// The encoding that the start of a file gives away, if it does, and the length of its byte-order mark.
pub fn declared(head: &[u8], named: Option<&'static Encoding>) -> Result<(Option<&'static Encoding>, usize)> {
    let head = &head[..head.len().min(HEAD_BYTES)];
    if let Some(media) = media::identify(head) {
        return Err(media.refusal());
    }
    if let Some((encoding, mark)) = Encoding::for_bom(head) {
        return Ok((Some(encoding), mark));
    }
    if named.is_some() || memchr::memchr(0, head).is_none() {
        return Ok((named, 0));
    }
    if let Some(encoding) = unmarked_utf16(head) {
        return Ok((Some(encoding), 0));
    }
    // Fixed-width exports and crashed loggers leave NULs in good text, so a NUL alone proves nothing.
    let nuls = head.iter().filter(|byte| **byte == 0).count();
    let controls = head.iter().filter(|byte| matches!(byte, 1..=7 | 14..=25)).count();
    if nuls * 4 > head.len() || controls * 100 > head.len() || !is_mostly_utf8(head) {
        return Err("It is a binary file, not text. If it is text, name its `encoding`.".into());
    }
    Ok((None, 0))
}

/// UTF-16 with no mark, known by Latin letters having a zero in every other byte.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let share = |low: usize| {
        let letters = head.chunks_exact(2).filter(|unit| unit[1 - low] == 0 && matches!(unit[low], 9..=13 | 32..));
        letters.count() * 2 * 100 / head.len()
    };
    [(0, UTF_16LE), (1, UTF_16BE)].into_iter().find(|(low, _)| share(*low) >= 70).map(|(_, encoding)| encoding)
}

/// True for UTF-8, also when it is cut short or has a few damaged bytes.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    if std::str::from_utf8(bytes).is_ok() {
        return true;
    }
    let (mut good, mut bad) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        good += chunk.valid().bytes().filter(|byte| *byte >= 0xC0).count();
        bad += usize::from(!chunk.invalid().is_empty());
    }
    good >= bad * 2 || (good > 0 && bad == 1 && std::str::from_utf8(bytes).is_err_and(|e| e.error_len().is_none()))
}

/// The likeliest encoding of bytes that declare none.
pub fn guess(bytes: &[u8]) -> &'static Encoding {
    if is_mostly_utf8(bytes) {
        return UTF_8;
    }
    let first = Encoding::ascii_valid_up_to(bytes);
    let sample = &bytes[first.saturating_sub(16)..bytes.len().min(first + SAMPLE_BYTES)];
    let scattered = !sample.windows(3).any(|run| run.iter().all(|byte| !byte.is_ascii()));
    if scattered && sample.iter().filter(|byte| !byte.is_ascii()).count() < ENOUGH_EVIDENCE {
        return WINDOWS_1252;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, false);
    detector.guess(None, Utf8Detection::Deny)
}

/// How a file stores its text.
pub struct Storage<'a> {
    encoding: &'static Encoding,
    mark: &'a [u8],
}

impl<'a> Storage<'a> {
    /// The text as UTF-8, for changing. Damaged bytes in a UTF-8 file are kept as they are.
    pub fn open(bytes: &'a [u8], named: Option<&'static Encoding>) -> Result<(Self, Cow<'a, [u8]>)> {
        let (encoding, mark) = declared(bytes, named)?;
        let (mark, body) = bytes.split_at(mark);
        let storage = Self { encoding: encoding.unwrap_or_else(|| guess(body)), mark };
        if storage.encoding == UTF_8 {
            return Ok((storage, body.into()));
        }
        let text = storage.encoding.decode_without_bom_handling(body).0.into_owned().into_bytes();
        if storage.store(&text).as_deref() != Ok(bytes) {
            let name = storage.encoding.name();
            return Err(format!(
                "It looks like {name}, but saving it as that would alter other text. Name its `encoding`."
            ));
        }
        Ok((storage, text.into()))
    }

    pub fn store(&self, text: &[u8]) -> Result<Vec<u8>> {
        if self.encoding == UTF_8 {
            return Ok([self.mark, text].concat());
        }
        let text = String::from_utf8_lossy(text);
        if self.encoding == UTF_16LE || self.encoding == UTF_16BE {
            let order = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Ok(self.mark.iter().copied().chain(text.encode_utf16().flat_map(order)).collect());
        }
        let (bytes, _, lossy) = self.encoding.encode(&text);
        let unmappable = |letter: &char| !letter.is_ascii() && self.encoding.encode(&letter.to_string()).2;
        match lossy.then(|| text.chars().find(unmappable)).flatten() {
            None => Ok(bytes.into_owned()),
            Some(letter) => Err(format!(
                "It is stored as {}, which has no {letter:?}. Leave that character out, or save the whole file as \
                 UTF-8 with write_file.",
                self.encoding.name()
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{EUC_KR, GBK, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251};
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn legacy_encodings_are_recognised() {
        for (encoding, text) in [
            (WINDOWS_1252, "café"),
            (WINDOWS_1252, "£5"),
            (WINDOWS_1252, "“Señor” – 5 €"),
            (WINDOWS_1252, "Größe, Übermaß, Käse, Öl, süß, Füße"),
            (WINDOWS_1252, "café naïve résumé – “quoted” € 5 … déjà vu, crème brûlée"),
            (WINDOWS_1250, "Příliš žluťoučký kůň úpěl ďábelské ódy"),
            (WINDOWS_1251, "Привет, как дела сегодня"),
            (SHIFT_JIS, "明日は東京で会議があります"),
            (GBK, "明天在北京开会，请准时参加"),
            (EUC_KR, "내일 서울에서 회의가 있습니다"),
        ] {
            let bytes = encoding.encode(text).0;
            assert_eq!(guess(&bytes).decode(&bytes).0, text);
        }
    }

    #[test]
    fn one_damaged_byte_does_not_turn_utf8_into_mojibake() {
        assert_eq!(guess(&["déjà vu ".as_bytes(), b"\xff ok"].concat()), UTF_8);
    }

    #[test]
    fn a_stray_nul_is_text_but_a_program_is_not() {
        assert_eq!(declared(b"name,city\nAnn\0,Rome\n", None), Ok((None, 0)));
        assert!(declared(b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0>\0", None).unwrap_err().contains("binary"));
        assert_eq!(declared(b"h\0i\0\n\0", None), Ok((Some(UTF_16LE), 0)));
    }

    #[test]
    fn a_character_that_the_encoding_lacks_is_named() {
        let (storage, _) = Storage::open(b"caf\xe9", None).unwrap();
        assert!(storage.store("café 語".as_bytes()).unwrap_err().contains("windows-1252, which has no '語'"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn whatever_opens_is_stored_back_byte_for_byte(
            mark in prop::sample::select(vec![&b""[..], b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]),
            body in prop::collection::vec(any::<u8>(), 0..40),
        ) {
            let bytes = [mark, &body].concat();
            if let Ok((storage, text)) = Storage::open(&bytes, None) {
                prop_assert_eq!(storage.store(&text).unwrap(), bytes.clone());
            }
        }
    }
}

use encoding_rs::{EUC_KR, GBK, KOI8_R, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252};
use toolcrib_extract::charset::{Charset, Decoder};
use toolcrib_extract::{decode, looks_binary, media_type};

const RUSSIAN: &str = "Котёл нужно проверить в марте, до конца отопительного сезона.";
const FRENCH: &str = "Le café coûte 3 € – déjà “payé”.";

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[test]
fn a_byte_order_mark_outranks_the_label() {
    let marked = format!("\u{FEFF}{RUSSIAN}");
    let utf32 = marked.chars().flat_map(|letter| u32::from(letter).to_le_bytes()).collect();
    for bytes in [utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes), utf32, marked.into()] {
        assert_eq!(decode(&bytes, Some("koi8-r")), RUSSIAN);
        assert!(!looks_binary(&bytes));
    }
}

#[test]
fn a_label_decides_text_too_short_to_detect() {
    assert_eq!(decode(b"\xE4\xE0", Some("\"Windows-1251\"")), "да");
    assert_eq!(decode(b"\xC4\xC1", Some("koi8-r")), "да");
}

#[test]
fn default_labels_yield_to_the_bytes() {
    assert_eq!(decode(FRENCH.as_bytes(), Some("ISO-8859-1")), FRENCH);
    assert_eq!(decode(&WINDOWS_1252.encode(FRENCH).0, Some("utf-8")), FRENCH);
    assert_eq!(decode(FRENCH.as_bytes(), Some("no-such-charset")), FRENCH);
}

#[test]
fn legacy_encodings_are_detected() {
    for (encoding, text) in [
        (WINDOWS_1251, RUSSIAN),
        (KOI8_R, RUSSIAN),
        (WINDOWS_1252, FRENCH),
        (WINDOWS_1252, "café"),
        (WINDOWS_1252, "Price: £5"),
        (WINDOWS_1252, "“Señor” – 5 €"),
        (WINDOWS_1252, "Größe, Übermaß, Käse, Öl, süß, Füße"),
        (WINDOWS_1252, "café naïve résumé – “quoted” € 5 … déjà vu, crème brûlée"),
        (WINDOWS_1250, "Příliš žluťoučký kůň úpěl ďábelské ódy"),
        (SHIFT_JIS, "明日は東京で会議があります。資料を準備してください。"),
        (GBK, "明天在北京开会，请大家准备好相关的材料。"),
        (EUC_KR, "내일 서울에서 회의가 있습니다. 자료를 준비해 주세요."),
    ] {
        let bytes = encoding.encode(text).0;
        assert_eq!(decode(&bytes, None), text);
        assert!(!looks_binary(&bytes));
    }
}

#[test]
fn utf16_needs_no_mark() {
    for text in ["ok", "plain words\r\n", RUSSIAN, "明天在北京开会，一起去。\r\n"] {
        for unit in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_eq!(decode(&utf16(text, unit), None), text);
            assert!(!looks_binary(&utf16(text, unit)));
        }
    }
}

#[test]
fn one_stray_byte_spoils_only_itself() {
    assert_eq!(decode(b"caf\xC3\xA9 \xFF", None), "café \u{FFFD}");
    let log = "a line of a log, with one NUL\0 left by a crash";
    assert_eq!(decode(log.as_bytes(), None), log);
    assert!(!looks_binary(log.as_bytes()) && !looks_binary(b"name,city\nAnn\0,Rome\n"));
}

#[test]
fn random_bytes_and_known_formats_are_binary() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..crate::cases(200) {
        let bytes: Vec<u8> = [0].into_iter().chain((0..1000).map(|_| random.u8(..))).collect();
        assert!(looks_binary(&bytes));
        assert!(!decode(&bytes, None).is_empty());
    }
    assert!(looks_binary(&[0; 100]));
    let preamble = b"<meta/>\n".repeat(1100);
    assert!(looks_binary(&[&preamble[..], &(0..9000).map(|_| random.u8(..)).collect::<Vec<_>>()].concat()));
    assert!(!looks_binary(&[&preamble[..], &[0; 9000]].concat()));
    assert_eq!(media_type(b"\n%PDF-1.4 all ASCII"), Some("application/pdf"));
    assert!(!looks_binary(b"Every PDF starts with %PDF-1.7 or the like."));
    assert!(!looks_binary(b"\x1b[31mred\x1b[0m") && !looks_binary(b""));
}

/// A first block that is long enough to sniff, and then blocks of `size`.
fn blocks(bytes: &[u8], size: usize) -> impl Iterator<Item = Result<Vec<u8>, ()>> {
    let (first, rest) = bytes.split_at(bytes.len().min(64));
    [first].into_iter().chain(rest.chunks(size)).map(|block| Ok(block.to_vec()))
}

#[test]
fn blocks_decode_as_the_whole_does_and_resume_at_any_character() {
    let mut random = fastrand::Rng::with_seed(1);
    let samples = [
        ("utf-8", "é語😀 a\n"),
        ("utf-16le", "é語😀 a\n"),
        ("utf-16be", "é語😀 a\n"),
        ("utf-32le", "é語😀 a\n"),
        ("shift_jis", "明日は東京で会議 a\n"),
        ("windows-1251", "привет a\n"),
    ];
    for _ in 0..crate::cases(60) {
        let (label, alphabet) = random.choice(samples).unwrap();
        let (charset, alphabet) = (Charset::for_label(label).unwrap(), Vec::from_iter(alphabet.chars()));
        let mut text = if charset.is_wide() { "\u{feff}".into() } else { "a".repeat(random.usize(..200)) };
        // Some texts are longer than the detector's sample.
        let length = random.choice([40, 30_000]).unwrap();
        text.extend((0..length).map(|_| *random.choice(&alphabet).unwrap()));
        let (bytes, size) = (charset.encode(&text).unwrap(), random.usize(1..400));

        let mut decoder = Decoder::new(blocks(&bytes, size), None);
        let streamed: String = decoder.by_ref().flatten().collect();
        assert!(streamed == decode(&bytes, None), "{label} in blocks of {size}");
        let at = streamed.floor_char_boundary(random.usize(..streamed.len()));
        let point = decoder.seek_point(at as u64);
        let resumed = Decoder::resume(blocks(&bytes[point.file_offset as usize..], size), point);
        assert!(resumed.flatten().collect::<String>() == streamed[at..], "{label} from {point:?}");
    }
}

#[test]
fn a_guess_and_a_cut_character_are_noted() {
    let note = |bytes: &[u8]| {
        let mut decoder = Decoder::new(blocks(bytes, 8), None);
        decoder.by_ref().for_each(drop);
        decoder.note()
    };
    assert!(note(&[&[b'a'; 100][..], b" caf\xe9."].concat()).unwrap().contains("windows-1252"));
    assert!(note(&"語語語".as_bytes()[..8]).unwrap().contains("not valid UTF-8"));
    assert_eq!(note("語".as_bytes()), None);
}

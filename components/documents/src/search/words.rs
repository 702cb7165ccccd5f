//! Splits text into words, and folds away case and accents.

use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// A word's start is enough to find it by. A SHA-256 in hex fits; a page of base64 need not.
const MAX_FOLDED_BYTES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Script {
    /// Written with spaces between words.
    Spaced,
    /// Chinese, Japanese and Korean: each character is indexed as a word.
    Cjk,
    /// Thai, Lao, Burmese and Khmer: each letter, with its marks, is indexed as a word.
    Unspaced,
    Emoji,
}

pub struct Word {
    pub bytes: Range<usize>,
    pub script: Script,
}

pub fn split(text: &str) -> impl Iterator<Item = Word> {
    let mut position = 0;
    std::iter::from_fn(move || {
        let (start, first, script) = loop {
            let letter = text[position..].chars().next()?;
            match script_of(letter) {
                Some(script) => break (position, letter, script),
                None => position += colour_code(&text[position..]).unwrap_or(letter.len_utf8()),
            }
        };
        let continues = |letter: char| match letter.is_ascii() {
            true => script == Script::Spaced && letter.is_ascii_alphanumeric(),
            false => is_attached(letter) || (script == Script::Spaced && script_of(letter) == Some(script)),
        };
        position += first.len_utf8();
        position = text[position..].find(|letter| !continues(letter)).map_or(text.len(), |at| position + at);
        // C, C++ and C# are three different things to search for.
        if first.is_ascii_alphabetic() && position == start + 1 {
            position +=
                ["++", "#"].iter().find(|sign| text[position..].starts_with(**sign)).map_or(0, |sign| sign.len());
        }
        Some(Word { bytes: start..position, script })
    })
}

/// The length of a terminal's colour code, whose `32m` would otherwise join the word after it in a log.
fn colour_code(text: &str) -> Option<usize> {
    let rest = text.strip_prefix("\u{1b}[")?.trim_start_matches(|sign: char| sign.is_ascii_digit() || sign == ';');
    Some(text.len() - rest.strip_prefix(['m', 'K'])?.len())
}

/// The script of a character that can start a word.
fn script_of(letter: char) -> Option<Script> {
    if letter.is_ascii() {
        return letter.is_ascii_alphanumeric().then_some(Script::Spaced);
    }
    match u32::from(letter) {
        0x2600..=0x27BF | 0x2B50 | 0x1F300..=0x1FAFF => Some(Script::Emoji),
        // U+02BC is an apostrophe that Unicode calls a letter.
        0x02BC => None,
        _ if !letter.is_alphanumeric() || is_attached(letter) => None,
        0x1100..=0x11FF | 0x2E80..=0x9FFF | 0xAC00..=0xD7FF | 0xF900..=0xFAFF | 0xFF66..=0xFFDC | 0x20000..=0x3FFFF => {
            Some(Script::Cjk)
        }
        0x0E00..=0x0EFF | 0x1000..=0x109F | 0x1780..=0x17FF => Some(Script::Unspaced),
        _ => Some(Script::Spaced),
    }
}

/// Whether a character belongs to the one before it. The ranges are the vowels and finals of
/// decomposed Hangul, and half-width voicing marks.
fn is_attached(letter: char) -> bool {
    is_combining_mark(letter) || is_optional(letter) || matches!(u32::from(letter), 0x1160..=0x11FF | 0xFF9E..=0xFF9F)
}

/// What people leave out when they type: accents, Hebrew and Arabic vowel points, and invisible
/// characters. Other marks, such as Indic vowels and kana voicing, tell words apart.
fn is_optional(letter: char) -> bool {
    match u32::from(letter) {
        0x0300..=0x036F | 0x00AD | 0x0640 | 0x200C..=0x200D | 0x2060 | 0xFE00..=0xFE0F => true,
        0x0591..=0x06ED => is_combining_mark(letter),
        _ => false,
    }
}

/// Replaces `folded` with the spelling of `word` that is indexed. Its only ASCII characters
/// are letters, digits, `+` and `#`, so it can stand inside FTS5's quotes.
pub fn fold(word: &str, folded: &mut String) {
    folded.clear();
    if word.is_ascii() {
        folded.push_str(&word[..word.len().min(MAX_FOLDED_BYTES)]);
        return folded.make_ascii_lowercase();
    }
    for letter in word.chars() {
        decompose_compatible(letter, |part| part.to_lowercase().for_each(|part| push_plain(part, folded)));
        if folded.len() >= MAX_FOLDED_BYTES {
            break;
        }
    }
}

fn push_plain(letter: char, folded: &mut String) {
    // Unicode has no decomposition for these.
    folded.push_str(match letter {
        'ß' => "ss",
        'æ' => "ae",
        'œ' => "oe",
        'þ' => "th",
        'ø' => "o",
        'ł' => "l",
        'đ' | 'ð' => "d",
        'ħ' => "h",
        'ı' => "i",
        'ς' => "σ",
        _ if is_optional(letter) || (letter.is_ascii() && !letter.is_ascii_alphanumeric()) => "",
        _ => return folded.push(letter),
    });
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn folded(text: &str) -> Vec<String> {
        let fold_word = |word: Word| {
            let mut folded = String::new();
            fold(&text[word.bytes], &mut folded);
            folded
        };
        split(text).map(fold_word).collect()
    }

    #[test]
    fn punctuation_separates_words_except_in_language_names() {
        assert_eq!(folded("INV-204 isn't in plan.v2"), ["inv", "204", "isn", "t", "in", "plan", "v2"]);
        assert_eq!(folded("\u{1b}[1;31mfailed\u{1b}[m [2m"), ["failed", "2m"]);
        assert_eq!(folded("C++17, F# and issue#4"), ["c++", "17", "f#", "and", "issue", "4"]);
    }

    #[test]
    fn unspaced_scripts_split_into_characters_beside_latin_words() {
        assert_eq!(folded("用Rust写。🎉ok"), ["用", "rust", "写", "🎉", "ok"]);
    }

    #[test]
    fn spellings_that_people_treat_as_equal_fold_alike() {
        for (written, typed) in [
            ("Café", "cafe"),
            ("Cafe\u{301}", "cafe"),
            ("Straße", "STRASSE"),
            ("Łódź", "lodz"),
            ("İstanbul", "istanbul"),
            ("Việt", "viet"),
            ("ﬁnance", "finance"),
            ("ＡＢＣ１", "abc1"),
            ("hy\u{ad}phen", "hyphen"),
            ("ΟΔΟΣ", "οδός"),
            ("ёлка", "Елка"),
            ("كِتَاب", "كتاب"),
            ("ｶﾞｽ", "ガス"),
            ("\u{1109}\u{1165}\u{110b}\u{116e}\u{11af}", "서울"),
        ] {
            assert_eq!(folded(written), folded(typed));
        }
    }

    #[test]
    fn marks_that_change_the_word_are_kept() {
        assert_ne!(folded("ガス"), folded("カス"));
        assert_ne!(folded("किताब"), folded("कातिब"));
        assert_eq!(folded("किताब").len(), 1);
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn words_are_in_order_and_leave_out_no_letter_or_digit(text in r"([a1 +#.語]|\pM|\PC){0,20}") {
            let mut end = 0;
            for Word { bytes, .. } in split(&text) {
                prop_assert!(end <= bytes.start && !bytes.is_empty());
                prop_assert!(!text[end..bytes.start].contains(|sign: char| sign.is_ascii_alphanumeric() || sign == '語'));
                end = bytes.end;
            }
            prop_assert!(!text[end..].contains(|sign: char| sign.is_ascii_alphanumeric()));
        }

        #[test]
        fn composing_accents_or_not_makes_no_difference(text in "[a-zÀ-ÖØ-öø-žḀ-ẕ가-힣 ]{0,12}") {
            use unicode_normalization::UnicodeNormalization;
            prop_assert_eq!(folded(&text.nfd().collect::<String>()), folded(&text));
        }
    }
}

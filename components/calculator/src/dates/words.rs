//! Splits a written date into runs of digits, words and marks.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word<'a> {
    Digits(&'a str),
    Letters(&'a str),
    Mark(char),
}

/// `text` is in lower case. Spaces and commas only separate, except for a decimal comma in seconds.
pub fn split(text: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let run = |belongs: fn(char) -> bool| &rest[..rest.find(|sign| !belongs(sign)).unwrap_or(rest.len())];
        let digits = run(|sign| sign.is_ascii_digit());
        // Accents belong to the word, so that an error can quote `märz` whole.
        let letters = run(|sign| sign.is_alphabetic() && sign < 'Ā');
        rest = &rest[first.len_utf8().max(digits.len()).max(letters.len())..];
        let in_seconds = matches!(words[..], [.., Word::Mark(':'), _, Word::Mark(':'), _]);
        words.push(match first {
            '0'..='9' => Word::Digits(digits),
            _ if !letters.is_empty() => Word::Letters(letters),
            ',' if in_seconds && rest.starts_with(|next: char| next.is_ascii_digit()) => Word::Mark('.'),
            '−' | '–' | '‐' | '‑' => Word::Mark('-'),
            ',' | '\u{200e}' | '\u{feff}' => continue,
            _ if first.is_whitespace() => continue,
            _ => Word::Mark(first),
        });
    }
    words
}

/// The value of a run of digits. One too long for any field becomes a value that every field refuses.
pub fn value(digits: &str) -> i64 {
    digits.parse::<i32>().unwrap_or(i32::MAX).into()
}

//! Text for people and models: shortened, made safe for a terminal, or corrected.

use std::borrow::Cow;

/// At most `limit` characters of `text`, ending in an ellipsis when some were cut.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// `text` with everything escaped that could drive a terminal or disguise itself, except line ends and tabs.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, |letter| is_unsafe(letter) && !matches!(letter, '\n' | '\t'))
}

/// Like [`printable`], but on one line, so that it cannot forge the next line of a log or table.
pub fn one_line(text: &str) -> Cow<'_, str> {
    escape(text, is_unsafe)
}

/// Whether a terminal might act on `letter`, or a reader be misled by it.
pub fn is_unsafe(letter: char) -> bool {
    // Line and paragraph separators, direction overrides, and invisible tag characters.
    letter.is_control()
        || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

fn escape(text: &str, needs_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        if needs_escape(letter) { escaped.extend(letter.escape_default()) } else { escaped.push(letter) }
    }
    escaped.into()
}

/// `1 tool`, `2 tools`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The candidate that `typed` was most likely meant to be.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Comparing is quadratic, and nothing this long is a misspelt name.
    let typed = shorten(typed, 80).to_lowercase();
    let scored = candidates.into_iter().map(|candidate| (strsim::jaro(&typed, &candidate.to_lowercase()), candidate));
    scored.filter(|(score, _)| *score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}

/// ` Did you mean `x`?`, or nothing.
pub fn did_you_mean<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(typed, candidates).map(|name| format!(" Did you mean `{name}`?")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortening_cuts_between_characters() {
        assert_eq!(shorten("語語語", 2), "語語…");
        assert_eq!(shorten("語語", 2), "語語");
    }

    #[test]
    fn escape_sequences_and_direction_overrides_are_made_visible() {
        assert_eq!(printable("a\x1b[2J\u{202e}\nb"), "a\\u{1b}[2J\\u{202e}\nb");
        assert_eq!(one_line("a\r\nb"), "a\\r\\nb");
    }

    #[test]
    fn only_close_spellings_are_suggested() {
        assert_eq!(nearest("timout", ["memory", "timeout"]), Some("timeout"));
        assert_eq!(nearest("banana", ["memory", "timeout"]), None);
    }
}

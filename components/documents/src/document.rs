//! What a document is, and the limits on its parts.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use xxhash_rust::xxh64::xxh64;

/// Longer than "War and Peace". Several copies of it fit in a call's memory.
pub const MAX_CONTENT_CHARS: usize = 5_000_000;
/// Above the longest titles of papers, and small enough for a page of results.
pub const MAX_TITLE_CHARS: usize = 500;
/// Leaves room for records that use a URL as their id.
pub const MAX_ID_CHARS: usize = 500;
/// A title made from the first line fits on one line of a list.
const DERIVED_TITLE_CHARS: usize = 80;
/// What a model can take in from one call.
pub const PIECE_CHARS: usize = 50_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    pub id: String,
    pub title: String,
    /// Nobody chose the title, so it follows the first line when the content changes.
    pub untitled: bool,
    pub tags: Vec<String>,
    pub content: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub origin: Origin,
}

/// Where an imported document came from. Empty for one that was added directly.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    pub path: Option<String>,
    /// Its place in the file, for a record that has no id of its own.
    pub position: Option<i64>,
    /// Of what was read, so that an unchanged file does not undo later edits.
    pub digest: Option<i64>,
    /// The tags that the file gave, as against those that a caller added.
    pub tags: Vec<String>,
}

/// The present, to the microsecond, as the store keeps time.
pub fn now() -> Timestamp {
    to_stored_precision(Timestamp::now())
}

pub fn to_stored_precision(time: Timestamp) -> Timestamp {
    Timestamp::from_microsecond(time.as_microsecond()).unwrap_or(time)
}

/// Reads ISO 8601. A time with no offset is taken as UTC.
pub fn parse_time(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    let time = text.parse().ok().or_else(|| Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())?;
    Some(to_stored_precision(time))
}

pub fn digest(bytes: &[u8]) -> i64 {
    xxh64(bytes, 0).cast_signed()
}

/// RFC 3339 in UTC. A fraction always has six digits, so that such times sort as text.
pub fn format_time(time: Timestamp) -> String {
    if time.subsec_nanosecond() == 0 { time.to_string() } else { format!("{time:.6}") }
}

/// Why `content` cannot be stored, worded to follow its name.
pub fn check_content(content: &str) -> Result<(), String> {
    if content.trim().is_empty() {
        Err("has no text".into())
    } else if content.len() > MAX_CONTENT_CHARS && content.chars().count() > MAX_CONTENT_CHARS {
        Err(format!("has more than {MAX_CONTENT_CHARS} characters; split it into several documents"))
    } else {
        Ok(())
    }
}

/// A title on one line and within the limit, unless it is blank.
pub fn clean_title(title: &str) -> Option<String> {
    let words = title.split(|sign: char| sign.is_whitespace() || sign.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    (!line.is_empty()).then(|| shorten(&line, MAX_TITLE_CHARS))
}

/// A title for content that came without one: its first line that says something.
pub fn derive_title(content: &str) -> String {
    let line = content.lines().find(|line| line.chars().any(char::is_alphanumeric)).unwrap_or(content).trim();
    let line = line.trim_start_matches('#').strip_prefix(' ').unwrap_or(line);
    clean_title(&shorten(line, DERIVED_TITLE_CHARS)).unwrap_or_else(|| "Untitled".into())
}

fn shorten(text: &str, max_chars: usize) -> String {
    if text.chars().nth(max_chars).is_none() {
        return text.into();
    }
    let kept: String = text.chars().take(max_chars - 1).collect();
    let whole_words = kept.rsplit_once(' ').map(|(words, _)| words).filter(|words| words.len() > kept.len() / 2);
    format!("{}…", whole_words.unwrap_or(&kept))
}

/// Up to [`PIECE_CHARS`] characters from character `start`, and whether more follow.
pub fn piece(content: &str, start: usize) -> (&str, bool) {
    let offset = |text: &str, chars| text.char_indices().nth(chars).map_or(text.len(), |(offset, _)| offset);
    let rest = &content[offset(content, start)..];
    let end = offset(rest, PIECE_CHARS);
    (&rest[..end], end < rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_derived_title_is_the_first_line_that_says_something() {
        assert_eq!(derive_title("\n---\n## Boiler  notes\nMore"), "Boiler notes");
        assert_eq!(derive_title("#1 priority"), "#1 priority");
        assert_eq!(derive_title("???"), "???");
        assert_eq!(derive_title(&"word ".repeat(99)), format!("{}word…", "word ".repeat(14)));
        assert_eq!(derive_title(&"語".repeat(99)).chars().count(), DERIVED_TITLE_CHARS);
    }

    #[test]
    fn pieces_are_cut_between_characters_and_join_up() {
        let content = "語".repeat(PIECE_CHARS + 1);
        assert_eq!(piece(&content, 0), (&content[3..], true));
        assert_eq!(piece(&content, 1), (&content[3..], false));
        assert_eq!(piece(&content, PIECE_CHARS), ("語", false));
    }

    #[test]
    fn content_is_limited_in_characters_not_bytes() {
        assert_eq!(check_content(&"é".repeat(MAX_CONTENT_CHARS)), Ok(()));
        assert!(check_content(&"e".repeat(MAX_CONTENT_CHARS + 1)).is_err());
        assert!(check_content(" \n").is_err());
    }
}

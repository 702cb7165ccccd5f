//! Tags keep the spelling that they were given, and compare without regard to case.

use unicode_normalization::UnicodeNormalization;

/// Well above what people put on one note, and small enough for a page of results.
pub const MAX_TAGS: usize = 50;
pub const MAX_TAG_CHARS: usize = 100;
/// How many known tags an error names.
const MAX_LISTED: usize = 50;

/// What two spellings of one tag have in common.
pub fn key(tag: &str) -> String {
    tag.trim().to_lowercase().nfc().collect()
}

/// The tags in order, without blanks and repeats. The error is worded to follow a document's name.
pub fn clean<'a>(tags: impl IntoIterator<Item = &'a String>) -> Result<Vec<String>, String> {
    let (mut cleaned, mut keys) = (Vec::new(), Vec::new());
    for tag in tags.into_iter().map(|tag| tag.trim()).filter(|tag| !tag.is_empty()) {
        if tag.chars().nth(MAX_TAG_CHARS).is_some() {
            return Err(format!("has a tag of more than {MAX_TAG_CHARS} characters"));
        }
        let key = key(tag);
        if !keys.contains(&key) {
            keys.push(key);
            cleaned.push(tag.to_owned());
        }
        if cleaned.len() > MAX_TAGS {
            return Err(format!("has more than {MAX_TAGS} tags"));
        }
    }
    Ok(cleaned)
}

/// The error for a filter on a tag that no document has. `known` has the most used first.
pub fn explain_unknown(tag: &str, mut known: Vec<String>) -> String {
    if known.is_empty() {
        return format!("No document has the tag \"{tag}\", or any other. Leave out `tags`.");
    }
    // Likely spellings must survive the cut.
    let wanted = key(tag);
    known.sort_by_key(|other| !(other.contains(&wanted) || wanted.contains(other.as_str())));
    let more = if known.len() > MAX_LISTED { ", and more" } else { "" };
    known.truncate(MAX_LISTED);
    format!(
        "No document has the tag \"{tag}\". Known tags: {}{more}. Use one of them, or leave out `tags`.",
        known.join(", ")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blanks_and_other_spellings_of_a_tag_are_dropped() {
        let tags = [" Café ", "", "cafe\u{301}", "home"].map(String::from);
        assert_eq!(clean(&tags).unwrap(), ["Café", "home"]);
    }

    #[test]
    fn too_many_or_too_long_tags_are_refused() {
        let tags: Vec<_> = (0..=MAX_TAGS).map(|number| number.to_string()).collect();
        assert!(clean(&tags[1..]).is_ok());
        assert_eq!(clean(&tags), Err("has more than 50 tags".into()));
        assert!(clean(&["x".repeat(MAX_TAG_CHARS + 1)]).is_err());
    }

    #[test]
    fn a_long_list_of_known_tags_is_cut_but_keeps_the_likely_one() {
        let known = (0..99).map(|number| format!("t{number}")).chain(["recipes".into()]).collect();
        let message = explain_unknown("Recipe", known);
        assert!(message.contains("Known tags: recipes, t0,") && message.contains("t48, and more"), "{message}");
    }
}

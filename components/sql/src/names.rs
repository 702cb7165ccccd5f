//! Lists of names in messages.

/// A list of names in a message stops about here.
const MAX_LIST_CHARACTERS: usize = 2_000;

/// The items with commas between them, and a count of those that do not fit.
pub fn comma_list(items: &[String]) -> String {
    let mut used = 0;
    let fits = |item: &&String| {
        used += item.chars().count() + ", ".len();
        used <= MAX_LIST_CHARACTERS
    };
    let shown = items.iter().take_while(fits).count();
    match items.len() - shown {
        0 => items.join(", "),
        rest if shown == 0 => format!("{rest} with very long names"),
        rest => format!("{} and {rest} more", items[..shown].join(", ")),
    }
}

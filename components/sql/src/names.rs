//! Lists of names in messages.

/// A list of names in a message stops about here.
const MAX_LIST_CHARACTERS: usize = 2_000;
/// Names are compared this far, because the comparison is quadratic.
const MAX_COMPARED_CHARACTERS: usize = 100;

/// Sorts by edit distance from `missing`, so that the likely name stays in a truncated list.
pub fn nearest_first(missing: &str, mut names: Vec<String>) -> Vec<String> {
    let comparable = |name: &str| name.chars().take(MAX_COMPARED_CHARACTERS).collect::<String>().to_lowercase();
    let missing = comparable(missing);
    names.sort_by_cached_key(|name| strsim::osa_distance(&missing, &comparable(name)));
    names
}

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

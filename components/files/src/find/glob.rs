//! Glob patterns. They are interpreted, not compiled, because an instance lives for one call.

use crate::{Result, paths};

/// `fast_glob` with `?` and `[…]` standing for a character, where it would take a byte.
pub fn is_match(pattern: &str, path: &str) -> bool {
    if (path.is_ascii() && pattern.is_ascii()) || !pattern.contains(['?', '[']) {
        return fast_glob::glob_match(pattern, path);
    }
    let mut letters: Vec<char> = pattern.chars().filter(|letter| !letter.is_ascii()).collect();
    letters.sort_unstable();
    letters.dedup();
    // One byte for each character, in an order that keeps the pattern's ranges true.
    let squeeze = |text: &str| -> Vec<u8> {
        let rank = |letter| letters.binary_search(&letter).map_or_else(|gap| 2 * gap, |found| 2 * found + 1);
        text.chars()
            .map(|letter| if letter.is_ascii() { letter as u8 } else { 128 + rank(letter).min(127) as u8 })
            .collect()
    };
    fast_glob::glob_match(squeeze(pattern), squeeze(path))
}

/// A caller's pattern. Without a `/` it is tried on names, at any depth.
pub struct Glob {
    pattern: String,
    case_sensitive: bool,
}

impl Glob {
    pub fn new(pattern: &str, case_sensitive: bool) -> Result<Self> {
        fast_glob::validate(pattern).map_err(|error| {
            format!(
                r"The glob {pattern:?} is not valid: {error}. Put \ before a bracket or brace that is part of a name."
            )
        })?;
        let pattern = paths::as_typed(pattern);
        let pattern = pattern.trim_start_matches("./");
        let pattern =
            if pattern.ends_with('/') { format!("**/{}**", pattern.trim_start_matches('/')) } else { pattern.into() };
        Ok(Self { pattern: if case_sensitive { pattern } else { pattern.to_lowercase() }, case_sensitive })
    }

    /// `full` is the absolute path, and each of `starts` an offset at which a relative spelling begins.
    pub fn matches(&self, full: &str, starts: &[usize]) -> bool {
        let (negated, pattern) = self.pattern.strip_prefix('!').map_or((false, &*self.pattern), |rest| (true, rest));
        // A name such as `[id].tsx` is also found by spelling it out.
        let exactly = |path: &str| path == pattern || is_match(pattern, path);
        let test = |path: &str| {
            let path = paths::as_typed(path);
            if self.case_sensitive { exactly(&path) } else { exactly(&path.to_lowercase()) }
        };
        let found = match pattern.find('/') {
            None => test(full.rsplit('/').next().unwrap_or(full)),
            Some(0) if test(full) => true,
            Some(0) => starts.iter().any(|start| full.get(start.saturating_sub(1)..).is_some_and(test)),
            Some(_) => starts.iter().any(|start| full.get(*start..).is_some_and(test)),
        };
        found != negated
    }

    /// Whether the pattern spells out this name, which overrides the rules that would skip it.
    pub fn names(&self, name: &str) -> bool {
        let same = |part: &str| if self.case_sensitive { part == name } else { part.eq_ignore_ascii_case(name) };
        !self.pattern.starts_with('!') && self.pattern.split('/').any(same)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn matches(pattern: &str, path: &str) -> bool {
        Glob::new(pattern, false).unwrap().matches(&format!("/w/{path}"), &[3])
    }

    #[test]
    fn a_pattern_without_a_slash_matches_names_at_any_depth() {
        for (pattern, path) in
            [("*.csv", "q1/LOW.CSV"), ("*.{js,ts}", "a/.b.ts"), ("[id].tsx", "a/[id].tsx"), ("!*.md", "a.rs")]
        {
            assert!(matches(pattern, path), "{pattern}");
        }
        assert!(!matches("*.csv", "a.csv/b.txt"));
        assert!(!Glob::new("*.csv", true).unwrap().matches("/w/A.CSV", &[3]));
    }

    #[test]
    fn a_pattern_with_a_slash_matches_paths() {
        for pattern in ["q1/*.csv", "./q1/*", "**/*.csv", "/w/q1/*.csv", "/q1/low.csv", "q1/"] {
            assert!(matches(pattern, "q1/low.csv"), "{pattern}");
        }
        assert!(matches("**/*.csv", "top.csv"));
        assert!(!matches("q1/*.csv", "q1/deep/low.csv"));
    }

    #[test]
    fn a_wildcard_stands_for_a_whole_character() {
        assert!(is_match("??.txt", "北京.txt") && is_match("caf[éè]", "café") && is_match("[а-я]", "ж"));
        assert!(!is_match("caf[éè]", "cafê") && !is_match("???", "語"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn wildcards_agree_with_a_regular_expression(pattern in "[aé語?]{0,3}\\*?[aé語?]{1,3}", name in "[aé語ж]{1,5}") {
            let expression = regex::Regex::new(&format!("^{}$", pattern.replace('?', ".").replace('*', ".*"))).unwrap();
            prop_assert_eq!(matches(&pattern, &name), expression.is_match(&name));
        }
    }
}

//! The `glob` and `exclude` arguments.

use globset::GlobBuilder;
use regex::Regex;

use crate::{Result, paths};

/// globset's own matcher takes `?` and `[…]` for a byte, so its expression is compiled to match characters.
fn compile(pattern: &str) -> Result<Regex> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).backslash_escape(true).empty_alternates(true).build();
    let mut expression = glob.map_err(|error| error.kind().to_string())?.regex().replacen("(?-u)", "(?s)", 1);
    for letter in pattern.chars().filter(|letter| !letter.is_ascii()).map(String::from) {
        let escaped: String = letter.bytes().map(|byte| format!(r"\x{byte:02x}")).collect();
        expression = expression.replace(&escaped, &letter);
    }
    Regex::new(&expression).map_err(|error| error.to_string())
}

/// A caller's pattern. Without a `/` it is tried on names, at any depth.
pub struct Glob {
    /// Without the `!` that negates it.
    pattern: String,
    expression: Regex,
    negated: bool,
    case_sensitive: bool,
}

impl Glob {
    pub fn new(written: &str, case_sensitive: bool) -> Result<Self> {
        let pattern = paths::as_typed(written);
        let (negated, pattern) = pattern.strip_prefix('!').map_or((false, &*pattern), |rest| (true, rest));
        let pattern = pattern.trim_start_matches("./");
        let pattern =
            if pattern.ends_with('/') { format!("**/{}**", pattern.trim_start_matches('/')) } else { pattern.into() };
        let pattern = if case_sensitive { pattern } else { pattern.to_lowercase() };
        let expression = compile(&pattern).map_err(|error| {
            format!(
                r"The glob {written:?} is not valid: {error}. Put \ before a bracket or brace that is part of a name."
            )
        })?;
        Ok(Self { pattern, expression, negated, case_sensitive })
    }

    /// `full` is the absolute path, and each of `starts` an offset at which a relative spelling begins.
    pub fn matches(&self, full: &str, starts: &[usize]) -> bool {
        // A name such as `[id].tsx` is also found by spelling it out.
        let exactly = |path: &str| path == self.pattern || self.expression.is_match(path);
        let test = |path: &str| {
            let path = paths::as_typed(path);
            if self.case_sensitive { exactly(&path) } else { exactly(&path.to_lowercase()) }
        };
        let found = match self.pattern.find('/') {
            None => test(full.rsplit('/').next().unwrap_or(full)),
            Some(0) if test(full) => true,
            Some(0) => starts.iter().any(|start| full.get(start.saturating_sub(1)..).is_some_and(test)),
            Some(_) => starts.iter().any(|start| full.get(*start..).is_some_and(test)),
        };
        found != self.negated
    }

    /// Whether the pattern spells out this name, which overrides the rules that would skip it.
    pub fn names(&self, name: &str) -> bool {
        let same = |part: &str| if self.case_sensitive { part == name } else { part.eq_ignore_ascii_case(name) };
        !self.negated && self.pattern.split('/').any(same)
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
        assert!(matches("??.txt", "北京.txt") && matches("caf[éè]", "café") && matches("[а-я]", "ж"));
        assert!(!matches("caf[éè]", "cafê") && !matches("???", "語"));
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

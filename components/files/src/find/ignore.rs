//! `.gitignore` rules.

use super::glob;

/// The rules of the folders from the top down to the one being read.
#[derive(Default)]
pub struct Rules(Vec<Rule>);

struct Rule {
    pattern: String,
    /// The plain text that a match must end with. It turns most names away without the matcher.
    ending: String,
    /// Where the part of a path below the rule's folder begins; none if the rule is about names.
    anchor: Option<usize>,
    folders_only: bool,
    negated: bool,
}

impl Rules {
    /// Adds the rules of a file in `folder`.
    pub fn add(&mut self, folder: &str, text: &str) {
        let below = folder.trim_end_matches('/').len() + 1;
        self.0.extend(text.trim_start_matches('\u{feff}').lines().filter_map(|line| Rule::parse(line, below)));
    }

    /// A mark to [`Rules::rewind`] to on leaving a folder.
    pub fn mark(&self) -> usize {
        self.0.len()
    }

    pub fn rewind(&mut self, mark: usize) {
        self.0.truncate(mark);
    }

    /// The last rule that matches decides.
    pub fn ignores(&self, path: &str, is_folder: bool) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        let applies = |rule: &&Rule| {
            (is_folder || !rule.folders_only)
                && path.ends_with(&rule.ending)
                && glob::is_match(&rule.pattern, rule.anchor.map_or(name, |below| &path[below..]))
        };
        self.0.iter().rev().find(applies).is_some_and(|rule| !rule.negated)
    }
}

impl Rule {
    fn parse(line: &str, below: usize) -> Option<Self> {
        let trimmed = line.trim_end_matches(' ');
        let line = if trimmed.ends_with('\\') { line.get(..=trimmed.len())? } else { trimmed };
        if line.starts_with('#') {
            return None;
        }
        let (negated, line) = line.strip_prefix('!').map_or((false, line), |rest| (true, rest));
        let (folders_only, line) = line.strip_suffix('/').map_or((false, line), |rest| (true, rest));
        let anchor = line.contains('/').then_some(below);
        let line = line.strip_prefix('/').unwrap_or(line);
        // Git has neither braces nor a second negation.
        let mut pattern = String::new();
        for letter in line.chars() {
            if matches!(letter, '{' | '}' | '!') && !pattern.ends_with(['\\', '[']) {
                pattern.push('\\');
            }
            pattern.push(letter);
        }
        // `a/**` is what is inside `a`, and not `a` itself.
        if pattern.ends_with("/**") {
            pattern.push_str("/*");
        }
        let ending = line.rsplit(['*', '?', ']', '\\', '/']).next().unwrap_or_default().to_owned();
        (!line.is_empty()).then_some(Self { pattern, ending, anchor, folders_only, negated })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// A path that ends in `/` is a folder.
    fn ignores(text: &str, path: &str) -> bool {
        let mut rules = Rules::default();
        rules.add("/w", text);
        rules.ignores(&format!("/w/{}", path.trim_end_matches('/')), path.ends_with('/'))
    }

    #[test]
    fn rules_mean_what_they_mean_to_git() {
        for (text, ignored, kept) in [
            ("*.log\r\n!keep.log\r\n", "a/b.log", "a/keep.log"),
            ("build/", "a/build/", "a/build"),
            ("/out", "out", "a/out"),
            ("doc/*.txt", "doc/a.txt", "x/doc/a.txt"),
            ("a/**/z", "a/z", "b/z"),
            ("a/**", "a/b", "a/"),
            ("**/tmp", "tmp", "atmp"),
            ("#x\n\\#y\n", "#y", "#x"),
            ("a  \nb\\ \n", "b ", "a "),
            ("{a,b}", "{a,b}", "a"),
            ("\\!a", "!a", "b"),
            ("\u{feff}*.py[!x]", "a.pyc", "a.pyx"),
        ] {
            assert!(ignores(text, ignored), "{text:?} should ignore {ignored:?}");
            assert!(!ignores(text, kept), "{text:?} should keep {kept:?}");
        }
    }

    #[test]
    fn an_inner_file_overrides_an_outer_one_until_its_folder_is_left() {
        let mut rules = Rules::default();
        rules.add("/w", "*.log");
        let mark = rules.mark();
        rules.add("/w/a", "!/x.log");
        assert!(!rules.ignores("/w/a/x.log", false));
        rules.rewind(mark);
        assert!(rules.ignores("/w/b/x.log", false));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_quick_check_on_endings_changes_no_answer(line in "[abé*?/\\[\\]\\\\!{ ]{0,6}", path in "[abé]{1,2}(/[abé]{1,2}){0,2}") {
            if let Some(rule) = Rule::parse(&line, 3) {
                let subject = if rule.anchor.is_some() { &path } else { path.rsplit('/').next().unwrap() };
                prop_assert!(!glob::is_match(&rule.pattern, subject) || path.ends_with(&rule.ending));
            }
        }

        #[test]
        fn an_escaped_name_ignores_that_name_alone(name in "[aé*?\\[\\]!#{} ]{1,5}") {
            let line: String = name.chars().flat_map(|letter| (!letter.is_alphabetic()).then_some('\\').into_iter().chain([letter])).collect();
            prop_assert!(ignores(&line, &name) && !ignores(&line, &(name.clone() + "a")));
        }
    }
}

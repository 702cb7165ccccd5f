//! The `.gitignore` rules that hold in the folder being read.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// One set of rules for each file of them, outermost first.
#[derive(Default)]
pub struct Rules(Vec<Gitignore>);

impl Rules {
    /// Adds the rules of a file in `folder`. Like Git, it passes over a line that is no valid pattern.
    pub fn add(&mut self, folder: &str, text: &str) {
        let mut builder = GitignoreBuilder::new(folder);
        for line in text.lines() {
            // Braces are plain characters to Git, as in `{{project}}/`, but alternatives to the library.
            let line = line.replace(r"\{", "{").replace(r"\}", "}").replace('{', r"\{").replace('}', r"\}");
            let _ = builder.add_line(None, &line);
        }
        self.0.extend(builder.build());
    }

    /// A mark to [`Rules::rewind`] to on leaving a folder.
    pub fn mark(&self) -> usize {
        self.0.len()
    }

    pub fn rewind(&mut self, mark: usize) {
        self.0.truncate(mark);
    }

    /// The innermost file that has a rule for the path decides.
    pub fn ignores(&self, path: &str, is_folder: bool) -> bool {
        let mut verdicts = self.0.iter().rev().map(|rules| rules.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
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
            ("*.py[!x]", "a.pyc", "a.pyx"),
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
        fn an_escaped_name_ignores_that_name_alone(name in "[aé*?\\[\\]!#{} ]{1,5}") {
            let line: String = name.chars().flat_map(|letter| (!letter.is_alphabetic()).then_some('\\').into_iter().chain([letter])).collect();
            prop_assert!(ignores(&line, &name) && !ignores(&line, &(name.clone() + "a")));
        }
    }
}

//! The config's `exclude` and `protect`: paths that are out of reach, or of change, whatever is granted.

use std::path::{Component, Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use toolcrib_model::{Config, expand_tilde};
use unicode_normalization::UnicodeNormalization;

#[derive(Default)]
pub struct Fence {
    exclude: Option<Patterns>,
    protect: Option<Patterns>,
}

struct Patterns {
    /// For paths below a workspace or granted folder.
    relative: Gitignore,
    /// Those that start with `/` or `~/` are also tried on the whole path.
    absolute: Gitignore,
}

impl Fence {
    pub fn new(config: &Config) -> anyhow::Result<Self> {
        let build = |key, lines: &[String]| {
            let patterns = (!lines.is_empty()).then(|| Patterns::new(lines)).transpose();
            patterns.map_err(|error| config.error_at(&[key], &format!("`{key}`: {error}")))
        };
        Ok(Self { exclude: build("exclude", &config.exclude)?, protect: build("protect", &config.protect)? })
    }

    /// Stands in for patterns that cannot be read, since nobody knows what they were to keep out.
    pub fn around_everything() -> Self {
        Self { exclude: Patterns::new(&["*".into()]).ok(), protect: None }
    }

    /// Whether it has anything to say about reading, or about writing.
    pub fn applies(&self, write: bool) -> bool {
        self.exclude.is_some() || (write && self.protect.is_some())
    }

    /// The config's key that forbids this, if one does. `roots` are the folders that patterns start at.
    pub fn forbids(&self, roots: &[PathBuf], path: &Path, is_folder: bool, write: bool) -> Option<&'static str> {
        let covers = |patterns: &Patterns| {
            let mut inside = roots.iter().filter_map(|root| path.strip_prefix(root).ok());
            inside.any(|relative| matches(&patterns.relative, relative, is_folder))
                || matches(&patterns.absolute, path, is_folder)
        };
        let excluded = self.exclude.as_ref().is_some_and(covers).then_some("exclude");
        excluded.or_else(|| (write && self.protect.as_ref().is_some_and(covers)).then_some("protect"))
    }
}

impl Patterns {
    fn new(lines: &[String]) -> anyhow::Result<Self> {
        let (mut relative, mut absolute) = (GitignoreBuilder::new("."), GitignoreBuilder::new("."));
        relative.allow_unclosed_class(false);
        for line in lines {
            let (negation, pattern) = line.split_at(usize::from(line.starts_with('!')));
            if let Some(rest) = pattern.strip_prefix("~/") {
                let home = expand_tilde("~".as_ref())?;
                for home in [home.canonicalize().unwrap_or_else(|_| home.clone()), home] {
                    absolute.add_line(None, &fold(&format!("{negation}{}/{rest}", home.display())))?;
                }
                continue;
            }
            relative.add_line(None, &fold(line))?;
            // `/private` alone is a folder at the top of the workspace, and not the one that macOS has at its root.
            if pattern
                .strip_prefix('/')
                .is_some_and(|rest| rest.trim_end_matches('/').contains('/') && !rest.starts_with('*'))
            {
                absolute.add_line(None, &fold(line))?;
            }
        }
        Ok(Self { relative: relative.build()?, absolute: absolute.build()? })
    }
}

/// As in Git, nothing below a folder that matches can be let in again.
fn matches(patterns: &Gitignore, path: &Path, is_folder: bool) -> bool {
    let mut names = path.components().filter(|part| matches!(part, Component::Normal(_))).peekable();
    let mut so_far = PathBuf::new();
    while let Some(name) = names.next().filter(|_| !patterns.is_empty()) {
        so_far.push(fold(&name.as_os_str().to_string_lossy()));
        if patterns.matched(&so_far, is_folder || names.peek().is_some()).is_ignore() {
            return true;
        }
    }
    false
}

/// Some file systems take any case, and any way of composing an accent, for the same name.
fn fold(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.to_uppercase().to_lowercase().nfc().collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excluded(patterns: &[&str], path: &str) -> bool {
        let exclude = Patterns::new(&Vec::from_iter(patterns.iter().map(|line| line.to_string()))).ok();
        Fence { exclude, protect: None }.forbids(&["/private/work".into()], path.as_ref(), false, false).is_some()
    }

    #[test]
    fn patterns_mean_what_they_do_in_git() {
        let patterns = ["*.pem", "!public.pem", "/private", "keys/", "!keys/a", "/private/work/diary"];
        for path in ["a/b.pem", "private/a", "x/keys/a", "diary/monday"] {
            assert!(excluded(&patterns, &format!("/private/work/{path}")), "{path}");
        }
        for path in ["public.pem", "a/private", "keys", "a.pem.txt"] {
            assert!(!excluded(&patterns, &format!("/private/work/{path}")), "{path}");
        }
    }

    #[test]
    fn no_spelling_that_a_file_system_folds_gets_past() {
        for name in [".ENV", "CLÉS", "cle\u{301}s", "\u{212a}ey", "ſecret"] {
            assert!(excluded(&[".env", "clés", "key", "secret"], &format!("/private/work/{name}")), "{name}");
        }
    }
}

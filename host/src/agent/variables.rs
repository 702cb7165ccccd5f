//! Settings from the environment, and from a `.env` file below it.
//!
//! The file may have come with a cloned repository. So it never enters the environment, where the server would
//! inherit it, and `$NAME` in it is not expanded, which would let it copy a key from there.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    File,
    Environment,
}

pub struct Variables {
    environment: HashMap<String, String>,
    file: HashMap<String, String>,
}

impl Variables {
    pub fn load(file: &Path) -> Result<Self> {
        // Python's virtual environments are often folders of this name.
        let bytes = match std::fs::read(file) {
            Err(error) if error.kind() == ErrorKind::NotFound || file.is_dir() => Vec::new(),
            read => read.with_context(|| format!("cannot read {}", file.display()))?,
        };
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        ensure!(!text.contains('\0'), "{} is not UTF-8, and has no byte order mark; save it as UTF-8", file.display());
        let environment =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Ok(Self::new(environment.collect(), &text))
    }

    /// Lines that are not assignments belong to some other program, and are skipped.
    pub fn new(environment: HashMap<String, String>, file: &str) -> Self {
        Self { environment, file: file.split(['\n', '\r']).filter_map(assignment).collect() }
    }

    /// An empty value counts as none, though in the environment it still hides the file's.
    pub fn get(&self, name: &str) -> Option<(&str, Origin)> {
        let set = self.environment.get(name).map(|value| (value.trim(), Origin::Environment));
        set.or_else(|| Some((self.file.get(name)?.trim(), Origin::File))).filter(|(value, _)| !value.is_empty())
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.get(name).map(|(value, _)| value)
    }
}

fn assignment(line: &str) -> Option<(String, String)> {
    let line = line.trim_start();
    let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let quoted = ['"', '\''].into_iter().find_map(|quote| value.trim_start().strip_prefix(quote)?.split_once(quote));
    let value =
        quoted.or_else(|| value.split_once(" #")).or_else(|| value.split_once("\t#")).map_or(value, |(value, _)| value);
    Some((name.trim().to_owned(), value.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_spellings_are_read_and_nothing_is_expanded() {
        let file = "A=1\r\nexport B = \"two # 2\" # note\n# C=3\nnonsense\rD='${HOME}'\nE=a#b # note\nF= # none";
        let variables = Variables::new(HashMap::new(), file);
        let values = ["A", "B", "C", "D", "E", "F"].map(|name| variables.value(name));
        assert_eq!(values, [Some("1"), Some("two # 2"), None, Some("${HOME}"), Some("a#b"), None]);
    }
}

//! What one principal may use, where that is less than everything.

use std::path::PathBuf;

use globset::Glob;
use serde::{Deserialize, Serialize};

const LONGEST_SPACE: usize = 64;

/// The default limits nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    /// Globs for the tools that it may use. With none, it may use all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
    /// Its documents, and every component's database and `HOME`, are those of this space.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub space: Option<String>,
    /// The one folder that it may reach. It is absolute.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace: Option<PathBuf>,
}

impl Scope {
    /// Everything, in one space.
    pub fn of_space(space: Option<&str>) -> Self {
        Self { space: space.map(Into::into), ..Self::default() }
    }

    pub fn is_limited(&self) -> bool {
        *self != Self::default()
    }

    /// Tells the tools that it may use by their names. A glob that is not valid matches none.
    pub fn tool_filter(&self) -> impl Fn(&str) -> bool {
        let globs: Vec<_> =
            self.tools.iter().filter_map(|glob| Some(Glob::new(glob).ok()?.compile_matcher())).collect();
        move |tool| self.tools.is_empty() || globs.iter().any(|glob| glob.is_match(tool))
    }

    pub fn check(&self) -> Result<(), String> {
        for glob in &self.tools {
            Glob::new(glob).map_err(|error| error.to_string())?;
        }
        // It becomes part of file names, where case may be ignored.
        let is_plain =
            |space: &String| space.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'));
        if !self.space.as_ref().is_none_or(|space| is_plain(space) && (1..=LONGEST_SPACE).contains(&space.len())) {
            return Err(format!("a space's name is up to {LONGEST_SPACE} lower-case letters, digits, `-` and `_`"));
        }
        if self.workspace.as_ref().is_some_and(|folder| !folder.is_absolute()) {
            return Err("a principal's workspace must be an absolute path".into());
        }
        Ok(())
    }

    /// For lists, such as `read-only, space ada`.
    pub fn summary(&self) -> String {
        let parts = [
            (!self.tools.is_empty()).then(|| format!("tools {}", self.tools.join(" "))),
            self.read_only.then(|| "read-only".into()),
            self.space.as_ref().map(|space| format!("space {space}")),
            self.workspace.as_ref().map(|folder| format!("workspace {}", folder.display())),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(", ")
    }
}

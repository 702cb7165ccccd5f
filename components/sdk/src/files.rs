//! Paths, and atomic writes. For everything else use `std::fs`.

use std::path::{Component, Path, PathBuf};

use crate::bindings::toolcrib::tool::files as host;
use crate::context::INFO;
pub use host::Expected;

/// Why a file was not changed.
#[derive(Debug, PartialEq)]
pub enum Error {
    /// The path did not hold what was expected.
    Conflict,
    /// The path is outside the write grants, or the call has used up its write quota.
    Denied(String),
    /// The operating system's reason.
    Failed(String),
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Conflict => "the file changed in the meantime",
            Self::Denied(reason) | Self::Failed(reason) => reason,
        })
    }
}

impl std::error::Error for Error {}

impl From<host::Error> for Error {
    fn from(error: host::Error) -> Self {
        match error {
            host::Error::Conflict => Self::Conflict,
            host::Error::Denied(reason) => Self::Denied(reason),
            host::Error::Failed(reason) => Self::Failed(reason),
        }
    }
}

/// The absolute form of a path that a caller gave: relative paths start at the first
/// workspace folder, `~` is the home folder, and `.` and `..` are folded away.
pub fn resolve(path: &str) -> PathBuf {
    resolve_from(path, INFO.workspace.first().map(PathBuf::as_path), INFO.home.as_deref())
}

fn resolve_from(path: &str, workspace: Option<&Path>, home: Option<&Path>) -> PathBuf {
    let joined = match (Path::new(path).strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => home.join(rest),
        // Never a folder called `~`: with no home to offer, let the host deny it.
        (Ok(_), None) => Path::new("/").join(path),
        (Err(_), _) => workspace.unwrap_or(Path::new("/")).join(path),
    };
    let mut resolved = PathBuf::new();
    for part in joined.components() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            Component::CurDir => {}
            other => resolved.push(other),
        }
    }
    resolved
}

/// Writes a whole file atomically and durably if the path holds what is `expected`,
/// keeping its mode and creating missing folders.
pub fn replace(path: &Path, contents: &[u8], expected: &Expected) -> Result<(), Error> {
    Ok(host::replace(&path.to_string_lossy(), contents, expected)?)
}

/// Moves a file or folder. An existing destination is a [`Error::Conflict`].
pub fn move_to(source: &Path, destination: &Path) -> Result<(), Error> {
    Ok(host::move_to(&source.to_string_lossy(), &destination.to_string_lossy())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_resolve_against_the_workspace_and_home() {
        let resolve = |path| resolve_from(path, Some(Path::new("/h/notes")), Some(Path::new("/h")));
        assert_eq!(resolve("a/./b/../c.txt"), Path::new("/h/notes/a/c.txt"));
        assert_eq!(resolve("~/notes/a"), Path::new("/h/notes/a"));
        assert_eq!(resolve("~lock"), Path::new("/h/notes/~lock"));
        assert_eq!(resolve("../../../etc"), Path::new("/etc"));
        assert_eq!(resolve_from("~/a", Some(Path::new("/w")), None), Path::new("/~/a"));
    }
}

//! Paths, and atomic writes. For everything else use `std::fs`.

use std::path::{Component, Path, PathBuf};

use crate::bindings::toolcrib::tool::files as host;
use crate::context;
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
/// workspace folder, `~` is the home folder, and `.` and `..` are folded away. On a Windows host, `C:\notes\a.txt`
/// is `/C:/notes/a.txt`, and `\\server\share\a.txt` is `/UNC:/server/share/a.txt`.
pub fn resolve(path: &str) -> PathBuf {
    let info = context::info();
    let path = if info.windows { from_windows(path) } else { path.into() };
    resolve_from(&path, info.workspace.first().map(PathBuf::as_path), info.home.as_deref())
}

/// A path as Windows users write it, in the spelling that the host gives its folders.
fn from_windows(path: &str) -> String {
    let path = path.replace('\\', "/");
    let path = match path.strip_prefix("//?/") {
        Some(verbatim) => verbatim.strip_prefix("UNC/").map_or_else(|| verbatim.into(), |share| format!("//{share}")),
        None => path,
    };
    match path.strip_prefix('/').unwrap_or(&path).as_bytes() {
        [b'/', ..] => format!("/UNC:{}", &path[1..]),
        [drive, b':'] | [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => {
            format!("/{}{}", drive.to_ascii_uppercase() as char, &path.trim_start_matches('/')[1..])
        }
        _ => path,
    }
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
    fn windows_paths_get_the_hosts_spelling() {
        for (typed, path) in [
            (r"C:\Users\me\a.txt", "/C:/Users/me/a.txt"),
            ("c:/Users/me", "/C:/Users/me"),
            ("/c:/Users/me", "/C:/Users/me"),
            (r"\\?\D:\", "/D:/"),
            (r"\\nas\team\a.txt", "/UNC:/nas/team/a.txt"),
            (r"\\?\UNC\nas\team", "/UNC:/nas/team"),
            (r"~\notes\a.txt", "~/notes/a.txt"),
            ("a:stream", "a:stream"),
        ] {
            assert_eq!(from_windows(typed), path);
        }
    }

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

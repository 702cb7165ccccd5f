//! `delete_file`.

use std::fs;
use std::io::ErrorKind;

use toolcrib_sdk::{data, tool};

use super::{MAX_PATH, attempt, sentence};
use crate::Result;
use crate::disk::{self, Kind};

#[data]
pub struct Deleted {
    /// The absolute path that it had.
    path: String,
    /// What it was.
    r#type: Kind,
}

/// Deletes a file, a link (not what it points to) or an empty folder, for good: there is no undo. To keep a way
/// back, use move_file.
#[tool(destructive, idempotent)]
pub fn delete_file(
    /// What to delete: absolute, or relative to the workspace. It is a path, not a pattern.
    #[schemars(length(min = 1, max = MAX_PATH))]
    path: String,
    /// Delete a folder with everything in it.
    recursive: Option<bool>,
) -> Result<Deleted> {
    attempt("delete", &path, |path| {
        let kind = disk::link_status(path).map_err(|code| disk::explain(path, code))?.kind;
        if disk::holds_a_grant(path) {
            return Err("It is, or holds, a workspace or granted folder. Delete what is in it by name.".into());
        }
        let recursive = kind == Kind::Directory && recursive.unwrap_or(false);
        let outcome = match kind {
            _ if recursive => fs::remove_dir_all(path),
            Kind::Directory => fs::remove_dir(path),
            _ => fs::remove_file(path),
        };
        match outcome.map_err(|error| error.kind()) {
            Ok(()) => Ok(Deleted { path: path.display().to_string(), r#type: kind }),
            Err(cause) if recursive => Err(format!("{} Some of what was in it may be gone.", sentence(cause))),
            Err(ErrorKind::DirectoryNotEmpty) => {
                Err("The folder is not empty. To delete it with everything in it, set `recursive`.".into())
            }
            Err(cause) => Err(sentence(cause)),
        }
    })
}

//! `delete_file`.

use std::path::Path;

use toolcrib_sdk::{data, tool};

use super::{MAX_PATH, attempt_change};
use crate::disk::{self, ErrorCode, Folder, Kind};
use crate::{Result, paths};

#[data]
pub struct Deleted {
    /// The absolute path that it had.
    path: String,
    /// What it was.
    r#type: Kind,
}

/// Deletes a file, a link (not what it points to) or an empty folder. Only the operator can bring it back, with
/// `toolcrib undo`. To set it aside instead, use move_file.
#[tool(destructive, idempotent)]
pub fn delete_file(
    /// A path, not a pattern.
    #[schemars(length(min = 1, max = MAX_PATH))]
    path: String,
    /// Delete a folder with everything in it.
    recursive: Option<bool>,
) -> Result<Deleted> {
    attempt_change("delete", &path, |path| {
        let kind = disk::link_status(path).map_err(|code| paths::explain(path, code))?.kind;
        if disk::holds_a_grant(path) {
            return Err("It is, or holds, a workspace or granted folder. Delete what is in it by name.".into());
        }
        if kind == Kind::Directory && recursive.unwrap_or(false) {
            remove_tree(path).map_err(|code| format!("{} Some of what was in it may be gone.", disk::reason(code)))?;
        } else {
            disk::remove(path, kind).map_err(disk::reason)?;
        }
        Ok(Deleted { path: path.display().to_string(), r#type: kind })
    })
}

/// Links are removed, and never followed.
fn remove_tree(folder: &Path) -> Result<(), ErrorCode> {
    let (entries, not_unicode) = Folder::open(folder)?.entries()?;
    if !not_unicode.is_empty() {
        return Err(ErrorCode::IllegalByteSequence);
    }
    for (name, kind) in entries {
        let path = folder.join(name);
        if kind == Kind::Directory { remove_tree(&path) } else { disk::remove(&path, kind) }?;
    }
    disk::remove(folder, Kind::Directory)
}

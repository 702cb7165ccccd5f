//! `move_file`.

use toolcrib_sdk::{data, files, tool};

use super::{MAX_PATH, attempt_change, check_granted, refusal};
use crate::disk::{self, Kind};
use crate::{Result, paths};

#[data]
pub struct Moved {
    /// The absolute path that it has now.
    path: String,
    /// The absolute path that it had.
    source: String,
}

/// Moves or renames a file or folder, making missing folders. It never overwrites: to replace a file, remove it
/// with delete_file first.
#[tool(destructive)]
pub fn move_file(
    /// What to move.
    #[schemars(length(min = 1, max = MAX_PATH))]
    source: String,
    /// Its new path, name included. End it with `/` to move it into that folder.
    #[schemars(length(min = 1, max = MAX_PATH))]
    destination: String,
) -> Result<Moved> {
    attempt_change("move", &source, |source| {
        let mut target = paths::locate(&destination)?;
        if destination.ends_with('/') {
            target.extend(source.file_name());
        }
        // The name itself is taken as given, so that a file can be renamed to how it is typed.
        if let (Some(folder), Some(name)) = (target.parent(), target.file_name()) {
            target = paths::as_stored(folder.into()).join(name);
        }
        check_granted(&target).map_err(|reason| format!("The destination is {}. {reason}", target.display()))?;
        disk::link_status(source).map_err(|code| paths::explain(source, code))?;
        if disk::holds_a_grant(source) {
            return Err("It is, or holds, a workspace or granted folder. Move what is in it.".into());
        }
        if target.starts_with(source) {
            return Err("The destination is the source itself, or lies inside it.".into());
        }
        match files::move_to(source, &target) {
            Ok(()) => Ok(Moved { path: target.display().to_string(), source: source.display().to_string() }),
            Err(files::Error::Conflict) => {
                let advice = match disk::status(&target) {
                    Ok(status) if status.kind == Kind::Directory => {
                        "To move into that folder, end `destination` with /."
                    }
                    _ => "Choose another name, or remove it with delete_file first.",
                };
                Err(format!("{} already exists, and nothing was moved. {advice}", target.display()))
            }
            Err(error) => Err(refusal(&target, error)),
        }
    })
}

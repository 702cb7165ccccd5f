//! The files under a folder, in the order of their paths, so that one path says how far an import came.

use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};

/// Far deeper than people file things.
const MAX_DEPTH: usize = 32;
/// A folder's paths are held in memory to be sorted.
const MAX_FOLDER_ENTRIES: usize = 500_000;

pub enum Step {
    File(PathBuf),
    /// Left out on purpose.
    Ignored(PathBuf, &'static str),
    Failed(PathBuf, String),
}

impl Step {
    pub fn path(&self) -> &Path {
        let (Self::File(path) | Self::Ignored(path, _) | Self::Failed(path, _)) = self;
        path
    }
}

pub struct Walk {
    /// Each folder that was listed, and whether it held anything that is not hidden.
    pub listed: Vec<(PathBuf, bool)>,
    /// Nothing would tell of a change to a link's target.
    followed: bool,
    /// What is left of each open folder, last path first. A name that is not Unicode has no type.
    folders: Vec<Vec<(PathBuf, Option<FileType>)>>,
}

impl Walk {
    pub fn new(root: &Path, followed: bool) -> io::Result<Self> {
        let mut walk = Self { listed: Vec::new(), followed, folders: Vec::new() };
        walk.enter(root)?;
        Ok(walk)
    }

    fn enter(&mut self, folder: &Path) -> io::Result<()> {
        if self.folders.len() > MAX_DEPTH {
            return Err(io::Error::other(format!("it is more than {MAX_DEPTH} folders deep")));
        }
        let mut entries = Vec::new();
        for (count, entry) in fs::read_dir(folder)?.enumerate() {
            if count == MAX_FOLDER_ENTRIES {
                return Err(io::Error::other(format!("it has more than {MAX_FOLDER_ENTRIES} entries")));
            }
            let entry = entry?;
            entries.push((entry.path(), Some(entry.file_type()?)));
        }
        entries.extend(toolcrib_listing::left_out_of(folder).iter().map(|name| (folder.join(name), None)));
        entries.sort_by(|(a, _), (b, _)| b.as_os_str().cmp(a.as_os_str()));
        self.listed.push((folder.into(), entries.iter().any(|(path, _)| !is_hidden(path))));
        self.folders.push(entries);
        Ok(())
    }
}

fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.starts_with(b".") || name.starts_with(b"~$")
}

impl Iterator for Walk {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        loop {
            let Some((path, kind)) = self.folders.last_mut()?.pop() else {
                self.folders.pop();
                continue;
            };
            let Some(kind) = kind else {
                return Some(Step::Failed(path, "its name is not Unicode; rename it to import it".into()));
            };
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if is_hidden(&path) {
                return Some(Step::Ignored(path, "it is hidden; name it as `path` to import it"));
            } else if matches!(&*name, "node_modules" | "__pycache__" | "__MACOSX") {
                return Some(Step::Ignored(path, "a program made this folder; name it as `path` to import it"));
            } else if kind.is_symlink() && self.followed {
                return Some(Step::Ignored(
                    path,
                    "it is a link, which is not followed; name it as `path` to import it",
                ));
            } else if kind.is_symlink() && path.is_dir() {
                // It could lead back up, or to files that are imported anyway.
                return Some(Step::Ignored(path, "it is a link to a folder; name it as `path` to import it"));
            } else if !kind.is_dir() {
                return Some(Step::File(path));
            } else if let Err(error) = self.enter(&path) {
                return Some(Step::Failed(path, format!("the folder cannot be read: {error}")));
            }
        }
    }
}

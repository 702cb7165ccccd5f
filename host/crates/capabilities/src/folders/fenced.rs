//! Holds one component to the fence, against other names for a file and against moving a folder around it.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use cap_fs_ext::MetadataExt;
use cap_std::fs::{Dir, Metadata};
use toolcrib_sandbox::Call;

use super::Folders;
use crate::user_files::{Identity, Target, forbidden, identity, open_folder};

/// The fenced files that have several names, each with the name that is fenced. Found when first needed.
#[derive(Default)]
pub struct HardLinks(Option<HashMap<Identity, Vec<PathBuf>>>);

impl Folders {
    /// Refuses a path by its spelling alone.
    pub fn check_fence(&self, path: &Path, is_folder: bool, write: bool) -> io::Result<()> {
        match self.fence.forbids(&self.roots, path, is_folder, write) {
            Some(key) => {
                Err(fenced(if write { "change" } else { "read" }, path, &format!("the config's `{key}` covers it")))
            }
            None => Ok(()),
        }
    }

    /// Refuses a target by its true path.
    pub(super) fn check_target(&self, target: &Target, write: bool) -> io::Result<()> {
        if !self.fence.applies(write) {
            return Ok(());
        }
        self.check_fence(&target.path, target.metadata()?.as_ref().is_some_and(Metadata::is_dir), write)
    }

    /// Refuses a file's contents if another of its names is fenced. The name itself may still be listed or removed.
    pub(super) fn check_hard_links(
        &self,
        call: &Call,
        target: &Target,
        write: bool,
        links: &mut HardLinks,
    ) -> io::Result<()> {
        if !self.fence.applies(write) {
            return Ok(());
        }
        let Some(file) = target.metadata()?.filter(|found| found.is_file() && found.nlink() > 1) else { return Ok(()) };
        let known = match &mut links.0 {
            Some(known) => known,
            unknown => unknown.insert(self.find_hard_links(call)?),
        };
        let mut names = known.get(&identity(&file)).into_iter().flatten();
        match names.find_map(|name| self.fence.forbids(&self.roots, name, false, write)) {
            Some(key) => Err(fenced(
                "use",
                &target.path,
                &format!("it is a hard link to a file that the config's `{key}` covers"),
            )),
            None => Ok(()),
        }
    }

    /// Refuses to move a folder if anything in it is fenced where it is, or would be where it is going.
    pub(super) fn check_move(&self, call: &Call, from: &Target, to: &Target) -> io::Result<()> {
        if !self.fence.applies(true) || !from.metadata()?.is_some_and(|found| found.is_dir()) {
            return Ok(());
        }
        self.check_fence(&to.path, true, true)?;
        walk(
            call,
            &open_folder(Some(&from.folder), from.name.as_ref())?,
            Path::new(""),
            true,
            &mut |inner, metadata| {
                let forbids =
                    |side: &Target| self.fence.forbids(&self.roots, &side.path.join(inner), metadata.is_dir(), true);
                match forbids(from).or_else(|| forbids(to)) {
                    Some(key) => {
                        Err(fenced("move", &from.path, &format!("the config's `{key}` covers something in it")))
                    }
                    None => Ok(()),
                }
            },
        )
    }

    /// Explains a folder that cannot be removed although it looks empty.
    pub(super) fn check_removal(&self, call: &Call, folder: &Target) -> io::Result<()> {
        self.check_move(call, folder, folder).map_err(|error| match error.kind() {
            io::ErrorKind::Other => {
                fenced("delete", &folder.path, "the config's `exclude` or `protect` covers something in it")
            }
            _ => error,
        })
    }

    fn find_hard_links(&self, call: &Call) -> io::Result<HashMap<Identity, Vec<PathBuf>>> {
        let mut found = HashMap::<_, Vec<_>>::new();
        for (root, open) in self.roots.iter().filter_map(|root| Some((root, open_folder(None, root).ok()?))) {
            walk(call, &open, root, false, &mut |path, metadata| {
                if metadata.is_file() && metadata.nlink() > 1 && self.check_fence(path, false, true).is_err() {
                    found.entry(identity(metadata)).or_default().push(path.into());
                }
                Ok(())
            })?;
        }
        Ok(found)
    }
}

type Visit<'a> = &'a mut dyn FnMut(&Path, &Metadata) -> io::Result<()>;

/// Visits everything below a folder, and follows no link. Unless `strict`, it passes over what it cannot list.
fn walk(call: &Call, folder: &Dir, path: &Path, strict: bool, visit: Visit) -> io::Result<()> {
    let mut pending = vec![PathBuf::from(".")];
    while let Some(inner) = pending.pop() {
        call.check_running()?;
        let (open, entries) =
            match open_folder(Some(folder), &inner).and_then(|open| open.entries().map(|all| (open, all))) {
                Err(_) if !strict => continue,
                listed => listed?,
            };
        for name in entries.flatten().map(|entry| entry.file_name()) {
            let Ok(metadata) = open.symlink_metadata(&name) else { continue };
            let child = inner.join(name);
            visit(&toolcrib_model::normalize(&path.join(&child)), &metadata)?;
            pending.extend(metadata.is_dir().then_some(child));
        }
    }
    Ok(())
}

fn fenced(verb: &str, path: &Path, reason: &str) -> io::Error {
    forbidden(format!("{verb} {}: {reason}", path.display()))
}

//! Changing users' files without damage. Guests' writes and the journal's restores both go through this.

mod attributes;
pub mod lease;
pub mod rewrite;
mod sqlite_header;
mod sqlite_lock;
mod sqlite_locks;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, Metadata, OpenOptions};

pub use self::attributes::Attributes;
pub use self::sqlite_lock::{Level, is_database};
pub use self::sqlite_locks::{DatabaseLocks, Holder};

/// Linux's own limit on the links followed in one path.
pub const MAX_LINKS: usize = 40;

/// A device and an inode.
pub type Identity = (u64, u64);

pub fn identity(metadata: &Metadata) -> Identity {
    (metadata.dev(), metadata.ino())
}

/// Something that no grant allows, worded as the end of "the component may not …".
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Forbidden(pub String);

impl Forbidden {
    pub fn of(error: &io::Error) -> Option<&str> {
        Some(&error.get_ref()?.downcast_ref::<Self>()?.0)
    }
}

pub fn forbidden(what: String) -> io::Error {
    io::Error::other(Forbidden(what))
}

/// cap-std reports a path that leaves its folder as a denial of its own, with no OS error number.
pub fn is_escape(error: &io::Error) -> bool {
    error.kind() == ErrorKind::PermissionDenied && error.raw_os_error().is_none()
}

/// A name in an open folder. Acting on it follows no link, so what was checked is what is changed.
pub struct Target {
    pub folder: Dir,
    pub name: OsString,
    /// Absolute, with no link in it.
    pub path: PathBuf,
}

impl Target {
    /// `path` is absolute, and the way to it must hold no link.
    pub fn at(path: &Path) -> io::Result<Self> {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::IsADirectory)?;
        Ok(Self { folder: open_folder(None, parent)?, name: name.into(), path: path.into() })
    }

    /// Follows `relative` within `base`, whose own path is `base_path`. `follow` is for a link in the last place.
    pub fn within(base: &Dir, base_path: &Path, relative: &Path, follow: bool) -> io::Result<Self> {
        if cfg!(windows) && toolcrib_model::windows_path::has_alias(&relative.to_string_lossy()) {
            return Err(forbidden(format!(
                "use {}: on Windows a name has no `:`, and no dot or space at its end",
                relative.display()
            )));
        }
        let mut relative = Path::new(".").join(relative);
        for _ in 0..MAX_LINKS {
            let (parent, name) = match relative.parent().zip(relative.file_name()) {
                Some((parent, name)) => (parent, name),
                None => (relative.as_path(), ".".as_ref()),
            };
            let plain = parent.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
            // Elsewhere one name has several spellings, and only the file system knows the true one.
            let direct = (plain && cfg!(target_os = "linux")).then(|| open_folder(Some(base), parent).ok()).flatten();
            let (folder, parent) = match direct {
                Some(folder) => (folder, parent.to_owned()),
                None => base.canonicalize(parent).and_then(|real| Ok((open_folder(Some(base), &real)?, real)))?,
            };
            let path = toolcrib_model::normalize(&base_path.join(&parent).join(name));
            let target = Self { folder, name: name.into(), path };
            if !follow || !target.metadata()?.is_some_and(|found| found.is_symlink()) {
                return Ok(target);
            }
            relative = parent.join(target.folder.read_link(name)?);
        }
        Err(io::Error::other("there are too many levels of links"))
    }

    /// The entry in the same folder whose name is this one's without `suffix`.
    pub fn without_suffix(&self, suffix: &str) -> Option<Self> {
        let name = self.name.to_str()?.strip_suffix(suffix).filter(|name| !name.is_empty())?;
        Some(Self { folder: self.folder.try_clone().ok()?, name: name.into(), path: self.path.with_file_name(name) })
    }

    /// Of a link itself. `None` if nothing is there.
    pub fn metadata(&self) -> io::Result<Option<Metadata>> {
        match self.folder.symlink_metadata(&self.name) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    /// Does not wait if a FIFO has taken the file's place.
    pub fn open(&self, options: &mut OpenOptions) -> io::Result<File> {
        Ok(self.folder.open_with(&self.name, options.follow(FollowSymlinks::No).nonblock(true))?.into_std())
    }

    pub fn open_to_read(&self) -> io::Result<File> {
        self.open(OpenOptions::new().read(true))
    }

    /// Fails for a file that this user may not write. A rename needs only the folder's permission, so it asks this first.
    pub fn open_to_write(&self) -> io::Result<File> {
        if self.metadata()?.is_some_and(|found| found.permissions().readonly()) {
            return Err(io::Error::new(ErrorKind::ReadOnlyFilesystem, "the file is read-only"));
        }
        self.open(OpenOptions::new().write(true))
    }
}

/// Opens a folder below `base`, or by its absolute path, without following any link.
pub fn open_folder(base: Option<&Dir>, path: &Path) -> io::Result<Dir> {
    // One system call. Any failure, such as an old kernel's, is left to the portable way.
    #[cfg(target_os = "linux")]
    {
        use std::os::fd::AsFd;

        use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let start = base.map_or(CWD, AsFd::as_fd);
        if let Ok(folder) = openat2(start, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
            return Ok(Dir::from_std_file(folder.into()));
        }
    }
    let anchor = || Dir::open_ambient_dir(path.ancestors().last().unwrap_or(path), cap_std::ambient_authority());
    let mut folder = base.map_or_else(anchor, Dir::try_clone)?;
    for part in path.components().filter(|part| matches!(part, Component::Normal(_))) {
        folder = folder.open_dir_nofollow(part)?;
    }
    Ok(folder)
}

//! The `read` and `write` grants: folders, at their host paths.
//!
//! Confinement comes from directory handles, never from comparing strings. The paths kept
//! here only choose a handle and explain a denial.

mod atomic;

mod guard;
mod listing;
mod quota;

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use toolcrib_model::{Access, ComponentConfig, Form, GrantKey, normalize};
use toolcrib_sandbox::{Call, Grant, State};
use wasmtime::component::Linker;

pub use self::quota::QUOTA;
use self::quota::Quota;
use crate::boundaries::Folder;
use crate::capability::{Capability, GrantContext, GrantError};

pub const READ: &GrantKey = &GrantKey::new("read", Form::Folders { writable: false }, "A folder to read");
pub const WRITE: &GrantKey = &GrantKey::new("write", Form::Folders { writable: true }, "A folder to read and write");

#[derive(Default)]
pub struct Folders {
    folders: Vec<Folder>,
    /// The workspace folders that lie within the grant.
    pub workspace: Vec<String>,
    /// What `~` stands for, if a granted path reveals it anyway.
    pub user_home: Option<String>,
    /// The guest's `/`, and a place to make it if the system's temporary folder cannot be written.
    empty: OnceLock<File>,
    scratch: PathBuf,
}

/// One call's use of its folders.
#[derive(Default)]
pub struct Usage {
    /// Where each open directory descriptor is, by its index in the resource table.
    places: HashMap<u32, Place>,
    quota: Quota,
}

enum Place {
    /// The empty `/`, which stands for everything that was not granted.
    Outside,
    Inside {
        path: PathBuf,
        writable: bool,
    },
}

impl Folder {
    /// Opens the folder without following any link, so that one swapped in later leads nowhere.
    fn open(&self) -> io::Result<Dir> {
        // One system call. Any failure, such as an old kernel's, is left to the portable way.
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
            let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
            if let Ok(folder) = openat2(CWD, &self.real, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
                return Ok(Dir::from_std_file(folder.into()));
            }
        }
        let anchor = self.real.ancestors().last().unwrap_or(&self.real);
        let mut folder = Dir::open_ambient_dir(anchor, cap_std::ambient_authority())?;
        for part in self.real.components().filter(|part| matches!(part, Component::Normal(_))) {
            folder = folder.open_dir_nofollow(part)?;
        }
        Ok(folder)
    }

    fn spellings(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(self.named.as_path()).chain((self.real != self.named).then_some(self.real.as_path()))
    }

    fn relative<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        self.spellings().find_map(|root| path.strip_prefix(root).ok())
    }
}

impl Capability for Folders {
    const KEYS: &[&GrantKey] = &[READ, WRITE];
    const DENIALS: &[Access] = &[QUOTA];
    type State = Usage;

    fn resolve(_: &str, table: &ComponentConfig, context: &GrantContext) -> Result<Self, GrantError> {
        let (mut folders, boundaries) = (Vec::<Folder>::new(), &context.boundaries);
        for key in [WRITE, READ] {
            for path in table.values(key) {
                for mut folder in boundaries.folders(Path::new(path), key == WRITE).map_err(GrantError::at(key))? {
                    // A guest picks the longest matching root, which must not narrow a wider write grant.
                    folder.writable |=
                        folders.iter().any(|wider| wider.writable && folder.real.starts_with(&wider.real));
                    if !folders.iter().any(|known| known.named == folder.named) {
                        folders.push(folder);
                    }
                }
            }
        }
        let reaches = |path: &Path| folders.iter().any(|folder| folder.relative(path).is_some());
        let workspace = boundaries.workspace.iter().filter_map(|folder| folder.spellings().find(|path| reaches(path)));
        let user_home = std::env::home_dir().filter(|home| folders.iter().any(|folder| folder.named.starts_with(home)));
        Ok(Self {
            workspace: workspace.map(guest_path).collect(),
            user_home: user_home.as_deref().map(guest_path),
            folders,
            empty: OnceLock::new(),
            scratch: context.home.data(),
        })
    }

    fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
        guard::link(linker)?;
        atomic::link(linker)
    }
}

impl Grant for Folders {
    fn summary(&self) -> Vec<String> {
        let verb = |folder: &Folder| if folder.writable { "write" } else { "read" };
        self.folders.iter().map(|folder| format!("{} {}", verb(folder), folder.named.display())).collect()
    }

    fn may_block(&self) -> bool {
        !self.folders.is_empty()
    }
}

impl Folders {
    pub fn all(&self) -> &[Folder] {
        &self.folders
    }

    /// A handle to a folder that has been removed, so that nothing can ever appear in it.
    fn empty_folder(&self) -> io::Result<File> {
        if let Some(empty) = self.empty.get() {
            return empty.try_clone();
        }
        let folder = tempfile::tempdir().or_else(|_| tempfile::tempdir_in(&self.scratch))?;
        let empty = Dir::open_ambient_dir(folder.path(), cap_std::ambient_authority())?.into_std_file();
        self.empty.get_or_init(|| empty).try_clone()
    }

    /// The innermost granted folder that holds an absolute path, and the path within it.
    pub fn find<'a>(&self, path: &'a Path, write: bool) -> Option<(&Folder, &'a Path)> {
        let suitable = self.folders.iter().filter(|folder| folder.writable || !write);
        let holding = suitable.filter_map(|folder| Some((folder, folder.relative(path)?)));
        holding.min_by_key(|(_, relative)| relative.as_os_str().len())
    }

    /// The real path of an existing file within the grant. `None` if the path is outside, or leads out.
    pub fn locate(&self, path: &Path) -> Option<io::Result<PathBuf>> {
        let (folder, relative) = self.find(path, false)?;
        match folder.open().and_then(|root| root.canonicalize(Path::new(".").join(relative))) {
            Err(error) if is_escape(&error) => None,
            located => Some(located.map(|inner| folder.real.join(inner))),
        }
    }

    /// Records that an absolute path was refused, and says why.
    pub fn deny(&self, call: &Call, path: &Path, access: &'static GrantKey) -> String {
        let Some((folder, _)) = self.find(path, access == WRITE) else {
            return call.deny(access, &path.to_string_lossy());
        };
        let (path, root) = (path.display(), folder.named.display());
        let what = match folder.open() {
            Ok(_) => format!("reach {path}: a link or `..` on the way leads outside the granted folder {root}"),
            Err(_) => format!("reach {path}: the granted folder {root} is missing, or was replaced by a link"),
        };
        call.deny(Access::FORBIDDEN, &what)
    }

    /// Whether a granted folder lies below this path.
    fn leads_to_a_folder(&self, path: &Path) -> bool {
        self.folders.iter().flat_map(Folder::spellings).any(|root| root != path && root.starts_with(path))
    }
}

/// cap-std reports a path that leaves its folder as a denial of its own, with no OS error number.
fn is_escape(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied && error.raw_os_error().is_none()
}

/// A host path as a guest sees it: unchanged on Unix, and `/C:/Users` for `C:\Users`.
fn guest_path(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { format!("/{}", text.trim_start_matches(r"\\?\").replace('\\', "/")) } else { text.into_owned() }
}

/// The inverse of [`guest_path`].
pub fn host_path(path: &str) -> PathBuf {
    normalize(Path::new(if cfg!(windows) { path.trim_start_matches('/') } else { path }))
}

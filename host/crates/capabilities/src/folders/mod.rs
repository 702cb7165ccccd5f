//! The `read` and `write` grants: folders, at their host paths.
//!
//! Confinement comes from directory handles, never from comparing strings. The paths kept
//! here only choose a handle and explain a denial.

mod access;
mod atomic;
mod descriptors;
mod fenced;
mod guard;
mod listing;
mod opening;
mod output;
mod quota;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};

use cap_std::fs::Dir;
use parking_lot::Mutex;
use toolcrib_model::{Access, ComponentConfig, Form, GrantKey, disk, normalize, windows_path};
use toolcrib_sandbox::{Call, Grant, State};
use wasmtime::component::Linker;

use self::descriptors::{OpenFile, Place};
use self::fenced::HardLinks;
pub use self::quota::QUOTA;
use self::quota::Quota;
use crate::boundaries::Folder;
use crate::capability::{Capability, GrantContext, GrantError, View, view};
use crate::fence::Fence;
use crate::journal::Tracked;
use crate::user_files::{DatabaseLocks, Identity, Target, is_escape, open_folder};

pub const READ: &GrantKey = &GrantKey::new("read", Form::Folders { writable: false }, "A folder to read");
pub const WRITE: &GrantKey = &GrantKey::new("write", Form::Folders { writable: true }, "A folder to read and write");

#[derive(Default)]
pub struct Folders {
    folders: Vec<Folder>,
    /// The component's own folder, which is its `HOME`. It is the last of `folders`.
    private: Option<PathBuf>,
    /// The workspace folders that lie within the grant.
    pub workspace: Vec<String>,
    /// What `~` stands for, if a granted path reveals it anyway.
    pub user_home: Option<String>,
    fence: Arc<Fence>,
    /// Where the fence's patterns start: every spelling of the workspace and of the granted folders.
    roots: Vec<PathBuf>,
    /// Whether the owner has made every component read-only.
    pub read_only: bool,
    /// The guest's `/`, and a place to make it if the system's temporary folder cannot be written.
    empty: OnceLock<File>,
    scratch: PathBuf,
}

/// One instance's use of its folders.
#[derive(Default)]
pub struct Usage {
    /// Where each open directory descriptor is, by its index in the resource table.
    places: HashMap<u32, Place>,
    files: HashMap<u32, OpenFile>,
    /// The paths of its open output streams.
    streams: Vec<Weak<Mutex<Tracked>>>,
    /// The files that it has made.
    created: HashSet<Identity>,
    /// The name of the entry that it was last given by a listing.
    last_listed: String,
    databases: DatabaseLocks,
    hard_links: HardLinks,
    quota: Quota,
}

impl Folder {
    /// Opens the folder without following any link, so that one swapped in later leads nowhere.
    fn open(&self) -> io::Result<Dir> {
        open_folder(None, &self.real)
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

    fn resolve(component: &str, table: &ComponentConfig, context: &GrantContext) -> Result<Self, GrantError> {
        let (mut folders, boundaries) = (Vec::<Folder>::new(), &context.boundaries);
        for key in [WRITE, READ] {
            for path in table.values(key) {
                for mut folder in boundaries.folders(Path::new(path), key == WRITE).map_err(|error| error.at(key))? {
                    folder.writable &= !context.read_only;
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
        let mut workspace: Vec<_> = workspace.map(guest_path).collect();
        // With its grants revoked, a standard tool still needs to know where a relative path is, to be denied that.
        if workspace.is_empty()
            && context.standard.contains(&component)
            && [READ, WRITE].iter().any(|key| table.written.contains_key(key.name))
        {
            workspace.extend(boundaries.workspace.first().map(|first| guest_path(&first.named)));
        }
        let roots = boundaries.workspace.iter().chain(&folders).flat_map(Folder::spellings).map(PathBuf::from);
        let roots = roots.collect::<std::collections::BTreeSet<_>>().into_iter().collect();
        let user_home = std::env::home_dir().filter(|home| folders.iter().any(|folder| folder.named.starts_with(home)));
        let private = table.home.then(|| context.home.private_folder(component));
        let folders = Self {
            private: None,
            workspace,
            fence: Arc::clone(&context.fence),
            roots,
            read_only: context.read_only,
            user_home: user_home.as_deref().map(guest_path),
            folders,
            empty: OnceLock::new(),
            scratch: context.home.data(),
        };
        Ok(private.into_iter().fold(folders, Self::with_private))
    }

    fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
        guard::link(linker)?;
        atomic::link(linker)
    }
}

impl Grant for Folders {
    fn summary(&self) -> Vec<String> {
        let verb = |folder: &Folder| if folder.writable { "write" } else { "read" };
        self.granted().map(|folder| format!("{} {}", verb(folder), folder.named.display())).collect()
    }

    fn set_up(&self, wasi: &mut wasmtime_wasi::WasiCtxBuilder) {
        if let Some(private) = &self.private {
            // Made on first use, so that a component which never ran leaves no data. A failure shows as a denial.
            let _ = disk::create_private_folder(private);
            wasi.env("HOME", guest_path(private));
        }
    }

    /// Other programs would wait for SQLite's locks until the next call, so an instance that holds one is not kept.
    fn end_call(&self, state: &mut State) -> bool {
        let View { call, state: usage, .. } = view::<Self>(state);
        usage.files.values_mut().for_each(|file| file.path.end_call(call));
        usage.streams.iter().filter_map(Weak::upgrade).for_each(|path| path.lock().end_call(call));
        for place in usage.places.values_mut() {
            if let Place::Inside { real, .. } = place {
                real.end_call(call);
            }
        }
        usage.quota.reset();
        (usage.created, usage.hard_links) = Default::default();
        std::mem::take(&mut usage.databases).is_empty()
    }

    fn may_block(&self) -> bool {
        !self.folders.is_empty()
    }

    fn may_change(&self) -> bool {
        self.folders.iter().any(|folder| folder.writable)
    }
}

impl Folders {
    /// Adds the folder that is the component's `HOME`. The fence is for the user's files, and does not cover it.
    pub(crate) fn with_private(mut self, folder: PathBuf) -> Self {
        let real = crate::boundaries::real_path(&folder);
        self.folders.push(Folder { named: real.clone(), real: real.clone(), writable: !self.read_only });
        Self { private: Some(real), ..self }
    }

    /// All but the component's own folder, which does not exist until it first runs.
    pub fn granted(&self) -> impl Iterator<Item = &Folder> {
        self.folders.iter().filter(|folder| Some(&folder.named) != self.private.as_ref())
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

    /// Refuses a file that the host is to open for the guest, if the fence covers it. `real` has no link in it.
    pub(crate) fn check_file(&self, call: &Call, real: &Path) -> io::Result<()> {
        // Outside every folder, patterns are tried on the file's own name.
        if let Some(key) = real.parent().and_then(|parent| self.fence.forbids(&[parent.into()], real, false, false))
            && !self.roots.iter().any(|root| real.starts_with(root))
        {
            return Err(crate::user_files::forbidden(format!(
                "read {}: the config's `{key}` covers it",
                real.display()
            )));
        }
        let Ok(target) = Target::at(real) else { return Ok(()) };
        self.check_target(&target, false)?;
        self.check_hard_links(call, &target, false, &mut HardLinks::default())
    }

    /// Records that an absolute path was refused, and says why.
    pub fn deny(&self, call: &Call, path: &Path, access: &'static GrantKey) -> String {
        if self.read_only && access == WRITE {
            return call.deny(Access::FORBIDDEN, &format!("change {}: the server is read-only", path.display()));
        }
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

/// A host path as a guest sees it: unchanged on Unix, and `/C:/Users` for `C:\Users`.
pub fn guest_path(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { windows_path::to_guest(&text) } else { text.into_owned() }
}

/// The inverse of [`guest_path`]. A path that Windows cannot have stays as it is, and so lies in no grant.
pub fn host_path(path: &str) -> PathBuf {
    let on_windows = cfg!(windows).then(|| windows_path::to_host(path)).flatten();
    normalize(Path::new(on_windows.as_deref().unwrap_or(path)))
}

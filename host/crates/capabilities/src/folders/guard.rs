//! `wasi:filesystem`, wrapped so that the host sees and explains every denial, and to add what
//! Wasmtime leaves out: the fence, the journal, a write quota, SQLite's locks, and a ban on links and special files.
//!
//! A guest's libc answers "not found" by itself for a path under no preopen. An empty `/`
//! preopen sends those paths here instead.

use std::io;
use std::path::Path;
use std::sync::Arc;

use futures::FutureExt;
use toolcrib_model::{Access, normalize};
use toolcrib_sandbox::State;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::filesystem::{Dir, WasiFilesystemCtxView};
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, Descriptor, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry, DirectoryEntryStream,
    ErrorCode, HostDescriptor, HostDirectoryEntryStream, MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};
use wasmtime_wasi::{FsPerms, OpenMode};

use super::descriptors::{Handle, Place};
use super::listing::DirectoryReader;
use super::output::FileOutput;
use super::quota::ENTRY_COST;
use super::{Folders, WRITE, access, guest_path};
use crate::capability::{Has, View, view};
use crate::journal::{Edit, Tracked};
use crate::user_files::Holder;

/// Calls with folder grants have a thread to themselves, so handing work to another only costs time.
/// Wasmtime's futures for files are then ready when they are first polled.
pub(super) const BLOCK_THIS_THREAD: bool = true;

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    linker.allow_shadowing(true);
    preopens::add_to_linker::<_, Has<Folders>>(linker, view)?;
    types::add_to_linker::<_, Has<Folders>>(linker, view)?;
    linker.allow_shadowing(false);
    Ok(())
}

impl preopens::Host for View<'_, Folders> {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Handle, String)>> {
        let mut preopens = Vec::new();
        for folder in &self.grant.folders {
            // A folder that is missing, or has become a link, is explained when the guest tries it.
            let Ok(root) = folder.open() else { continue };
            let (perms, mode) = if folder.writable {
                (FsPerms::ReadWrite, OpenMode::all())
            } else {
                (FsPerms::ReadOnly, OpenMode::READ)
            };
            let root = Dir::new(root.into_std_file(), perms, mode, BLOCK_THIS_THREAD);
            for path in folder.spellings() {
                let handle = self.table.push(Descriptor::Dir(root.clone()))?;
                let (real, writable) = (Tracked::new(self.call, folder.real.clone()), folder.writable);
                self.state.places.insert(handle.rep(), Place::Inside { path: path.into(), real, writable });
                preopens.push((handle, guest_path(path)));
            }
        }
        let outside = Dir::new(self.grant.empty_folder()?, FsPerms::ReadOnly, OpenMode::READ, BLOCK_THIS_THREAD);
        let handle = self.table.push(Descriptor::Dir(outside))?;
        self.state.places.insert(handle.rep(), Place::Outside);
        preopens.push((handle, "/".into()));
        Ok(preopens)
    }
}

/// A folder being listed, and its path if the fence may hide some of its entries.
struct Listing(DirectoryReader, Option<std::path::PathBuf>);

impl View<'_, Folders> {
    pub(super) fn filesystem(&mut self) -> WasiFilesystemCtxView<'_> {
        WasiFilesystemCtxView { ctx: self.wasi.filesystem(), table: self.table }
    }

    pub(super) fn forbid(&self, what: &str) -> FsError {
        self.call.deny(Access::FORBIDDEN, what);
        ErrorCode::NotPermitted.into()
    }

    /// Resolving a granted path looks at each of its parents. They show as empty folders.
    fn is_parent_of_a_grant(&self, folder: &Handle, path: &str) -> bool {
        matches!(self.state.places.get(&folder.rep()), Some(Place::Outside))
            && self.grant.leads_to_a_folder(&normalize(&Path::new("/").join(path)))
    }

    pub(super) fn spend(&self, bytes: u64) -> FsResult<()> {
        self.state.quota.spend(bytes, self.call).map_err(|_| ErrorCode::Quota.into())
    }

    /// Charges for the gap that writing at `offset` would leave, since not every disk keeps it sparse.
    fn spend_up_to(&self, file: &Handle, offset: u64) -> FsResult<()> {
        match self.table.get(file)? {
            Descriptor::File(open) if offset > 0 => self.spend(offset.saturating_sub(open.file.metadata()?.len())),
            _ => Ok(()),
        }
    }

    fn guard_stream(
        &mut self,
        stream: Resource<DynOutputStream>,
        path: Tracked,
        edit: Edit,
    ) -> FsResult<Resource<DynOutputStream>> {
        let (stream, quota, call) = (self.table.delete(stream)?, self.state.quota.clone(), self.current.clone());
        let path = Arc::new(parking_lot::Mutex::new(path));
        self.state.streams.retain(|open| open.strong_count() > 0);
        self.state.streams.push(Arc::downgrade(&path));
        Ok(self.table.push::<DynOutputStream>(Box::new(FileOutput { stream, path, edit, quota, call }))?)
    }

    /// Runs one of Wasmtime's writes inside the journal.
    fn journaled<T>(
        &mut self,
        path: &Path,
        edit: Edit,
        write: impl AsyncFnOnce(WasiFilesystemCtxView<'_>) -> FsResult<T>,
    ) -> FsResult<T> {
        let call = Arc::clone(self.call);
        let write = || write(self.filesystem()).now_or_never().ok_or(io::ErrorKind::WouldBlock.into());
        access::edit(&call, path, edit, write).map_err(|error| self.for_guest(error))?
    }
}

fn follows(flags: PathFlags) -> bool {
    flags.contains(PathFlags::SYMLINK_FOLLOW)
}

pub(super) fn borrow(handle: &Handle) -> Handle {
    Resource::new_borrow(handle.rep())
}

/// Methods on an open descriptor, whose permissions Wasmtime already enforces.
macro_rules! unchanged {
    ($($name:ident($($parameter:ident: $kind:ty),*) -> $result:ty;)*) => {$(
        async fn $name(&mut self, handle: Handle, $($parameter: $kind),*) -> $result {
            self.filesystem().$name(handle, $($parameter),*).await
        }
    )*};
}

impl HostDescriptor for View<'_, Folders> {
    unchanged! {
        advise(offset: u64, length: u64, advice: Advice) -> FsResult<()>;
        sync() -> FsResult<()>;
        sync_data() -> FsResult<()>;
        get_flags() -> FsResult<DescriptorFlags>;
        get_type() -> FsResult<DescriptorType>;
        stat() -> FsResult<DescriptorStat>;
        metadata_hash() -> FsResult<MetadataHashValue>;
        is_same_object(other: Handle) -> wasmtime::Result<bool>;
    }

    async fn read_directory(&mut self, folder: Handle) -> FsResult<Resource<DirectoryEntryStream>> {
        let Descriptor::Dir(open) = self.table.get(&folder)? else { return Err(ErrorCode::NotDirectory.into()) };
        let fenced = match self.state.places.get_mut(&folder.rep()) {
            Some(Place::Inside { real, .. }) if self.grant.fence.applies(false) => Some(real.now(self.call).into()),
            _ => None,
        };
        let listing = Listing(DirectoryReader::open(&open.dir)?, fenced);
        // The handle has the type that the bindings name. Only the two methods on it, below, look inside.
        Ok(Resource::new_own(self.table.push(listing)?.rep()))
    }

    async fn read(&mut self, file: Handle, length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        self.before_read(&file, offset)?;
        self.filesystem().read(file, length, offset).await
    }

    fn read_via_stream(&mut self, file: Handle, offset: u64) -> FsResult<Resource<DynInputStream>> {
        self.before_read(&file, offset)?;
        self.filesystem().read_via_stream(file, offset)
    }

    fn write_via_stream(&mut self, file: Handle, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        let path = self.before_write(&file)?;
        self.spend_up_to(&file, offset)?;
        let stream = self.filesystem().write_via_stream(file, offset)?;
        self.guard_stream(stream, path, Edit::WriteAt(offset))
    }

    fn append_via_stream(&mut self, file: Handle) -> FsResult<Resource<DynOutputStream>> {
        let path = self.before_write(&file)?;
        let stream = self.filesystem().append_via_stream(file)?;
        self.guard_stream(stream, path, Edit::APPEND)
    }

    async fn write(&mut self, file: Handle, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        let mut path = self.before_write(&file)?;
        self.spend_up_to(&file, offset)?;
        self.spend(bytes.len() as u64)?;
        self.journaled(path.now(self.call), Edit::WriteAt(offset), async |mut files| {
            files.write(file, bytes, offset).await
        })
    }

    async fn set_size(&mut self, file: Handle, size: u64) -> FsResult<()> {
        let mut path = self.before_write(&file)?;
        self.spend_up_to(&file, size)?;
        self.journaled(path.now(self.call), Edit::WriteAt(size), async |mut files| files.set_size(file, size).await)
    }

    async fn set_times(&mut self, handle: Handle, accessed: NewTimestamp, modified: NewTimestamp) -> FsResult<()> {
        match self.state.files.get(&handle.rep()).filter(|open| open.writable).map(|open| open.path.clone()) {
            Some(mut path) => self.journaled(path.now(self.call), Edit::APPEND, async |mut files| {
                files.set_times(handle, accessed, modified).await
            }),
            // What was opened to read has not been checked against `protect`.
            None if self.grant.fence.applies(true) => Err(ErrorCode::Access.into()),
            None => self.filesystem().set_times(handle, accessed, modified).await,
        }
    }

    async fn open_at(
        &mut self,
        folder: Handle,
        follow: PathFlags,
        path: String,
        how: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Handle> {
        self.open(folder, follow, path, how, flags).await
    }

    async fn stat_at(&mut self, folder: Handle, follow: PathFlags, path: String) -> FsResult<DescriptorStat> {
        if self.is_parent_of_a_grant(&folder, &path) {
            return self.filesystem().stat(folder).await;
        }
        let attempt = self.look(&folder, &path, follows(follow))?;
        let outcome = self.filesystem().stat_at(borrow(&folder), follow, path.clone()).await;
        // The guest's SQLite would take the journal of another program's open transaction for a crashed one's.
        let database = self.open_owner_of(&folder, &path, "-journal");
        if database.is_some_and(|database| self.state.databases.another_is_writing(&database)) {
            return Err(ErrorCode::NoEntry.into());
        }
        self.conclude(&attempt, outcome)
    }

    async fn metadata_hash_at(
        &mut self,
        folder: Handle,
        follow: PathFlags,
        path: String,
    ) -> FsResult<MetadataHashValue> {
        if self.is_parent_of_a_grant(&folder, &path) {
            return self.filesystem().metadata_hash(folder).await;
        }
        let attempt = self.look(&folder, &path, follows(follow))?;
        let is_being_listed = !follows(follow) && self.state.last_listed == path;
        match self.filesystem().metadata_hash_at(folder, follow, path).await {
            // A C library asks this of each entry, and fails the whole listing if one has been deleted meanwhile.
            Err(error) if is_being_listed && matches!(error.downcast_ref(), Some(ErrorCode::NoEntry)) => {
                Ok(MetadataHashValue { lower: 1, upper: 0 })
            }
            outcome => self.conclude(&attempt, outcome),
        }
    }

    async fn readlink_at(&mut self, folder: Handle, path: String) -> FsResult<String> {
        if self.is_parent_of_a_grant(&folder, &path) {
            return Err(ErrorCode::Invalid.into());
        }
        self.look(&folder, &path, false)?;
        self.filesystem().readlink_at(folder, path).await
    }

    async fn create_directory_at(&mut self, folder: Handle, path: String) -> FsResult<()> {
        if self.is_parent_of_a_grant(&folder, &path) {
            return Err(ErrorCode::Exist.into());
        }
        if let Some(database) = self.open_owner_of(&folder, &path, ".lock") {
            let locked = self.state.databases.make_lock_folder(&database, self.call.time_left());
            if locked.map_err(|error| self.for_guest(error))? {
                return Ok(());
            }
        }
        let (attempt, target) = self.reach(&folder, path.trim_end_matches('/'), false, WRITE)?;
        self.spend(ENTRY_COST)?;
        let outcome = self.make_folder(&target);
        self.conclude_io(&attempt, outcome)
    }

    async fn set_times_at(
        &mut self,
        folder: Handle,
        follow: PathFlags,
        path: String,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        // SQLite touches its lock folder, which does not exist, whenever it would raise its lock.
        if !self.state.databases.is_empty() && self.open_owner_of(&folder, &path, ".lock").is_some() {
            return Ok(());
        }
        let (attempt, target) = self.reach(&folder, &path, follows(follow), WRITE)?;
        let set = async |mut files: WasiFilesystemCtxView<'_>| {
            files.set_times_at(folder, follow, path, accessed, modified).await
        };
        let outcome = self.journaled(&target.path, Edit::APPEND, set);
        self.conclude(&attempt, outcome)
    }

    async fn remove_directory_at(&mut self, folder: Handle, path: String) -> FsResult<()> {
        let database = self.open_owner_of(&folder, &path, ".lock");
        if database.is_some_and(|database| self.state.databases.remove_lock_folder(&database)) {
            return Ok(());
        }
        let (attempt, target) = self.reach(&folder, &path, false, WRITE)?;
        let outcome = self.remove_folder(&target);
        self.conclude_io(&attempt, outcome)
    }

    async fn unlink_file_at(&mut self, folder: Handle, path: String) -> FsResult<()> {
        let (attempt, target) = self.reach(&folder, &path, false, WRITE)?;
        let outcome = self.remove_file(&target);
        self.conclude_io(&attempt, outcome)
    }

    async fn rename_at(&mut self, folder: Handle, path: String, new_folder: Handle, new_path: String) -> FsResult<()> {
        let (_, from) = self.reach(&folder, &path, false, WRITE)?;
        let (attempt, to) = self.reach(&new_folder, &new_path, false, WRITE)?;
        let outcome = self.rename(&from, &to);
        self.conclude_io(&attempt, outcome)
    }

    // A link made here would be followed later by programs that have no sandbox.
    async fn link_at(&mut self, _: Handle, _: PathFlags, _: String, _: Handle, path: String) -> FsResult<()> {
        Err(self.forbid(&format!("create links ({path})")))
    }

    async fn symlink_at(&mut self, _: Handle, _: String, path: String) -> FsResult<()> {
        Err(self.forbid(&format!("create links ({path})")))
    }

    fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        self.state.places.remove(&handle.rep());
        self.state.files.remove(&handle.rep());
        self.state.databases.release(Holder::Descriptor(handle.rep()), None);
        HostDescriptor::drop(&mut self.filesystem(), handle)
    }
}

impl HostDirectoryEntryStream for View<'_, Folders> {
    async fn read_directory_entry(
        &mut self,
        stream: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        let Listing(reader, fenced) = self.table.get_mut(&Resource::new_borrow(stream.rep()))?;
        let is_hidden = |entry: &DirectoryEntry| {
            let is_folder = entry.type_ == DescriptorType::Directory;
            fenced
                .as_ref()
                .is_some_and(|folder| self.grant.check_fence(&folder.join(&entry.name), is_folder, false).is_err())
        };
        loop {
            match reader.next_entry()? {
                Some(entry) if is_hidden(&entry) => {}
                next => return Ok(next.inspect(|entry| self.state.last_listed.clone_from(&entry.name))),
            }
        }
    }

    fn drop(&mut self, stream: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        self.table.delete::<Listing>(Resource::new_own(stream.rep()))?;
        Ok(())
    }
}

impl types::Host for View<'_, Folders> {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        self.filesystem().convert_error_code(error)
    }

    fn filesystem_error_code(&mut self, error: Resource<wasmtime::Error>) -> wasmtime::Result<Option<ErrorCode>> {
        self.filesystem().filesystem_error_code(error)
    }
}

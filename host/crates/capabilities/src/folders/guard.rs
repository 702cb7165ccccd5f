//! `wasi:filesystem`, wrapped so that the host sees and explains every denial, and to add what
//! Wasmtime leaves out: a write quota, a ban on creating links, and a refusal of special files.
//!
//! A guest's libc answers "not found" by itself for a path under no preopen. An empty `/`
//! preopen sends those paths here instead.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolcrib_model::{Access, GrantKey, normalize};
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

use super::listing::DirectoryReader;
use super::quota::{ENTRY_COST, Metered};
use super::{Folders, Place, READ, WRITE, guest_path};
use crate::capability::{Has, View, view};

type Handle = Resource<Descriptor>;

/// Calls with folder grants have a thread to themselves, so handing work to another only costs time.
const BLOCK_THIS_THREAD: bool = true;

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
                self.state.places.insert(handle.rep(), Place::Inside { path: path.into(), writable: folder.writable });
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

/// An operation on a path, kept to explain its failure.
struct Attempt {
    path: PathBuf,
    access: &'static GrantKey,
}

impl View<'_, Folders> {
    fn filesystem(&mut self) -> WasiFilesystemCtxView<'_> {
        WasiFilesystemCtxView { ctx: self.wasi.filesystem(), table: self.table }
    }
    /// Refuses at once what the folder's grant does not cover.
    fn attempt(&self, folder: &Handle, path: &str, access: &'static GrantKey) -> FsResult<Attempt> {
        let (base, allowed) = match self.state.places.get(&folder.rep()) {
            Some(Place::Inside { path, writable }) => (path.as_path(), *writable || access == READ),
            Some(Place::Outside) => (Path::new("/"), false),
            None => return Err(ErrorCode::NotDirectory.into()),
        };
        let attempt = Attempt { path: base.join(path), access };
        if allowed { Ok(attempt) } else { Err(self.refuse(&attempt)) }
    }

    /// Wasmtime answers "not permitted" when a path leaves its folder, by `..` or by a link.
    fn conclude<T>(&self, attempt: &Attempt, outcome: FsResult<T>) -> FsResult<T> {
        outcome.map_err(|error| match error.downcast_ref() {
            Some(ErrorCode::NotPermitted) => self.refuse(attempt),
            _ => error,
        })
    }

    fn refuse(&self, attempt: &Attempt) -> FsError {
        let path = normalize(&attempt.path);
        self.grant.deny(self.call, &path, attempt.access);
        ErrorCode::Access.into()
    }

    fn forbid(&self, what: &str) -> FsError {
        self.call.deny(Access::FORBIDDEN, what);
        ErrorCode::NotPermitted.into()
    }

    /// Resolving a granted path looks at each of its parents. They show as empty folders.
    fn is_parent_of_a_grant(&self, folder: &Handle, path: &str) -> bool {
        matches!(self.state.places.get(&folder.rep()), Some(Place::Outside))
            && self.grant.leads_to_a_folder(&normalize(&Path::new("/").join(path)))
    }

    fn spend(&self, bytes: u64) -> FsResult<()> {
        self.state.quota.spend(bytes, self.call).map_err(|_| ErrorCode::Quota.into())
    }

    /// Charges for the gap that writing at `offset` would leave, since not every disk keeps it sparse.
    fn spend_up_to(&self, file: &Handle, offset: u64) -> FsResult<()> {
        match self.table.get(file)? {
            Descriptor::File(open) if offset > 0 => self.spend(offset.saturating_sub(open.file.metadata()?.len())),
            _ => Ok(()),
        }
    }

    fn meter(&mut self, stream: Resource<DynOutputStream>) -> FsResult<Resource<DynOutputStream>> {
        let stream = self.table.delete(stream)?;
        let metered = Metered { stream, quota: self.state.quota.clone(), call: Arc::clone(self.call) };
        Ok(self.table.push::<DynOutputStream>(Box::new(metered))?)
    }
}

fn borrow(handle: &Handle) -> Handle {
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
        set_times(accessed: NewTimestamp, modified: NewTimestamp) -> FsResult<()>;
        read(length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)>;
        stat() -> FsResult<DescriptorStat>;
        metadata_hash() -> FsResult<MetadataHashValue>;
        is_same_object(other: Handle) -> wasmtime::Result<bool>;
    }

    async fn read_directory(&mut self, folder: Handle) -> FsResult<Resource<DirectoryEntryStream>> {
        let Descriptor::Dir(folder) = self.table.get(&folder)? else { return Err(ErrorCode::NotDirectory.into()) };
        let listing = DirectoryReader::open(&folder.dir)?;
        // The handle has the type that the bindings name. Only the two methods on it, below, look inside.
        Ok(Resource::new_own(self.table.push(listing)?.rep()))
    }

    fn read_via_stream(&mut self, file: Handle, offset: u64) -> FsResult<Resource<DynInputStream>> {
        self.filesystem().read_via_stream(file, offset)
    }

    fn write_via_stream(&mut self, file: Handle, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        self.spend_up_to(&file, offset)?;
        let stream = self.filesystem().write_via_stream(file, offset)?;
        self.meter(stream)
    }

    fn append_via_stream(&mut self, file: Handle) -> FsResult<Resource<DynOutputStream>> {
        let stream = self.filesystem().append_via_stream(file)?;
        self.meter(stream)
    }

    async fn write(&mut self, file: Handle, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        self.spend_up_to(&file, offset)?;
        self.spend(bytes.len() as u64)?;
        self.filesystem().write(file, bytes, offset).await
    }

    async fn set_size(&mut self, file: Handle, size: u64) -> FsResult<()> {
        self.spend_up_to(&file, size)?;
        self.filesystem().set_size(file, size).await
    }

    async fn open_at(
        &mut self,
        folder: Handle,
        follow: PathFlags,
        path: String,
        how: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Handle> {
        let writes = flags.contains(DescriptorFlags::WRITE)
            || how.contains(OpenFlags::CREATE)
            || how.contains(OpenFlags::TRUNCATE);
        let attempt = self.attempt(&folder, &path, if writes { WRITE } else { READ })?;
        // Opening a FIFO or a device can block a thread for good, where no deadline reaches.
        match self.filesystem().stat_at(borrow(&folder), follow, path.clone()).await.map(|stat| stat.type_) {
            Ok(DescriptorType::RegularFile | DescriptorType::Directory | DescriptorType::SymbolicLink) => {}
            Ok(_) => return Err(self.forbid(&format!("open {}, which is not a regular file", attempt.path.display()))),
            Err(_) if how.contains(OpenFlags::CREATE) => self.spend(ENTRY_COST)?,
            Err(_) => {}
        }
        let opened = self.filesystem().open_at(folder, follow, path, how, flags).await;
        let handle = self.conclude(&attempt, opened)?;
        if let Descriptor::Dir(opened) = self.table.get(&handle)? {
            let place = Place::Inside { path: normalize(&attempt.path), writable: opened.perms == FsPerms::ReadWrite };
            self.state.places.insert(handle.rep(), place);
        }
        Ok(handle)
    }

    async fn stat_at(&mut self, folder: Handle, follow: PathFlags, path: String) -> FsResult<DescriptorStat> {
        if self.is_parent_of_a_grant(&folder, &path) {
            return self.filesystem().stat(folder).await;
        }
        let attempt = self.attempt(&folder, &path, READ)?;
        let outcome = self.filesystem().stat_at(folder, follow, path).await;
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
        let attempt = self.attempt(&folder, &path, READ)?;
        let outcome = self.filesystem().metadata_hash_at(folder, follow, path).await;
        self.conclude(&attempt, outcome)
    }

    async fn readlink_at(&mut self, folder: Handle, path: String) -> FsResult<String> {
        if self.is_parent_of_a_grant(&folder, &path) {
            return Err(ErrorCode::Invalid.into());
        }
        self.attempt(&folder, &path, READ)?;
        self.filesystem().readlink_at(folder, path).await
    }

    async fn create_directory_at(&mut self, folder: Handle, path: String) -> FsResult<()> {
        if self.is_parent_of_a_grant(&folder, &path) {
            return Err(ErrorCode::Exist.into());
        }
        let attempt = self.attempt(&folder, &path, WRITE)?;
        self.spend(ENTRY_COST)?;
        let outcome = self.filesystem().create_directory_at(folder, path).await;
        self.conclude(&attempt, outcome)
    }

    async fn set_times_at(
        &mut self,
        folder: Handle,
        follow: PathFlags,
        path: String,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        let attempt = self.attempt(&folder, &path, WRITE)?;
        let outcome = self.filesystem().set_times_at(folder, follow, path, accessed, modified).await;
        self.conclude(&attempt, outcome)
    }

    async fn remove_directory_at(&mut self, folder: Handle, path: String) -> FsResult<()> {
        let attempt = self.attempt(&folder, &path, WRITE)?;
        let outcome = self.filesystem().remove_directory_at(folder, path).await;
        self.conclude(&attempt, outcome)
    }

    async fn unlink_file_at(&mut self, folder: Handle, path: String) -> FsResult<()> {
        let attempt = self.attempt(&folder, &path, WRITE)?;
        let outcome = self.filesystem().unlink_file_at(folder, path).await;
        self.conclude(&attempt, outcome)
    }

    async fn rename_at(&mut self, folder: Handle, path: String, new_folder: Handle, new_path: String) -> FsResult<()> {
        let from = self.attempt(&folder, &path, WRITE)?;
        let to = self.attempt(&new_folder, &new_path, WRITE)?;
        let outcome = self.filesystem().rename_at(folder, path, new_folder, new_path).await;
        let source_is_granted = self.grant.find(&normalize(&from.path), true).is_some();
        self.conclude(if source_is_granted { &to } else { &from }, outcome)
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
        HostDescriptor::drop(&mut self.filesystem(), handle)
    }
}

impl HostDirectoryEntryStream for View<'_, Folders> {
    async fn read_directory_entry(
        &mut self,
        stream: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        self.table.get_mut::<DirectoryReader>(&Resource::new_borrow(stream.rep()))?.next_entry()
    }

    fn drop(&mut self, stream: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        self.table.delete::<DirectoryReader>(Resource::new_own(stream.rep()))?;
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

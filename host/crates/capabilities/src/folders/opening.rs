//! Opening a file or folder for a guest.

use std::io;
use std::path::Path;
use std::sync::Arc;

use futures::FutureExt;
use toolcrib_model::normalize;
use wasmtime_wasi::filesystem::Dir;
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    Descriptor, DescriptorFlags, DescriptorType, ErrorCode, HostDescriptor, OpenFlags, PathFlags,
};
use wasmtime_wasi::{FsPerms, OpenMode};

use super::descriptors::{Attempt, Handle, OpenFile, Place};
use super::guard::{BLOCK_THIS_THREAD, borrow};
use super::quota::ENTRY_COST;
use super::{Folders, READ, WRITE, access};
use crate::capability::View;
use crate::journal::{Edit, Tracked};
use crate::user_files::{Holder, Target, identity};

impl View<'_, Folders> {
    pub(super) async fn open(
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
        let follows = follow.contains(PathFlags::SYMLINK_FOLLOW) && !how.contains(OpenFlags::EXCLUSIVE);
        if writes || self.grant.fence.applies(false) {
            let (attempt, target) = self.reach(&folder, &path, follows, if writes { WRITE } else { READ })?;
            if how.contains(OpenFlags::CREATE) && path.ends_with('/') {
                return Err(ErrorCode::IsDirectory.into());
            }
            let opened = self.open_target(&folder, &attempt, &target, how, flags, writes);
            let heir = opened.as_ref().ok().map(|handle| Holder::Descriptor(handle.rep()));
            self.state.databases.release(Holder::Operation, heir);
            return self.remember(opened?, &attempt, &target.path, writes);
        }

        let attempt = self.attempt(&folder, &path, READ)?;
        match self.filesystem().stat_at(borrow(&folder), follow, path.clone()).await.map(|stat| stat.type_) {
            Ok(DescriptorType::RegularFile | DescriptorType::Directory | DescriptorType::SymbolicLink) | Err(_) => {}
            Ok(_) => return Err(self.forbid_special(&attempt)),
        }
        let opened = self.filesystem().open_at(borrow(&folder), follow, path.clone(), how, flags).await;
        let handle = self.conclude(&attempt, opened)?;
        // Changes can be made through a folder that was opened to read, and the journal needs their true paths.
        let leads_to_changes =
            matches!(self.table.get(&handle)?, Descriptor::Dir(dir) if dir.perms == FsPerms::ReadWrite);
        let real = match self.state.places.get_mut(&folder.rep()) {
            Some(Place::Inside { real, .. }) if !leads_to_changes || (!follows && !path.contains('/')) => {
                normalize(&real.now(self.call).join(&path))
            }
            _ => self.target_of(&folder, &path, true, false)?.path,
        };
        self.remember(handle, &attempt, &real, false)
    }

    /// Opens the very entry that was checked, even if a link has been moved into its place since.
    fn open_target(
        &mut self,
        folder: &Handle,
        attempt: &Attempt,
        target: &Target,
        how: OpenFlags,
        flags: DescriptorFlags,
        writes: bool,
    ) -> FsResult<Handle> {
        let (old, time_left) = (target.metadata()?, self.call.time_left());
        if old.as_ref().is_some_and(|old| !(old.is_file() || old.is_dir() || old.is_symlink())) {
            return Err(self.forbid_special(attempt));
        }
        let unfenced = self.grant.check_hard_links(self.call, target, writes, &mut self.state.hard_links);
        self.conclude_io(attempt, unfenced)?;
        let creates = old.is_none() && how.contains(OpenFlags::CREATE);
        let truncates = old.as_ref().is_some_and(|old| old.is_file()) && how.contains(OpenFlags::TRUNCATE);
        if creates {
            self.spend(ENTRY_COST)?;
        }
        let locked = match (truncates, writes) {
            (true, _) => self.state.databases.lock_name(target, time_left),
            (_, true) => self.state.databases.lock_companion(target, time_left),
            _ => Ok(()),
        };
        self.conclude_io(attempt, locked)?;

        let Descriptor::Dir(Dir { perms, .. }) = self.table.get(folder)? else {
            return Err(ErrorCode::NotDirectory.into());
        };
        let parent = Dir::new(target.folder.try_clone()?.into_std_file(), *perms, OpenMode::READ, BLOCK_THIS_THREAD);
        let name = target.name.to_str().ok_or(ErrorCode::IllegalByteSequence)?.to_owned();
        let (parent, call) = (self.table.push(Descriptor::Dir(parent))?, Arc::clone(self.call));
        let mut open = || {
            let mut filesystem = self.filesystem();
            let opening = filesystem.open_at(borrow(&parent), PathFlags::empty(), name.clone(), how, flags);
            opening.now_or_never().ok_or(io::Error::from(io::ErrorKind::WouldBlock))
        };
        let opened = if creates || truncates { access::edit(&call, &target.path, Edit::Replace, open) } else { open() };
        self.table.delete(parent)?;
        let handle = self.conclude(attempt, self.conclude_io(attempt, opened)?)?;
        if creates {
            self.state.created.extend(target.metadata()?.as_ref().map(identity));
        }
        Ok(handle)
    }

    fn remember(&mut self, handle: Handle, attempt: &Attempt, real: &Path, writable: bool) -> FsResult<Handle> {
        let real = Tracked::new(self.call, real.into());
        match self.table.get(&handle)? {
            Descriptor::Dir(folder) => {
                let (path, writable) = (normalize(&attempt.path), folder.perms == FsPerms::ReadWrite);
                self.state.places.insert(handle.rep(), Place::Inside { path, real, writable });
            }
            Descriptor::File(file) => {
                let open = OpenFile { file: Arc::clone(&file.file), path: real, writable, may_be_database: true };
                self.state.files.insert(handle.rep(), open);
            }
        }
        Ok(handle)
    }

    /// Opening a FIFO or a device can block a thread for good, where no deadline reaches.
    fn forbid_special(&self, attempt: &Attempt) -> wasmtime_wasi::p2::FsError {
        self.forbid(&format!("open {}, which is not a regular file", attempt.path.display()))
    }
}

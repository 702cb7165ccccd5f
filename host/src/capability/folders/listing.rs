//! Reading a folder for a guest. Wasmtime's own reader makes a system call for each entry and holds
//! them all in the host's memory; this one streams, and takes each type from the folder itself.

use std::fs::File;
use std::io;

use cap_std::fs::{Dir, FileType, ReadDir};
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorType, DirectoryEntry, ErrorCode};

pub struct Listing(ReadDir);

impl Listing {
    pub fn open(folder: &File) -> io::Result<Self> {
        Dir::from_std_file(folder.try_clone()?).entries().map(Self)
    }

    pub fn next_entry(&mut self) -> FsResult<Option<DirectoryEntry>> {
        let Some(entry) = self.0.next().transpose()? else { return Ok(None) };
        // Some file systems do not record the type there.
        let type_ = match describe(entry.file_type()?) {
            DescriptorType::Unknown => describe(entry.metadata()?.file_type()),
            known => known,
        };
        let name = entry.file_name().into_string().map_err(|_| ErrorCode::IllegalByteSequence)?;
        Ok(Some(DirectoryEntry { type_, name }))
    }
}

/// Devices, pipes and sockets cannot be opened, so they need not be told apart.
fn describe(kind: FileType) -> DescriptorType {
    match () {
        () if kind.is_file() => DescriptorType::RegularFile,
        () if kind.is_dir() => DescriptorType::Directory,
        () if kind.is_symlink() => DescriptorType::SymbolicLink,
        () => DescriptorType::Unknown,
    }
}

//! Reading a folder for a guest. Wasmtime's own reader makes a system call for each entry and holds
//! them all in the host's memory; this one streams, and takes each type from the folder itself.
//!
//! A name that is not Unicode is listed with U+FFFD in it, since an error would end a guest's whole listing.

use std::fs::File;
use std::io;

use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorType, DirectoryEntry};

/// On Unix, cap-std's reader would open the folder three times.
#[cfg(unix)]
pub struct DirectoryReader(rustix::fs::Dir);

#[cfg(not(unix))]
pub struct DirectoryReader(cap_std::fs::ReadDir);

#[cfg(unix)]
impl DirectoryReader {
    pub fn open(folder: &File) -> io::Result<Self> {
        use rustix::fs::{Dir, Mode, OFlags, openat};
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        Ok(Self(Dir::new(openat(folder, c".", flags, Mode::empty())?)?))
    }

    pub fn next_entry(&mut self) -> FsResult<Option<DirectoryEntry>> {
        use rustix::fs::{AtFlags, DirEntry, FileType, statat};
        let is_dots = |entry: &DirEntry| matches!(entry.file_name().to_bytes(), b"." | b"..");
        let next = self.0.find(|entry| !entry.as_ref().is_ok_and(is_dots));
        let Some(entry) = next.transpose().map_err(io::Error::from)? else { return Ok(None) };
        let mut kind = entry.file_type();
        // Some file systems do not record the type there.
        if kind == FileType::Unknown {
            let status = self.0.fd().and_then(|folder| statat(folder, entry.file_name(), AtFlags::SYMLINK_NOFOLLOW));
            kind = FileType::from_raw_mode(status.map_err(io::Error::from)?.st_mode);
        }
        describe(&entry.file_name().to_string_lossy(), kind.is_file(), kind.is_dir(), kind.is_symlink())
    }
}

#[cfg(not(unix))]
impl DirectoryReader {
    pub fn open(folder: &File) -> io::Result<Self> {
        cap_std::fs::Dir::from_std_file(folder.try_clone()?).entries().map(Self)
    }

    pub fn next_entry(&mut self) -> FsResult<Option<DirectoryEntry>> {
        let Some(entry) = self.0.next().transpose()? else { return Ok(None) };
        let kind = entry.file_type()?;
        describe(&entry.file_name().to_string_lossy(), kind.is_file(), kind.is_dir(), kind.is_symlink())
    }
}

/// Devices, pipes and sockets cannot be opened, so they need not be told apart.
fn describe(name: &str, is_file: bool, is_folder: bool, is_link: bool) -> FsResult<Option<DirectoryEntry>> {
    let type_ = match () {
        () if is_file => DescriptorType::RegularFile,
        () if is_folder => DescriptorType::Directory,
        () if is_link => DescriptorType::SymbolicLink,
        () => DescriptorType::Unknown,
    };
    Ok(Some(DirectoryEntry { type_, name: name.to_owned() }))
}

//! Reading a folder for a guest. Wasmtime's own reader makes a system call for each entry and holds
//! them all in the host's memory; this one streams, and takes each type from the folder itself.
//!
//! WASI cannot spell a name that is not Unicode. A C library gives up on the whole folder at an error, and at a name
//! that it cannot look up, so such names are left out. A guest that reads on after the end gets them, with U+FFFD.

use std::borrow::Cow;
use std::fs::File;
use std::io;

use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorType, DirectoryEntry};

/// Enough for a tool's note. They are held in the host's memory.
const MAX_LEFT_OUT: usize = 1000;

pub struct DirectoryReader {
    /// None after the end.
    entries: Option<Entries>,
    left_out: Vec<DirectoryEntry>,
}

impl DirectoryReader {
    pub fn open(folder: &File) -> io::Result<Self> {
        Ok(Self { entries: Some(Entries::open(folder)?), left_out: Vec::new() })
    }

    pub fn next_entry(&mut self) -> FsResult<Option<DirectoryEntry>> {
        let Some(entries) = &mut self.entries else { return Ok(self.left_out.pop()) };
        while let Some(Entry { listed, is_unicode }) = entries.next()? {
            if is_unicode {
                return Ok(Some(listed));
            }
            if self.left_out.len() < MAX_LEFT_OUT {
                self.left_out.push(listed);
            }
        }
        self.entries = None;
        Ok(None)
    }
}

/// On Unix, cap-std's reader would open the folder three times.
#[cfg(unix)]
struct Entries(rustix::fs::Dir);

#[cfg(not(unix))]
struct Entries(cap_std::fs::ReadDir);

#[cfg(unix)]
impl Entries {
    fn open(folder: &File) -> io::Result<Self> {
        use rustix::fs::{Dir, Mode, OFlags, openat};
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        Ok(Self(Dir::new(openat(folder, c".", flags, Mode::empty())?)?))
    }

    fn next(&mut self) -> io::Result<Option<Entry>> {
        use rustix::fs::{AtFlags, DirEntry, FileType, statat};
        let is_dots = |entry: &DirEntry| matches!(entry.file_name().to_bytes(), b"." | b"..");
        let next = self.0.find(|entry| !entry.as_ref().is_ok_and(is_dots));
        let Some(entry) = next.transpose()? else { return Ok(None) };
        let mut kind = entry.file_type();
        // Some file systems do not record the type there.
        if kind == FileType::Unknown {
            let status = self.0.fd().and_then(|folder| statat(folder, entry.file_name(), AtFlags::SYMLINK_NOFOLLOW));
            kind = FileType::from_raw_mode(status?.st_mode);
        }
        Ok(Some(Entry::new(entry.file_name().to_string_lossy(), kind.is_file(), kind.is_dir(), kind.is_symlink())))
    }
}

#[cfg(not(unix))]
impl Entries {
    fn open(folder: &File) -> io::Result<Self> {
        cap_std::fs::Dir::from_std_file(folder.try_clone()?).entries().map(Self)
    }

    fn next(&mut self) -> io::Result<Option<Entry>> {
        let Some(entry) = self.0.next().transpose()? else { return Ok(None) };
        let kind = entry.file_type()?;
        Ok(Some(Entry::new(entry.file_name().to_string_lossy(), kind.is_file(), kind.is_dir(), kind.is_symlink())))
    }
}

struct Entry {
    listed: DirectoryEntry,
    is_unicode: bool,
}

impl Entry {
    /// `name` is from `to_string_lossy`, which borrows unless it had to replace something.
    /// Devices, pipes and sockets cannot be opened, so they need not be told apart.
    fn new(name: Cow<str>, is_file: bool, is_folder: bool, is_link: bool) -> Self {
        let type_ = match () {
            () if is_file => DescriptorType::RegularFile,
            () if is_folder => DescriptorType::Directory,
            () if is_link => DescriptorType::SymbolicLink,
            () => DescriptorType::Unknown,
        };
        Self { is_unicode: matches!(name, Cow::Borrowed(_)), listed: DirectoryEntry { type_, name: name.into_owned() } }
    }
}

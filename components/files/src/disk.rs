//! Reading through `wasi:filesystem` directly. Every host call costs microseconds, and `std::fs`
//! adds a `stat` to each folder entry and a stream to each file, which a search pays per file.

use std::cmp::Ordering;
use std::path::Path;
use std::sync::LazyLock;

use toolcrib_sdk::context;
use wasip2::filesystem::preopens;
pub use wasip2::filesystem::types::ErrorCode;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, DescriptorType, OpenFlags, PathFlags};

use crate::{MB, Result};

/// Wasmtime returns no more than this from one read.
const BLOCK_BYTES: usize = 64 * 1024;
/// The host zeroes a buffer of the size asked for, and most files are small.
const FIRST_BLOCK_BYTES: usize = 16 * 1024;

static ROOTS: LazyLock<Vec<(Descriptor, String)>> = LazyLock::new(preopens::get_directories);

#[toolcrib_sdk::data]
#[derive(Clone, Copy, Debug, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    File,
    Directory,
    Link,
    Other,
}

impl From<DescriptorType> for Kind {
    fn from(kind: DescriptorType) -> Self {
        match kind {
            DescriptorType::RegularFile => Self::File,
            DescriptorType::Directory => Self::Directory,
            DescriptorType::SymbolicLink => Self::Link,
            _ => Self::Other,
        }
    }
}

/// A name in a folder, and what it is.
pub type Entry = (String, Kind);

pub struct Status {
    pub kind: Kind,
    pub size: u64,
    /// Seconds since 1970.
    pub modified: Option<u64>,
}

/// Whether `path` lies in a granted folder. The host's `/` is an empty stand-in for everything else.
pub fn is_granted(path: &Path) -> bool {
    ROOTS.iter().any(|(_, root)| root != "/" && path.starts_with(root))
}

/// Whether `path` is, or contains, a folder that the operator granted.
pub fn holds_a_grant(path: &Path) -> bool {
    ROOTS.iter().map(|(_, root)| Path::new(root)).any(|root| root.starts_with(path))
        || context::workspace().iter().any(|root| root.starts_with(path))
}

/// The innermost granted folder above `path`, and the way from there.
fn root_of(path: &Path) -> Result<(&'static Descriptor, &str), ErrorCode> {
    let below = ROOTS.iter().filter_map(|(root, name)| Some((root, path.strip_prefix(name).ok()?.to_str()?)));
    let (root, rest) = below.min_by_key(|(_, rest)| rest.len()).ok_or(ErrorCode::NotPermitted)?;
    Ok((root, if rest.is_empty() { "." } else { rest }))
}

fn status_at(folder: &Descriptor, name: &str, flags: PathFlags) -> Result<Status, ErrorCode> {
    let status = folder.stat_at(flags, name)?;
    let modified = status.data_modification_timestamp.map(|time| time.seconds);
    Ok(Status { kind: status.type_.into(), size: status.size, modified })
}

/// What is at `path`, following a link.
pub fn status(path: &Path) -> Result<Status, ErrorCode> {
    root_of(path).and_then(|(root, rest)| status_at(root, rest, PathFlags::SYMLINK_FOLLOW))
}

/// What is at `path`, which may itself be a link.
pub fn link_status(path: &Path) -> Result<Status, ErrorCode> {
    root_of(path).and_then(|(root, rest)| status_at(root, rest, PathFlags::empty()))
}

/// Has the host deny and record a write to a path outside the grants. Looking at the path first, as most
/// changes do, would have it tell the operator that a grant to read is what is missing.
pub fn ask_to_write(path: &Path) {
    if let Ok((root, rest)) = root_of(path) {
        let _ = root.open_at(PathFlags::empty(), rest, OpenFlags::empty(), DescriptorFlags::WRITE);
    }
}

/// Removes a file, a link or an empty folder.
pub fn remove(path: &Path, kind: Kind) -> Result<(), ErrorCode> {
    let (root, rest) = root_of(path)?;
    if kind == Kind::Directory { root.remove_directory_at(rest) } else { root.unlink_file_at(rest) }
}

/// Makes a folder and its missing parents.
pub fn make_folder(path: &Path) -> Result<(), ErrorCode> {
    let (root, rest) = root_of(path)?;
    match (root.create_directory_at(rest), path.parent()) {
        (Err(ErrorCode::NoEntry), Some(parent)) if !holds_a_grant(path) => {
            make_folder(parent).and_then(|()| root.create_directory_at(rest))
        }
        (outcome, _) => outcome,
    }
}

/// A path that a caller gave follows links. A name from a listing does not, which also saves the
/// host two system calls for each file.
pub enum Folder {
    /// Open from the start.
    Granted(&'static Descriptor),
    Opened(Descriptor),
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self, ErrorCode> {
        match root_of(path)? {
            (root, ".") if is_granted(path) => Ok(Self::Granted(root)),
            (root, rest) => Self::open_at(root, rest, PathFlags::SYMLINK_FOLLOW),
        }
    }

    fn open_at(parent: &Descriptor, name: &str, follow: PathFlags) -> Result<Self, ErrorCode> {
        parent.open_at(follow, name, OpenFlags::DIRECTORY, DescriptorFlags::READ).map(Self::Opened)
    }

    fn handle(&self) -> &Descriptor {
        match self {
            Self::Granted(handle) => handle,
            Self::Opened(handle) => handle,
        }
    }

    pub fn folder(&self, name: &str) -> Result<Self, ErrorCode> {
        Self::open_at(self.handle(), name, PathFlags::empty())
    }

    pub fn file(&self, name: &str) -> Result<File, ErrorCode> {
        File::open_at(self.handle(), name, PathFlags::empty())
    }

    pub fn status(&self, name: &str) -> Result<Status, ErrorCode> {
        status_at(self.handle(), name, PathFlags::empty())
    }

    /// The entries, sorted by name, and the names that are not Unicode, which cannot be opened.
    pub fn entries(&self) -> Result<(Vec<Entry>, Vec<String>), ErrorCode> {
        let stream = self.handle().read_directory()?;
        let mut entries = Vec::new();
        loop {
            match stream.read_directory_entry() {
                Ok(Some(entry)) => entries.push((entry.name, Kind::from(entry.type_))),
                Ok(None) => break,
                // It was removed while the folder was being listed.
                Err(ErrorCode::NoEntry) => {}
                Err(code) => return Err(code),
            }
        }
        entries.sort_unstable_by(|a, b| by_bytes(a.0.as_bytes(), b.0.as_bytes()));
        Ok((entries, toolcrib_listing::left_out(&stream)))
    }
}

/// The usual order. WASI's `memcmp` takes one byte at a time, and names in one folder often begin alike.
fn by_bytes(mut a: &[u8], mut b: &[u8]) -> Ordering {
    while let (Some((left, after_left)), Some((right, after_right))) = (a.split_first_chunk(), b.split_first_chunk()) {
        match u64::from_be_bytes(*left).cmp(&u64::from_be_bytes(*right)) {
            Ordering::Equal => (a, b) = (after_left, after_right),
            unequal => return unequal,
        }
    }
    a.cmp(b)
}

pub struct File(Descriptor);

impl File {
    pub fn open(path: &Path) -> Result<Self, ErrorCode> {
        root_of(path).and_then(|(root, rest)| Self::open_at(root, rest, PathFlags::SYMLINK_FOLLOW))
    }

    fn open_at(parent: &Descriptor, name: &str, follow: PathFlags) -> Result<Self, ErrorCode> {
        parent.open_at(follow, name, OpenFlags::empty(), DescriptorFlags::READ).map(Self)
    }

    pub fn size(&self) -> Result<u64> {
        Ok(self.0.stat().map_err(reason)?.size)
    }

    /// A value that changes when the file does: its size and modification time.
    pub fn version(&self) -> Result<(u64, Option<(u64, u32)>)> {
        let status = self.0.stat().map_err(reason)?;
        Ok((status.size, status.data_modification_timestamp.map(|time| (time.seconds, time.nanoseconds))))
    }

    /// The first block, which is enough to tell the file's type.
    pub fn head(&self) -> Result<Vec<u8>> {
        self.blocks().next().unwrap_or(Ok(Vec::new()))
    }

    pub fn blocks(&self) -> impl Iterator<Item = Result<Vec<u8>>> {
        self.blocks_from(0)
    }

    /// All the blocks, given the first.
    pub fn blocks_after(&self, head: Vec<u8>) -> impl Iterator<Item = Result<Vec<u8>>> {
        let rest = (head.len() == FIRST_BLOCK_BYTES).then(|| self.blocks_from(FIRST_BLOCK_BYTES as u64));
        [Ok(head)].into_iter().chain(rest.into_iter().flatten())
    }

    /// The bytes from an offset on. A short block is the last, as it is for any regular file,
    /// which saves a read per file.
    pub fn blocks_from(&self, offset: u64) -> impl Iterator<Item = Result<Vec<u8>>> {
        let mut next = Some(offset);
        std::iter::from_fn(move || {
            let offset = next.take()?;
            let wanted = if offset == 0 { FIRST_BLOCK_BYTES } else { BLOCK_BYTES };
            let block = self.0.read(wanted as u64, offset).map(|(block, _)| block).map_err(reason);
            if block.as_ref().is_ok_and(|block| block.len() == wanted) {
                next = Some(offset + wanted as u64);
            }
            Some(block)
        })
    }

    /// The size, unless it is over `limit`. `advice` says what to do then.
    pub fn size_within(&self, limit: u64, advice: &str) -> Result<u64> {
        let size = self.size()?;
        if size > limit {
            return Err(format!("It is {}, and the limit is {}. {advice}", show_size(size), show_size(limit)));
        }
        Ok(size)
    }

    /// All the bytes, unless there are more than `limit`.
    pub fn whole(&self, limit: u64, advice: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.size_within(limit, advice)? as usize);
        // This may be written back, so only the end of the file ends it.
        loop {
            let (block, _) = self.0.read(BLOCK_BYTES as u64, bytes.len() as u64).map_err(reason)?;
            if block.is_empty() {
                return Ok(bytes);
            }
            bytes.extend_from_slice(&block);
        }
    }
}

pub fn show_size(bytes: u64) -> String {
    match bytes {
        0..1000 => format!("{bytes} bytes"),
        1000..MB => format!("{} KB", bytes.div_ceil(1000)),
        _ => format!("{} MB", bytes.div_ceil(MB / 10) as f64 / 10.0),
    }
}

pub fn reason(code: ErrorCode) -> String {
    match code {
        ErrorCode::NoEntry => "It does not exist.".into(),
        ErrorCode::Access | ErrorCode::NotPermitted | ErrorCode::ReadOnly => "Permission denied.".into(),
        ErrorCode::IsDirectory => "It is a folder. Use list_directory or search_files.".into(),
        ErrorCode::NotDirectory => "A part of that path is a file, not a folder.".into(),
        ErrorCode::NameTooLong => "The name is too long.".into(),
        ErrorCode::Loop => "Its symbolic links form a loop.".into(),
        ErrorCode::NotEmpty => "The folder is not empty. To delete it with everything in it, set `recursive`.".into(),
        ErrorCode::IllegalByteSequence => "A name in it is not Unicode, so it cannot be reached.".into(),
        ErrorCode::InsufficientSpace => "The disk is full.".into(),
        other => format!("The system reported: {}.", other.name()),
    }
}

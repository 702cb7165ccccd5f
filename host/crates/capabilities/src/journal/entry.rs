//! What is at a path. The journal stores these as JSON, so they are part of its format.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, SystemTime};

use cap_fs_ext::MetadataExt;
use serde::{Deserialize, Serialize};

use super::contents;
use crate::user_files::{Attributes, Identity, Target, identity};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Absent,
    File(FileEntry),
    Folder(Attributes),
    Link(OsString),
    /// A socket, FIFO or device. It holds no data, and is not brought back.
    Special,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FileEntry {
    pub size: u64,
    /// In nanoseconds since 1970.
    pub modified: i64,
    pub attributes: Attributes,
    pub identity: Identity,
    /// How many names it has.
    pub links: u64,
    pub sha256: Option<String>,
    pub kept: Kept,
}

/// Where a file's earlier bytes are.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kept {
    Nowhere,
    InJournal,
    /// They were only added to, so they are still the file's first bytes.
    InPlace,
}

impl Entry {
    /// What one look shows: no contents, and no extended attributes.
    pub fn look(path: &Path) -> io::Result<Self> {
        let metadata = match std::fs::symlink_metadata(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Self::Absent);
            }
            found if cfg!(unix) => cap_std::fs::Metadata::from_just_metadata(found?),
            // Windows gives a file's identity only through a handle.
            _ => Target::at(path)?.metadata()?.ok_or(ErrorKind::NotFound)?,
        };
        let attributes = Attributes::basic(&metadata);
        Ok(match metadata.file_type() {
            kind if kind.is_dir() => Self::Folder(attributes),
            kind if kind.is_symlink() => Self::Link(std::fs::read_link(path)?.into()),
            kind if !kind.is_file() => Self::Special,
            _ => Self::File(FileEntry {
                size: metadata.len(),
                modified: nanoseconds(metadata.modified()?.into_std()),
                attributes,
                identity: identity(&metadata),
                links: metadata.nlink(),
                sha256: None,
                kept: Kept::Nowhere,
            }),
        })
    }

    /// Whether both hold the same. Files are compared by their hashes if both have one, and else by size and time.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(a), Self::File(b)) => {
                let access = |file: &FileEntry| (file.attributes.mode & 0o777, file.attributes.owner);
                let same_bytes =
                    a.sha256.as_ref().zip(b.sha256.as_ref()).map_or(a.modified == b.modified, |(a, b)| a == b);
                a.size == b.size && access(a) == access(b) && same_bytes
            }
            (Self::Folder(_), Self::Folder(_)) => true,
            _ => self == other,
        }
    }

    /// Adds the hash of the file at `path`, if it will be needed to compare this with `other`.
    pub fn hash_to_compare(&mut self, other: &Self, path: &Path) {
        if let (Self::File(file @ FileEntry { sha256: None, .. }), Self::File(other)) = (self, other)
            && other.sha256.is_some()
            && other.size == file.size
        {
            file.sha256 = Target::at(path).and_then(|target| contents::hash(&target.open_to_read()?, file.size)).ok();
        }
    }
}

pub fn nanoseconds(time: SystemTime) -> i64 {
    let count = |span: Duration| i64::try_from(span.as_nanos()).unwrap_or(i64::MAX);
    time.duration_since(SystemTime::UNIX_EPOCH).map_or_else(|before| -count(before.duration()), count)
}

pub fn time(nanoseconds: i64) -> SystemTime {
    let span = Duration::from_nanos(nanoseconds.unsigned_abs());
    if nanoseconds < 0 { SystemTime::UNIX_EPOCH - span } else { SystemTime::UNIX_EPOCH + span }
}

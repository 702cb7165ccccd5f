//! What `std::fs` does not tell of a folder: its identity, and the names that its listing leaves out because they are
//! not Unicode.
//!
//! WASI cannot spell such a name. The host gives it, with U+FFFD in it, only to a guest that reads on after the end
//! of the listing.

use std::path::Path;
use std::sync::LazyLock;

use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, DirectoryEntryStream, OpenFlags, PathFlags};

static ROOTS: LazyLock<Vec<(Descriptor, String)>> = LazyLock::new(preopens::get_directories);

/// The names left out of a listing that has been read to its end.
pub fn left_out(ended: &DirectoryEntryStream) -> Vec<String> {
    std::iter::from_fn(|| Some(ended.read_directory_entry().ok()??.name)).collect()
}

/// The names that `std::fs::read_dir` leaves out of a folder. None are found in one that cannot be listed.
pub fn left_out_of(folder: &Path) -> Vec<String> {
    let list = || {
        let stream = open(folder)?.read_directory().ok()?;
        while stream.read_directory_entry().ok()?.is_some() {}
        Some(left_out(&stream))
    };
    list().unwrap_or_default()
}

/// Tells a folder from another that has taken its path, as a mount point does when its drive is unplugged.
pub fn identity_of(folder: &Path) -> Option<u64> {
    Some(open(folder)?.metadata_hash().ok()?.lower)
}

fn open(folder: &Path) -> Option<Descriptor> {
    let below = ROOTS.iter().filter_map(|(root, name)| Some((root, folder.strip_prefix(name).ok()?.to_str()?)));
    let (root, rest) = below.min_by_key(|(_, rest)| rest.len())?;
    root.open_at(PathFlags::SYMLINK_FOLLOW, &format!("./{rest}"), OpenFlags::DIRECTORY, DescriptorFlags::READ).ok()
}

//! The names that a folder's listing leaves out because they are not Unicode, for a tool to mention in a note.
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
        let below = ROOTS.iter().filter_map(|(root, name)| Some((root, folder.strip_prefix(name).ok()?.to_str()?)));
        let (root, rest) = below.min_by_key(|(_, rest)| rest.len())?;
        let path = format!("./{rest}");
        let folder =
            root.open_at(PathFlags::SYMLINK_FOLLOW, &path, OpenFlags::DIRECTORY, DescriptorFlags::READ).ok()?;
        let stream = folder.read_directory().ok()?;
        while stream.read_directory_entry().ok()?.is_some() {}
        Some(left_out(&stream))
    };
    list().unwrap_or_default()
}

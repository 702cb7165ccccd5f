//! Calls take turns at a path, in every process on the home, so that what a step records is what its write met and left.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use toolcrib_model::{Digest, disk};

/// A server that is stuck must not stop the others. Going on without the lock costs at most an `undo --force`.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_micros(200);

/// Paths share the 256 lock files in `folder`. The locks last until the result is dropped.
pub fn lock(folder: &Path, paths: &[&Path]) -> Vec<File> {
    let name = |path: &&Path| Digest::of(path.as_os_str().as_encoded_bytes()).as_str()[..2].to_owned();
    let deadline = Instant::now() + LONGEST_WAIT;
    let take = |name: String| {
        let open = || disk::private_file().write(true).open(folder.join(&name));
        let file = open().or_else(|_| disk::create_private_folder(folder).and_then(|()| open())).ok()?;
        while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && Instant::now() < deadline {
            std::thread::sleep(RETRY);
        }
        Some(file)
    };
    // In order and each once, so that nobody waits in a circle.
    BTreeSet::from_iter(paths.iter().map(name)).into_iter().filter_map(take).collect()
}

//! Changing a file's text without losing a change that someone else makes at the same time.

use std::path::Path;
use std::time::Duration;

use toolcrib_extract::charset::Charset;
use toolcrib_sdk::context;
use toolcrib_sdk::files::{self, Expected};

use super::refusal;
use crate::disk::{self, ErrorCode, File, Kind};
use crate::text::encoding::Storage;
use crate::{MB, Result, paths};

/// An update holds about five copies of the file in memory.
const MAX_UPDATED_BYTES: u64 = 32 * MB;
/// Each retry means that another writer succeeded, so this many concurrent writers all finish.
const MAX_ATTEMPTS: u32 = 100;

/// Applies `change` to the file's text, as UTF-8, and stores the result as the file was stored.
/// If the file has changed meanwhile, it starts again from the new text.
pub fn update<T>(
    path: &Path,
    encoding: Option<Charset>,
    dry_run: bool,
    change: impl Fn(&[u8]) -> Result<(Vec<u8>, T)>,
) -> Result<T> {
    for attempt in 0..MAX_ATTEMPTS {
        if disk::status(path).is_ok_and(|status| status.kind == Kind::Directory) {
            return Err(disk::reason(ErrorCode::IsDirectory));
        }
        let file = File::open(path).map_err(|code| paths::explain(path, code))?;
        let before = file.whole(MAX_UPDATED_BYTES, "Use run_python for a file this large.")?;
        let (after, outcome) = {
            let (storage, text) = Storage::open(&before, encoding)?;
            let (text, outcome) = change(&text)?;
            (storage.store(&text)?, outcome)
        };
        if dry_run || before == after {
            return Ok(outcome);
        }
        match files::replace(path, &after, &Expected::Contents(before)) {
            Ok(()) => return Ok(outcome),
            Err(files::Error::Conflict) if context::time_left() < Duration::from_secs(1) => break,
            // A random pause, so that writers who conflicted do not all retry at the same moment.
            Err(files::Error::Conflict) => {
                let longest = 2000 * u64::from(attempt + 1).min(20);
                std::thread::sleep(Duration::from_micros(
                    wasip2::random::insecure::get_insecure_random_u64() % longest,
                ));
            }
            Err(error) => return Err(refusal(path, error)),
        }
    }
    Err("There was a conflict: something else keeps changing it. This change was not made, so try again.".into())
}

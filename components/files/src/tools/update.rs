//! Changing a file's text without losing a change that someone else makes at the same time.

use std::path::Path;
use std::time::Duration;

use encoding_rs::Encoding;
use toolcrib_sdk::context;
use toolcrib_sdk::files::{self, Expected};

use super::refusal;
use crate::disk::{self, ErrorCode, File, Kind};
use crate::text::encoding::Storage;
use crate::{MB, Result, paths};

/// An update holds about five copies of the file in memory.
const MAX_UPDATED_BYTES: u64 = 32 * MB;
/// Every lost round is another writer's win, so this many writers at once all get through.
const MAX_ATTEMPTS: u32 = 100;

/// What to do when there is no file yet.
#[derive(Clone, Copy, PartialEq)]
pub enum Missing {
    Create,
    Fail,
}

pub struct Updated<T> {
    pub outcome: T,
    pub bytes: usize,
    pub created: bool,
}

/// Applies `change` to the file's text, as UTF-8, and stores the result as the file was stored.
/// If the file has changed meanwhile, it starts again from the new text.
pub fn update<T>(
    path: &Path,
    encoding: Option<&'static Encoding>,
    missing: Missing,
    dry_run: bool,
    change: impl Fn(&[u8]) -> Result<(Vec<u8>, T)>,
) -> Result<Updated<T>> {
    for attempt in 0..MAX_ATTEMPTS {
        let before = match disk::status(path) {
            Err(ErrorCode::NoEntry) if missing == Missing::Create => None,
            Ok(status) if status.kind == Kind::Directory => return Err(disk::reason(ErrorCode::IsDirectory)),
            _ => {
                let file = File::open(path).map_err(|code| paths::explain(path, code))?;
                Some(file.whole(MAX_UPDATED_BYTES, "Use run_python for a file this large.")?)
            }
        };
        let (after, outcome) = {
            let (storage, text) = Storage::open(before.as_deref().unwrap_or_default(), encoding)?;
            let (text, outcome) = change(&text)?;
            (storage.store(&text)?, outcome)
        };
        let updated = Updated { outcome, bytes: after.len(), created: before.is_none() };
        if dry_run || before.as_ref() == Some(&after) {
            return Ok(updated);
        }
        match files::replace(path, &after, &before.map_or(Expected::Nothing, Expected::Contents)) {
            Ok(()) => return Ok(updated),
            Err(files::Error::Conflict) if context::time_left() < Duration::from_secs(1) => break,
            // A random pause, so that the losers of one round do not all meet again in the next.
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

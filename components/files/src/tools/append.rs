//! Appends text to a file in place, so that a program that has the file open loses nothing.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use toolcrib_extract::charset::Charset;
use toolcrib_sdk::files::{self, Expected};

use super::refusal;
use crate::disk::{self, ErrorCode, File, Kind};
use crate::text::{encoding, replace};
use crate::{Result, paths};

/// How much of the file's end is read to find its line ends. A multiple of every charset's unit.
const TAIL_BYTES: u64 = 64 * 1024;

/// Returns the file's new size, and whether it was created.
pub fn append(path: &Path, text: &str) -> Result<(u64, bool)> {
    match disk::status(path) {
        Ok(status) if status.kind == Kind::Directory => return Err(disk::reason(ErrorCode::IsDirectory)),
        Err(ErrorCode::NoEntry) => match files::replace(path, text.as_bytes(), &Expected::Nothing) {
            Ok(()) => return Ok((text.len() as u64, true)),
            // Another call has just created it.
            Err(files::Error::Conflict) => {}
            Err(error) => return Err(refusal(path, error)),
        },
        _ => {}
    }
    let file = File::open(path).map_err(|code| paths::explain(path, code))?;
    let charset = charset_for(&file, text)?;
    let tail = file.blocks_from(file.size()?.saturating_sub(TAIL_BYTES) / 4 * 4).collect::<Result<Vec<_>>>()?;
    let bytes = encoding::encode(charset, &replace::with_line_ends_of(&charset.decode(&tail.concat()), text))?;

    let mut log = OpenOptions::new().append(true).open(path).map_err(reason)?;
    let written = log.write_all(&bytes).and_then(|()| log.sync_data());
    written.map_err(|error| format!("{} A part of the text may have been added.", reason(error)))?;
    Ok((file.size()?, false))
}

/// The file's charset, as far as `text` depends on it. ASCII text needs only the first block, which shows UTF-16.
fn charset_for(file: &File, text: &str) -> Result<Charset> {
    let (mut decoder, is_ascii) = (encoding::decoder(file.blocks(), None), text.is_ascii());
    while decoder.next().transpose()?.is_some() && decoder.charset().is_none() && !is_ascii {}
    Ok(decoder.charset().unwrap_or(Charset::UTF_8))
}

fn reason(error: io::Error) -> String {
    match error.kind() {
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => disk::reason(ErrorCode::Access),
        ErrorKind::StorageFull => disk::reason(ErrorCode::InsufficientSpace),
        _ => format!("The system reported: {error}."),
    }
}

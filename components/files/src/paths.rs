//! Paths as callers write them, and as results show them.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use toolcrib_sdk::{context, files};
use unicode_normalization::UnicodeNormalization;

use crate::Result;
use crate::disk::{self, ErrorCode, Folder};

/// The absolute form of a path argument, or of a `file:` URL.
pub fn locate(path: &str) -> Result<PathBuf> {
    let path = match path.strip_prefix("file://") {
        Some(rest) => percent_encoding::percent_decode_str(rest.trim_start_matches("localhost")).decode_utf8_lossy(),
        None => path.into(),
    };
    if path.contains('\0') {
        return Err("A path cannot contain a NUL character.".into());
    }
    Ok(files::resolve(&path))
}

/// The shortest spelling of `path` that the tools accept.
pub fn shorten(path: &Path) -> String {
    let relative = context::workspace().first().and_then(|workspace| path.strip_prefix(workspace).ok());
    let usable = relative.filter(|relative| !relative.as_os_str().is_empty() && !relative.starts_with("~"));
    usable.unwrap_or(path).to_string_lossy().into_owned()
}

/// A name as it would be typed. A Mac stores accents apart from their letters, and puts a narrow
/// no-break space in the name of every screenshot; nobody can see either, and models cannot repeat them.
pub fn as_typed(name: &str) -> Cow<'_, str> {
    if name.is_ascii() {
        return name.into();
    }
    name.nfc().map(|letter| if matches!(letter, '\u{a0}' | '\u{202f}') { ' ' } else { letter }).collect()
}

/// `path`, with each missing name replaced by the one on disk that looks the same, if there is just one.
pub fn as_stored(path: PathBuf) -> PathBuf {
    let text = path.to_string_lossy();
    if (text.is_ascii() && !text.contains(' '))
        || !disk::is_granted(&path)
        || !matches!(disk::link_status(&path), Err(ErrorCode::NoEntry))
    {
        return path;
    }
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return path };
    let (parent, name) = (as_stored(parent.into()), name.to_string_lossy());
    let typed = as_typed(&name);
    let mut alike = names_in(&parent).unwrap_or_default();
    alike.retain(|other| as_typed(other) == typed);
    parent.join(if let [only] = &alike[..] { only } else { &*name })
}

fn names_in(folder: &Path) -> Option<Vec<String>> {
    let (entries, _) = Folder::open(folder).ok()?.entries().ok()?;
    Some(entries.into_iter().map(|(name, _)| name).collect())
}

/// Like [`disk::reason`], and it says what may have been meant.
pub fn explain(path: &Path, code: ErrorCode) -> String {
    /// Below this share of letter pairs in common, a name is no likely slip.
    const ALIKE: f64 = 0.5;
    if !disk::is_granted(path) {
        return outside(path);
    }
    if code != ErrorCode::NoEntry {
        return disk::reason(code);
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    if name.contains('\\') {
        return "It does not exist. Separate folders with /, not \\.".into();
    }
    let Some(names) = path.parent().filter(|_| !disk::holds_a_grant(path)).and_then(names_in) else {
        return "It does not exist, and nor does its folder. Find it with search_files.".into();
    };
    let scored = names.iter().map(|other| (strsim::sorensen_dice(&name, &other.to_lowercase()), other));
    match scored.filter(|(score, _)| *score >= ALIKE).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, other)) if !path.ends_with(other) => {
            format!("It does not exist. Did you mean {}?", shorten(&path.with_file_name(other)))
        }
        Some(_) => "It is a symbolic link to something that does not exist.".into(),
        None => "It does not exist. Find it with list_directory or search_files.".into(),
    }
}

/// Models write `/notes.txt` for a file at the top of the workspace. The host adds the grant that is missing.
pub fn outside(path: &Path) -> String {
    match context::workspace().first() {
        Some(workspace) if path.starts_with(workspace) => "The workspace cannot be opened.".into(),
        Some(workspace) => format!("It is outside the workspace. Relative paths start at {}.", workspace.display()),
        None => "It is outside the granted folders.".into(),
    }
}

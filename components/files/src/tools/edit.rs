//! `edit_file`.

use std::borrow::Cow;

use toolcrib_sdk::{WithText, data, tool};

use super::update::update;
use super::{MAX_PATH, attempt_change};
use crate::text::{diff, encoding, replace};
use crate::{Result, paths};

/// An edit is a passage; a whole file goes through write_file.
const MAX_TEXT: usize = 1_000_000;
/// Enough to check an edit by. The file itself has the rest.
const DIFF_BYTES: usize = 20_000;

/// A further replacement.
#[data]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// As it is after the earlier edits.
    #[schemars(length(min = 1, max = MAX_TEXT))]
    old_text: String,
    /// What to put in its place.
    #[schemars(length(max = MAX_TEXT))]
    new_text: String,
    /// Replace every occurrence.
    replace_all: Option<bool>,
}

#[data]
pub struct Edited {
    /// The file's absolute path.
    path: String,
    /// How many places were replaced.
    replacements: usize,
    /// Whether the file was written: false for a dry run, or when the new text equals the old.
    changed: bool,
    /// A unified diff. The hunks of each further edit are against the text before that edit.
    diff: String,
}

/// Replaces exact text in a file (up to 32 MB) and returns a diff. The text is literal, not a pattern, and must
/// occur once unless `replace_all` is set; otherwise nothing changes. LF matches CRLF, and the file keeps its
/// encoding, line ends and permissions. To create or rewrite a whole file, use write_file.
#[tool(destructive)]
pub fn edit_file(
    /// The file: absolute, or relative to the workspace.
    #[schemars(length(min = 1, max = MAX_PATH))]
    path: String,
    /// The exact text to replace, with its indentation and enough around it to occur only once.
    #[schemars(length(min = 1, max = MAX_TEXT))]
    old_text: String,
    /// What to put in its place; empty to delete it.
    #[schemars(length(max = MAX_TEXT))]
    new_text: String,
    /// Replace every occurrence.
    replace_all: Option<bool>,
    /// Further replacements, in order. All are made, or none.
    #[schemars(length(max = 100))]
    more_edits: Option<Vec<Edit>>,
    /// Return the diff without changing the file.
    dry_run: Option<bool>,
    /// Such as `windows-1252`. Default: detected.
    #[schemars(length(max = 40))]
    encoding: Option<String>,
) -> Result<WithText<Edited>> {
    let encoding = encoding::by_label(encoding)?;
    let edits: Vec<Edit> =
        [Edit { old_text, new_text, replace_all }].into_iter().chain(more_edits.into_iter().flatten()).collect();
    let dry_run = dry_run.unwrap_or(false);
    attempt_change("edit", &path, |path| {
        let updated = update(path, encoding, dry_run, |text| apply(text, &edits));
        let (replacements, hunks) = updated.map_err(|reason| reason + "\nNothing was changed.")?;
        let (name, differs) = (paths::shorten(path), !hunks.is_empty());
        let diff = if differs { format!("--- {name}\n+++ {name}\n{hunks}") } else { hunks };
        let path = path.display().to_string();
        let summary = match (differs, dry_run) {
            (false, _) => format!("{path} is unchanged: the new text is the same as the old."),
            (true, true) => {
                format!("Dry run: {path} is unchanged. Replacements that would be made: {replacements}.\n{diff}")
            }
            (true, false) => format!("Edited {path}. Replacements: {replacements}.\n{diff}"),
        };
        Ok(WithText(Edited { path, replacements, changed: differs && !dry_run, diff }, summary))
    })
}

/// The new text, the number of replacements and the diff's hunks.
fn apply(text: &[u8], edits: &[Edit]) -> Result<(Vec<u8>, (usize, String))> {
    let (mut text, mut replacements, mut hunks, mut complete) = (Cow::from(text), 0, String::new(), true);
    for (index, edit) in edits.iter().enumerate() {
        let replaced = replace::replace(&text, &edit.old_text, &edit.new_text, edit.replace_all.unwrap_or(false));
        let (changed, splices) = replaced
            .map_err(|reason| if index == 0 { reason } else { format!("In more_edits[{}], {reason}", index - 1) })?;
        replacements += splices.len();
        complete = complete
            && (changed == *text
                || diff::write_hunks(&mut hunks, &text, &changed, &splices, toolcrib_sdk::page::room(DIFF_BYTES)));
        text = changed.into();
    }
    if !complete {
        hunks.push_str("[The diff is cut here. Use read_file to see the rest.]\n");
    }
    Ok((text.into_owned(), (replacements, hunks)))
}

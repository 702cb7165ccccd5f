//! What a change did to one file or document, as a unified diff.

use std::time::Duration;

use serde_json::{Map, Value};
use similar::{ChangeTag, TextDiff};
use toolcrib_capabilities::journal::{Action, Difference, Journal, Kind, Version};
use toolcrib_model::text::{one_line, printable};

use crate::cli::terminal::style;

const LARGEST_SHOWN: u64 = 8 << 20;

/// After this, the diff is still true but may be longer than it need be.
const SEARCH_TIME: Duration = Duration::from_secs(2);

/// Empty if there are no contents to compare.
pub fn diff(journal: &Journal, difference: &Difference) -> String {
    if difference.action == Action::Moved || !matches!(difference.kind, Kind::File | Kind::Record) {
        return String::new();
    }
    let path = one_line(&difference.path.to_string_lossy()).into_owned();
    let text = |version: &Option<Version>| {
        let Some(version) = version else { return Ok(String::new()) };
        if version.size > LARGEST_SHOWN {
            return Err("is too large to show");
        }
        let bytes = journal.contents(difference, version).ok_or("has contents that were not kept")?;
        match difference.kind {
            Kind::Record => Ok(record_text(&bytes)),
            _ if bytes.contains(&0) => Err("is binary"),
            _ => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        }
    };
    let (before, after) = match text(&difference.before).and_then(|before| Ok((before, text(&difference.after)?))) {
        Ok(both) => both,
        Err(reason) => return format!("{}\n", style(format!("{path} {reason}")).dim()),
    };
    let mut lines = Vec::new();
    for hunk in TextDiff::configure().timeout(SEARCH_TIME).diff_lines(&before, &after).unified_diff().iter_hunks() {
        lines.push(style(hunk.header().to_string()).cyan());
        lines.extend(hunk.iter_changes().map(|line| {
            let shown = style(format!("{}{}", line.tag(), printable(line.value().trim_end_matches(['\r', '\n']))));
            match line.tag() {
                ChangeTag::Delete => shown.red(),
                ChangeTag::Insert => shown.green(),
                ChangeTag::Equal => shown,
            }
        }));
    }
    let heading =
        (!lines.is_empty()).then(|| [style(format!("--- {path}")).bold(), style(format!("+++ {path}")).bold()]);
    heading.into_iter().flatten().chain(lines).map(|line| format!("{line}\n")).collect()
}

/// A record's members, less those that begin with `_`, which are the component's own business.
fn record_text(json: &[u8]) -> String {
    let members: Map<String, Value> = serde_json::from_slice(json).unwrap_or_default();
    let shown = members.iter().filter(|(name, _)| !name.starts_with('_'));
    shown.map(|(name, value)| format!("{name}:\n{}\n", value.as_str().unwrap_or_default())).collect()
}

//! A change and its paths, as text.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use toolcrib_capabilities::journal::{Action, Change, Difference, Kind, Version};
use toolcrib_model::Size;
use toolcrib_model::text::one_line;

use crate::cli::terminal::style;

/// One line for the call, and one for each of its first `limit` paths.
pub fn change(change: &Change, differences: &[Difference], limit: usize) -> String {
    let lines = differences.iter().take(limit).map(|difference| {
        let verb = match difference.action {
            Action::Created => style("created").green(),
            Action::Modified => style("modified").yellow(),
            Action::Appended => style("appended").yellow(),
            Action::Deleted => style("deleted").red(),
            Action::Moved => style("moved").cyan(),
        };
        let from = difference.from.iter().map(|from| format!("{} to ", one_line(&from.to_string_lossy())));
        format!("{verb:<8} {}{}", from.collect::<String>(), detail(difference, &difference.before, &difference.after))
    });
    block(change, lines, differences.len())
}

/// The same, in terms of what undoing it does.
pub fn undoing(change: &Change, differences: &[Difference], limit: usize) -> String {
    let lines = differences.iter().rev().take(limit).map(|difference| {
        let verb = match difference.action {
            Action::Created => style("remove").red(),
            Action::Modified | Action::Appended => style("revert").yellow(),
            Action::Deleted => style("restore").green(),
            Action::Moved => style("move").cyan(),
        };
        let back = difference.from.iter().map(|from| format!(", back to {}", one_line(&from.to_string_lossy())));
        format!("{verb:<8} {}{}", detail(difference, &difference.after, &difference.before), back.collect::<String>())
    });
    block(change, lines, differences.len())
}

fn block(change: &Change, lines: impl ExactSizeIterator<Item = String>, count: usize) -> String {
    let time = TimeZone::system().to_datetime(Timestamp::try_from(change.time).unwrap_or_default()).strftime("%F %T");
    let reverted = change.undoes.iter().map(ToString::to_string).collect::<Vec<_>>();
    let notes = [
        (!reverted.is_empty()).then(|| format!("of {}", toolcrib_model::text::shorten(&reverted.join(", "), 60))),
        change.token.as_ref().map(|token| format!("token {}", one_line(token))),
        change.running.then(|| "still running".into()),
        change.interrupted.then(|| "interrupted when its server died".into()),
        change.undone_by.map(|undo| format!("undone by {undo}")),
    ];
    let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let heading = format!(
        "{}  {}  {} {}",
        style(change.id).bold(),
        style(time).dim(),
        one_line(&change.tool),
        style(notes).dim()
    );
    let more = (count > lines.len())
        .then(|| format!("and {} more; `toolcrib changes {}` shows all", count - lines.len(), change.id));
    lines.chain(more).fold(heading.trim_end().to_owned(), |block, line| block + "\n    " + &line)
}

/// Its path, and its sizes from one version to the other.
fn detail(difference: &Difference, from: &Option<Version>, to: &Option<Version>) -> String {
    let mut sizes: Vec<_> = [from, to].into_iter().flatten().map(|version| bytes(version.size)).collect();
    sizes.dedup();
    let (slash, about) = match difference.kind {
        Kind::Folder => ("/", String::new()),
        Kind::Link => ("", " (a link)".to_owned()),
        Kind::File if !sizes.is_empty() => ("", format!(" ({})", sizes.join(" to "))),
        Kind::File | Kind::Record => ("", String::new()),
    };
    let warning = if difference.can_be_undone { "" } else { ", which cannot be undone" };
    format!("{}{slash}{}{}", one_line(&difference.path.to_string_lossy()), style(about).dim(), style(warning).red())
}

fn bytes(size: u64) -> String {
    if size < 1000 { format!("{size} B") } else { Size(size).to_string() }
}

//! Shows a component to the operator. All of its own words pass through a table cell or `one_line`.

use std::sync::Arc;

use anyhow::{Context, Result};
use toolcrib_model::{Description, Home, text};
use toolcrib_runtime::{Code, Loader};
use toolcrib_trust::assess::{Assessment, State};
use toolcrib_trust::difference::{Line, Mark};
use toolcrib_trust::source::{Fetched, Fetching, Source};
use toolcrib_trust::{Installed, Profile};

use super::terminal::{self, Cell, Progress, Style, Table, style};

/// Fetches a component, showing how far a download has come.
pub async fn fetch(source: &Source, with: &Fetching<'_>) -> Result<Fetched> {
    let name = source.name();
    if source.is_package() {
        let _progress = Progress::spinner("Compiling", "the JavaScript engine");
        with.loader.prepare_engine().await?;
    }
    let (mut progress, mut counted) = (Progress::spinner("Fetching", &name), 0);
    let mut meter = |received, total| {
        if counted == 0 {
            progress = Progress::bytes("Downloading", &name, total);
        }
        progress.advance(received - counted);
        counted = received;
    };
    source.fetch(with, &mut meter).await
}

/// Compiles and describes what was fetched, so that no server has to.
pub async fn fetched_profile(home: &Home, loader: &Arc<Loader>, name: &str, fetched: &Fetched) -> Result<Profile> {
    let ((code, _file), _progress) = (fetched.as_code(home)?, Progress::spinner("Compiling", name));
    let mut profile = Profile::describe(loader, &code).await.with_context(|| fetched.origin.clone())?;
    // The description may have been in the cache without the code.
    loader.program(&code).await.with_context(|| fetched.origin.clone())?;
    (profile.source, profile.policy) = (Some(fetched.origin.clone()), fetched.policy.clone());
    Ok(profile)
}

/// A drop-in's profile, with a spinner while it is compiled.
pub async fn profile(home: &Home, loader: &Arc<Loader>, name: &str, code: &Arc<Code>) -> Result<Profile> {
    let _progress = Progress::spinner("Compiling", name);
    Installed::profile(home, loader, name, code).await
}

/// Shows what a decision rests on: beside the question if there is to be one, and otherwise on stdout.
pub fn show(text: &str) {
    if terminal::is_interactive() {
        terminal::remark(text);
    } else {
        // The work goes on if the reader has had enough.
        let _ = terminal::print(text);
    }
}

/// A titled table, or nothing if it has no rows.
pub fn section<C: Into<Cell>>(title: &str, rows: impl IntoIterator<Item = impl IntoIterator<Item = C>>) -> String {
    let mut table = Table::default().indented(2);
    match rows.into_iter().map(|row| table.row(row)).count() {
        0 => String::new(),
        _ => format!("\n{}\n{table}\n", style(text::one_line(title)).bold()),
    }
}

/// Its name, what it says that it is, and where it came from.
pub fn heading(name: &str, description: &Description, facts: &[(&str, String)]) -> String {
    let mut table = Table::default().indented(2);
    let about = [("about", flowing(&description.description))];
    for (label, fact) in about.iter().chain(facts).filter(|(_, fact)| !fact.is_empty()) {
        table.row([Cell::styled(label, Style::new().dim()), fact.into()]);
    }
    format!("{}\n{table}\n", style(text::one_line(name)).bold())
}

pub fn provenance(profile: &Profile) -> Vec<(&'static str, String)> {
    vec![
        ("source", profile.source.clone().unwrap_or_default()),
        ("sha256", profile.sha256.to_string()),
        ("policy", profile.policy.as_ref().map(|policy| policy.name.clone()).unwrap_or_default()),
    ]
}

/// What it offers. Descriptions are shown whole, since a model will read them whole.
pub fn contents(prefix: &str, description: &Description) -> String {
    let row = |name: String, about: &Option<String>, title: &Option<String>| {
        [
            Cell::styled(name, Style::new().cyan()),
            flowing(about.as_deref().or(title.as_deref()).unwrap_or_default()).into(),
        ]
    };
    let (offers, schemes) = (&description.offers, description.offers.schemes(prefix.strip_suffix("__")));
    let tools =
        description.tools.iter().map(|tool| row(format!("{prefix}{}", tool.name), &tool.description, &tool.title));
    let resources = offers
        .declared()
        .filter_map(|resource| Some(row(schemes.outward(&resource.uri)?, &resource.description, &resource.title)));
    let prompts =
        offers.prompts.iter().map(|prompt| row(format!("{prefix}{}", prompt.name), &prompt.description, &prompt.title));
    let settings = description.grants.settings.iter();
    let settings = settings.map(|(name, setting)| [name.clone(), flowing(&setting.description)]);
    let skipped = description.skipped.iter().map(|export| [export.name.clone(), flowing(&export.reason)]);
    [
        section("Tools", tools),
        section("Resources", resources),
        section("Prompts", prompts),
        section("Exports that are not served", skipped),
        section("Settings, given with `grant --env`", settings),
    ]
    .concat()
}

/// The entries of its policy file that cannot become grants.
pub fn left_out(profile: &Profile) -> String {
    let policy = profile.policy.as_ref().and_then(|policy| policy.translate().ok()).unwrap_or_default();
    section("Left out of its policy", policy.left_out.iter().map(|entry| [entry]))
}

pub fn asks(title: &str, asks: &[Assessment]) -> String {
    let rows = asks.iter().map(|Assessment { permission, state, note }| {
        let (word, colour) = match state {
            State::Granted => ("granted", Style::new().green()),
            State::Open => ("not granted", Style::new()),
            State::Borrowed => ("not granted", Style::new().yellow()),
            State::Refused => ("refused", Style::new().red()),
        };
        let text = match state {
            State::Borrowed => format!("{permission} (WARNING: {note})"),
            _ if note.is_empty() => permission.to_string(),
            _ => format!("{permission} ({note})"),
        };
        [Cell::styled(word, colour.clone().dim()), Cell::styled(text, colour)]
    });
    section(title, rows)
}

pub fn difference(title: &str, lines: &[Line]) -> String {
    let mut shown = format!("\n{}\n", style(title).bold());
    if lines.is_empty() {
        shown.push_str("  None in its tools, descriptions or requested grants.\n");
    }
    for Line { depth, mark, text } in lines {
        let (sign, colour) = match mark {
            Mark::Added => ("+", Style::new().green()),
            Mark::Removed => ("-", Style::new().red()),
            Mark::Changed => ("~", Style::new().yellow()),
            Mark::Same => (" ", Style::new().dim()),
        };
        let mut line = Table::default().indented(2 + 2 * depth);
        line.row([Cell::styled(sign, colour.clone()), Cell::styled(text, colour)]);
        shown += &format!("{line}\n");
    }
    shown
}

/// Prose as one paragraph.
pub fn flowing(prose: &str) -> String {
    prose.split_whitespace().collect::<Vec<_>>().join(" ")
}

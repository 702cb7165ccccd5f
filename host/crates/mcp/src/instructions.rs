//! The server's `instructions`. Some clients show a model nothing else until it searches for a tool.

use toolcrib_model::text;
use toolcrib_runtime::Snapshot;

/// Claude Code cuts instructions at 2,048 characters.
const LONGEST: usize = 2000;
/// Codex shows its model the first line alone, until the model searches for a tool.
const LONGEST_FIRST_LINE: usize = 250;
const LONGEST_WORKSPACE: usize = 400;
/// A stranger's description is the one part that is not ours, and it goes into the system prompt.
const LONGEST_DESCRIPTION: usize = 80;
/// How many tools of each component are named. The first count whose text fits is used.
const TOOLS_NAMED: [usize; 5] = [usize::MAX, 8, 4, 2, 0];

/// Written once for each snapshot, because rmcp asks for them with every request that has no session.
pub fn of(served: &Snapshot) -> &str {
    served.instructions.get_or_init(|| write(served))
}

fn write(served: &Snapshot) -> String {
    let folders: Vec<_> = served.workspace.iter().map(|folder| folder.display().to_string()).collect();
    let offering = served.components.keys().filter(|name| served.tools.values().any(|it| *it.component.name == **name));
    let names: Vec<_> = offering.chain(&served.pending).map(String::as_str).collect();
    let opening = format!(
        "{}\nEach tool runs in a sandbox and reaches only what the operator granted it. \
         Only the operator can change that, so report a denial rather than retry it. \
         Workspace, where relative paths start at the first folder: {}\n\nOn offer:",
        text::shorten(&format!("Tools for: {}.", names.join(", ")), LONGEST_FIRST_LINE),
        text::shorten(&folders.join(", "), LONGEST_WORKSPACE)
    );
    let mut texts = TOOLS_NAMED.iter().map(|named| opening.clone() + &offers(served, *named));
    let fitting = texts.find(|text| text.chars().count() <= LONGEST);
    fitting.unwrap_or_else(|| text::shorten(&format!("{opening} tools for {}", names.join(", ")), LONGEST).into_owned())
}

fn offers(served: &Snapshot, named: usize) -> String {
    let lines = served.components.values().filter_map(|component| {
        let own = served.tools.values().filter(|tool| tool.component.name == component.name);
        let mut tools: Vec<_> = own.map(|tool| tool.name.clone()).collect();
        match tools.len() {
            0 => return None,
            count if count > named => _ = tools.splice(named.., [text::counted((count - named) as u64, "other tool")]),
            _ => {}
        }
        let about = text::shorten(component.description.description.trim_end_matches('.'), LONGEST_DESCRIPTION);
        let about = if about.is_empty() { about } else { format!(" ({})", text::one_line(&about)).into() };
        Some(format!("\n- {}{about}: {}", component.name, tools.join(", ")))
    });
    lines.chain(served.pending.iter().map(|name| format!("\n- {name}: still loading"))).collect()
}

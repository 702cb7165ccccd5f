//! How two versions of a component differ, in everything that a model reads or an operator grants.

use serde_json::{Map, Value};
use similar::{ChangeTag, TextDiff};

use super::Profile;

/// Unchanged lines shown around a changed one, so that it can be placed in a schema.
const CONTEXT: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Added,
    Removed,
    Changed,
    Same,
}

pub struct Line {
    pub depth: usize,
    pub mark: Mark,
    pub text: String,
}

/// Tools, then the rest of the description, then the grants asked for. With no `old`, everything is new.
pub fn between(old: Option<&Profile>, new: &Profile) -> Vec<Line> {
    let mut lines = Lines::default();
    let ((old_tools, old_rest), (new_tools, new_rest)) = (old.map(parts).unwrap_or_default(), parts(new));
    for name in keys(&old_tools, &new_tools) {
        let [old, new] = [&old_tools, &new_tools].map(|tools| tools.get(name).and_then(Value::as_object));
        match (old, new) {
            _ if old == new => {}
            (_, None) => lines.push(0, Mark::Removed, format!("tool {name}")),
            (_, Some(new)) => {
                lines.push(0, if old.is_some() { Mark::Changed } else { Mark::Added }, format!("tool {name}"));
                lines.fields(1, old.unwrap_or(&Map::new()), new);
            }
        }
    }
    lines.fields(0, &old_rest, &new_rest);

    let (old_asks, new_asks) = (old.map(Profile::asks).unwrap_or_default(), new.asks());
    for (mark, these, those) in [(Mark::Removed, &old_asks, &new_asks), (Mark::Added, &new_asks, &old_asks)] {
        for permission in these.iter().filter(|permission| !those.contains(permission)) {
            lines.push(0, mark, format!("asks for {permission}"));
        }
    }
    lines.0
}

/// The tools by name, and whatever else the description holds. Going by JSON leaves no field out.
fn parts(profile: &Profile) -> (Map<String, Value>, Map<String, Value>) {
    let Ok(Value::Object(mut rest)) = serde_json::to_value(&profile.description) else { return Default::default() };
    let mut tools = Map::new();
    for mut tool in rest.shift_remove("tools").into_iter().flat_map(|tools| tools.as_array().cloned()).flatten() {
        if let Some(Value::String(name)) = tool.as_object_mut().and_then(|tool| tool.shift_remove("name")) {
            tools.insert(name, tool);
        }
    }
    rest.shift_remove("format");
    if let Some(mut grants) = rest.shift_remove("grants") {
        rest.insert("settings".into(), grants["settings"].take());
    }
    (tools, rest)
}

fn keys<'a>(old: &'a Map<String, Value>, new: &'a Map<String, Value>) -> impl Iterator<Item = &'a String> {
    new.keys().chain(old.keys().filter(|key| !new.contains_key(*key)))
}

#[derive(Default)]
struct Lines(Vec<Line>);

impl Lines {
    fn push(&mut self, depth: usize, mark: Mark, text: String) {
        self.0.push(Line { depth, mark, text });
    }

    fn fields(&mut self, depth: usize, old: &Map<String, Value>, new: &Map<String, Value>) {
        for key in keys(old, new) {
            let (old, new) = (as_text(old.get(key)), as_text(new.get(key)));
            if old == new {
                continue;
            }
            self.push(depth, if old.is_empty() { Mark::Added } else { Mark::Changed }, key.clone());
            let diff = TextDiff::from_lines(old.as_str(), new.as_str());
            for change in diff.grouped_ops(CONTEXT).iter().flatten().flat_map(|step| diff.iter_changes(step)) {
                let mark = match change.tag() {
                    ChangeTag::Equal => Mark::Same,
                    ChangeTag::Delete => Mark::Removed,
                    ChangeTag::Insert => Mark::Added,
                };
                self.push(depth + 1, mark, change.value().trim_end_matches('\n').to_owned());
            }
        }
    }
}

/// Absent and empty are alike, so that a field which a later release adds is not a change.
fn as_text(value: Option<&Value>) -> String {
    match value {
        None | Some(Value::Null | Value::Bool(false)) => String::new(),
        Some(Value::Array(items)) if items.is_empty() => String::new(),
        Some(Value::Object(fields)) if fields.is_empty() => String::new(),
        Some(Value::String(text)) if text.is_empty() => String::new(),
        Some(Value::String(text)) => format!("{text}\n"),
        Some(other) => format!("{other:#}\n"),
    }
}

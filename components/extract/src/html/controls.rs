//! What elements with no text of their own show: icons, and the controls of forms.

use super::content::plain_text;
use super::tree::{Node, NodeExt};
use crate::bounds;

const TICK_NAMES: &[&str] = &["check", "checkmark", "tick"];
const CROSS_NAMES: &[&str] = &["cross", "times", "xmark"];

/// The label of a drawing, or of an empty element that a style fills with an icon.
pub fn icon_label(node: Node) -> Option<String> {
    let is_empty = || node.children().all(|child| child.text().is_some_and(|text| text.chars().all(is_blank)));
    let is_icon = matches!(node.tag(), "svg" | "canvas")
        || ((matches!(node.tag(), "i" | "span" | "td") || node.attribute("role") == Some("img")) && is_empty());
    if !is_icon {
        return None;
    }
    let tooltip = || node.children().find(|child| child.tag() == "title").map(plain_text);
    bounds::title(&node.attribute("aria-label").or(node.attribute("title")).map(String::from).or_else(tooltip)?)
}

/// Icon fonts keep their signs in the private use area.
fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\u{E000}'..='\u{F8FF}')
}

/// What a table's cell shows when it has no text: an icon with no label, or one that screen readers are to skip.
pub fn cell_icon(cell: Node) -> Option<String> {
    let inner = || cell.descendants().take(20).filter(|node| !node.tag().is_empty());
    let by_name = |node: Node| match node.tag() {
        _ if node.is_named(TICK_NAMES) => Some("✓".into()),
        _ if node.is_named(CROSS_NAMES) => Some("✗".into()),
        _ if node.attribute("aria-hidden").is_some() => bounds::title(&plain_text(node).replace(is_blank, " ")),
        _ => None,
    };
    let has_picture =
        || inner().any(|node| matches!(node.tag(), "svg" | "img" | "i") && node.attribute("alt") != Some(""));
    inner()
        .find_map(icon_label)
        .or_else(|| inner().find_map(by_name))
        .or_else(|| has_picture().then(|| "[icon]".into()))
}

/// The state of a box, or the value of a field or a list.
pub fn value(node: Node) -> Option<String> {
    if node.tag() == "select" {
        let chosen = node.descendants().filter(|option| option.attribute("selected").is_some());
        return bounds::title(&chosen.map(plain_text).collect::<Vec<_>>().join(", "));
    }
    match &*node.attribute("type").unwrap_or_default().to_ascii_lowercase() {
        // Menus and tabs are opened with boxes that are never seen.
        "checkbox" | "radio" if node.is_named(&["toggle", "menu", "nav", "tab", "dropdown"]) => None,
        "checkbox" | "radio" => Some(if node.attribute("checked").is_some() { "[x]" } else { "[ ]" }.into()),
        "hidden" | "password" | "submit" | "button" | "reset" | "image" | "search" => None,
        _ => bounds::title(node.attribute("value")?),
    }
}

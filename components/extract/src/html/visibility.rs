//! Works out how each element looks, and whether a visitor can see it or unfold it.

use std::collections::HashSet;

use super::css::{Look, Stylesheet};
use super::tree::{Node, NodeExt};
use crate::markdown::Script;
use crate::symbols::SymbolFont;

/// Attributes by which a button or a link names the element that it opens.
const OPENERS: [&str; 5] = ["aria-controls", "popovertarget", "data-target", "data-bs-target", "href"];
const FOLDING_NAMES: &[&str] =
    &["accordion", "answer", "collapse", "collapsible", "faq", "spoiler", "tab", "tabcontent"];
const ICON_NAMES: &[&str] = &["icon", "icons", "symbols"];

/// Records each element's [`Look`]. Of `sheets`, the later outrank the earlier.
pub fn apply(root: Node, sheets: &[&Stylesheet]) {
    let openers = root
        .descendants()
        .flat_map(|node| OPENERS.into_iter().filter_map(move |key| Some((key, node.attribute(key)?))));
    let targets = openers.filter(|(key, value)| *key != "href" || value.starts_with('#')).map(|(_, value)| value);
    let opened: HashSet<_> = targets.flat_map(str::split_whitespace).map(|id| id.trim_start_matches('#')).collect();
    let has_scripts = root.descendants().any(|node| node.tag() == "script");
    for node in root.descendants().filter(|node| !node.tag().is_empty()) {
        let (id, classes) = (node.attribute("id"), node.attribute("class").unwrap_or_default());
        let mut ruled = sheets.iter().fold(Look::default(), |look, sheet| sheet.look(node.tag(), id, classes).or(look));
        // A script may take a class away at once, and whole articles are hidden until it has.
        if has_scripts && !matches!(node.tag(), "span" | "a" | "p" | "li" | "td" | "tr") {
            ruled.is_hidden = None;
        }
        let mut look = node.attribute("style").map(Look::parse).unwrap_or_default().or(ruled);
        look.font = look.font.or_else(|| SymbolFont::named(node.attribute("face")?));
        look.font = look.font.or_else(|| node.parent()?.look().font.filter(|_| node.attribute("style").is_none()));
        look.script = match node.tag() {
            "sup" => Some(Script::Raised),
            "sub" => Some(Script::Lowered),
            "span" | "a" | "small" | "font" | "i" | "em" | "b" => look.script,
            _ => None,
        };
        let is_hidden = look.is_hidden == Some(true) || is_marked_hidden(node);
        look.is_hidden = Some(is_hidden && !id.is_some_and(|id| opened.contains(id)) && !unfolds(node));
        node.set_look(look);
    }
}

fn is_marked_hidden(node: Node) -> bool {
    node.attribute("hidden").is_some_and(|value| value != "until-found")
        || (node.attribute("aria-hidden") == Some("true") && !is_seen_though_unspoken(node))
        || (node.tag() == "dialog" && node.attribute("open").is_none())
}

/// What screen readers skip is mostly decoration or a second copy. A sign such as ✓ or ★ is neither.
fn is_seen_though_unspoken(node: Node) -> bool {
    let text = node.first_child().and_then(|child| child.text()).filter(|_| node.children().nth(1).is_none());
    let is_sign = |sign: char| matches!(sign, '\u{2600}'..='\u{27BF}' | '×');
    // Wikipedia's formulas are pictures, with the formula as their text.
    node.tag() == "img" || text.is_some_and(|text| text.trim().chars().all(is_sign) && !node.is_named(ICON_NAMES))
}

fn unfolds(node: Node) -> bool {
    // Pages hide their whole body until a script has run, and tabs until they are chosen.
    if matches!(node.tag(), "html" | "body") || node.attribute("role") == Some("tabpanel") {
        return true;
    }
    let before = node.prev_siblings().take(3).find(|sibling| !sibling.tag().is_empty());
    let is_toggle = |it: Node| it.attribute("aria-expanded").is_some() || matches!(it.tag(), "button" | "dt");
    let is_block = matches!(node.tag(), "div" | "section" | "p" | "dd" | "ul" | "ol" | "table");
    is_block
        && (node.is_named(FOLDING_NAMES)
            || before.is_some_and(|it| is_toggle(it) || it.children().take(3).any(is_toggle)))
}

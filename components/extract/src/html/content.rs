//! Tells a page's text from its machinery, its hidden parts and its navigation.
//!
//! It goes by what the markup says, and scores nothing, because what it drops is gone.

use ego_tree::iter::Edge;

use super::tree::{Node, NodeExt};

/// A `noscript` or a cookie notice with more text than this is content, whatever it is called.
const NOTICE_BYTES: usize = 600;

const NAVIGATION_NAMES: &[&str] = &[
    "nav",
    "navbar",
    "navbox",
    "navigation",
    "sidebar",
    "footer",
    "menu",
    "menubar",
    "breadcrumb",
    "breadcrumbs",
    "pagination",
    "skip",
    "editsection",
];
const NOTICE_NAMES: &[&str] = &["cookie-banner", "cookie-consent", "cookie-notice", "cookiebanner", "consent-banner"];

#[derive(Clone, Copy, PartialEq)]
pub enum Filter {
    /// What a visitor can read, without navigation.
    Content,
    /// What a visitor can read.
    Visible,
    /// All text but code and styles.
    AnyText,
}

impl Filter {
    pub fn drops(self, node: Node) -> bool {
        is_machinery(node)
            || (self != Self::AnyText && is_hidden(node))
            || (self == Self::Content && is_navigation(node))
    }
}

/// How much text the page hides, and how much is in its navigation.
pub fn left_out(root: Node) -> (usize, usize) {
    let size = |filter: Filter| text_size(walk(root, |node| filter.drops(node) || is_drawn(node)));
    let visible = size(Filter::Visible);
    (size(Filter::AnyText) - visible, visible - size(Filter::Content))
}

/// The text below `root`, with its white space and line breaks.
pub fn plain_text(root: Node) -> String {
    gather(root, |_, words, text| text.push_str(words))
}

/// Like [`plain_text`], with raised and lowered text marked.
pub fn marked_text(root: Node) -> String {
    gather(root, |node, words, text| match node.parent().and_then(|parent| Some((parent, parent.look().script?))) {
        Some((parent, script)) if !words.trim().is_empty() => {
            text.push_str(&script.mark(words, parent.next_sibling().and_then(|next| next.text()?.chars().next())));
        }
        _ => text.push_str(words),
    })
}

/// `add` is given each node with its words, and adds them to the text.
fn gather(root: Node, add: impl Fn(Node, &str, &mut String)) -> String {
    let mut text = String::new();
    for node in walk(root, |node| {
        node != root && (is_machinery(node) || is_hidden(node) || is_drawn(node) || node.tag() == "button")
    }) {
        match node.tag() {
            "br" => text.push('\n'),
            "div" | "p" | "li" | "tr" if !text.is_empty() && !text.ends_with('\n') => text.push('\n'),
            _ => add(node, node.text().unwrap_or_default(), &mut text),
        }
    }
    text
}

/// The nodes from `root` down, in order, without the subtrees that `prune` names. It does not recurse.
pub fn walk<'a>(root: Node<'a>, prune: impl Fn(Node<'a>) -> bool) -> impl Iterator<Item = Node<'a>> {
    let mut pruned = None;
    root.traverse().filter_map(move |edge| {
        match edge {
            Edge::Open(node) if pruned.is_none() && prune(node) => pruned = Some(node),
            Edge::Open(node) if pruned.is_none() => return Some(node),
            Edge::Close(node) if pruned == Some(node) => pruned = None,
            _ => {}
        }
        None
    })
}

fn text_size<'a>(nodes: impl Iterator<Item = Node<'a>>) -> usize {
    nodes.filter_map(|node| node.text()).map(|text| text.trim().len()).sum()
}

fn is_machinery(node: Node) -> bool {
    match node.tag() {
        "template" => node.attribute("shadowrootmode").is_none(),
        "script" | "style" | "title" | "iframe" | "noembed" | "noframes" | "audio" | "video" | "datalist" | "rp" => {
            true
        }
        tag => tag.starts_with("annotation"),
    }
}

/// Elements whose text is not shown as it stands.
fn is_drawn(node: Node) -> bool {
    matches!(node.tag(), "svg" | "canvas" | "select")
}

pub fn is_hidden(node: Node) -> bool {
    node.look().is_hidden == Some(true)
}

fn is_navigation(node: Node) -> bool {
    match (node.tag(), node.attribute("role").unwrap_or_default()) {
        ("" | "html" | "body" | "main" | "article", _) => false,
        // An unclosed `nav` takes in the rest of the page.
        ("nav", _) | (_, "navigation" | "search" | "menu" | "menubar" | "toolbar") => !holds_content(node),
        ("button", _) => !is_label(node),
        ("noscript", _) => text_size(walk(node, is_machinery)) < NOTICE_BYTES,
        _ => is_named_navigation(node),
    }
}

/// Whether a button's words are content, as the questions of a folding list and the names of tabs are.
fn is_label(button: Node) -> bool {
    let is_heading = |outer: Node| matches!(outer.tag(), "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "dt" | "th" | "td");
    let text = || walk(button, is_machinery).filter_map(|node| node.text());
    button.parent().is_some_and(is_heading)
        || ["aria-expanded", "aria-controls", "data-target", "data-bs-target"]
            .iter()
            .any(|key| button.attribute(key).is_some())
        || button.attribute("role") == Some("tab")
        || button.is_named(&["accordion", "collapsible", "faq", "question"])
        || text().any(|text| text.contains(['?', '？']))
        || text().flat_map(str::split_whitespace).nth(3).is_some()
}

pub fn holds_content(node: Node) -> bool {
    node.descendants().any(|inner| inner.tag() == "main")
        || (node.next_siblings().all(|next| next.tag().is_empty())
            && node.children().any(|child| matches!(child.tag(), "article" | "h1")))
}

/// A class name alone proves little: a restaurant's `menu` is content, and has few links.
fn is_named_navigation(node: Node) -> bool {
    let names = || ["class", "id"].into_iter().filter_map(|key| node.attribute(key)).flat_map(str::split_whitespace);
    let listed = |list: &[&str], name: &str| list.iter().any(|known| known.eq_ignore_ascii_case(name));
    if names().any(|name| listed(NOTICE_NAMES, name)) {
        return text_size(walk(node, is_machinery)) < NOTICE_BYTES;
    }
    if !node.is_named(NAVIGATION_NAMES) {
        return false;
    }
    let unlinked = text_size(walk(node, |inner| is_machinery(inner) || inner.tag() == "a"));
    unlinked * 2 < text_size(walk(node, is_machinery))
        && !node.descendants().any(|inner| matches!(inner.tag(), "h1" | "main" | "article"))
}

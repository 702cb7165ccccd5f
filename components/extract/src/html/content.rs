//! Tells a page's content from what surrounds it.
//!
//! It goes by what the markup says, and scores nothing: scoring finds articles well, but loses
//! reference pages, indexes and tables, and the reader cannot tell that something is gone.

use ego_tree::iter::Edge;

use super::tree::{Node, NodeExt};

/// A `noscript` or a cookie notice with more text than this is content, whatever it is called.
const NOTICE_BYTES: usize = 600;

const NAVIGATION_NAMES: &[&str] = &[
    "nav",
    "navbar",
    "navbox",
    "navigation",
    "menu",
    "menubar",
    "sidebar",
    "breadcrumb",
    "breadcrumbs",
    "footer",
    "pagination",
    "skip",
    "editsection",
];
const NOTICE_NAMES: &[&str] = &["cookie-banner", "cookie-consent", "cookie-notice", "cookiebanner", "consent-banner"];

#[derive(Clone, Copy, PartialEq)]
pub enum Filter {
    /// What a reader came for.
    Content,
    /// All text but code and styles.
    AnyText,
}

impl Filter {
    pub fn drops(self, node: Node) -> bool {
        is_machinery(node) || (self == Self::Content && (is_hidden(node) || is_furniture(node)))
    }
}

/// The parts to render: the page's main landmark and its headline, or else the whole page.
pub fn parts(root: Node) -> Vec<Node> {
    let is_main = |node: &Node| node.tag() == "main" || node.attribute("role") == Some("main");
    let content = || walk(root, |node| Filter::Content.drops(node));
    let size = |node| text_size(walk(node, |node| Filter::Content.drops(node)));
    // Some pages mark a mere banner as their main part.
    let Some(main) = content().find(is_main).filter(|main| size(*main) * 2 >= size(root)) else { return vec![root] };
    let has_headline = main.descendants().any(|node| node.tag() == "h1");
    let headline = content().take_while(|node| *node != main).filter(|node| node.tag() == "h1").last();
    headline.filter(|_| !has_headline).into_iter().chain([main]).collect()
}

/// The text below `root`, with its white space and line breaks.
pub fn plain_text(root: Node) -> String {
    let mut text = String::new();
    for node in walk(root, |node| node != root && (is_machinery(node) || is_hidden(node) || node.tag() == "button")) {
        match node.tag() {
            "br" => text.push('\n'),
            "div" | "p" | "li" | "tr" if !text.is_empty() && !text.ends_with('\n') => text.push('\n'),
            _ => text.push_str(node.text().unwrap_or_default()),
        }
    }
    text
}

/// The nodes from `root` down, in order, without the subtrees that `prune` names. It does not recurse.
fn walk<'a>(root: Node<'a>, prune: impl Fn(Node<'a>) -> bool) -> impl Iterator<Item = Node<'a>> {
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
    matches!(
        node.tag(),
        "script"
            | "style"
            | "template"
            | "title"
            | "svg"
            | "canvas"
            | "iframe"
            | "noembed"
            | "noframes"
            | "audio"
            | "video"
            | "select"
            | "datalist"
            | "annotation"
            | "annotation-xml"
            | "rp"
    )
}

fn is_hidden(node: Node) -> bool {
    let hides = |declaration: &str| {
        declaration.split_once(':').is_some_and(|(property, value)| {
            let value = value.split('!').next().unwrap_or_default().trim();
            let is = |name, wanted| property.trim().eq_ignore_ascii_case(name) && value.eq_ignore_ascii_case(wanted);
            is("display", "none") || is("visibility", "hidden")
        })
    };
    // Pages hide their whole body until a script has run, and tabs until they are chosen.
    if matches!(node.tag(), "" | "html" | "body") || node.attribute("role") == Some("tabpanel") {
        return false;
    }
    node.attribute("hidden").is_some_and(|value| value != "until-found")
        || node.attribute("style").is_some_and(|style| style.split(';').any(hides))
        // Wikipedia's formulas are pictures hidden from screen readers, with the formula as their text.
        || (node.attribute("aria-hidden") == Some("true") && node.tag() != "img")
        || (node.tag() == "dialog" && node.attribute("open").is_none())
}

fn is_furniture(node: Node) -> bool {
    let within = |tags: &[&str]| {
        node.ancestors().any(|outer| tags.contains(&outer.tag()) || outer.attribute("role") == Some("main"))
    };
    let is_page_level = || !within(&["article", "main", "section", "blockquote", "figure"]);
    let has_headline = || node.descendants().any(|inner| inner.tag() == "h1");
    match (node.tag(), node.attribute("role").unwrap_or_default()) {
        ("" | "html" | "body" | "main" | "article", _) => false,
        // An unclosed `nav` or `header` takes in the rest of the page.
        ("nav", _) | (_, "navigation" | "search" | "menu" | "menubar" | "toolbar") => !holds_content(node),
        ("header", _) | (_, "banner") => is_page_level() && !has_headline() && !holds_content(node),
        (_, "note" | "doc-footnote") => false,
        ("footer" | "aside", _) | (_, "contentinfo" | "complementary") => is_page_level() && !holds_content(node),
        // The questions of a folding list are buttons.
        ("button", _) => {
            !node.parent().is_some_and(|outer| matches!(outer.tag(), "h2" | "h3" | "h4" | "h5" | "h6" | "dt"))
        }
        ("noscript", _) => text_size(walk(node, is_machinery)) < NOTICE_BYTES,
        _ => is_named_furniture(node),
    }
}

fn holds_content(node: Node) -> bool {
    node.descendants().any(|inner| inner.tag() == "main")
        || (node.next_siblings().all(|next| next.tag().is_empty())
            && node.children().any(|child| matches!(child.tag(), "article" | "h1")))
}

/// A class name alone proves little: a restaurant's `menu` is content, and has few links.
fn is_named_furniture(node: Node) -> bool {
    let names = || ["class", "id"].into_iter().filter_map(|key| node.attribute(key)).flat_map(str::split_whitespace);
    let listed = |list: &[&str], name: &str| list.iter().any(|known| known.eq_ignore_ascii_case(name));
    if names().any(|name| listed(NOTICE_NAMES, name)) {
        return text_size(walk(node, is_machinery)) < NOTICE_BYTES;
    }
    if !names().flat_map(|name| name.split(['-', '_'])).any(|word| listed(NAVIGATION_NAMES, word)) {
        return false;
    }
    let unlinked = text_size(walk(node, |inner| is_machinery(inner) || inner.tag() == "a"));
    unlinked * 2 < text_size(walk(node, is_machinery))
        && !node.descendants().any(|inner| matches!(inner.tag(), "h1" | "main" | "article"))
}

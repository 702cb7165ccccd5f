//! Finds the part of a page that a reader came for. The rest is only put after it, so a wrong guess loses nothing.

use std::collections::{HashMap, HashSet};

use ego_tree::NodeId;

use super::content::{Filter, walk};
use super::tree::{Node, NodeExt};

/// A block with this much text outside links is prose. Captions, bylines and menu entries are shorter.
const MIN_PROSE_BYTES: usize = 70;
/// With less prose than this there is no article to find.
const MIN_ARTICLE_BYTES: usize = 200;
/// So many links and little else, before the first prose, are a table of contents or a list of languages.
const MIN_LINK_LIST: usize = 8;

/// Words in the class or id of what stands beside an article.
const SIDE_NAMES: &[&str] = &[
    "ad",
    "ads",
    "advert",
    "advertisement",
    "ambox",
    "comments",
    "footer",
    "hatnote",
    "infobox",
    "newsletter",
    "promo",
    "recommended",
    "related",
    "share",
    "sharing",
    "sidebar",
    "social",
    "toc",
];

/// What is below a node.
#[derive(Clone, Copy, Default)]
struct Size {
    text: usize,
    linked: usize,
    links: usize,
    prose: usize,
    /// Text outside links that no block has claimed yet.
    loose: usize,
    has_headline: bool,
}

pub struct Division<'a> {
    /// What comes first, in order.
    pub main: Vec<Node<'a>>,
    /// Elements inside `main` that go with the rest.
    pub deferred: HashSet<NodeId>,
}

struct Sizes(HashMap<NodeId, Size>);

impl Sizes {
    fn of(&self, node: Node) -> Size {
        let text = node.text().map_or(0, |text| text.trim().len());
        self.0.get(&node.id()).copied().unwrap_or(Size { text, loose: text, ..Size::default() })
    }

    fn measure(root: Node) -> Self {
        let mut sizes = Self(HashMap::new());
        let nodes: Vec<_> = walk(root, |node| Filter::Content.drops(node)).filter(Node::has_children).collect();
        for node in nodes.into_iter().rev() {
            let mut size = Size { has_headline: node.tag() == "h1", ..Size::default() };
            for child in node.children() {
                let inner = sizes.of(child);
                (size.text, size.linked, size.links) =
                    (size.text + inner.text, size.linked + inner.linked, size.links + inner.links);
                size.has_headline |= inner.has_headline;
                if !is_beside(child, inner) {
                    (size.prose, size.loose) = (size.prose + inner.prose, size.loose + inner.loose);
                }
            }
            if node.tag() == "a" && node.attribute("href").is_some() {
                size = Size { linked: size.text, links: 1, prose: 0, loose: 0, ..size };
            } else if is_container(node) || matches!(node.tag(), "p" | "li" | "dd" | "pre" | "blockquote" | "figure") {
                size.prose += Some(std::mem::take(&mut size.loose)).filter(|it| *it >= MIN_PROSE_BYTES).unwrap_or(0);
            }
            sizes.0.insert(node.id(), size);
        }
        sizes
    }
}

fn is_container(node: Node) -> bool {
    matches!(node.tag(), "html" | "body" | "div" | "section" | "article" | "main" | "form" | "center" | "td")
}

fn is_landmark(node: Node) -> bool {
    node.tag() == "main" || node.attribute("role") == Some("main")
}

/// Whether the markup says that an element is not the article. One that holds the headline is, whatever its name.
fn is_beside(node: Node, size: Size) -> bool {
    let within =
        |outer: Node| is_landmark(outer) || matches!(outer.tag(), "article" | "section" | "blockquote" | "figure");
    !size.has_headline
        && match (node.tag(), node.attribute("role").unwrap_or_default()) {
            (_, "note" | "doc-footnote") if node.tag() == "aside" => false,
            ("header" | "footer" | "aside", _) | (_, "banner" | "contentinfo" | "complementary") => {
                !node.ancestors().any(within) && !super::content::holds_content(node)
            }
            // A manual's sections are named after their headings, such as "Comments".
            ("section", _) if node.attribute("class").is_none() => false,
            ("div" | "section" | "table" | "ul" | "ol" | "form", _) => {
                let is_layout = node.is_named(&["has", "with", "no", "content", "main", "wrap", "layout"]);
                node.is_named(SIDE_NAMES) && !is_layout
            }
            _ => false,
        }
}

pub fn divide(root: Node) -> Division {
    let sizes = Sizes::measure(root);
    let visible = |from| walk(from, |node| Filter::Content.drops(node));
    // Some pages mark a mere banner as their main part.
    let holds_most = |node: &Node| {
        let (own, all) = (sizes.of(*node), sizes.of(root));
        if all.prose >= MIN_ARTICLE_BYTES { own.prose * 2 >= all.prose } else { own.text * 2 >= all.text }
    };
    let mut article = visible(root).filter(|node| is_landmark(*node)).find(holds_most).unwrap_or(root);
    while let Some(inner) = narrower(article, &sizes) {
        article = inner;
    }

    // The headline, and any summary under it, often stand outside the article's own element.
    let mut main = Vec::new();
    if !sizes.of(article).has_headline {
        let is_summary = |node: Node| node.tag() == "p" && sizes.of(node).prose > 0;
        let before = walk(root, |node| Filter::Content.drops(node) || is_beside(node, sizes.of(node)));
        for node in before.take_while(|node| *node != article && article != root) {
            match node.tag() {
                _ if node.ancestors().any(|outer| [main.first(), main.last()].contains(&Some(&outer))) => {}
                "h1" => main = vec![node],
                _ if !main.is_empty() && is_summary(node) => main.push(node),
                _ => {}
            }
        }
        main.retain(|node| !article.ancestors().any(|outer| outer == *node));
    }
    main.push(article);

    let has_article = sizes.of(article).prose >= MIN_ARTICLE_BYTES;
    let (seen_prose, deferred) = (std::cell::Cell::new(false), std::cell::RefCell::new(HashSet::new()));
    let defers = |node: Node| {
        let size = sizes.of(node);
        let is_link_list = size.links >= MIN_LINK_LIST && size.linked * 4 > size.text * 3 && size.prose == 0;
        let is_preamble = has_article && !seen_prose.get() && is_link_list && !size.has_headline;
        // With no prose beside it, an element that holds most of the text is the content, whatever its name.
        let is_deferred = node != article
            && (is_beside(node, size) || is_preamble)
            && (has_article || size.text * 2 < sizes.of(article).text);
        is_deferred && deferred.borrow_mut().insert(node.id())
    };
    for node in walk(article, |node| Filter::Content.drops(node) || node.tag() == "pre" || defers(node)) {
        seen_prose.set(seen_prose.get() || (node.tag() == "p" && sizes.of(node).prose > 0));
    }
    Division { main, deferred: deferred.into_inner() }
}

/// The child that holds nearly all of an element's prose, unless the others are more of the same text.
fn narrower<'a>(outer: Node<'a>, sizes: &Sizes) -> Option<Node<'a>> {
    let children =
        || outer.children().filter(|child| !is_beside(*child, sizes.of(*child)) && sizes.of(*child).text > 0);
    let inner = children().filter(|child| is_container(*child)).max_by_key(|child| sizes.of(*child).prose)?;
    let prose = sizes.of(inner).prose;
    let continues = |other: Node| match other.tag() {
        _ if other == inner => false,
        "h2" | "h3" | "h4" | "pre" | "table" | "dl" => true,
        "p" | "ul" | "ol" | "blockquote" | "" => sizes.of(other).prose.max(sizes.of(other).loose) >= MIN_PROSE_BYTES,
        "section" => inner.tag() == "section",
        tag => tag == inner.tag() && other.attribute("class") == inner.attribute("class") && sizes.of(other).prose > 0,
    };
    let is_most = prose >= MIN_ARTICLE_BYTES && prose * 10 >= sizes.of(outer).prose * 7;
    // A long table or list is content too, though it is not prose.
    let unlinked = |node| sizes.of(node).text - sizes.of(node).linked;
    let outweighs = children().all(|other| unlinked(other) <= unlinked(inner));
    (is_most && outweighs && !children().any(continues)).then_some(inner)
}

//! Parses HTML as browsers do, into a flat arena of bounded depth and size.

use std::borrow::Cow;
use std::cell::{Cell, Ref, RefCell};
use std::collections::HashMap;

use ego_tree::{NodeId, NodeRef, Tree};
use html5ever::interface::{ElementFlags, NodeOrText, QuirksMode, Tracer, TreeSink};
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::{BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts};
use html5ever::{Attribute, LocalName, QualName, TokenizerResult};

use super::css::Look;
use crate::Error;

/// Tags nested deeper are dropped and their text kept. The parser scans its open elements for most
/// tags, so unbounded nesting takes quadratic time. Real pages stay under a hundred.
pub const MAX_DEPTH: usize = 256;
/// With their attributes, this many fill about half of a guest's memory.
const MAX_NODES: usize = 1_000_000;

/// The attributes that the reader looks at. The rest would only take up memory.
const ATTRIBUTES: &[&str] = &[
    "alt",
    "alttext",
    "aria-controls",
    "aria-expanded",
    "aria-hidden",
    "aria-label",
    "checked",
    "class",
    "colspan",
    "content",
    "data-bs-target",
    "data-target",
    "face",
    "hidden",
    "href",
    "http-equiv",
    "id",
    "linethickness",
    "name",
    "open",
    "popovertarget",
    "property",
    "rel",
    "reversed",
    "role",
    "rowspan",
    "selected",
    "shadowrootmode",
    "src",
    "start",
    "style",
    "title",
    "type",
    "value",
];

pub enum Data {
    Element(QualName, Box<[Attribute]>, Cell<Look>),
    Text(StrTendril),
    /// The comments that React writes around a part of the page that may come late.
    BoundaryStart,
    BoundaryEnd,
    Other,
}

pub type Node<'a> = NodeRef<'a, Data>;

pub trait NodeExt<'a> {
    /// The element's name; empty for other nodes.
    fn tag(&self) -> &'a str;
    fn attribute(&self, name: &str) -> Option<&'a str>;
    fn text(&self) -> Option<&'a str>;
    /// Whether one of `words` is in the element's class or id, as `menu` is in `top-menu`.
    fn is_named(&self, words: &[&str]) -> bool;
    fn look(&self) -> Look;
    fn set_look(&self, look: Look);
}

impl<'a> NodeExt<'a> for Node<'a> {
    fn tag(&self) -> &'a str {
        if let Data::Element(name, ..) = self.value() { &name.local } else { "" }
    }

    fn attribute(&self, name: &str) -> Option<&'a str> {
        let Data::Element(_, attributes, _) = self.value() else { return None };
        attributes.iter().find(|attribute| &*attribute.name.local == name).map(|attribute| &*attribute.value)
    }

    fn text(&self) -> Option<&'a str> {
        if let Data::Text(text) = self.value() { Some(text) } else { None }
    }

    fn is_named(&self, words: &[&str]) -> bool {
        let names = ["class", "id"].into_iter().filter_map(|key| self.attribute(key));
        let mut own = names.flat_map(|name| name.split([' ', '\n', '\t', '-', '_']));
        own.any(|word| words.iter().any(|known| known.eq_ignore_ascii_case(word)))
    }

    fn look(&self) -> Look {
        if let Data::Element(.., look) = self.value() { look.get() } else { Look::default() }
    }

    fn set_look(&self, look: Look) {
        if let Data::Element(.., own) = self.value() {
            own.set(look);
        }
    }
}

pub fn parse(html: &str, is_xhtml: bool) -> Result<Tree<Data>, Error> {
    let arena = Arena { tree: RefCell::new(Tree::new(Data::Other)), nodes: Cell::new(0) };
    let builder = TreeBuilder::new(arena, TreeBuilderOpts { scripting_enabled: false, ..Default::default() });
    let is_xhtml = is_xhtml || html.trim_start().starts_with("<?xml");
    let tokenizer = Tokenizer::new(Bounded { builder, dropped: RefCell::default(), is_xhtml }, Default::default());
    let input = BufferQueue::default();
    input.push_back(html.into());
    while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
    tokenizer.end();

    let arena = tokenizer.sink.builder.sink;
    if arena.nodes.get() > MAX_NODES {
        return Err(Error::TooLarge(format!("the HTML has over {MAX_NODES} elements and pieces of text")));
    }
    Ok(arena.finish())
}

/// Stands between the tokenizer and the tree builder, and enforces the limits.
struct Bounded {
    builder: TreeBuilder<NodeId, Arena>,
    /// Start tags that were dropped, so that their end tags do not close something else.
    dropped: RefCell<HashMap<LocalName, usize>>,
    is_xhtml: bool,
}

impl Bounded {
    fn admits(&self, tag: &Tag) -> bool {
        // These switch the tokenizer to raw text, so nothing nests in them.
        if matches!(&*tag.name, "script" | "style" | "title" | "textarea" | "iframe") {
            // In XHTML `<script/>` is complete; as HTML it would swallow the rest of the page.
            return !(self.is_xhtml && tag.self_closing);
        }
        let mut dropped = self.dropped.borrow_mut();
        if tag.kind == TagKind::EndTag {
            return dropped.get_mut(&tag.name).filter(|open| **open > 0).map(|open| *open -= 1).is_none();
        }
        let depth = Counter::default();
        self.builder.trace_handles(&depth);
        if depth.0.get() < MAX_DEPTH {
            dropped.clear();
            return true;
        }
        *dropped.entry(tag.name.clone()).or_default() += 1;
        false
    }
}

impl TokenSink for Bounded {
    type Handle = NodeId;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<NodeId> {
        match token {
            _ if self.builder.sink.nodes.get() > MAX_NODES => TokenSinkResult::Continue,
            Token::TagToken(tag) if !self.admits(&tag) => {
                self.builder.process_token(Token::CharacterTokens(" ".into()), line)
            }
            // In XHTML `<sup/>` is complete; as HTML it would hold the rest of its paragraph.
            Token::TagToken(tag) if self.is_xhtml && tag.self_closing && !is_void(&tag.name) => {
                let end = Tag { kind: TagKind::EndTag, self_closing: false, attrs: Vec::new(), ..tag.clone() };
                match self.builder.process_token(Token::TagToken(Tag { self_closing: false, ..tag }), line) {
                    TokenSinkResult::Continue => self.builder.process_token(Token::TagToken(end), line),
                    switch => switch,
                }
            }
            token => self.builder.process_token(token, line),
        }
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

/// Elements that have no end tag in HTML.
fn is_void(tag: &str) -> bool {
    matches!(
        tag,
        "area" | "base" | "br" | "col" | "embed" | "hr" | "img" | "input" | "link" | "meta" | "source" | "wbr"
    )
}

#[derive(Default)]
struct Counter(Cell<usize>);

impl Tracer for Counter {
    type Handle = NodeId;

    fn trace_handle(&self, _: &NodeId) {
        self.0.set(self.0.get() + 1);
    }
}

struct Arena {
    tree: RefCell<Tree<Data>>,
    nodes: Cell<usize>,
}

impl Arena {
    fn create(&self, data: Data) -> NodeId {
        self.nodes.set(self.nodes.get() + 1);
        self.tree.borrow_mut().orphan(data).id()
    }

    fn related(&self, id: NodeId, relation: fn(Node) -> Option<Node>) -> Option<NodeId> {
        Some(relation(self.tree.borrow().get(id)?)?.id())
    }

    /// The node to insert after `previous`, or none if it was text that joined `previous`.
    fn prepare(&self, child: NodeOrText<NodeId>, previous: Option<NodeId>) -> Option<NodeId> {
        let text = match child {
            NodeOrText::AppendNode(id) => return Some(id),
            NodeOrText::AppendText(text) => text,
        };
        if let Some(previous) = previous
            && let Data::Text(existing) = self.tree.borrow_mut().get_mut(previous)?.value()
        {
            existing.push_tendril(&text);
            return None;
        }
        Some(self.create(Data::Text(text)))
    }
}

impl TreeSink for Arena {
    type Handle = NodeId;
    type Output = Tree<Data>;
    type ElemName<'a> = Ref<'a, QualName>;

    fn finish(self) -> Tree<Data> {
        self.tree.into_inner()
    }

    fn get_document(&self) -> NodeId {
        self.tree.borrow().root().id()
    }

    fn elem_name<'a>(&'a self, target: &'a NodeId) -> Ref<'a, QualName> {
        Ref::map(self.tree.borrow(), |tree| match tree.get(*target).map(|node| node.value()) {
            Some(Data::Element(name, ..)) => name,
            _ => unreachable!("the parser asks only for the names of elements"),
        })
    }

    fn create_element(&self, name: QualName, mut attributes: Vec<Attribute>, _: ElementFlags) -> NodeId {
        attributes.retain(|attribute| ATTRIBUTES.contains(&&*attribute.name.local));
        self.create(Data::Element(name, attributes.into(), Cell::default()))
    }

    fn create_comment(&self, text: StrTendril) -> NodeId {
        self.create(match &*text {
            "$" | "$?" | "$!" | "$~" => Data::BoundaryStart,
            "/$" => Data::BoundaryEnd,
            _ => Data::Other,
        })
    }

    fn create_pi(&self, _: StrTendril, _: StrTendril) -> NodeId {
        self.create(Data::Other)
    }

    fn append(&self, parent: &NodeId, child: NodeOrText<NodeId>) {
        if let Some(child) = self.prepare(child, self.related(*parent, |node| node.last_child()))
            && let Some(mut parent) = self.tree.borrow_mut().get_mut(*parent)
        {
            parent.append_id(child);
        }
    }

    fn append_before_sibling(&self, sibling: &NodeId, child: NodeOrText<NodeId>) {
        if self.related(*sibling, |node| node.parent()).is_some()
            && let Some(child) = self.prepare(child, self.related(*sibling, |node| node.prev_sibling()))
            && let Some(mut sibling) = self.tree.borrow_mut().get_mut(*sibling)
        {
            sibling.insert_id_before(child);
        }
    }

    fn append_based_on_parent_node(&self, element: &NodeId, previous: &NodeId, child: NodeOrText<NodeId>) {
        match self.related(*element, |node| node.parent()) {
            Some(_) => self.append_before_sibling(element, child),
            None => self.append(previous, child),
        }
    }

    fn remove_from_parent(&self, target: &NodeId) {
        if let Some(mut node) = self.tree.borrow_mut().get_mut(*target) {
            node.detach();
        }
    }

    fn reparent_children(&self, node: &NodeId, new_parent: &NodeId) {
        while let Some(child) = self.related(*node, |node| node.first_child()) {
            self.append(new_parent, NodeOrText::AppendNode(child));
        }
    }

    fn get_template_contents(&self, target: &NodeId) -> NodeId {
        *target
    }

    fn same_node(&self, one: &NodeId, other: &NodeId) -> bool {
        one == other
    }

    fn allow_declarative_shadow_roots(&self, _: &NodeId) -> bool {
        false
    }

    fn parse_error(&self, _: Cow<'static, str>) {}
    fn set_quirks_mode(&self, _: QuirksMode) {}
    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}
    fn add_attrs_if_missing(&self, _: &NodeId, _: Vec<Attribute>) {}
}

//! Turns elements into Markdown.

use std::collections::HashSet;

use ego_tree::NodeId;
use url::Url;

use super::content::{Filter, marked_text, plain_text};
use super::lists::Count;
use super::tree::{MAX_DEPTH, Node, NodeExt};
use super::writer::Writer;
use super::{controls, math, tables};
use crate::Error;
use crate::bounds::{self, Budget, MAX_TEXT_BYTES};
use crate::markdown::{Grid, Script, Style, is_typed_fraction, table};
use crate::symbols::SymbolFont;

pub struct Renderer<'a> {
    pub filter: Filter,
    base: Option<&'a Url>,
    pub without_link_targets: bool,
    /// Elements that are rendered at another time.
    pub skipped: HashSet<NodeId>,
    /// Boxed, because it is set aside on the stack for each cell and superscript.
    writer: Box<Writer>,
    depth: usize,
    /// Counts the cells of tables, which are held until the table is whole.
    budget: Budget,
    failure: Option<Error>,
    in_link: bool,
    /// The lists that are open.
    lists: Vec<Count>,
}

impl<'a> Renderer<'a> {
    pub fn new(filter: Filter, base: Option<&'a Url>) -> Self {
        let (skipped, writer, budget, failure, lists) = Default::default();
        Self {
            filter,
            base,
            without_link_targets: false,
            skipped,
            writer,
            depth: 0,
            budget,
            failure,
            in_link: false,
            lists,
        }
    }

    /// The text of `parts`, and where each anchor is in it.
    pub fn render(&mut self, parts: &[Node]) -> Result<(String, Vec<(String, usize)>), Error> {
        for part in parts {
            self.node(*part);
            self.writer.end_paragraph();
        }
        bounds::check_text(self.writer.size())?;
        self.failure.take().map_or_else(|| Ok(std::mem::take(&mut self.writer).finish()), Err)
    }

    fn node(&mut self, node: Node) {
        if !self.enter(node) {
            return;
        }
        let look = node.look();
        let is_struck = look.is_struck || matches!(node.tag(), "del" | "s" | "strike");
        self.depth += 1;
        if is_struck {
            self.writer.open_mark("~~", "~~".into());
        }
        match look.script {
            Some(script) => self.script(node, script),
            None => self.element(node),
        }
        if is_struck {
            self.writer.close_mark();
        }
        self.depth -= 1;
    }

    /// Writes a node that needs no recursion. True if it is an element still to be rendered.
    fn enter(&mut self, node: Node) -> bool {
        let mut recent = [node].into_iter().chain(node.prev_siblings()).take(3);
        if let Some(fraction) = typed_fraction(node) {
            self.writer.keep_apart();
            self.writer.words(&fraction);
        }
        if recent.any(|start| typed_fraction(start).is_some()) {
            return false;
        }
        if let Some(text) = node.text() {
            self.writer.words(&SymbolFont::apply(node.parent().and_then(|parent| parent.look().font), text));
            return false;
        }
        let is_over = self.writer.size() > MAX_TEXT_BYTES || self.failure.is_some();
        if is_over || self.skipped.contains(&node.id()) || self.filter.drops(node) {
            return false;
        }
        // Repairing misnested tags can make the tree deeper than the parser ever was.
        if self.depth > MAX_DEPTH {
            self.writer.words(&plain_text(node));
            return false;
        }
        let name = node.attribute("name").filter(|_| node.tag() == "a");
        node.attribute("id").into_iter().chain(name).for_each(|id| self.writer.anchor(id));
        self.apart(controls::icon_label(node));
        true
    }

    fn formula(&mut self, node: Node) {
        self.writer.keep_apart();
        self.writer.words(&math::text(node));
        if node.next_sibling().and_then(|next| next.text()).is_some_and(|it| it.starts_with(char::is_alphanumeric)) {
            self.writer.keep_apart();
        }
    }

    fn drawing(&mut self, node: Node) {
        node.descendants().filter(|inner| inner.tag() == "text").for_each(|it| self.apart(Some(plain_text(it))));
    }

    /// The text of an element on one line, apart from the page's.
    fn line_of(&mut self, node: Node, render: fn(&mut Self, Node)) -> String {
        let page = std::mem::take(&mut self.writer);
        self.writer.one_line = true;
        render(self, node);
        let (text, anchors) = std::mem::replace(&mut self.writer, page).finish();
        anchors.iter().for_each(|(id, _)| self.writer.anchor(id));
        text
    }

    /// Without a mark, 10² would read as 102.
    fn script(&mut self, node: Node, script: Script) {
        let (text, source) = (self.line_of(node, Self::element), plain_text(node));
        let next = node.next_sibling().and_then(|next| next.text()?.chars().next());
        self.writer.words(if source.starts_with(char::is_whitespace) { " " } else { "" });
        // A link or a bracket sets a footnote's number apart already.
        let is_apart = text.is_empty() || text.starts_with('[');
        self.writer.verbatim(&if is_apart { text } else { script.mark(&text, next) });
        self.writer.words(if source.ends_with(char::is_whitespace) { " " } else { "" });
    }

    fn apart(&mut self, text: Option<String>) {
        text.into_iter().for_each(|text| self.writer.words(&format!(" {text} ")));
    }

    fn children(&mut self, node: Node) {
        node.children().for_each(|child| self.node(child));
    }

    fn element(&mut self, node: Node) {
        match node.tag() {
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => self.heading(node),
            "a" => self.link(node),
            "img" => self.image(node),
            "ul" | "ol" | "menu" => self.list(node),
            "li" => self.item(node),
            "table" if !self.writer.one_line && tables::holds_data(node) => self.table(node),
            "pre" | "xmp" | "listing" | "plaintext" if !self.writer.one_line => self.code_block(node),
            "code" | "kbd" | "samp" | "pre" => self.code(node),
            "rt" => self.marked(node, "(", ")".into()),
            "math" => self.formula(node),
            "input" | "select" => self.apart(controls::value(node)),
            "svg" | "canvas" => self.drawing(node),
            "br" => self.writer.line_break(),
            "blockquote" => {
                self.writer.end_paragraph();
                self.writer.indent("> ".into(), "> ".into());
                self.children(node);
                self.writer.outdent();
                self.writer.end_paragraph();
            }
            "div" | "dt" | "dd" | "tr" | "td" | "th" | "summary" | "figcaption" | "caption" | "legend" | "center" => {
                self.between(node, Writer::end_line);
            }
            "button" => self.between(node, Writer::end_line),
            "p" if !self.lists.is_empty() => self.between(node, Writer::end_line),
            "p" | "section" | "article" | "main" | "header" | "footer" | "aside" | "nav" | "dl" | "figure"
            | "table" | "details" | "address" | "form" | "fieldset" | "hr" | "dialog" | "textarea" => {
                self.between(node, Writer::end_paragraph);
            }
            _ if node.look().is_box => self.between(node, Writer::end_line),
            _ => self.children(node),
        }
    }

    fn between(&mut self, node: Node, boundary: fn(&mut Writer)) {
        boundary(&mut self.writer);
        self.children(node);
        boundary(&mut self.writer);
    }

    fn marked(&mut self, node: Node, open: &'static str, close: String) {
        self.writer.open_mark(open, close);
        self.children(node);
        self.writer.close_mark();
    }

    fn heading(&mut self, node: Node) {
        let level = node.tag()[1..].parse().unwrap_or(1);
        self.writer.end_paragraph();
        self.writer.indent(format!("{} ", "#".repeat(level)), String::new());
        let one_line = std::mem::replace(&mut self.writer.one_line, true);
        self.children(node);
        self.writer.one_line = one_line;
        self.writer.outdent();
        self.writer.end_paragraph();
    }

    fn link(&mut self, node: Node) {
        let href = node.attribute("href").unwrap_or_default().trim();
        if href.starts_with('#') && is_anchor_sign(plain_text(node).trim()) {
            return;
        }
        match self.target(href).filter(|_| !self.in_link) {
            Some(target) => {
                self.in_link = true;
                self.marked(node, "[", format!("]({target})"));
                self.in_link = false;
            }
            None => self.children(node),
        }
    }

    fn image(&mut self, node: Node) {
        let target = self.target(node.attribute("src").unwrap_or_default().trim()).filter(|_| !self.in_link);
        let (open, close) = target.map_or(("", String::new()), |target| ("![", format!("]({target})")));
        self.writer.open_mark(open, close);
        self.writer.words(node.attribute("alt").unwrap_or_default().trim());
        self.writer.close_mark();
    }

    /// Where a link leads, if that is somewhere else that a reader can go.
    pub fn target(&self, href: &str) -> Option<String> {
        if href.is_empty() || href.starts_with('#') || self.without_link_targets {
            return None;
        }
        let target = match Url::options().base_url(self.base).parse(href) {
            Ok(url) if matches!(url.scheme(), "javascript" | "vbscript" | "data" | "blob" | "about") => return None,
            Ok(url) => String::from(url),
            Err(url::ParseError::RelativeUrlWithoutBase) => href.into(),
            Err(_) => return None,
        };
        Style::link_to(&target).map(|target| target.to_string())
    }

    fn list(&mut self, node: Node) {
        let boundary = if self.lists.is_empty() { Writer::end_paragraph } else { Writer::end_line };
        self.lists.push(Count::of(node, self.filter));
        self.between(node, boundary);
        self.lists.pop();
    }

    fn item(&mut self, node: Node) {
        let marker = self.lists.last_mut().map_or("- ".into(), |count| count.label(node));
        let rest = " ".repeat(marker.len());
        self.writer.end_line();
        if self.writer.one_line && marker != "- " {
            self.writer.words(&marker);
        }
        self.writer.indent(marker, rest);
        self.children(node);
        self.writer.outdent();
        self.writer.end_line();
    }

    fn code(&mut self, node: Node) {
        // A link or a block inside backticks would be shown as its source.
        if node.descendants().skip(1).any(|inner| matches!(inner.tag(), "a" | "pre" | "code")) {
            self.children(node);
        } else if node.descendants().any(|inner| inner.text().is_some_and(|text| text.contains('`'))) {
            self.marked(node, "`` ", " ``".into());
        } else {
            self.marked(node, "`", "`".into());
        }
    }

    fn code_block(&mut self, node: Node) {
        let code = marked_text(node);
        let code = code.trim_end().trim_start_matches('\n');
        if code.is_empty() {
            return;
        }
        let classes = node.children().chain([node]).filter_map(|node| node.attribute("class"));
        let language = classes.flat_map(str::split_whitespace).find_map(|class| class.strip_prefix("language-"));
        let longest_run = code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        let opening = format!("{fence}{}", language.unwrap_or_default());
        self.writer.block([&*opening].into_iter().chain(code.lines()).chain([&*fence]));
    }

    fn table(&mut self, node: Node) {
        self.writer.end_paragraph();
        node.children().filter(|child| child.tag() == "caption").for_each(|caption| self.node(caption));
        match self.grid(node) {
            Ok(rows) => self.writer.block(table::lines(&rows).iter().map(String::as_str)),
            Err(error) => self.failure = Some(error),
        }
    }

    fn grid(&mut self, table: Node) -> Result<Vec<Vec<String>>, Error> {
        let (mut grid, filter) = (Grid::default(), self.filter);
        for group in table.children().filter(|group| !filter.drops(*group)) {
            for row in tables::rows(group).filter(|row| !filter.drops(*row)) {
                row.attribute("id").into_iter().for_each(|id| self.writer.anchor(id));
                grid.start_row(&mut self.budget)?;
                for cell in tables::cells(row) {
                    let span = |key| cell.attribute(key).and_then(|value| value.trim().parse().ok()).unwrap_or(1);
                    let mut text = self.line_of(cell, Self::node);
                    if text.is_empty() && !filter.drops(cell) {
                        text = controls::cell_icon(cell).unwrap_or_default();
                    }
                    self.budget.spend(text.len())?;
                    // A span of no rows is one to the end of the group.
                    let rows = Some(span("rowspan")).filter(|rows| *rows > 0).unwrap_or(usize::MAX);
                    grid.add(text, span("colspan"), rows, &mut self.budget)?;
                }
            }
            grid.end_spans(&mut self.budget)?;
        }
        grid.finish(&mut self.budget)
    }
}

/// The fraction that `<sup>1</sup>/<sub>2</sub>` shows, if these three nodes begin at `above`.
fn typed_fraction(above: Node) -> Option<String> {
    let bar = above.next_sibling().filter(|_| above.look().script == Some(Script::Raised))?;
    let below = bar.next_sibling().filter(|below| below.look().script == Some(Script::Lowered))?;
    let only_text = |node: Node| node.first_child().filter(|it| it.next_sibling().is_none())?.text().map(String::from);
    let is_shown = [above, below].iter().all(|node| node.look().is_hidden != Some(true));
    let (above, below) = (only_text(above)?, only_text(below)?);
    (is_shown && is_typed_fraction(&above, bar.text()?, &below)).then(|| format!("{}/{below}", above.trim()))
}

/// The sign beside a heading that links to it. Icon fonts keep theirs in the private use area.
fn is_anchor_sign(text: &str) -> bool {
    text.chars().all(|sign| matches!(sign, '#' | '¶' | '§' | '🔗' | '↩' | '\u{FE0E}' | '\u{E000}'..='\u{F8FF}'))
}

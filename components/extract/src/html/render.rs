//! Turns elements into Markdown. Bold and italics are left out: they cost tokens and split phrases.

use url::Url;

use super::content::{Filter, plain_text};
use super::tables;
use super::tree::{MAX_DEPTH, Node, NodeExt};
use super::writer::Writer;
use crate::Error;
use crate::bounds::{self, MAX_TEXT_BYTES};
use crate::markdown::table;

/// A longer link is a tracker or inline data, and only its text is kept.
const MAX_LINK_BYTES: usize = 2048;

pub struct Renderer<'a> {
    filter: Filter,
    base: Option<&'a Url>,
    writer: Writer,
    depth: usize,
    /// The size of the cells of the table in hand, which the writer has yet to see.
    held: usize,
    in_link: bool,
    in_list: bool,
}

impl<'a> Renderer<'a> {
    pub fn new(filter: Filter, base: Option<&'a Url>) -> Self {
        Self { filter, base, writer: Writer::default(), depth: 0, held: 0, in_link: false, in_list: false }
    }

    pub fn render(mut self, parts: &[Node]) -> Result<String, Error> {
        parts.iter().for_each(|part| self.node(*part));
        bounds::check("its text", self.writer.size() + self.held, MAX_TEXT_BYTES)?;
        Ok(self.writer.finish())
    }

    fn node(&mut self, node: Node) {
        if let Some(text) = node.text() {
            return self.writer.words(text);
        }
        if self.writer.size() + self.held > MAX_TEXT_BYTES || self.filter.drops(node) {
            return;
        }
        // Repairing misnested tags can make the tree deeper than the parser ever was.
        if self.depth > MAX_DEPTH {
            return self.writer.words(&plain_text(node));
        }
        self.depth += 1;
        self.element(node);
        self.depth -= 1;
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
            "li" => self.item(node, "- ".into()),
            "table" if !self.writer.one_line && tables::holds_data(node) => self.table(node),
            "pre" | "xmp" | "listing" | "plaintext" if !self.writer.one_line => self.code_block(node),
            "code" | "kbd" | "samp" | "pre" => self.code(node),
            "del" | "s" | "strike" => self.marked(node, "~~", "~~".into()),
            // Without a mark, 10² would read as 102.
            "sup" if is_exponent(node) => self.marked(node, "^", String::new()),
            "rt" => self.marked(node, "(", ")".into()),
            "math" if node.attribute("alttext").is_some() => {
                self.writer.words(node.attribute("alttext").unwrap_or_default());
            }
            "input" if node.attribute("type") == Some("checkbox") && self.in_list => {
                self.writer.words(if node.attribute("checked").is_some() { "[x] " } else { "[ ] " });
            }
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
            "p" if self.in_list => self.between(node, Writer::end_line),
            "p" | "section" | "article" | "main" | "header" | "footer" | "aside" | "nav" | "dl" | "figure"
            | "table" | "details" | "address" | "form" | "fieldset" | "hr" | "dialog" | "textarea" => {
                self.between(node, Writer::end_paragraph);
            }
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
    fn target(&self, href: &str) -> Option<String> {
        if href.is_empty() || href.starts_with('#') || href.len() > MAX_LINK_BYTES {
            return None;
        }
        let target = match Url::options().base_url(self.base).parse(href) {
            Ok(url) if matches!(url.scheme(), "javascript" | "vbscript" | "data" | "blob" | "about") => return None,
            Ok(url) => String::from(url),
            Err(url::ParseError::RelativeUrlWithoutBase) => href.replace(['\n', '\r', '\t'], ""),
            Err(_) => return None,
        };
        let mut target = target.replace(' ', "%20");
        if target.matches('(').count() != target.matches(')').count() {
            target = target.replace('(', "%28").replace(')', "%29");
        }
        (target.len() <= MAX_LINK_BYTES).then_some(target)
    }

    fn list(&mut self, node: Node) {
        let in_list = std::mem::replace(&mut self.in_list, true);
        let boundary = if in_list { Writer::end_line } else { Writer::end_paragraph };
        let number_in = |node: Node, key| node.attribute(key).and_then(|value| value.trim().parse::<i64>().ok());
        let mut number = number_in(node, "start").unwrap_or(1);
        boundary(&mut self.writer);
        for child in node.children() {
            if node.tag() == "ol" && child.tag() == "li" && !self.filter.drops(child) {
                number = number_in(child, "value").unwrap_or(number);
                self.item(child, format!("{number}. "));
                number = number.saturating_add(1);
            } else {
                self.node(child);
            }
        }
        boundary(&mut self.writer);
        self.in_list = in_list;
    }

    fn item(&mut self, node: Node, marker: String) {
        let rest = " ".repeat(marker.len());
        self.writer.end_line();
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
        let code = plain_text(node);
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
        let rows = tables::grid(node, self.filter, |cell| {
            let page = std::mem::take(&mut self.writer);
            self.writer.one_line = true;
            self.node(cell);
            let text = std::mem::replace(&mut self.writer, page).finish();
            self.held += text.len();
            text
        });
        if self.writer.size() + self.held <= MAX_TEXT_BYTES {
            self.held = 0;
            self.writer.block(table::lines(&rows).iter().map(String::as_str));
        }
    }
}

/// The sign beside a heading that links to it. Icon fonts keep theirs in the private use area.
fn is_anchor_sign(text: &str) -> bool {
    text.chars().all(|sign| matches!(sign, '#' | '¶' | '§' | '🔗' | '↩' | '\u{FE0E}' | '\u{E000}'..='\u{F8FF}'))
}

/// Footnote links, ordinal endings and trade marks are raised too, but read well without a mark.
fn is_exponent(node: Node) -> bool {
    !node.descendants().any(|inner| inner.tag() == "a")
        && !matches!(plain_text(node).trim(), "st" | "nd" | "rd" | "th" | "®" | "™")
}

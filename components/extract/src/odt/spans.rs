//! What is inside a paragraph: text, links, notes, comments, controls and drawings.

use std::rc::Rc;

use super::Reader;
use super::styles::Formatting;
use crate::markdown::{self, Blocks, Inline, Style, checkbox};
use crate::symbols::SymbolFont;
use crate::xml::Node;
use crate::{Error, html};

/// More spaces in a row say no more.
const MAX_SPACES: usize = 80;

pub struct Paragraph<'a> {
    pub line: Inline,
    /// Where the text boxes that are anchored in the paragraph go.
    pub blocks: &'a mut Blocks,
    pub formatting: Formatting,
    pub link: Option<Rc<str>>,
    pub comments: Vec<String>,
}

impl Reader<'_> {
    pub fn spans(&mut self, parent: Node, paragraph: &mut Paragraph) -> Result<(), Error> {
        if parent.name() == "frame" {
            return self.frame(parent, paragraph);
        }
        for node in parent.children() {
            match node.name() {
                "" => self.write(&collapsed(&node.as_text().unwrap_or_default()), paragraph)?,
                "s" => self.write(&" ".repeat(node.number("c").unwrap_or(1).min(MAX_SPACES)), paragraph)?,
                "tab" => self.write("\t", paragraph)?,
                "line-break" => self.write("\n", paragraph)?,
                "span" => {
                    let formatting = self.styles.of(node).or(&paragraph.formatting);
                    let outer = std::mem::replace(&mut paragraph.formatting, formatting);
                    self.spans(node, paragraph)?;
                    paragraph.formatting = outer;
                }
                "a" => {
                    let link = node.attribute("href").and_then(|target| Style::link_to(&target));
                    let outer = std::mem::replace(&mut paragraph.link, link);
                    self.spans(node, paragraph)?;
                    paragraph.link = outer;
                }
                "note" => {
                    let text = node.child("note-body").map_or(Ok(String::new()), |body| self.one_line(body))?;
                    let label = format!("[^{}]", self.footnotes.len() + 1);
                    self.footnotes.push(format!("{label}: {text}"));
                    paragraph.line.add(&label, &Style::default(), &mut self.budget)?;
                }
                "annotation" => {
                    let (author, text) = (node.child("creator").map(Node::text), self.one_line(node)?);
                    paragraph.comments.push(markdown::comment(author.as_deref(), &text));
                    self.budget.spend(size_of::<String>())?;
                }
                "control" => {
                    let shown = node.attribute("control").and_then(|id| self.controls.get(&*id));
                    paragraph.line.add_apart(shown.map_or("", String::as_str), &mut self.budget)?;
                }
                // A box in a form that came from Word.
                "fieldmark" if node.attribute("type").is_some_and(|kind| kind.ends_with("FORMCHECKBOX")) => {
                    let is_ticked =
                        node.children().any(|it| it.has("name", "Checkbox_Checked") && it.has("value", "true"));
                    self.write(&checkbox(is_ticked).to_string(), paragraph)?;
                }
                "hidden-text" if node.has("is-hidden", "true") => self.omissions.hidden_text = true,
                "number" | "ruby-text" | "title" | "desc" | "script" | "binary-data" if parent.name() != "p" => {}
                "custom-shape" | "rect" | "ellipse" | "caption" => self.blocks(node, paragraph.blocks)?,
                _ => self.spans(node, paragraph)?,
            }
        }
        Ok(())
    }

    fn write(&mut self, text: &str, paragraph: &mut Paragraph) -> Result<(), Error> {
        let Formatting { script, is_struck, is_hidden, font, .. } = paragraph.formatting;
        if is_hidden == Some(true) {
            self.omissions.hidden_text |= !text.trim().is_empty();
            return Ok(());
        }
        let (script, is_struck) = (script.unwrap_or_default(), is_struck == Some(true));
        let style = Style { script, is_struck, link: paragraph.link.clone(), ..Style::default() };
        paragraph.line.add(&SymbolFont::apply(font.flatten(), text), &style, &mut self.budget)
    }

    /// A frame holds one thing, and then pictures of it for software that cannot show it.
    fn frame(&mut self, frame: Node, paragraph: &mut Paragraph) -> Result<(), Error> {
        let Some(content) = frame.children().find(|node| !node.name().is_empty()) else { return Ok(()) };
        let text = match content.name() {
            "text-box" => return self.blocks(content, paragraph.blocks),
            "image" => {
                let description = frame.child("desc").or(frame.child("title")).map(Node::text);
                self.omissions.picture(&description.unwrap_or_default())
            }
            _ => {
                let folder = content.attribute("href").unwrap_or_default();
                let bytes = self.archive.bytes(&crate::archive::resolve("", &format!("{folder}/content.xml")))?;
                let formula = html::formula(&bytes)?;
                self.omissions.embedded_files += usize::from(formula.is_none());
                formula.unwrap_or_default()
            }
        };
        paragraph.line.add_apart(&text, &mut self.budget)
    }
}

/// Each run of white space in the XML is one space.
fn collapsed(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter.is_ascii_whitespace() {
            true if line.ends_with(' ') => {}
            true => line.push(' '),
            false => line.push(letter),
        }
    }
    line
}

//! What is inside a paragraph: runs of text, links, fields, equations and drawings.

use std::rc::Rc;

use super::Reader;
use super::styles::Formatting;
use crate::markdown::{Blocks, Inline, Style, checkbox};
use crate::office::{graphics, math};
use crate::symbols::SymbolFont;
use crate::xml::Node;
use crate::{Error, field};

/// Fields nest a few deep. Each run of text looks through those that are open.
const MAX_OPEN_FIELDS: usize = 32;

pub struct Paragraph<'a> {
    pub line: Inline,
    /// Where the text boxes and charts that are anchored in the paragraph go.
    pub blocks: &'a mut Blocks,
    pub formatting: Formatting,
    pub link: Option<Rc<str>>,
    pub comments: Vec<String>,
}

#[derive(Default)]
pub struct Field {
    instruction: String,
    has_result: bool,
    link: Option<Rc<str>>,
}

impl Reader<'_> {
    pub fn inline(&mut self, parent: Node, paragraph: &mut Paragraph) -> Result<(), Error> {
        let has_choice = parent.child("Choice").is_some();
        for node in parent.children() {
            match node.name() {
                "" | "pPr" | "rPr" | "sdtPr" | "rt" => {}
                "r" => {
                    let formatting = self.styles.formatting(node.child("rPr")).or(paragraph.formatting);
                    let outer = std::mem::replace(&mut paragraph.formatting, formatting);
                    self.inline(node, paragraph)?;
                    paragraph.formatting = outer;
                }
                "t" => self.write(&node.text(), paragraph.formatting.font.flatten(), paragraph)?,
                "sym" => {
                    let code = node.attribute("char").and_then(|code| u32::from_str_radix(&code, 16).ok());
                    let sign = code.and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER);
                    let font = node.attribute("font").and_then(|name| SymbolFont::named(&name));
                    self.write(&sign.to_string(), font, paragraph)?;
                }
                "tab" | "ptab" => self.write("\t", None, paragraph)?,
                "br" | "cr" => self.write("\n", None, paragraph)?,
                "noBreakHyphen" => self.write("-", None, paragraph)?,
                "del" | "moveFrom" => self.omissions.tracked_changes = true,
                "ins" | "moveTo" => {
                    self.omissions.tracked_changes = true;
                    self.inline(node, paragraph)?;
                }
                "hyperlink" | "fldSimple" => self.link(node, paragraph)?,
                "fldChar" => self.field_mark(node, paragraph)?,
                "instrText" => self.fields.last_mut().into_iter().for_each(|it| it.instruction.push_str(&node.text())),
                "footnoteReference" | "endnoteReference" => {
                    let prefix = if node.name() == "endnoteReference" { "e" } else { "" };
                    let label = format!("[^{prefix}{}]", node.attribute("id").unwrap_or_default());
                    paragraph.line.add(&label, &Style::default(), &mut self.budget)?;
                }
                "commentReference" => {
                    paragraph.comments.extend(node.attribute("id").and_then(|id| self.comments.remove(&*id)));
                }
                "oMath" => self.write_apart(&math::text(node), paragraph)?,
                "drawing" | "pict" | "object" => self.drawing(node, &mut String::new(), paragraph)?,
                "Fallback" if has_choice => {}
                "p" | "tbl" => self.block(node, paragraph.blocks)?,
                _ => self.inline(node, paragraph)?,
            }
        }
        Ok(())
    }

    fn write(&mut self, text: &str, font: Option<SymbolFont>, paragraph: &mut Paragraph) -> Result<(), Error> {
        let Formatting { script, is_struck, is_hidden, is_white, is_shaded, .. } = paragraph.formatting;
        if is_hidden == Some(true) {
            self.omissions.hidden_text |= !text.trim().is_empty();
            return Ok(());
        }
        let link = paragraph.link.clone().or_else(|| self.fields.iter().find_map(|field| field.link.clone()));
        let style = Style {
            script: script.unwrap_or_default(),
            is_struck: is_struck == Some(true),
            is_white: is_white == Some(true) && is_shaded.is_none() && self.backgrounds == 0,
            link,
        };
        paragraph.line.add(&SymbolFont::apply(font, text), &style, &mut self.budget)
    }

    fn write_apart(&mut self, text: &str, paragraph: &mut Paragraph) -> Result<(), Error> {
        paragraph.line.keep_apart();
        self.write(text, None, paragraph)?;
        paragraph.line.keep_apart();
        Ok(())
    }

    fn link(&mut self, node: Node, paragraph: &mut Paragraph) -> Result<(), Error> {
        let instruction = node.attribute("instr").unwrap_or_default();
        if let Some(shown) = field::shown(&instruction).filter(|_| node.find("t").is_none()) {
            return self.write(&shown, None, paragraph);
        }
        let link = self.related.link(node).or_else(|| field::link(&instruction));
        let outer = std::mem::replace(&mut paragraph.link, link);
        self.inline(node, paragraph)?;
        paragraph.link = outer;
        Ok(())
    }

    fn field_mark(&mut self, mark: Node, paragraph: &mut Paragraph) -> Result<(), Error> {
        match mark.attribute("fldCharType").as_deref() {
            Some("begin") if self.fields.len() < MAX_OPEN_FIELDS => {
                self.fields.push(Field::default());
                self.write(&mark.child("ffData").and_then(form_value).unwrap_or_default(), None, paragraph)
            }
            Some("separate") => {
                if let Some(field) = self.fields.last_mut().filter(|field| !field.has_result) {
                    (field.has_result, field.link) = (true, field::link(&field.instruction));
                }
                Ok(())
            }
            Some("end") => {
                match self.fields.pop().filter(|it| !it.has_result).and_then(|it| field::shown(&it.instruction)) {
                    Some(sign) if sign.chars().count() == 1 => self.write(&sign, None, paragraph),
                    Some(equation) => self.write_apart(&equation, paragraph),
                    None => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    /// `description` is the alternative text of the drawing, which comes before its picture.
    fn drawing(&mut self, parent: Node, description: &mut String, paragraph: &mut Paragraph) -> Result<(), Error> {
        let has_choice = parent.child("Choice").is_some();
        for node in parent.children() {
            if let Some(text) = node.attribute(if node.name() == "shape" { "alt" } else { "descr" }) {
                *description = text.into();
            }
            match node.name() {
                "txbxContent" => {
                    self.backgrounds += 1;
                    self.blocks(node, paragraph.blocks)?;
                    self.backgrounds -= 1;
                }
                "chart" | "relIds" => {
                    graphics::add(node, &self.related, &mut self.archive, paragraph.blocks, &mut self.budget)?;
                }
                // A watermark, or WordArt.
                "textpath" => paragraph.blocks.block(&node.attribute("string").unwrap_or_default()),
                "OLEObject" => self.omissions.embedded_files += 1,
                "blip" | "imagedata" if node.attribute("embed").or(node.relation()).is_some() => {
                    let text = self.omissions.picture(&std::mem::take(description));
                    paragraph.line.add(&text, &Style::default(), &mut self.budget)?;
                }
                "Fallback" if has_choice => {}
                _ => self.drawing(node, description, paragraph)?,
            }
        }
        Ok(())
    }
}

/// What a box or a drop-down list of a form shows.
fn form_value(field: Node) -> Option<String> {
    if let Some(state) = field.child("checkBox") {
        return Some(checkbox(state.child("checked").or(state.child("default")).is_some_and(Node::is_on)).into());
    }
    let list = field.child("ddList")?;
    let index = list.setting("result").or(list.setting("default")).unwrap_or(0);
    Some(list.children_named("listEntry").nth(index)?.attribute("val")?.into())
}

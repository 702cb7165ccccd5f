//! Reads the paragraphs and tables of one part of a document.

use std::collections::HashMap;

use super::package::Package;
use super::styles::{Role, Styles};
use super::xml::{Element, Item};
use crate::Error;
use crate::bounds::{self, MAX_TEXT_BYTES};
use crate::markdown::table;

/// Word's own limit on a table's columns.
const MAX_COLUMN_SPAN: usize = 63;

#[derive(Default)]
pub struct Body {
    pub text: String,
    /// The first top-level heading.
    pub headline: Option<String>,
    /// False for the main part of a spreadsheet or a presentation.
    pub is_word_document: bool,
}

pub fn read(package: &mut Package, part: &str, styles: &mut Styles) -> Result<Body, Error> {
    let links = package.relations(part)?.links;
    let mut reader = Reader { links, ..Reader::default() };
    package.scan(part, |item| {
        match item {
            Item::Start(_) if reader.skipped_depth > 0 => reader.skipped_depth += 1,
            Item::End(_) if reader.skipped_depth > 0 => reader.skipped_depth -= 1,
            Item::Start(element) => reader.start(&element),
            Item::End(name) => reader.end(name, styles),
            Item::Text(text) if reader.in_text => reader.write(text),
            Item::Text(_) => {}
        }
        bounds::check("its text", reader.written, MAX_TEXT_BYTES)
    })?;
    Ok(reader.body)
}

#[derive(Default)]
struct Paragraph {
    text: String,
    role: Role,
    /// Where the open hyperlink's text starts, and its target.
    link: Option<(usize, String)>,
}

#[derive(Default)]
struct Table {
    rows: Vec<Vec<String>>,
    /// The columns that the current cell covers besides its own.
    extra_columns: usize,
}

#[derive(Default)]
struct Reader {
    body: Body,
    links: HashMap<String, String>,
    /// A stack, because a text box puts paragraphs inside a paragraph.
    paragraphs: Vec<Paragraph>,
    tables: Vec<Table>,
    /// What the next paragraph starts with, when it opens a note.
    note_label: String,
    after_list_item: bool,
    in_text: bool,
    skipped_depth: usize,
    /// The memory that the text and the cells take so far.
    written: usize,
}

impl Reader {
    fn start(&mut self, element: &Element) {
        let id = || element.attribute("id").unwrap_or_default();
        match element.name() {
            "document" => self.body.is_word_document = true,
            // Deleted text, superseded properties, tab stops, and the second copy of each text box.
            "del" | "moveFrom" | "pPrChange" | "tcPrChange" | "tabs" | "Fallback" | "rt" => self.skipped_depth = 1,
            "p" => self.paragraphs.push(Paragraph::default()),
            "t" => self.in_text = true,
            "tab" | "ptab" => self.write("\t"),
            "br" | "cr" => self.write("\n"),
            "noBreakHyphen" => self.write("-"),
            "footnoteReference" => self.write(&format!("[^{}]", id())),
            "endnoteReference" => self.write(&format!("[^e{}]", id())),
            "footnote" => self.note_label = format!("[^{}]: ", id()),
            "endnote" => self.note_label = format!("[^e{}]: ", id()),
            "hyperlink" => {
                if let (Some(paragraph), Some(target)) = (self.paragraphs.last_mut(), self.links.get(&id())) {
                    paragraph.link = Some((paragraph.text.len(), target.replace(' ', "%20")));
                    self.written += target.len();
                }
            }
            "tbl" => self.tables.push(Table::default()),
            "tr" => self.tables.last_mut().into_iter().for_each(|table| table.rows.push(Vec::new())),
            "tc" => self.add_cells(1),
            "gridBefore" => self.add_cells(element.value().unwrap_or(0).min(MAX_COLUMN_SPAN)),
            "gridSpan" => {
                if let Some(table) = self.tables.last_mut() {
                    table.extra_columns = element.value().unwrap_or(1).clamp(1, MAX_COLUMN_SPAN) - 1;
                }
            }
            _ => self.paragraphs.last_mut().into_iter().for_each(|paragraph| paragraph.role.note(element)),
        }
    }

    fn end(&mut self, name: &str, styles: &mut Styles) {
        match name {
            "t" => self.in_text = false,
            "hyperlink" => {
                if let Some(paragraph) = self.paragraphs.last_mut()
                    && let Some((start, target)) = paragraph.link.take().filter(|link| link.0 < paragraph.text.len())
                {
                    paragraph.text.insert(start, '[');
                    paragraph.text.extend(["](", &target, ")"]);
                }
            }
            "p" => self.end_paragraph(styles),
            "tc" => {
                let extra = self.tables.last_mut().map_or(0, |table| std::mem::take(&mut table.extra_columns));
                self.add_cells(extra);
            }
            "tbl" => {
                let rows = self.tables.pop().unwrap_or_default().rows;
                if self.tables.is_empty() {
                    self.add_block(&table::lines(&rows).join("\n"), false);
                } else {
                    // Markdown cannot nest tables.
                    rows.iter().flatten().for_each(|cell| self.add_block(cell, false));
                }
            }
            _ => {}
        }
    }

    fn write(&mut self, text: &str) {
        if let Some(paragraph) = self.paragraphs.last_mut() {
            paragraph.text.push_str(text);
            self.written += text.len();
        }
    }

    fn add_cells(&mut self, count: usize) {
        if let Some(row) = self.tables.last_mut().and_then(|table| table.rows.last_mut()) {
            row.resize(row.len() + count, String::new());
            self.written += count * size_of::<String>();
        }
    }

    fn end_paragraph(&mut self, styles: &mut Styles) {
        let paragraph = self.paragraphs.pop().unwrap_or_default();
        let text = paragraph.text.trim();
        if text.is_empty() {
            return;
        }
        let prefix = if self.tables.is_empty() { styles.prefix(&paragraph.role) } else { String::new() };
        if prefix == "# " && self.body.headline.is_none() {
            self.body.headline = bounds::title(text);
        }
        let is_heading = prefix.starts_with('#');
        let text = if is_heading { &text.replace('\n', " ") } else { text };
        let block = format!("{}{prefix}{text}", std::mem::take(&mut self.note_label));
        self.add_block(&block, !prefix.is_empty() && !is_heading);
    }

    fn add_block(&mut self, block: &str, is_list_item: bool) {
        if block.is_empty() {
            return;
        }
        let cell = self.tables.last_mut().and_then(|table| table.rows.last_mut()?.last_mut());
        let (text, separator) = match cell {
            Some(cell) => (cell, " "),
            None => (&mut self.body.text, if is_list_item && self.after_list_item { "\n" } else { "\n\n" }),
        };
        if !text.is_empty() {
            text.push_str(separator);
        }
        text.push_str(block);
        self.after_list_item = is_list_item;
    }
}

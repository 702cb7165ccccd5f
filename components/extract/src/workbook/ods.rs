//! OpenDocument spreadsheets.
//!
//! calamine is not used here. It gives no formats, merges or hidden rows for them, and it expands repeated cells in
//! memory, so that a file of 1 KB can take gigabytes before a limit is met.

use std::collections::HashMap;
use std::rc::Rc;

use super::Tab;
use super::layout::{Layout, MAX_COLUMNS, MAX_ROWS, Place, Saved, UNREAD_DRAWINGS};
use super::look::{Font, Look, Meaning, is_unit_sign};
use super::sheet::{Builder, Sheet, clock, text};
use crate::archive::Archive;
use crate::bounds::Budget;
use crate::markdown::{self, Inline, Style};
use crate::odt::styles::{Formatting, Styles};
use crate::symbols::SymbolFont;
use crate::xml::{Node, Xml};
use crate::{Error, data};

pub struct Book {
    content: Xml,
    styles: Styles,
    /// By the name of a cell style.
    looks: HashMap<String, Look>,
}

fn tables(content: &Xml) -> impl Iterator<Item = Node<'_>> {
    content.root().find("spreadsheet").into_iter().flat_map(|body| body.children_named("table"))
}

impl Book {
    pub fn open(mut archive: Archive) -> Result<(Self, Vec<Tab>), Error> {
        if archive.xml("META-INF/manifest.xml")?.root().find("encryption-data").is_some() {
            return Err(Error::Encrypted);
        }
        let (common, content) = (archive.xml("styles.xml")?, archive.xml("content.xml")?);
        content.root().find("spreadsheet").ok_or_else(|| Error::Corrupt("it holds no spreadsheet".into()))?;
        let documents = || common.root().children().chain(content.root().children());
        let mut styles = Styles::default();
        documents().for_each(|document| styles.add(document));
        let lists = documents().flat_map(Node::children).filter(|list| list.name().ends_with("styles"));
        let named: HashMap<_, _> =
            lists.flat_map(Node::children).filter_map(|node| Some((node.attribute("name")?, node))).collect();

        let inherited = |style: Node<'_>| {
            let parent = || named.get(&style.attribute("parent-style-name")?)?.attribute("data-style-name");
            style.attribute("data-style-name").or_else(parent).map(String::from)
        };
        let look = |style: Node| {
            let format = inherited(style).and_then(|name| {
                let format = *named.get(&*name)?;
                // A format with several sections keeps that for positive numbers in another style.
                let first = format.child("map").and_then(|map| named.get(&map.attribute("apply-style-name")?));
                Some((meaning(*first.unwrap_or(&format))?, Rc::from(name)))
            });
            let Formatting { is_struck, font, .. } = Formatting::of(style);
            Look {
                format,
                font: Font { is_struck: is_struck == Some(true), symbols: font.flatten(), ..Font::default() },
            }
        };
        let cell_styles = named.iter().filter(|(_, style)| style.has("family", "table-cell"));
        let looks = cell_styles.map(|(name, style)| (name.to_string(), look(*style))).collect();
        let tab = |table: Node| {
            let style = table.attribute("style-name").and_then(|name| named.get(&*name)?.child("table-properties"));
            let name = table.attribute("name").unwrap_or_default().into();
            Tab { name, is_hidden: style.is_some_and(|style| style.has("display", "false")) }
        };
        let tabs = tables(&content).map(tab).collect();
        Ok((Self { content, styles, looks }, tabs))
    }

    pub fn sheet(&self, index: usize) -> Result<Sheet, Error> {
        let (builder, layout, column_looks) = Default::default();
        let mut scan = Scan { book: self, builder, layout, column_looks, row: 0 };
        tables(&self.content).nth(index).map_or(Ok(()), |table| scan.group(table))?;
        scan.builder.finish(scan.layout)
    }
}

fn meaning(format: Node) -> Option<Meaning> {
    let words: String = format.children_named("text").map(Node::text).collect();
    match (format.name(), format.child("number")) {
        ("percentage-style", _) => Some(Meaning::Percent),
        ("currency-style", _) => Some(Meaning::Currency),
        ("number-style", Some(number)) => {
            let is_padded = number.number("min-integer-digits").unwrap_or(0) > 1;
            let is_whole = number.number("decimal-places").unwrap_or(0) == 0 && !number.has("grouping", "true");
            if is_whole && (is_padded || number.child("embedded-text").is_some_and(|text| !text.has("position", "3"))) {
                return Some(Meaning::Code);
            }
            (number.attribute("display-factor").is_some() || words.contains(is_unit_sign)).then_some(Meaning::Other)
        }
        ("number-style", None)
            if format.children().any(|part| part.name().ends_with("number") || part.name() == "fraction") =>
        {
            None
        }
        ("number-style", None) => Some(if words.trim().is_empty() { Meaning::Blank } else { Meaning::Other }),
        _ => None,
    }
}

struct Scan<'a> {
    book: &'a Book,
    builder: Builder,
    layout: Layout,
    /// The look of each column's cells that name none.
    column_looks: Vec<Option<&'a Look>>,
    row: u32,
}

/// A count in an attribute, which is 1 if it is missing.
fn count(node: Node, attribute: &str, most: u32) -> u32 {
    node.number(attribute).unwrap_or(1).max(1).min(most)
}

impl<'a> Scan<'a> {
    fn look(&self, node: Node, attribute: &str) -> Option<&'a Look> {
        self.book.looks.get(&*node.attribute(attribute)?)
    }

    /// A table, or a group of its rows or columns.
    fn group(&mut self, parent: Node) -> Result<(), Error> {
        for node in parent.children() {
            let is_hidden = node.attribute("visibility").is_some_and(|state| state != "visible");
            match node.name() {
                "table-column" => {
                    let first = self.column_looks.len() as u32;
                    let end = first + count(node, "number-columns-repeated", MAX_COLUMNS - first);
                    self.column_looks.resize(end as usize, self.look(node, "default-cell-style-name"));
                    if is_hidden && end > first {
                        self.layout.hide_columns(first, end - 1);
                    }
                }
                "table-row" => self.rows(node, is_hidden)?,
                "shapes" => self.layout.note(UNREAD_DRAWINGS),
                name if name.starts_with("table-") => self.group(node)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// One row, which may stand for many.
    fn rows(&mut self, row: Node, is_hidden: bool) -> Result<(), Error> {
        let first = self.row;
        self.row += count(row, "number-rows-repeated", MAX_ROWS - first);
        let (mut column, mut cells) = (0, Vec::new());
        for cell in row.children().filter(|cell| cell.name().ends_with("table-cell")) {
            let start = column;
            column += count(cell, "number-columns-repeated", MAX_COLUMNS - start);
            let (value, shown) = self.cell(cell, (first, start))?;
            if value != data::Node::Null {
                cells.push((start..column, value, shown, self.look(cell, "style-name")));
            }
        }
        let plain = Look::default();
        for number in (first..self.row).take_while(|_| !cells.is_empty()) {
            if is_hidden {
                self.layout.hidden_rows.add(number);
            }
            for (columns, value, shown, look) in &cells {
                for column in columns.clone() {
                    let look = look.or_else(|| *self.column_looks.get(column as usize)?).unwrap_or(&plain);
                    self.builder.add((number, column), value.clone(), look, |_| shown.clone())?;
                }
            }
        }
        Ok(())
    }

    /// A cell's value, and the text that it shows.
    fn cell(&mut self, cell: Node, place: Place) -> Result<(data::Node<'static>, String), Error> {
        let (mut lines, mut budget) = (Vec::new(), Budget::default());
        for node in cell.children() {
            match node.name() {
                "p" => {
                    let mut line = Inline::default();
                    self.spans(node, &Formatting::default(), place, &mut line, &mut budget)?;
                    lines.push(line.finish());
                }
                "annotation" => {
                    let words: Vec<_> = node.children_named("p").map(Node::text).collect();
                    self.layout.remark(
                        place,
                        markdown::comment(node.child("creator").map(Node::text).as_deref(), &words.join(" ")),
                    )?;
                }
                "frame" | "custom-shape" => self.layout.note(UNREAD_DRAWINGS),
                _ => {}
            }
        }
        let shown = lines.join("\n");
        let stored = |name| cell.attribute(name);
        let value = match stored("value-type").as_deref() {
            Some("float" | "percentage" | "currency") => cell.number("value").map(data::Node::Float),
            Some("date") => stored("date-value").map(|date| text(date.trim_end_matches("T00:00:00"))),
            Some("time") => stored("time-value").as_deref().and_then(seconds).map(clock),
            Some("boolean") => {
                stored("boolean-value").map(|value| data::Node::Bool(value.eq_ignore_ascii_case("true")))
            }
            _ => stored("string-value").filter(|_| shown.is_empty()).map(|value| text(&value)),
        };
        let value = value.unwrap_or_else(|| text(&shown));
        if stored("formula").is_some() {
            let saved = match value {
                data::Node::Null if lines.is_empty() && stored("string-value").is_none() => Saved::Nothing,
                data::Node::Null | data::Node::Float(0.0) => Saved::Placeholder,
                _ => Saved::Value,
            };
            self.layout.formulas.add(place, saved);
        }
        let (rows, columns) =
            (count(cell, "number-rows-spanned", MAX_ROWS), count(cell, "number-columns-spanned", MAX_COLUMNS));
        if rows > 1 || columns > 1 {
            self.layout.merge(place, (place.0 + rows - 1, place.1 + columns - 1))?;
        }
        Ok((value, shown))
    }

    fn spans(
        &mut self,
        parent: Node,
        outer: &Formatting,
        place: Place,
        line: &mut Inline,
        budget: &mut Budget,
    ) -> Result<(), Error> {
        /// More spaces in a row say no more.
        const MAX_SPACES: u32 = 80;
        let style = Style {
            script: outer.script.unwrap_or_default(),
            is_struck: outer.is_struck == Some(true),
            ..Style::default()
        };
        for node in parent.children() {
            match node.name() {
                "" => line.add(
                    &SymbolFont::apply(outer.font.flatten(), &node.as_text().unwrap_or_default()),
                    &style,
                    budget,
                )?,
                "s" => line.add(&" ".repeat(count(node, "c", MAX_SPACES) as usize), &style, budget)?,
                "tab" => line.add("\t", &style, budget)?,
                "line-break" => line.add("\n", &style, budget)?,
                name => {
                    if let Some(target) =
                        node.attribute("href").filter(|_| name == "a").as_deref().and_then(Style::link_to)
                    {
                        self.layout.remark(place, format!("[Link]({target})"))?;
                    }
                    self.spans(node, &self.book.styles.of(node).or(outer), place, line, budget)?;
                }
            }
        }
        Ok(())
    }
}

/// The length of an ISO 8601 duration such as `PT09H30M00S`.
fn seconds(duration: &str) -> Option<f64> {
    let sign = if duration.starts_with('-') { -1.0 } else { 1.0 };
    let part = |part: &str| {
        let (number, unit) = part.split_at_checked(part.len() - 1)?;
        let scale =
            [("D", 86_400.0), ("H", 3600.0), ("M", 60.0), ("S", 1.0)].into_iter().find(|(name, _)| *name == unit)?.1;
        Some(number.trim_start_matches(['-', 'P', 'T']).parse::<f64>().ok()? * scale * sign)
    };
    duration.split_inclusive(['D', 'H', 'M', 'S']).map(part).sum()
}

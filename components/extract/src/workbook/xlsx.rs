//! The layout of an xlsx file's sheets (ECMA-376).

use std::collections::HashMap;

use quick_xml::events::BytesStart;

use super::excel::Package;
use super::layout::{Layout, Place, Saved, UNREAD_DRAWINGS, parse_address};
use super::look::{Font, Style};
use super::rich_text::{RichText, Step, attributes, walk};
use crate::bounds::Budget;
use crate::office::Relations;
use crate::xml::Node;
use crate::{Error, markdown};

/// Excel's own limit, rounded up.
const MAX_STYLES: usize = 1 << 16;

/// What the sheets of one workbook share.
pub struct Shared {
    pub styles: Vec<Style>,
    /// The shared strings that need marks, by index.
    marked: HashMap<usize, String>,
    is_stale: bool,
}

impl Shared {
    pub fn read(package: &mut Package) -> Result<Self, Error> {
        let book = package.archive.xml(&package.main)?;
        let sheet = |node: Node| Some((node.attribute("name")?.into(), node.relation()?.into()));
        package.sheets = book.root().descendants_named("sheet").filter_map(sheet).collect();
        let is_stale = book.root().find("calcPr").is_some_and(|settings| {
            is_true(settings.attribute("fullCalcOnLoad").as_deref())
                || (settings.has("calcMode", "manual") && settings.has("calcOnSave", "0"))
        });
        let styles = styles(package.archive.xml(&package.part("styles", "xl/styles.xml"))?.root());

        let (mut marked, mut index, mut string, mut budget) =
            (HashMap::new(), 0, RichText::default(), Budget::default());
        let path = package.part("sharedStrings", "xl/sharedStrings.xml");
        package.archive.stream(&path, |source| {
            walk(source, |step| {
                if let Step::Close("si") = step {
                    if let Some(text) = string.take() {
                        budget.spend(size_of::<String>() + text.len())?;
                        marked.insert(index, text);
                    }
                    index += 1;
                }
                string.visit(&step)
            })
        })?;
        Ok(Self { styles, marked, is_stale })
    }

    pub fn layout(&self, package: &mut Package, name: &str) -> Result<Layout, Error> {
        let path = package.sheet_path(name)?;
        let related = Relations::read(&mut package.archive, &path)?;
        let (layout, cell, string) = Default::default();
        let mut scan = Scan { shared: self, related: &related, layout, next: (0, 0), cell, string };
        package.archive.stream(&path, |source| walk(source, |step| scan.visit(step)))?;
        let mut layout = scan.layout;
        layout.formulas.is_stale = self.is_stale;
        for path in related.parts("comments") {
            comments(package.archive.xml(path)?.root(), &mut layout)?;
        }
        for path in related.parts("drawing") {
            // Some programs write a drawing with nothing in it.
            if package.archive.xml(path)?.root().descendants().any(|node| node.name().ends_with("Anchor")) {
                layout.note(UNREAD_DRAWINGS);
            }
        }
        Ok(layout)
    }
}

fn is_true(value: Option<&str>) -> bool {
    matches!(value, Some("1" | "true"))
}

fn styles(root: Node) -> Vec<Style> {
    let list =
        |list, item| root.find(list).into_iter().flat_map(move |list| list.descendants_named(item)).take(MAX_STYLES);
    let code = |node: Node| Some((node.number("numFmtId")?, node.attribute("formatCode")?.into_owned()));
    let codes: HashMap<u32, String> = list("numFmts", "numFmt").filter_map(code).collect();
    let font = |node: Node| {
        let mut font = Font::default();
        node.children().for_each(|property| font.set(property.name(), property.attribute("val").as_deref()));
        font
    };
    let fonts: Vec<_> = list("fonts", "font").map(font).collect();
    let style = |node: Node| {
        let (id, font) = (node.number("numFmtId").unwrap_or(0), fonts.get(node.number("fontId").unwrap_or(0_usize)));
        Style::new(id, codes.get(&id).map(String::as_str), font.copied().unwrap_or_default())
    };
    list("cellXfs", "xf").map(style).collect()
}

fn comments(root: Node, layout: &mut Layout) -> Result<(), Error> {
    let authors: Vec<_> = root.descendants_named("author").map(Node::text).collect();
    for comment in root.find("commentList").iter().flat_map(|list| list.children_named("comment")) {
        let Some(place) = comment.attribute("ref").as_deref().and_then(parse_address) else { continue };
        let text = comment.child("text").map(Node::text).unwrap_or_default();
        // A comment with replies is saved here too, after a notice for older versions and under an id for a name.
        let thread = text.strip_prefix("[Threaded comment]").and_then(|rest| rest.split_once("Comment:"));
        let author = comment.number("authorId").and_then(|id: usize| authors.get(id)).filter(|_| thread.is_none());
        let text = thread.map_or(&*text, |(_, text)| text);
        layout.remark(place, markdown::comment(author.map(String::as_str), text))?;
    }
    Ok(())
}

#[derive(Default)]
struct Cell {
    place: Place,
    is_shared_string: bool,
    is_formula_text: bool,
    is_number: bool,
    has_formula: bool,
    in_value: bool,
    /// Kept only where it is needed.
    value: Option<String>,
}

struct Scan<'a> {
    shared: &'a Shared,
    related: &'a Relations,
    layout: Layout,
    /// Where a cell with no address is.
    next: Place,
    cell: Cell,
    string: RichText,
}

impl Scan<'_> {
    fn visit(&mut self, step: Step) -> Result<(), Error> {
        let cell = &mut self.cell;
        match step {
            Step::Open("c", tag) => self.open_cell(tag)?,
            Step::Open("f", _) => cell.has_formula = true,
            Step::Open("v", _) if cell.has_formula || (cell.is_shared_string && !self.shared.marked.is_empty()) => {
                (cell.in_value, cell.value) = (true, Some(String::new()));
            }
            Step::Text(text) if cell.in_value => cell.value.get_or_insert_default().push_str(text),
            Step::Close("v") => cell.in_value = false,
            Step::Close("c") => self.close_cell()?,
            Step::Close("row") => self.next = (self.next.0.saturating_add(1), 0),
            Step::Open(name @ ("row" | "col" | "mergeCell" | "hyperlink"), tag) => self.open_other(name, tag)?,
            step => self.string.visit(&step)?,
        }
        Ok(())
    }

    fn open_cell(&mut self, tag: &BytesStart) -> Result<(), Error> {
        let [address, style, kind] = attributes(tag, ["r", "s", "t"]);
        let (place, kind) =
            (address.as_deref().and_then(parse_address).unwrap_or(self.next), kind.as_deref().unwrap_or("n"));
        self.next.1 = place.1.saturating_add(1);
        let (is_shared_string, is_formula_text, is_number) = (kind == "s", kind == "str", kind == "n");
        self.cell = Cell { place, is_shared_string, is_formula_text, is_number, ..Cell::default() };
        self.layout.set_style(place, style.and_then(|style| style.parse().ok()).unwrap_or(0))
    }

    fn close_cell(&mut self) -> Result<(), Error> {
        let cell = std::mem::take(&mut self.cell);
        let value = cell.value.as_deref().map(str::trim);
        let inline = self.string.take();
        if cell.has_formula {
            let saved = match value {
                Some("") if cell.is_formula_text => Saved::Placeholder,
                Some("") | None => Saved::Nothing,
                Some(number) if (cell.is_number || cell.is_formula_text) && number.parse() == Ok(0.0) => {
                    Saved::Placeholder
                }
                Some(_) => Saved::Value,
            };
            self.layout.formulas.add(cell.place, saved);
        }
        let shared =
            value.filter(|_| cell.is_shared_string).and_then(|index| self.shared.marked.get(&index.parse().ok()?));
        shared.or(inline.as_ref()).map_or(Ok(()), |text| self.layout.mark(cell.place, text))
    }

    fn open_other(&mut self, name: &str, tag: &BytesStart) -> Result<(), Error> {
        let [row, first, last, hidden, height, width, area, id] =
            attributes(tag, ["r", "min", "max", "hidden", "ht", "width", "ref", "id"]);
        let index = |number: Option<&str>| number?.parse::<u32>().ok()?.checked_sub(1);
        let is_hidden = is_true(hidden.as_deref()) || height.or(width).is_some_and(|size| size.parse() == Ok(0.0));
        let mut corners = area.as_deref().unwrap_or_default().split(':').map(parse_address);
        match (name, corners.next().flatten(), corners.next().flatten()) {
            ("row", ..) => {
                self.next = (index(row.as_deref()).unwrap_or(self.next.0), 0);
                if is_hidden {
                    self.layout.hidden_rows.add(self.next.0);
                }
            }
            ("col", ..) if is_hidden => {
                self.layout.hide_columns(index(first.as_deref()).unwrap_or(0), index(last.as_deref()).unwrap_or(0));
            }
            ("mergeCell", Some(first), Some(last)) => self.layout.merge(first, last)?,
            ("hyperlink", Some(place), _) => {
                if let Some(target) = id.and_then(|id| self.related.target(&id)) {
                    self.layout.remark(place, format!("[Link]({target})"))?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

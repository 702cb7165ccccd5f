//! Paragraphs, lists and tables.

use super::Reader;
use super::spans::Paragraph;
use super::styles::{Counts, LEVELS};
use crate::Error;
use crate::markdown::{Blocks, Grid, Inline, Role, bullet};
use crate::xml::Node;

/// A row or a cell may say that it is repeated to the edge of a sheet.
const MAX_REPEATS: usize = 64;

/// The list that an item is in.
#[derive(Clone, Copy)]
struct List<'a> {
    style: Option<&'a str>,
    /// An index of `Reader::counts`.
    count: usize,
    depth: usize,
}

impl Reader<'_> {
    pub fn blocks(&mut self, parent: Node, blocks: &mut Blocks) -> Result<(), Error> {
        parent.children().try_for_each(|node| self.block(node, blocks))
    }

    pub fn one_line(&mut self, parent: Node) -> Result<String, Error> {
        let mut blocks = Blocks::one_line();
        self.blocks(parent, &mut blocks)?;
        Ok(blocks.finish())
    }

    fn block(&mut self, node: Node, blocks: &mut Blocks) -> Result<(), Error> {
        match node.name() {
            "p" => self.paragraph(node, None, blocks)?,
            "h" => {
                let is_counted =
                    !node.has("is-list-header", "true") && self.styles.of(node).list.as_deref() != Some("");
                let outline = self.styles.outline.as_ref().filter(|_| is_counted);
                let label =
                    outline.map(|style| style.next(&mut self.counts[0], level(node), node.number("start-value")));
                self.paragraph(node, label.map(|label| (0, label)), blocks)?;
            }
            "list" => self.list(node, None, blocks)?,
            "table" => {
                let mut grid = Grid::default();
                self.rows(node, &mut grid)?;
                blocks.table(&grid.finish(&mut self.budget)?);
            }
            // A drawing that is anchored to the page.
            "frame" => self.paragraph(node, None, blocks)?,
            "tracked-changes" => self.omissions.tracked_changes |= node.child("changed-region").is_some(),
            "section" if node.has("display", "none") => self.omissions.hidden_text = true,
            name if name == "forms" || name.ends_with("-source") => {}
            _ => self.blocks(node, blocks)?,
        }
        Ok(())
    }

    fn paragraph(&mut self, node: Node, item: Option<(usize, String)>, blocks: &mut Blocks) -> Result<(), Error> {
        let formatting = self.styles.of(node);
        let heading = if node.name() == "h" { Some(level(node)) } else { formatting.is_title.then_some(0) };
        let mut paragraph = Paragraph { line: Inline::default(), blocks, formatting, link: None, comments: Vec::new() };
        self.spans(node, &mut paragraph)?;
        let Paragraph { line, comments, .. } = paragraph;
        self.budget.spend(item.as_ref().map_or(0, |(_, label)| label.len()))?;
        blocks.paragraph(&Role { heading, item }, &line.finish());
        comments.iter().for_each(|comment| blocks.block(comment));
        Ok(())
    }

    fn list(&mut self, node: Node, outer: Option<List>, blocks: &mut Blocks) -> Result<(), Error> {
        let named = node.attribute("style-name");
        let style = named.as_deref().or(outer.and_then(|outer| outer.style));
        let list = match outer {
            Some(outer) => List { style, count: outer.count, depth: (outer.depth + 1).min(LEVELS - 1) },
            None => List { style, count: self.count_of(node, style.unwrap_or_default())?, depth: 0 },
        };
        for item in node.children() {
            let mut is_first = item.name() == "list-item";
            for child in item.children().filter(|child| !matches!(child.name(), "" | "number" | "soft-page-break")) {
                match (child.name(), std::mem::take(&mut is_first)) {
                    ("list", _) => self.list(child, Some(list), blocks)?,
                    ("p" | "h", true) => {
                        let label = self.label(list, child, item.number("start-value"));
                        self.paragraph(child, Some((list.depth, label)), blocks)?;
                    }
                    _ => self.block(child, blocks)?,
                }
            }
        }
        Ok(())
    }

    /// The count that an outermost list starts or continues.
    fn count_of(&mut self, list: Node, style: &str) -> Result<usize, Error> {
        let earlier = match list.attribute("continue-list") {
            Some(id) => self.continued.get(&format!("#{id}")),
            None => self.continued.get(style).filter(|_| list.has("continue-numbering", "true")),
        };
        let count = earlier.copied().unwrap_or_else(|| {
            self.counts.push(Counts::default());
            self.counts.len() - 1
        });
        self.continued.insert(style.into(), count);
        self.continued.extend(list.attribute("id").map(|id| (format!("#{id}"), count)));
        self.budget.spend(size_of::<Counts>()).map(|()| count)
    }

    fn label(&mut self, list: List, paragraph: Node, restart: Option<i32>) -> String {
        let own = self.styles.of(paragraph).list;
        let named = list.style.or(own.as_deref()).and_then(|name| self.styles.lists.get(name));
        let Some(style) = named.or(self.styles.outline.as_ref().filter(|_| paragraph.name() == "h")) else {
            return bullet(None);
        };
        self.omissions.other_numerals |= style.has_other_numerals(list.depth);
        let count = if named.is_some() { list.count } else { 0 };
        style.next(&mut self.counts[count], list.depth, restart)
    }

    fn rows(&mut self, parent: Node, grid: &mut Grid) -> Result<(), Error> {
        let repeats = |node: Node, name| node.number(name).unwrap_or(1).clamp(1, MAX_REPEATS);
        for row in parent.children() {
            if row.name() != "table-row" {
                self.rows(row, grid)?;
                continue;
            }
            let cells = row.children_named("table-cell").map(|cell| Ok((cell, self.one_line(cell)?)));
            let cells = cells.collect::<Result<Vec<_>, Error>>()?;
            for copy in 0..repeats(row, "number-rows-repeated") {
                grid.start_row(&mut self.budget)?;
                for (cell, text) in &cells {
                    let [columns, rows] = ["number-columns-spanned", "number-rows-spanned"].map(|it| cell.number(it));
                    for across in 0..repeats(*cell, "number-columns-repeated") {
                        self.budget.spend(if copy + across > 0 { text.len() } else { 0 })?;
                        grid.add(text.clone(), columns.unwrap_or(1), rows.unwrap_or(1), &mut self.budget)?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// A heading's level, from 0.
fn level(heading: Node) -> usize {
    heading.number("outline-level").unwrap_or(1).clamp(1, LEVELS) - 1
}

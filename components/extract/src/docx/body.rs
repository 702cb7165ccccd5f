//! Paragraphs and tables.

use super::Reader;
use super::numbering::LEVELS;
use super::runs::Paragraph;
use crate::Error;
use crate::markdown::{Blocks, Grid, Inline, Role};
use crate::office::chosen;
use crate::xml::Node;

impl Reader<'_> {
    pub fn blocks(&mut self, parent: Node, blocks: &mut Blocks) -> Result<(), Error> {
        parent.children().try_for_each(|node| self.block(node, blocks))
    }

    pub fn one_line(&mut self, parent: Node) -> Result<String, Error> {
        let mut blocks = Blocks::one_line();
        self.blocks(parent, &mut blocks)?;
        Ok(blocks.finish())
    }

    pub fn block(&mut self, node: Node, blocks: &mut Blocks) -> Result<(), Error> {
        match node.name() {
            "p" => self.paragraph(node, blocks)?,
            "tbl" => {
                // A table's style may colour its cells.
                let (mut grid, has_colour) = (Grid::default(), node.child("tblPr").is_some_and(may_colour));
                self.backgrounds += usize::from(has_colour);
                self.rows(node, &mut grid, blocks)?;
                self.backgrounds -= usize::from(has_colour);
                blocks.table(&grid.finish(&mut self.budget)?);
            }
            "oMath" | "oMathPara" => blocks.block(&crate::office::math::text(node)),
            "altChunk" => self.omissions.embedded_files += 1,
            "del" | "moveFrom" => self.omissions.tracked_changes = true,
            "AlternateContent" => chosen(node).map_or(Ok(()), |version| self.blocks(version, blocks))?,
            _ => self.blocks(node, blocks)?,
        }
        Ok(())
    }

    fn paragraph(&mut self, node: Node, blocks: &mut Blocks) -> Result<(), Error> {
        let properties = node.child("pPr");
        let formatting = self.styles.formatting(properties);
        let mut paragraph = Paragraph { line: Inline::default(), blocks, formatting, link: None, comments: Vec::new() };
        self.inline(node, &mut paragraph)?;
        let Paragraph { line, comments, .. } = paragraph;
        let text = line.finish();

        // An empty item takes a number, but not one that is deleted or hidden, or that only holds a section break.
        let mark = properties.and_then(|it| it.child("rPr"));
        let is_gone = mark.is_some_and(|mark| mark.child("del").or(mark.child("moveFrom")).is_some())
            || self.styles.formatting(mark).or(formatting).is_hidden == Some(true)
            || properties.is_some_and(|it| it.child("sectPr").is_some());
        // List 0 takes a paragraph out of its style's list.
        let list = formatting.list.filter(|list| *list > 0 && !(is_gone && text.is_empty()));
        let style = properties.and_then(|it| it.setting::<String>("pStyle"));
        let item = list.map(|list| self.numbering.next(list, formatting.level, style.as_deref()));
        self.budget.spend(item.as_ref().map_or(0, |(_, label)| label.len() + LEVELS))?;
        // A numbered cell of a table often holds nothing but its number.
        match item {
            Some((_, label)) if text.is_empty() && label != "-" => blocks.paragraph(&Role::default(), &label),
            item => blocks.paragraph(&Role { heading: formatting.outline.filter(|it| *it < LEVELS), item }, &text),
        }
        comments.iter().for_each(|comment| blocks.block(comment));
        Ok(())
    }

    /// Rows and cells may be wrapped in content controls. What is in no cell goes to `strays`.
    fn rows(&mut self, parent: Node, grid: &mut Grid, strays: &mut Blocks) -> Result<(), Error> {
        for node in parent.children() {
            match node.name() {
                "tr" => {
                    let properties = node.child("trPr");
                    if properties.is_some_and(|it| it.child("del").is_some()) {
                        self.omissions.tracked_changes = true;
                        continue;
                    }
                    grid.start_row(&mut self.budget)?;
                    if let Some(columns @ 1..) = properties.and_then(|it| it.setting("gridBefore")) {
                        grid.add(String::new(), columns, 1, &mut self.budget)?;
                    }
                    self.rows(node, grid, strays)?;
                }
                "tc" => self.cell(node, grid)?,
                "p" | "tbl" => self.block(node, strays)?,
                _ => self.rows(node, grid, strays)?,
            }
        }
        Ok(())
    }

    fn cell(&mut self, cell: Node, grid: &mut Grid) -> Result<(), Error> {
        let properties = cell.child("tcPr").unwrap_or(cell);
        let has_colour = may_colour(properties);
        self.backgrounds += usize::from(has_colour);
        let text = self.one_line(cell)?;
        self.backgrounds -= usize::from(has_colour);
        let columns = properties.setting("gridSpan").unwrap_or(1);
        let continues = |name| properties.child(name).is_some_and(|it| !it.has("val", "restart"));
        match text.is_empty() {
            true if continues("vMerge") => grid.add_as_above(columns, &mut self.budget),
            true if continues("hMerge") => grid.add_as_left(columns, &mut self.budget),
            _ => grid.add(text, columns, 1, &mut self.budget),
        }
    }
}

fn may_colour(properties: Node) -> bool {
    properties.children().any(|property| matches!(property.name(), "shd" | "tblStyle"))
}

//! A PowerPoint presentation as Markdown: each slide's title, shapes, speaker notes and comments.

mod order;
mod paragraphs;

use std::collections::HashMap;

use crate::archive::Archive;
use crate::bounds::Budget;
use crate::markdown::{self, Blocks, Grid};
use crate::office::{Relations, chosen, declared_title, graphics};
use crate::omissions::Omissions;
use crate::xml::Node;
use crate::{Document, Error, Location, Options, Pages};
use order::placeholder;

struct Reader<'a> {
    archive: Archive<'a>,
    /// Those of the part being read.
    related: Relations,
    /// The names of those who commented, by id.
    authors: HashMap<String, String>,
    omissions: Omissions,
    budget: Budget,
}

pub fn read(bytes: &[u8], options: &Options) -> Result<Document, Error> {
    let mut archive = Archive::open(bytes)?;
    let contents = Relations::read(&mut archive, "")?;
    let main = contents.parts("officeDocument").next().unwrap_or("ppt/presentation.xml");
    let (related, xml) = (Relations::read(&mut archive, main)?, archive.xml(main)?);
    let presentation = xml.root().child("presentation");
    let presentation = presentation.ok_or_else(|| Error::Corrupt("it holds no presentation".into()))?;
    let slides: Vec<_> = presentation.child("sldIdLst").iter().flat_map(|list| list.children_named("sldId")).collect();

    let mut authors = HashMap::new();
    for part in related.parts("commentAuthors").chain(related.parts("authors")) {
        let author = |node: Node| Some((node.attribute("id")?.into_owned(), node.attribute("name")?.into_owned()));
        authors.extend(archive.xml(part)?.root().descendants().filter_map(author));
    }
    let title = declared_title(&mut archive, &contents)?;
    let mut document = Document { title, page_count: Some(slides.len()), ..Document::default() };
    let (omissions, budget) = Default::default();
    let mut reader = Reader { archive, related: Relations::default(), authors, omissions, budget };
    let mut textless = Vec::new();
    for number in Pages::select(options.pages.as_ref(), slides.len())? {
        let part =
            slides[number - 1].relation().and_then(|id| related.path(&id)).filter(|it| reader.archive.contains(it));
        let mut blocks = reader.slide(part.ok_or_else(|| Error::Corrupt(format!("slide {number} is missing")))?)?;
        document.title = document.title.take().or(blocks.headline.take());
        let text = blocks.finish();
        textless.extend(text.is_empty().then_some(number));
        document.add(Some(Location::Slide(number)), text);
    }
    if !textless.is_empty() {
        document.notes.push(format!("There is no text on {}.", crate::pages::describe("slide", &textless)));
    }
    document.notes.extend(reader.omissions.notes());
    Ok(document)
}

impl Reader<'_> {
    fn slide(&mut self, part: &str) -> Result<Blocks, Error> {
        self.related = Relations::read(&mut self.archive, part)?;
        let (xml, mut blocks) = (self.archive.xml(part)?, Blocks::default());
        if xml.root().child("sld").is_some_and(|slide| slide.has("show", "0") || slide.has("show", "false")) {
            blocks.block("[This slide is hidden in the show.]");
        }
        xml.root().find("spTree").map_or(Ok(()), |tree| self.shapes(tree, &mut blocks))?;

        let related = std::mem::take(&mut self.related);
        if let Some(part) = related.parts("notesSlide").next() {
            self.related = Relations::read(&mut self.archive, part)?;
            let (xml, mut notes) = (self.archive.xml(part)?, Blocks::default());
            let shapes = xml.root().find("spTree").into_iter().flat_map(Node::children);
            for shape in shapes.filter(|shape| matches!(placeholder(*shape).as_deref(), None | Some("body"))) {
                shape.child("txBody").map_or(Ok(()), |body| self.paragraphs(body, None, &mut notes))?;
            }
            let notes = Some(notes.finish()).filter(|notes| !notes.is_empty());
            blocks.block(&notes.map(|notes| format!("Speaker notes: {notes}")).unwrap_or_default());
        }
        related.parts("comments").try_for_each(|part| self.comments(part, &mut blocks))?;
        Ok(blocks)
    }

    fn shapes(&mut self, group: Node, blocks: &mut Blocks) -> Result<(), Error> {
        for shape in order::shapes(group) {
            let identity = shape.children().find_map(|properties| properties.child("cNvPr"));
            if identity.is_some_and(|it| it.has("hidden", "1") || it.has("hidden", "true")) {
                self.omissions.hidden_text |= shape.find("t").is_some();
                continue;
            }
            match (shape.name(), placeholder(shape).as_deref()) {
                (_, Some("sldNum")) => {}
                ("sp", kind) => shape.child("txBody").map_or(Ok(()), |body| self.paragraphs(body, kind, blocks))?,
                ("pic", _) => {
                    let description = identity.and_then(|it| it.attribute("descr")).unwrap_or_default();
                    blocks.block(&self.omissions.picture(&description));
                }
                ("graphicFrame", _) => self.graphic(shape, blocks)?,
                ("AlternateContent", _) => chosen(shape).map_or(Ok(()), |version| self.shapes(version, blocks))?,
                _ => self.shapes(shape, blocks)?,
            }
        }
        Ok(())
    }

    fn graphic(&mut self, frame: Node, blocks: &mut Blocks) -> Result<(), Error> {
        let content = frame.find("graphicData").and_then(|data| data.children().find(|it| !it.name().is_empty()));
        match content.map(|content| (content.name(), content)) {
            Some(("tbl", table)) => blocks.table(&self.table(table)?),
            Some(("chart" | "relIds", reference)) => {
                graphics::add(reference, &self.related, &mut self.archive, blocks, &mut self.budget)?;
            }
            _ => self.omissions.embedded_files += 1,
        }
        Ok(())
    }

    fn table(&mut self, table: Node) -> Result<Vec<Vec<String>>, Error> {
        let mut grid = Grid::default();
        for row in table.children_named("tr") {
            grid.start_row(&mut self.budget)?;
            for cell in row.children_named("tc") {
                let is_set = |name| cell.has(name, "1") || cell.has(name, "true");
                if is_set("vMerge") {
                    grid.add_as_above(1, &mut self.budget)?;
                } else if is_set("hMerge") {
                    grid.add_as_left(1, &mut self.budget)?;
                } else {
                    let mut text = Blocks::one_line();
                    cell.child("txBody").map_or(Ok(()), |body| self.paragraphs(body, None, &mut text))?;
                    grid.add(text.finish(), 1, 1, &mut self.budget)?;
                }
            }
        }
        grid.finish(&mut self.budget)
    }

    fn comments(&mut self, part: &str, blocks: &mut Blocks) -> Result<(), Error> {
        let xml = self.archive.xml(part)?;
        for comment in xml.root().children().flat_map(|list| list.children_named("cm")) {
            let replies = comment.child("replyLst").into_iter().flat_map(|list| list.children_named("reply"));
            for remark in [comment].into_iter().chain(replies) {
                let mut text = Blocks::one_line();
                text.block(&remark.child("text").map(Node::text).unwrap_or_default());
                remark.child("txBody").map_or(Ok(()), |body| self.paragraphs(body, None, &mut text))?;
                let author = remark.attribute("authorId").and_then(|id| self.authors.get(&*id));
                let remark = markdown::comment(author.map(String::as_str), &text.finish());
                self.budget.spend(remark.len())?;
                blocks.block(&remark);
            }
        }
        Ok(())
    }
}

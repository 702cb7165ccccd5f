//! A Word document as Markdown: its body, then its notes, headers and footers. Tracked changes read as accepted.

mod body;
mod numbering;
mod runs;
mod styles;

use std::collections::HashMap;

use crate::archive::Archive;
use crate::bounds::Budget;
use crate::markdown::{self, Blocks, distinct_margins};
use crate::office::{Relations, declared_title};
use crate::omissions::Omissions;
use crate::xml::Xml;
use crate::{Document, Error};
use numbering::Numbering;
use styles::Styles;

struct Reader<'a> {
    archive: Archive<'a>,
    styles: Styles,
    numbering: Numbering,
    /// Those of the part being read.
    related: Relations,
    /// By id, until the place that each refers to is reached.
    comments: HashMap<String, String>,
    /// The fields that are open, which may span paragraphs.
    fields: Vec<runs::Field>,
    /// How many of the enclosing cells, shapes and pages are coloured, so that white text shows on them.
    backgrounds: usize,
    omissions: Omissions,
    budget: Budget,
}

pub fn read(bytes: &[u8]) -> Result<Document, Error> {
    let mut archive = Archive::open(bytes)?;
    let contents = Relations::read(&mut archive, "")?;
    let main = contents.parts("officeDocument").next().unwrap_or("word/document.xml");
    let related = Relations::read(&mut archive, main)?;
    let styles = Styles::read(archive.xml(related.parts("styles").next().unwrap_or("word/styles.xml"))?.root());
    let numbering = archive.xml(related.parts("numbering").next().unwrap_or("word/numbering.xml"))?;
    let title = declared_title(&mut archive, &contents)?;
    let mut reader = Reader {
        archive,
        styles,
        numbering: Numbering::read(numbering.root()),
        related: Relations::default(),
        comments: HashMap::new(),
        fields: Vec::new(),
        backgrounds: 0,
        omissions: Omissions::default(),
        budget: Budget::default(),
    };
    let comment_ids = reader.read_comments(related.parts("comments").next().unwrap_or_default())?;

    let (xml, mut blocks) = (reader.open(main)?, Blocks::default());
    let document = xml.root().child("document").ok_or_else(|| Error::Corrupt("it holds no Word document".into()))?;
    reader.backgrounds = usize::from(document.child("background").is_some());
    reader.blocks(document, &mut blocks)?;
    drop(xml);
    for (kind, prefix) in [("footnotes", ""), ("endnotes", "e")] {
        reader.add_notes(related.parts(kind).next().unwrap_or_default(), prefix, &mut blocks)?;
    }
    let mut margins = Vec::new();
    for part in related.parts("header").chain(related.parts("footer")) {
        let (xml, mut margin) = (reader.open(part)?, Blocks::default());
        reader.blocks(xml.root(), &mut margin)?;
        margins.push(margin.finish());
    }
    distinct_margins(margins).for_each(|margin| blocks.block(&margin));
    // Replies, and comments on deleted text, are not reached from the text.
    comment_ids.iter().filter_map(|id| reader.comments.remove(id)).for_each(|comment| blocks.block(&comment));

    reader.omissions.other_numerals = reader.numbering.has_other_numerals;
    let title = title.or(blocks.headline.take());
    Ok(Document { notes: reader.omissions.notes(), ..Document::unpaged(title, blocks.finish()) })
}

impl Reader<'_> {
    fn open(&mut self, part: &str) -> Result<Xml, Error> {
        self.related = Relations::read(&mut self.archive, part)?;
        self.fields.clear();
        self.archive.xml(part)
    }

    /// Gives the comments' ids, in order.
    fn read_comments(&mut self, part: &str) -> Result<Vec<String>, Error> {
        let (xml, mut ids) = (self.open(part)?, Vec::new());
        for comment in xml.root().children().flat_map(|list| list.children_named("comment")) {
            let (id, text) = (comment.attribute("id").unwrap_or_default().into_owned(), self.one_line(comment)?);
            let text = markdown::comment(comment.attribute("author").as_deref(), &text);
            self.budget.spend(id.len() + size_of::<[String; 3]>())?;
            self.comments.insert(id.clone(), text);
            ids.push(id);
        }
        Ok(ids)
    }

    fn add_notes(&mut self, part: &str, prefix: &str, blocks: &mut Blocks) -> Result<(), Error> {
        let xml = self.open(part)?;
        let list = xml.root().child("footnotes").or(xml.root().child("endnotes")).unwrap_or(xml.root());
        for note in list.children() {
            let text = self.one_line(note)?;
            if !text.is_empty() {
                blocks.block(&format!("[^{prefix}{}]: {text}", note.attribute("id").unwrap_or_default()));
            }
        }
        Ok(())
    }
}

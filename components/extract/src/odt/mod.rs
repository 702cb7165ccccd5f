//! An OpenDocument text as Markdown: its body, then its notes, headers and footers. Tracked changes read as accepted.

mod body;
mod spans;
pub mod styles;

use std::collections::HashMap;

use crate::archive::Archive;
use crate::bounds::{self, Budget};
use crate::markdown::{Blocks, checkbox, distinct_margins};
use crate::omissions::Omissions;
use crate::xml::Node;
use crate::{Document, Error};
use styles::{Counts, Styles};

struct Reader<'a> {
    archive: Archive<'a>,
    styles: Styles,
    /// The count of each list, and of the headings first.
    counts: Vec<Counts>,
    /// An index of `counts` for each list that another may continue: by `#` and its id, and by its style.
    continued: HashMap<String, usize>,
    /// What each control of a form shows, by id.
    controls: HashMap<String, String>,
    footnotes: Vec<String>,
    omissions: Omissions,
    budget: Budget,
}

pub fn read(bytes: &[u8]) -> Result<Document, Error> {
    let mut archive = Archive::open(bytes)?;
    if archive.xml("META-INF/manifest.xml")?.root().find("encryption-data").is_some() {
        return Err(Error::Encrypted);
    }
    let title = archive.xml("meta.xml")?.root().find("title").and_then(|title| bounds::title(&title.text()));
    let (common, content) = (archive.xml("styles.xml")?, archive.xml("content.xml")?);
    let body = content.root().find("body").and_then(|body| body.child("text"));
    let body = body.ok_or_else(|| Error::Corrupt("it holds no OpenDocument text".into()))?;
    let controls = body.child("forms").into_iter().flat_map(Node::descendants).filter_map(control).collect();
    let (styles, continued, footnotes, omissions, budget) = Default::default();
    let counts = vec![Counts::default()];
    let mut reader = Reader { archive, styles, counts, continued, controls, footnotes, omissions, budget };

    common.root().children().for_each(|document| reader.styles.add(document));
    let mut margins = Vec::new();
    let pages = common.root().find("master-styles").into_iter().flat_map(Node::children);
    for node in pages.flat_map(Node::children).filter(|margin| !margin.has("display", "false")) {
        let mut margin = Blocks::default();
        reader.blocks(node, &mut margin)?;
        margins.push(margin.finish());
    }
    content.root().children().for_each(|document| reader.styles.add(document));
    let mut blocks = Blocks::default();
    reader.blocks(body, &mut blocks)?;
    reader.footnotes.drain(..).chain(distinct_margins(margins)).for_each(|text| blocks.block(&text));
    let title = title.or(blocks.headline.take());
    Ok(Document { notes: reader.omissions.notes(), ..Document::unpaged(title, blocks.finish()) })
}

fn control(node: Node) -> Option<(String, String)> {
    let id = node.attribute("id")?.into_owned();
    let label = node.attribute("label").unwrap_or_default();
    let shown = match node.name() {
        "checkbox" => format!("{} {label}", checkbox(node.has("current-state", "checked"))),
        "radio" => format!("{} {label}", checkbox(node.has("current-selected", "true"))),
        "listbox" => node.children().find(|option| option.has("current-selected", "true"))?.attribute("label")?.into(),
        "password" | "hidden" => return None,
        _ => node.attribute("current-value").unwrap_or(label).into(),
    };
    Some((id, shown.trim().into()))
}

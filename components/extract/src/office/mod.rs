//! What Word, PowerPoint and Excel files have in common (ECMA-376): links between parts, charts, diagrams and equations.

pub mod graphics;
pub mod math;

use std::collections::HashMap;
use std::rc::Rc;

use crate::archive::{Archive, resolve};
use crate::markdown::Style;
use crate::xml::Node;
use crate::{Error, bounds};

/// What one part refers to.
#[derive(Default)]
pub struct Relations {
    /// Each part's kind and path, in the order given.
    parts: Vec<(String, String)>,
    /// The index in `parts` of each id.
    ids: HashMap<String, usize>,
    links: HashMap<String, String>,
}

impl Relations {
    /// The relations of the part at `path`; those of the package itself for an empty path.
    pub fn read(archive: &mut Archive, path: &str) -> Result<Self, Error> {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let mut relations = Self::default();
        for node in archive.xml(&format!("{folder}_rels/{name}.rels"))?.root().descendants() {
            let [Some(id), Some(kind), Some(target)] = ["Id", "Type", "Target"].map(|key| node.attribute(key)) else {
                continue;
            };
            match kind.rsplit('/').next().unwrap_or_default() {
                "hyperlink" => drop(relations.links.insert(id.into(), target.into())),
                kind => {
                    relations.ids.insert(id.into(), relations.parts.len());
                    relations.parts.push((kind.into(), resolve(path, &target)));
                }
            }
        }
        Ok(relations)
    }

    pub fn parts(&self, wanted: &str) -> impl Iterator<Item = &str> {
        self.parts.iter().filter(move |(kind, _)| kind == wanted).map(|(_, path)| path.as_str())
    }

    pub fn path(&self, id: &str) -> Option<&str> {
        Some(&self.parts[*self.ids.get(id)?].1)
    }

    /// Where the hyperlink `id` leads.
    pub fn target(&self, id: &str) -> Option<Rc<str>> {
        Style::link_to(self.links.get(id)?)
    }

    /// Where an element that is a hyperlink leads.
    pub fn link(&self, node: Node) -> Option<Rc<str>> {
        let target = self.links.get(&*node.relation()?)?;
        match node.attribute("anchor") {
            Some(anchor) => Style::link_to(&format!("{target}#{anchor}")),
            None => Style::link_to(target),
        }
    }
}

/// The title in the file's properties. `contents` are the relations of the package.
pub fn declared_title(archive: &mut Archive, contents: &Relations) -> Result<Option<String>, Error> {
    let properties = archive.xml(contents.parts("core-properties").next().unwrap_or("docProps/core.xml"))?;
    let title = properties.root().find("title").and_then(|title| bounds::title(&title.text()));
    // PowerPoint's own templates have this title.
    Ok(title.filter(|title| title != "PowerPoint Presentation"))
}

/// The one of an `AlternateContent`'s versions to read. Each holds the same text.
pub fn chosen(alternatives: Node) -> Option<Node> {
    alternatives.child("Choice").or_else(|| alternatives.child("Fallback"))
}

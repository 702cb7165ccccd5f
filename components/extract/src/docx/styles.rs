//! Which paragraphs are headings and list items.

use std::collections::HashMap;

use super::package::{Package, Relations};
use super::xml::{Element, Item};
use crate::Error;

/// Word has nine levels of lists and of headings.
const LEVELS: usize = 9;

/// What a paragraph or a style says about its role.
#[derive(Clone, Default)]
pub struct Role {
    /// The style that fills in what is not said here.
    style: Option<String>,
    /// From 0; [`LEVELS`] means body text.
    outline: Option<usize>,
    list: Option<u32>,
    level: Option<usize>,
}

impl Role {
    /// Takes in one element of a paragraph's or a style's properties.
    pub fn note(&mut self, element: &Element) {
        match element.name() {
            "pStyle" | "basedOn" => self.style = element.value(),
            "outlineLvl" => self.outline = element.value(),
            "numId" => self.list = element.value(),
            "ilvl" => self.level = element.value(),
            _ => {}
        }
    }
}

#[derive(Default)]
pub struct Styles {
    roles: HashMap<String, Role>,
    /// The definition that each list uses.
    definitions: HashMap<u32, u32>,
    /// The first number of each numbered level, by definition and level. Other levels have bullets.
    starts: HashMap<(u32, usize), u32>,
    /// How many items each level of each list has had.
    counts: HashMap<u32, [u32; LEVELS]>,
}

impl Styles {
    pub fn read(package: &mut Package, related: &Relations) -> Result<Self, Error> {
        let mut styles = Self::default();
        styles.read_roles(package, related.parts("styles").next().unwrap_or("word/styles.xml"))?;
        styles.read_lists(package, related.parts("numbering").next().unwrap_or("word/numbering.xml"))?;
        Ok(styles)
    }

    fn read_roles(&mut self, package: &mut Package, part: &str) -> Result<(), Error> {
        let (mut id, mut role) = (None, Role::default());
        package.scan(part, |item| {
            match item {
                Item::Start(element) => match element.name() {
                    "style" => (id, role) = (element.attribute("styleId"), Role::default()),
                    // Ids are translated with Word, as in `berschrift1`, but these names are not.
                    "name" => role.outline = element.attribute("val").as_deref().and_then(outline_by_name),
                    _ => role.note(&element),
                },
                Item::End("style") => self.roles.extend(id.take().map(|id| (id, role.clone()))),
                _ => {}
            }
            Ok(())
        })
    }

    fn read_lists(&mut self, package: &mut Package, part: &str) -> Result<(), Error> {
        let (mut definition, mut list, mut level, mut start) = (None, None, 0, 1);
        package.scan(part, |item| {
            let Item::Start(element) = item else { return Ok(()) };
            let number = |key| element.attribute(key).and_then(|value| value.parse::<u32>().ok());
            match element.name() {
                "abstractNum" => definition = number("abstractNumId"),
                "num" => (definition, list) = (None, number("numId")),
                "abstractNumId" => self.definitions.extend(list.zip(element.value())),
                "lvl" => (level, start) = (number("ilvl").unwrap_or(0) as usize, 1),
                "start" => start = element.value().unwrap_or(1),
                "numFmt" if !matches!(element.attribute("val").as_deref(), Some("bullet" | "none")) => {
                    self.starts.extend(definition.map(|definition| ((definition, level), start)));
                }
                _ => {}
            }
            Ok(())
        })
    }

    /// The Markdown that starts a paragraph, such as `## ` or `1. `. It counts the list's items.
    pub fn prefix(&mut self, role: &Role) -> String {
        // Bounded, because styles can be based on each other in a circle.
        let chain = || std::iter::successors(Some(role), |role| self.roles.get(role.style.as_ref()?)).take(16);
        let outline = chain().find_map(|role| role.outline).or_else(|| outline_by_name(role.style.as_deref()?));
        if let Some(outline @ ..LEVELS) = outline {
            return format!("{} ", "#".repeat(outline.min(5) + 1));
        }
        // List 0 takes a paragraph out of its style's list.
        let Some(list @ 1..) = chain().find_map(|role| role.list) else { return String::new() };
        let level = chain().find_map(|role| role.level).unwrap_or(0).min(LEVELS - 1);
        let counts = self.counts.entry(list).or_default();
        let earlier = counts[level];
        counts[level] += 1;
        counts[level + 1..].fill(0);
        let indent = "   ".repeat(level);
        match self.definitions.get(&list).and_then(|definition| self.starts.get(&(*definition, level))) {
            Some(start) => format!("{indent}{}. ", start.saturating_add(earlier)),
            None => format!("{indent}- "),
        }
    }
}

fn outline_by_name(name: &str) -> Option<usize> {
    match name.to_ascii_lowercase().as_str() {
        "title" => Some(0),
        name => name.strip_prefix("heading")?.trim().parse::<usize>().ok()?.checked_sub(1),
    }
}

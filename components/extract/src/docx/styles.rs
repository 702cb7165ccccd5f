//! The formatting that bears on meaning, and the styles that supply it.

use std::collections::HashMap;

use super::numbering::LEVELS;
use crate::markdown::Script;
use crate::symbols::SymbolFont;
use crate::xml::Node;

/// Bounded, because styles can be based on each other in a circle.
const MAX_CHAIN: usize = 16;
/// Text moved by this many half-points is raised or lowered. Less only adjusts a line.
const MIN_SHIFT: i32 = 2;

/// What a paragraph, a run or a style sets. What it leaves unset is inherited.
#[derive(Clone, Copy, Default)]
pub struct Formatting {
    /// From 0; [`LEVELS`] means body text.
    pub outline: Option<usize>,
    pub list: Option<u32>,
    pub level: Option<usize>,
    pub script: Option<Script>,
    pub is_struck: Option<bool>,
    pub is_hidden: Option<bool>,
    pub is_white: Option<bool>,
    pub is_shaded: Option<bool>,
    pub font: Option<Option<SymbolFont>>,
}

impl Formatting {
    /// Takes in the children of a `pPr` or an `rPr`.
    fn set(&mut self, properties: Node) {
        for property in properties.children() {
            match property.name() {
                "outlineLvl" => self.outline = property.number("val"),
                "numPr" => self.set(property),
                "numId" => self.list = property.number("val"),
                "ilvl" => self.level = property.number("val"),
                "vertAlign" if property.has("val", "superscript") => self.script = Some(Script::Raised),
                "vertAlign" if property.has("val", "subscript") => self.script = Some(Script::Lowered),
                "vertAlign" => self.script = self.script.or(Some(Script::Normal)),
                "position" => match property.number::<i32>("val").unwrap_or(0) {
                    MIN_SHIFT.. => self.script = Some(Script::Raised),
                    shift if shift <= -MIN_SHIFT => self.script = Some(Script::Lowered),
                    _ => {}
                },
                "strike" | "dstrike" => self.is_struck = Some(property.is_on() || self.is_struck == Some(true)),
                "vanish" => self.is_hidden = Some(property.is_on()),
                "color" => self.is_white = property.attribute("val").map(|it| it.eq_ignore_ascii_case("FFFFFF")),
                "shd" | "highlight" if is_coloured(property) => self.is_shaded = Some(true),
                "rFonts" => self.font = font(property),
                _ => {}
            }
        }
    }

    pub fn or(self, inherited: Self) -> Self {
        Self {
            outline: self.outline.or(inherited.outline),
            list: self.list.or(inherited.list),
            level: self.level.or(inherited.level),
            script: self.script.or(inherited.script),
            is_struck: self.is_struck.or(inherited.is_struck),
            is_hidden: self.is_hidden.or(inherited.is_hidden),
            is_white: self.is_white.or(inherited.is_white),
            is_shaded: self.is_shaded.or(inherited.is_shaded),
            font: self.font.or(inherited.font),
        }
    }
}

/// What an `rFonts` says of the font for Latin letters, if it names one.
pub fn font(fonts: Node) -> Option<Option<SymbolFont>> {
    let name = ["ascii", "hAnsi", "asciiTheme"].into_iter().find_map(|key| fonts.attribute(key))?;
    Some(SymbolFont::named(&name))
}

fn is_coloured(shading: Node) -> bool {
    !matches!(shading.attribute("val").as_deref(), None | Some("clear" | "nil" | "none"))
        || !matches!(shading.attribute("fill").as_deref(), None | Some("auto" | "FFFFFF" | "ffffff"))
}

/// Each style's formatting, with what it inherits.
pub struct Styles(HashMap<String, Formatting>);

impl Styles {
    pub fn read(root: Node) -> Self {
        let mut own = HashMap::new();
        let lists = root.children().filter(|node| node.name() == "styles").chain([root]);
        for style in lists.flat_map(|list| list.children_named("style")) {
            // Ids are translated with Word, as in `berschrift1`, but these names are not.
            let outline = style.setting::<String>("name").as_deref().and_then(outline_by_name);
            let mut formatting = Formatting { outline, ..Formatting::default() };
            style.children().filter(|it| matches!(it.name(), "pPr" | "rPr")).for_each(|it| formatting.set(it));
            let parent = style.child("basedOn").and_then(|parent| parent.attribute("val"));
            own.extend(style.attribute("styleId").map(|id| (id, (formatting, parent))));
        }
        let resolve = |id: &str| {
            let chain = std::iter::successors(own.get(id), |(_, parent)| own.get(parent.as_ref()?));
            chain.take(MAX_CHAIN).fold(Formatting::default(), |all, (next, _)| all.or(*next))
        };
        Self(own.keys().map(|id| (id.to_string(), resolve(id))).collect())
    }

    /// What a `pPr` or an `rPr` sets, itself or through the style that it names.
    pub fn formatting(&self, properties: Option<Node>) -> Formatting {
        let (Some(properties), mut own) = (properties, Formatting::default()) else { return Formatting::default() };
        own.set(properties);
        let named = properties.children().find(|child| matches!(child.name(), "pStyle" | "rStyle"));
        let Some(id) = named.and_then(|style| style.attribute("val")) else { return own };
        let by_name = Formatting { outline: outline_by_name(&id), ..Formatting::default() };
        own.or(self.0.get(&*id).copied().unwrap_or_default()).or(by_name)
    }
}

fn outline_by_name(name: &str) -> Option<usize> {
    match name.to_ascii_lowercase().as_str() {
        "title" => Some(0),
        name => name.strip_prefix("heading")?.trim().parse::<usize>().ok()?.checked_sub(1).filter(|it| *it < LEVELS),
    }
}

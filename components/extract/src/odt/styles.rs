//! The text styles and list styles that bear on meaning.

use std::collections::HashMap;
use std::rc::Rc;

use crate::markdown::{Numerals, Script, bullet};
use crate::symbols::SymbolFont;
use crate::xml::Node;

pub const LEVELS: usize = 10;
/// Bounded, because styles can be based on each other in a circle.
const MAX_CHAIN: usize = 16;
const MAX_AFFIX_CHARS: usize = 100;

/// What a style sets. What it leaves unset is inherited.
#[derive(Clone, Default)]
pub struct Formatting {
    pub script: Option<Script>,
    pub is_struck: Option<bool>,
    pub is_hidden: Option<bool>,
    pub font: Option<Option<SymbolFont>>,
    pub is_title: bool,
    /// The list style of a paragraph; empty to take a heading out of the outline's numbering.
    pub list: Option<Rc<str>>,
}

impl Formatting {
    pub fn of(style: Node) -> Self {
        let text = style.child("text-properties");
        let property = |name| text?.attribute(name);
        let script = |position: &str| match position.split([' ', '%']).next().unwrap_or_default() {
            "super" => Script::Raised,
            "sub" => Script::Lowered,
            shift => Script::by_shift(shift.parse().unwrap_or(0.0)),
        };
        let font = property("font-name").or_else(|| property("font-family"));
        Self {
            script: property("text-position").map(|position| script(&position)),
            is_struck: property("text-line-through-style").map(|line| line != "none"),
            is_hidden: property("display").map(|display| display == "none"),
            // A font that is declared twice has a digit added to its name.
            font: font.map(|name| SymbolFont::named(name.strip_suffix('1').unwrap_or(&name))),
            is_title: style.has("name", "Title"),
            list: style.attribute("list-style-name").map(Rc::from),
        }
    }

    pub fn or(self, inherited: &Self) -> Self {
        Self {
            script: self.script.or(inherited.script),
            is_struck: self.is_struck.or(inherited.is_struck),
            is_hidden: self.is_hidden.or(inherited.is_hidden),
            font: self.font.or(inherited.font),
            is_title: self.is_title || inherited.is_title,
            list: self.list.or_else(|| inherited.list.clone()),
        }
    }
}

#[derive(Default)]
struct Level {
    /// None for a bullet, or for no number.
    numerals: Option<Numerals>,
    has_other_numerals: bool,
    start: i64,
    /// How many levels the label shows, as two do in `2.1`.
    shown: usize,
    prefix: String,
    suffix: String,
}

impl Level {
    fn of(node: Node) -> Self {
        let affix = |name| node.attribute(name).unwrap_or_default().chars().take(MAX_AFFIX_CHARS).collect();
        let Some(format) = node.attribute("num-format") else {
            let sign = node.attribute("bullet-char").and_then(|sign| sign.chars().next());
            let prefix = if node.name() == "outline-level-style" { String::new() } else { bullet(sign) };
            return Self { prefix, ..Self::default() };
        };
        let known = match Numerals::starting_with(&format) {
            Some(Numerals::Letters { upper }) if node.has("num-letter-sync", "true") => {
                Some(Numerals::RepeatedLetters { upper })
            }
            known => known,
        };
        Self {
            numerals: (!format.is_empty()).then(|| known.unwrap_or(Numerals::Decimal)),
            has_other_numerals: !format.is_empty() && known.is_none(),
            start: node.number::<i32>("start-value").unwrap_or(1).into(),
            shown: node.number("display-levels").unwrap_or(1),
            prefix: affix("num-prefix"),
            suffix: affix("num-suffix"),
        }
    }
}

/// The last number at each level of a list.
pub type Counts = [Option<i64>; LEVELS];

#[derive(Default)]
pub struct ListStyle(HashMap<usize, Level>);

impl ListStyle {
    fn of(style: Node) -> Rc<Self> {
        let level = |node: Node| Some((node.number::<usize>("level")?.checked_sub(1)?, Level::of(node)));
        Rc::new(Self(style.children().filter_map(level).collect()))
    }

    pub fn has_other_numerals(&self, depth: usize) -> bool {
        self.0.get(&depth).is_some_and(|level| level.has_other_numerals)
    }

    /// Counts an item, from `restart` if it has one, and gives its label.
    pub fn next(&self, counts: &mut Counts, depth: usize, restart: Option<i32>) -> String {
        let start = |depth| self.0.get(&depth).map_or(1, |level: &Level| level.start);
        counts[depth] = Some(restart.map(i64::from).or(counts[depth].map(|last| last + 1)).unwrap_or(start(depth)));
        counts[depth + 1..].fill(None);
        let Some(level) = self.0.get(&depth) else { return bullet(None) };
        let number =
            |index: usize| Some(self.0.get(&index)?.numerals?.format(*counts[index].get_or_insert(start(index))));
        let numbers: Vec<_> = ((depth + 1).saturating_sub(level.shown)..=depth).filter_map(number).collect();
        format!("{}{}{}", level.prefix, numbers.join("."), level.suffix).trim().into()
    }
}

#[derive(Default)]
pub struct Styles {
    /// By family and name, with the parent's name.
    own: HashMap<(bool, String), (Formatting, Option<String>)>,
    pub lists: HashMap<String, Rc<ListStyle>>,
    /// How headings are numbered.
    pub outline: Option<Rc<ListStyle>>,
}

impl Styles {
    /// Adds the styles of `styles.xml` or `content.xml`. Automatic ones replace those of the same name.
    pub fn add(&mut self, document: Node) {
        let groups = document.children().filter(|node| matches!(node.name(), "styles" | "automatic-styles"));
        for style in groups.flat_map(Node::children) {
            let name = style.attribute("name").unwrap_or_default().into_owned();
            match style.name() {
                "style" if style.has("family", "text") || style.has("family", "paragraph") => {
                    let parent = style.attribute("parent-style-name").map(String::from);
                    self.own.insert((style.has("family", "text"), name), (Formatting::of(style), parent));
                }
                "list-style" => drop(self.lists.insert(name, ListStyle::of(style))),
                "outline-style" => self.outline = Some(ListStyle::of(style)),
                _ => {}
            }
        }
    }

    /// The formatting of a paragraph, a heading or a span.
    pub fn of(&self, node: Node) -> Formatting {
        let find = |name: &str| self.own.get(&(node.name() == "span", name.into()));
        let first = node.attribute("style-name").and_then(|name| find(&name));
        let chain = std::iter::successors(first, |(_, parent)| find(parent.as_ref()?));
        chain.take(MAX_CHAIN).fold(Formatting::default(), |all, (next, _)| all.or(next))
    }
}

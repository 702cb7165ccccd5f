//! The labels of list items and numbered headings, which Word works out and does not store (ECMA-376, 17.9).

use std::collections::HashMap;
use std::rc::Rc;

use super::styles;
use crate::markdown::{Numerals, bullet};
use crate::xml::Node;

/// Word has nine levels of lists and of headings.
pub const LEVELS: usize = 9;
/// Word's own limit on a label's pattern is shorter.
const MAX_PATTERN_CHARS: usize = 300;
/// Word keeps to 2,047 lists in a document.
const MAX_LISTS: usize = 50_000;

enum Marker {
    Bullet(Option<char>),
    /// None for numerals that are not known.
    Counted(Option<Numerals>),
    Uncounted,
}

struct Level {
    start: i64,
    marker: Marker,
    /// Such as `%1.%2`.
    pattern: String,
    /// The count starts again after an item of a level before this one.
    restarts_before: usize,
    /// The levels above are shown in digits, whatever their own numerals.
    is_legal: bool,
    /// The paragraph style that stands for this level.
    style: Option<String>,
}

type Levels = [Option<Rc<Level>>; LEVELS];

struct List {
    definition: u32,
    levels: Levels,
    /// Where each level starts again, when this list first has an item there.
    restarts: [Option<i64>; LEVELS],
}

pub struct Numbering {
    lists: HashMap<u32, List>,
    /// The last number at each level. Lists that share a definition continue each other.
    counts: HashMap<u32, [Option<i64>; LEVELS]>,
    pub has_other_numerals: bool,
}

impl Numbering {
    pub fn read(root: Node) -> Self {
        let all = |name| root.children().flat_map(move |list| list.children_named(name)).take(MAX_LISTS);
        let (mut definitions, mut by_style) = (HashMap::new(), HashMap::new());
        for node in all("abstractNum") {
            let (Some(id), mut levels) = (node.number::<u32>("abstractNumId"), Levels::default()) else { continue };
            node.children_named("lvl").for_each(|level| set_level(&mut levels, level));
            by_style.extend(node.setting::<String>("styleLink").map(|style| (style, id)));
            definitions.insert(id, (levels, node.setting::<String>("numStyleLink")));
        }
        let list = |node: Node| {
            let id = node.setting("abstractNumId")?;
            let linked = definitions.get(&id)?.1.as_ref().and_then(|style| by_style.get(style));
            let definition = linked.copied().unwrap_or(id);
            let (mut levels, mut restarts) = (definitions.get(&definition)?.0.clone(), [None; LEVELS]);
            for change in node.children_named("lvlOverride") {
                change.children_named("lvl").for_each(|level| set_level(&mut levels, level));
                let start = change.setting::<i32>("startOverride").or_else(|| change.child("lvl")?.setting("start"));
                restarts[depth(change)] = start.map(i64::from);
            }
            Some((node.number("numId")?, List { definition, levels, restarts }))
        };
        Self { lists: all("num").filter_map(list).collect(), counts: HashMap::new(), has_other_numerals: false }
    }

    /// Counts an item of a list, and gives its depth and label. Its `style` may stand for its `depth`.
    pub fn next(&mut self, list: u32, depth: Option<usize>, style: Option<&str>) -> (usize, String) {
        let Some(list) = self.lists.get_mut(&list) else { return (depth.unwrap_or(0), bullet(None)) };
        let has_style = |level: &Option<Rc<Level>>| level.as_ref().is_some_and(|it| it.style.as_deref() == style);
        let by_style = style.and_then(|_| list.levels.iter().position(has_style));
        let depth = depth.or(by_style).unwrap_or(0).min(LEVELS - 1);
        let Some(level) = &list.levels[depth] else { return (depth, bullet(None)) };

        let counts = self.counts.entry(list.definition).or_default();
        for (index, count) in counts.iter_mut().enumerate() {
            let Some(other) = &list.levels[index] else { continue };
            if index <= depth {
                let next = count.map_or(other.start, |count| count + i64::from(index == depth));
                *count = Some(list.restarts[index].take().unwrap_or(next));
            } else if depth < other.restarts_before {
                *count = None;
            }
        }
        if let Marker::Bullet(sign) = level.marker {
            return (depth, bullet(sign));
        }
        let mut pieces = level.pattern.split('%');
        let mut label = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let Some(digit @ b'1'..=b'9') = piece.bytes().next() else {
                label.extend(["%", piece]);
                continue;
            };
            let index = usize::from(digit - b'1');
            if let Some(Level { marker: Marker::Counted(numerals), start, .. }) = list.levels[index].as_deref() {
                self.has_other_numerals |= numerals.is_none();
                let numerals = numerals.filter(|numerals| !level.is_legal || *numerals == Numerals::Padded);
                label.push_str(&numerals.unwrap_or(Numerals::Decimal).format(counts[index].unwrap_or(*start)));
            }
            label.push_str(&piece[1..]);
        }
        (depth, label.trim().into())
    }
}

fn depth(node: Node) -> usize {
    node.number("ilvl").unwrap_or(0).min(LEVELS - 1)
}

fn set_level(levels: &mut Levels, node: Node) {
    let pattern = node.setting::<String>("lvlText").unwrap_or_else(|| format!("%{}.", depth(node) + 1));
    let format = node.find("numFmt").and_then(|format| format.attribute("val"));
    let upper = format.as_ref().is_some_and(|format| format.starts_with("upper"));
    let marker = match format.as_deref().unwrap_or("decimal") {
        "bullet" => {
            let font = node.find("rFonts").and_then(styles::font).flatten();
            Marker::Bullet(pattern.chars().next().map(|sign| font.map_or(sign, |font| font.translate(sign))))
        }
        "none" => Marker::Uncounted,
        "decimal" | "decimalHalfWidth" | "decimalFullWidth" => Marker::Counted(Some(Numerals::Decimal)),
        "decimalZero" => Marker::Counted(Some(Numerals::Padded)),
        "ordinal" => Marker::Counted(Some(Numerals::Ordinal)),
        "lowerRoman" | "upperRoman" => Marker::Counted(Some(Numerals::Roman { upper })),
        "lowerLetter" | "upperLetter" => Marker::Counted(Some(Numerals::RepeatedLetters { upper })),
        "decimalEnclosedCircle" | "decimalEnclosedCircleChinese" => Marker::Counted(Some(Numerals::Circled)),
        _ => Marker::Counted(None),
    };
    levels[depth(node)] = Some(Rc::new(Level {
        start: node.setting::<i32>("start").unwrap_or(1).into(),
        marker,
        pattern: pattern.chars().take(MAX_PATTERN_CHARS).collect(),
        restarts_before: node.setting("lvlRestart").unwrap_or(LEVELS),
        is_legal: node.child("isLgl").is_some_and(Node::is_on),
        style: node.setting("pStyle"),
    }));
}

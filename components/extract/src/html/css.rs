//! The little of CSS that changes what text means: what is hidden, struck out, raised, and how lists count.
//!
//! Only rules for a single tag, class or id are applied, and none inside `@media`.

use std::collections::{HashMap, HashSet};

use crate::markdown::{Numerals, Script};
use crate::symbols::SymbolFont;

/// What styles say about an element.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Look {
    pub is_hidden: Option<bool>,
    /// It starts a line, or at least a box of its own, whatever its tag.
    pub is_box: bool,
    pub is_struck: bool,
    pub script: Option<Script>,
    pub numerals: Option<Numerals>,
    pub font: Option<SymbolFont>,
}

impl Look {
    pub fn parse(declarations: &str) -> Self {
        let mut look = Self::default();
        let is_moved_and_resized = declarations.contains("relative") && declarations.contains("font-size");
        for (property, value) in declarations.split(';').filter_map(|declaration| declaration.split_once(':')) {
            let value = value.split('!').next().unwrap_or_default().trim();
            let is = |wanted: &str| value.eq_ignore_ascii_case(wanted);
            match &*property.trim().to_ascii_lowercase() {
                "display" => {
                    look.is_hidden = Some(is("none") || look.is_hidden == Some(true));
                    look.is_box = is("block") || is("flex") || is("grid") || is("table-cell");
                }
                "visibility" if is("hidden") => look.is_hidden = Some(true),
                "text-decoration" | "text-decoration-line" => look.is_struck = value.contains("line-through"),
                "vertical-align" if is("super") => look.script = Some(Script::Raised),
                "vertical-align" if is("sub") => look.script = Some(Script::Lowered),
                "top" if is_moved_and_resized && value.ends_with("em") => {
                    let shift = value.trim_end_matches(char::is_alphabetic).parse().unwrap_or(0.0);
                    look.script = Some(Script::by_shift(-100.0 * shift)).filter(|it| *it != Script::Normal);
                }
                "list-style" | "list-style-type" => look.numerals = value.split(' ').find_map(numerals),
                "font-family" => look.font = SymbolFont::named(value),
                _ => {}
            }
        }
        look
    }

    pub fn or(self, weaker: Self) -> Self {
        Self {
            is_hidden: self.is_hidden.or(weaker.is_hidden),
            is_box: self.is_box || weaker.is_box,
            is_struck: self.is_struck || weaker.is_struck,
            script: self.script.or(weaker.script),
            numerals: self.numerals.or(weaker.numerals),
            font: self.font.or(weaker.font),
        }
    }
}

fn numerals(name: &str) -> Option<Numerals> {
    let upper = name.starts_with("upper");
    Some(match name {
        "decimal" => Numerals::Decimal,
        "decimal-leading-zero" => Numerals::Padded,
        "lower-roman" | "upper-roman" => Numerals::Roman { upper },
        "lower-alpha" | "upper-alpha" | "lower-latin" | "upper-latin" => Numerals::Letters { upper },
        "lower-greek" => Numerals::Greek,
        _ => return None,
    })
}

#[derive(Default)]
pub struct Stylesheet {
    /// By selector, such as `del`, `.old`, `span.old` or `#old`.
    rules: HashMap<String, Look>,
    /// Classes and ids that some other rule displays, as when a panel is open or the screen is wide.
    displayed: HashSet<String>,
}

impl Stylesheet {
    pub fn parse(css: &str) -> Self {
        let mut pieces = css.split("/*");
        let first = pieces.next().unwrap_or_default();
        let css: String =
            [first].into_iter().chain(pieces.filter_map(|piece| Some(piece.split_once("*/")?.1))).collect();
        let (mut sheet, mut depth) = (Self::default(), 0_usize);
        for rule in css.split('}') {
            depth += rule.matches('{').count();
            let mut parts = rule.rsplit('{');
            if let (Some(declarations), Some(selectors)) = (parts.next(), parts.next()) {
                let (look, selectors) = (Look::parse(declarations), selectors.rsplit(';').next().unwrap_or_default());
                for selector in selectors.split(',').filter(|_| look != Look::default()) {
                    sheet.add(selector.trim().trim_start_matches("<!--").trim(), look, depth == 1);
                }
            }
            depth = depth.saturating_sub(1);
        }
        sheet
    }

    fn add(&mut self, selector: &str, look: Look, always_holds: bool) {
        let is_name = |letter: char| letter.is_alphanumeric() || matches!(letter, '-' | '_');
        if look.is_hidden == Some(false) {
            self.displayed.extend(selector.split(|letter| !is_name(letter)).map(String::from));
        }
        if always_holds && selector.replacen(['.', '#'], "", 1).chars().all(is_name) {
            let known = self.rules.entry(selector.into()).or_default();
            *known = look.or(*known);
        }
    }

    pub fn look(&self, tag: &str, id: Option<&str>, classes: &str) -> Look {
        if self.rules.is_empty() {
            return Look::default();
        }
        let rule = |selector: &str| self.rules.get(selector).copied().unwrap_or_default();
        let names = id.map(|id| ('#', id)).into_iter().chain(classes.split_whitespace().map(|class| ('.', class)));
        let mut look = Look::default();
        for (sign, name) in names.clone() {
            let selector = format!("{tag}{sign}{name}");
            look = look.or(rule(&selector)).or(rule(&selector[tag.len()..]));
        }
        if names.into_iter().any(|(_, name)| self.displayed.contains(name)) {
            look.is_hidden = None;
        }
        look.or(Look { is_hidden: None, ..rule(tag) })
    }
}

//! The labels that a browser gives a list's items.

use super::content::Filter;
use super::tree::{Node, NodeExt};
use crate::markdown::Numerals;

/// The count of one list.
pub struct Count {
    /// None for bullets.
    numerals: Option<Numerals>,
    next: i64,
    step: i64,
}

fn number(node: Node, key: &str) -> Option<i64> {
    node.attribute(key)?.trim().parse().ok()
}

fn numerals(node: Node) -> Option<Numerals> {
    node.look().numerals.or_else(|| Numerals::starting_with(node.attribute("type")?))
}

impl Count {
    pub fn of(list: Node, filter: Filter) -> Self {
        let is_reversed = list.attribute("reversed").is_some();
        let items = || list.children().filter(|item| item.tag() == "li" && !filter.drops(*item)).count() as i64;
        Self {
            numerals: numerals(list).or((list.tag() == "ol").then_some(Numerals::Decimal)),
            next: number(list, "start").unwrap_or_else(|| if is_reversed { items() } else { 1 }),
            step: if is_reversed { -1 } else { 1 },
        }
    }

    /// Counts an item, and gives its label.
    pub fn label(&mut self, item: Node) -> String {
        let own = number(item, "value").unwrap_or(self.next);
        self.next = own.saturating_add(self.step);
        numerals(item).or(self.numerals).map_or("- ".into(), |numerals| format!("{}. ", numerals.format(own)))
    }
}

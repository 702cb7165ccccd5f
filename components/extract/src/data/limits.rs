//! The limits on parsed data, which keep it within the default memory limit.

use std::borrow::Cow;

use super::Result;
use super::node::Node;

/// This many values and the file's text fit in the default memory limit.
pub const MAX_VALUES: usize = 5_000_000;
/// What a value takes in a guest. Text that had to be copied is counted as values of this size.
pub const BYTES_PER_VALUE: usize = 16;
/// The rows of one table, or the items or keys of one level: twice what a spreadsheet holds. A list
/// takes several times its size while it grows.
pub const MAX_ITEMS: usize = 2_000_000;
/// Far above real documents, and within the 128 levels that JSON readers on the way accept.
pub const MAX_DEPTH: usize = 100;

/// Counts the values of one file against [`MAX_VALUES`].
#[derive(Clone, Default)]
pub struct ValueBudget(usize);

impl ValueBudget {
    pub fn add(&mut self, values: usize) -> Result<()> {
        self.0 = self.0.saturating_add(values);
        if self.0 > MAX_VALUES {
            return Err(format!("It is over the limit of {MAX_VALUES} values, or fewer long ones. {SPLIT_IT}"));
        }
        Ok(())
    }

    /// Counts the text that a value owns. Most text is borrowed from the file's, and is free.
    pub fn add_copy(&mut self, value: &Node) -> Result<()> {
        match value {
            Node::Text(Cow::Owned(text)) => self.add(text.len().div_ceil(BYTES_PER_VALUE)),
            _ => Ok(()),
        }
    }
}

const SPLIT_IT: &str = "Read it as text, or split it.";

/// Adds a row, an item or a key, within [`MAX_ITEMS`].
pub fn push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    if items.len() == MAX_ITEMS {
        return Err(format!(
            "It has over {MAX_ITEMS} rows, items or keys on one level, which is the limit. {SPLIT_IT}"
        ));
    }
    items.push(item);
    Ok(())
}

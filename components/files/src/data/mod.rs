//! Structured files: JSON, YAML, CSV and xlsx, as people really save them.

pub mod csv;
pub mod csv_writer;
pub mod formula;
pub mod json;
pub mod node;
pub mod page;
pub mod table;
mod warnings;
pub mod workbook;
pub mod yaml;
pub mod yaml_writer;

use std::borrow::Cow;
use std::path::Path;

use self::node::Node;
use crate::Result;

/// This many values and the file's text fit in the default memory limit.
pub const MAX_VALUES: usize = 5_000_000;
/// What a value takes in a guest. Text that had to be copied is counted as values of this size.
pub const BYTES_PER_VALUE: usize = 16;
/// The rows of one table, or the items or keys of one level: twice what a spreadsheet holds. A list
/// takes several times its size while it grows.
pub const MAX_ITEMS: usize = 2_000_000;
/// Far above real documents, and within the 128 levels that JSON readers on the way accept.
pub const MAX_DEPTH: usize = 100;

#[toolcrib_sdk::data]
#[derive(Clone, Copy, Debug, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Json,
    Jsonl,
    Yaml,
    Csv,
    Tsv,
    Xlsx,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "json" | "jsonc" | "geojson" | "ipynb" => Self::Json,
            "jsonl" | "ndjson" => Self::Jsonl,
            "yaml" | "yml" => Self::Yaml,
            "csv" => Self::Csv,
            "tsv" | "tab" => Self::Tsv,
            "xlsx" | "xlsm" => Self::Xlsx,
            _ => return None,
        })
    }
}

/// Counts the values of one file against [`MAX_VALUES`].
#[derive(Clone, Default)]
pub struct Tally(usize);

impl Tally {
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

/// The text inside a Markdown code fence, as left by copying from a chat. Line numbers are kept.
pub fn unfence(text: &str) -> &str {
    let inside = text.strip_prefix("```").and_then(|rest| rest.trim_end().strip_suffix("```"));
    inside.and_then(|inside| Some(&inside[inside.find(['\r', '\n'])?..])).unwrap_or(text)
}

/// A part of a text that borrows if the text did.
fn narrow<'a>(text: Cow<'a, str>, part: impl Fn(&str) -> &str) -> Cow<'a, str> {
    match text {
        Cow::Borrowed(text) => part(text).into(),
        Cow::Owned(text) => part(&text).to_owned().into(),
    }
}

//! Structured files: JSON, YAML, CSV and xlsx, as people really save them.

pub mod csv;
pub mod csv_writer;
pub mod formula;
pub mod json;
pub mod node;
pub mod page;
pub mod table;
pub mod workbook;
pub mod yaml;
pub mod yaml_writer;

use std::borrow::Cow;
use std::path::Path;

use crate::Result;

/// A value takes 16 bytes, so this many and the file's text fit in the default memory limit.
pub const MAX_VALUES: usize = 5_000_000;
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
#[derive(Default)]
pub struct Tally(usize);

impl Tally {
    pub fn add(&mut self, values: usize) -> Result<()> {
        self.0 = self.0.saturating_add(values);
        if self.0 > MAX_VALUES {
            return Err(format!("It has over {MAX_VALUES} values, which is the limit. Read it as text, or split it."));
        }
        Ok(())
    }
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

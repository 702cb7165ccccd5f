//! Structured files: JSON, YAML, CSV and xlsx, as people really save them.

pub mod csv;
pub mod csv_writer;
pub mod formula;
pub mod json;
mod limits;
pub mod node;
pub mod page;
pub mod row;
pub mod table;
mod warnings;
pub mod workbook;
pub mod yaml;
pub mod yaml_writer;

use std::path::Path;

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

/// The text inside a Markdown code fence, as left by copying from a chat. Line numbers are kept.
pub fn unfence(text: &str) -> &str {
    let inside = text.strip_prefix("```").and_then(|rest| rest.trim_end().strip_suffix("```"));
    inside.and_then(|inside| Some(&inside[inside.find(['\r', '\n'])?..])).unwrap_or(text)
}

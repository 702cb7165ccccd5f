//! The arguments that say how to parse a data file. The parsers are in `toolcrib_extract::data`.

pub mod page;

use std::path::Path;

use toolcrib_extract::data::csv;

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

#[toolcrib_sdk::data]
#[derive(Clone, Copy)]
#[serde(rename_all = "lowercase")]
pub enum Quoting {
    Double,
    Backslash,
    Single,
    None,
}

impl From<Quoting> for csv::Quoting {
    fn from(quoting: Quoting) -> Self {
        match quoting {
            Quoting::Double => Self::Double,
            Quoting::Backslash => Self::Backslash,
            Quoting::Single => Self::Single,
            Quoting::None => Self::None,
        }
    }
}

//! A file's name in SQL, such as `book.xlsx?sheet=P&L&header_row=3`. The options have the names of `read_file`'s.

use std::path::{Path, PathBuf};

use toolcrib_extract::charset::Charset;
use toolcrib_extract::data::csv::Quoting;

use super::Result;
use super::number::DecimalMark;

const OPTIONS: [&str; 9] =
    ["sheet", "header_row", "delimiter", "quoting", "encoding", "format", "pointer", "decimal", "types"];

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Csv,
    Tsv,
    Json,
    Jsonl,
    Workbook,
    Parquet,
}

impl Format {
    fn named(name: &str) -> Option<Self> {
        Some(match &*name.to_ascii_lowercase() {
            "csv" | "psv" => Self::Csv,
            "tsv" | "tab" => Self::Tsv,
            "json" | "jsonc" | "geojson" => Self::Json,
            "jsonl" | "ndjson" => Self::Jsonl,
            "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Self::Workbook,
            "parquet" => Self::Parquet,
            _ => return None,
        })
    }

    pub fn by_extension(path: &Path) -> Option<Self> {
        Self::named(path.extension()?.to_str()?)
    }
}

#[derive(Default)]
pub struct Name {
    pub path: PathBuf,
    /// All that follows the `?`.
    pub options: String,
    pub sheet: Option<String>,
    pub header_row: Option<u32>,
    pub delimiter: Option<u8>,
    pub quoting: Option<Quoting>,
    pub encoding: Option<Charset>,
    pub format: Option<Format>,
    pub pointer: Option<String>,
    pub decimal: Option<DecimalMark>,
    pub is_all_text: bool,
}

/// Where each `key=` follows `mark`. A `?` or `&` before anything else belongs to a path or a value.
fn option_starts(text: &str, mark: char) -> impl Iterator<Item = usize> {
    let is_key = |key: &str| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    let marks = text.match_indices(mark).map(|(at, _)| at);
    marks.filter(move |at| text[at + 1..].split_once('=').is_some_and(|(key, _)| is_key(key)))
}

pub fn path_of(name: &str) -> &str {
    &name[..option_starts(name, '?').next().unwrap_or(name.len())]
}

/// A sentence on how to set the first option that `message` mentions.
pub fn hint(name: &str, message: &str) -> String {
    let mentioned = OPTIONS.iter().filter_map(|option| Some((message.find(&format!("`{option}`"))?, option))).min();
    let mark = if path_of(name) == name { '?' } else { '&' };
    mentioned.map(|(_, option)| format!(" Options follow the path: '{name}{mark}{option}=…'.")).unwrap_or_default()
}

impl Name {
    pub fn parse(text: &str) -> Result<Self> {
        let path = path_of(text);
        let mut rest = text.get(path.len() + 1..).unwrap_or_default();
        let mut name = Self { path: toolcrib_sdk::files::resolve(path), options: rest.into(), ..Self::default() };
        while let Some((key, after)) = rest.split_once('=') {
            let end = option_starts(after, '&').next().unwrap_or(after.len());
            name.set(key, &after[..end])?;
            rest = after.get(end + 1..).unwrap_or_default();
        }
        Ok(name)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let takes = |what: &str| format!("The option {key} takes {what}.");
        match (key, value) {
            ("sheet", _) => self.sheet = Some(value.into()),
            ("pointer", _) => self.pointer = Some(value.into()),
            ("header_row", _) => self.header_row = Some(value.parse().map_err(|_| takes("a row's number, or 0"))?),
            ("delimiter", r"\t" | "tab") => self.delimiter = Some(b'\t'),
            ("delimiter", _) if value.len() == 1 && !"\"\r\n".contains(value) => self.delimiter = value.bytes().next(),
            ("delimiter", _) => return Err(takes("tab, or one ASCII character that is no quote or line end")),
            ("quoting", "double") => self.quoting = Some(Quoting::Double),
            ("quoting", "backslash") => self.quoting = Some(Quoting::Backslash),
            ("quoting", "single") => self.quoting = Some(Quoting::Single),
            ("quoting", "none") => self.quoting = Some(Quoting::None),
            ("quoting", _) => return Err(takes("double, backslash, single or none")),
            ("encoding", _) => {
                self.encoding = Some(Charset::for_label(value).ok_or_else(|| takes("a name such as windows-1252"))?);
            }
            ("format", _) => self.format = Some(Format::named(value).ok_or_else(|| takes("csv, tsv, json or jsonl"))?),
            ("decimal", ".") => self.decimal = Some(DecimalMark::Point),
            ("decimal", ",") => self.decimal = Some(DecimalMark::Comma),
            ("decimal", _) => return Err(takes("a point or a comma")),
            ("types", "text") => self.is_all_text = true,
            ("types", _) => return Err(takes("text")),
            _ => return Err(format!("There is no option {key}. The options are: {}.", OPTIONS.join(", "))),
        }
        Ok(())
    }

    /// Refuses an option that `format` would ignore.
    pub fn check_options(&self, format: Format) -> Result<()> {
        let (is_delimited, is_json) =
            (matches!(format, Format::Csv | Format::Tsv), matches!(format, Format::Json | Format::Jsonl));
        let is_workbook = format == Format::Workbook;
        let misplaced = [
            ("sheet", self.sheet.is_some() && !is_workbook),
            ("header_row", self.header_row.is_some() && !is_workbook && !is_delimited),
            ("decimal", self.decimal.is_some() && !is_workbook && !is_delimited),
            ("delimiter", self.delimiter.is_some() && !is_delimited),
            ("quoting", self.quoting.is_some() && !is_delimited),
            ("pointer", self.pointer.is_some() && !is_json),
            ("types", self.is_all_text && format == Format::Parquet),
        ];
        match misplaced.into_iter().find(|(_, is_misplaced)| *is_misplaced) {
            Some((option, _)) => Err(format!("The option {option} does not apply to a file of its format.")),
            None => Ok(()),
        }
    }
}

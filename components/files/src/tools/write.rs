//! `write_file`.

use std::path::Path;

use toolcrib_extract::data::{Node, csv_writer, formula, json, yaml_writer};
use toolcrib_sdk::files::{self, Expected};
use toolcrib_sdk::schemars::{Schema, SchemaGenerator, json_schema};
use toolcrib_sdk::{Value, data, tool};

use super::{MAX_PATH, attempt_change, join_notes, refusal};
use crate::data::Format;
use crate::disk::{self, File, Kind};
use crate::text::encoding;
use crate::{Result, media};

/// Within the 16 MiB that an MCP message may be.
const MAX_CONTENT: usize = 16_000_000;
/// Arguments are held as a `Value`, which is many times the size of its text.
const MAX_ITEMS: usize = 1_000_000;

const NO_WORKBOOKS: &str = "This tool cannot make a workbook. Write a .csv file, or use run_python.";

#[data]
pub struct Written {
    /// The absolute path.
    path: String,
    /// The file's size now.
    bytes: u64,
    /// Whether nothing was at this path before.
    created: bool,
    /// Anything that the caller should know about what was written.
    note: Option<String>,
}

fn data_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"anyOf": [
        {"type": "array", "items": {"maxProperties": MAX_ITEMS}, "maxItems": MAX_ITEMS},
        {"type": "object", "maxProperties": MAX_ITEMS},
        {"type": "string", "maxLength": MAX_CONTENT},
    ]})
}

/// Creates a file or replaces all of it, making missing folders and keeping its permissions. Give
/// `content` for text (up to 16 million characters, saved as UTF-8) or `data` to be saved as JSON, JSON Lines,
/// YAML, CSV or TSV. A path that ends in `/`, with neither, makes a folder. To change a part, use edit_file.
#[tool(destructive)]
pub fn write_file(
    /// The file: absolute, or relative to the workspace.
    #[schemars(length(min = 1, max = MAX_PATH))]
    path: String,
    /// The text to write, exactly as given.
    #[schemars(length(max = MAX_CONTENT))]
    content: Option<String>,
    /// A list or an object, or its JSON text, which keeps every digit of a long number. For CSV: a list of
    /// objects or of lists; text that a spreadsheet would run as a formula gets a ' in front.
    #[serde(default)]
    #[schemars(schema_with = "data_schema")]
    data: Option<Value>,
    /// For `data`, if the extension does not tell.
    format: Option<Format>,
    /// Add `content` to the end of the file, in its encoding and line ends, rather than replace it.
    append: Option<bool>,
) -> Result<Written> {
    let wants_folder = path.ends_with('/');
    let data = data.filter(|data| data.as_str() != Some(""));
    // Some clients fill every argument, so an empty `content` beside `data` means none.
    let content = content.filter(|content| !content.is_empty() || !(data.is_some() || wants_folder));
    let append = append.unwrap_or(false);
    attempt_change("write", &path, |path| {
        let mut notes = Vec::new();
        let format = format.or_else(|| Format::of(path));
        let text = match (content, data) {
            (None, None) if wants_folder => None,
            _ if wants_folder => return Err("A path that ends in / is a folder. Add the file's name.".into()),
            (None, None) => return Err("Give `content` or `data`. For an empty file, set `content` to \"\".".into()),
            (Some(_), Some(_)) => return Err("Give `content` or `data`, not both.".into()),
            _ if format == Some(Format::Xlsx) => return Err(NO_WORKBOOKS.into()),
            (None, Some(_)) if append => return Err("`append` works with `content`, not with `data`.".into()),
            (None, Some(data)) => Some(render(data, format, &mut notes)?),
            (Some(content), None) => {
                notes.extend(warn_of_formulas(&content, format));
                Some(content)
            }
        };
        let (bytes, created) = match text {
            None => (0, make_folder(path)?),
            Some(text) => {
                check_target(path, &text)?;
                if append { super::append::append(path, &text)? } else { overwrite(path, &text)? }
            }
        };
        Ok(Written { path: path.display().to_string(), bytes, created, note: join_notes(notes) })
    })
}

fn make_folder(path: &Path) -> Result<bool> {
    match disk::status(path) {
        Ok(status) if status.kind == Kind::Directory => Ok(false),
        Ok(_) => Err("A file has that name.".into()),
        Err(_) => disk::make_folder(path).map(|()| true).map_err(disk::reason),
    }
}

fn overwrite(path: &Path, text: &str) -> Result<(u64, bool)> {
    let before = disk::status(path).ok().map(|status| status.kind);
    if before == Some(Kind::Directory) {
        return Err("It is a folder. Add the file's name.".into());
    }
    files::replace(path, text.as_bytes(), &Expected::Anything).map_err(|error| refusal(path, error))?;
    Ok((text.len() as u64, before.is_none()))
}

/// Refuses to put text in place of a binary file, or under a name that promises a binary format.
fn check_target(path: &Path, text: &str) -> Result<()> {
    let head = File::open(path).ok().and_then(|file| file.head().ok()).unwrap_or_default();
    let promised = media::promised_format(path, text);
    match encoding::require_text(&head, None) {
        Err(_) if promised.is_none() && text.starts_with("%PDF-") && head.starts_with(b"%PDF-") => Ok(()),
        Err(_) => Err("It is a binary file, which text would destroy. Choose another name, or remove it with \
                       delete_file first."
            .into()),
        // The user already keeps text under this name, as in a DNS zone file that ends in .db.
        Ok(()) if !head.is_empty() => Ok(()),
        Ok(()) => match promised.as_deref() {
            None => Ok(()),
            Some("xlsx" | "xlsm" | "xlsb" | "xls" | "ods") => Err(NO_WORKBOOKS.into()),
            Some(extension) => Err(format!(
                "This tool writes text, which would not be a valid .{extension} file. Use a name such as .md, .txt or \
                 .html, or make the file with run_python."
            )),
        },
    }
}

/// `content` is the caller's own CSV and may mean its formulas, so it is written as it is.
fn warn_of_formulas(content: &str, format: Option<Format>) -> Option<String> {
    let tabular = matches!(format, Some(Format::Csv | Format::Tsv));
    let mut cells = content.split([',', ';', '\t', '\n']).map(|cell| cell.trim_matches(['"', '\r']));
    (tabular && cells.any(formula::is_formula)).then(|| {
        "A spreadsheet would run some of these cells as formulas. To have them kept as text, pass the rows as `data`.".into()
    })
}

fn render(data: Value, format: Option<Format>, notes: &mut Vec<String>) -> Result<String> {
    let format = format.ok_or(
        "Its name does not tell a format for `data`. End it in .json, .jsonl, .yaml, .csv or .tsv, or set `format`.",
    )?;
    let text = match data {
        Value::String(text) => text,
        value => {
            if has_rounded_number(&value) {
                notes.push("A number this long may have been rounded on the way. To keep every digit, pass `data` as JSON text.".into());
            }
            value.to_string()
        }
    };
    let mut values = json::parse(&text, notes)
        .map_err(|reason| format!("`data` is a string, so it is read as JSON. {reason} For text, use `content`."))?;
    let node = if values.len() == 1 { values.remove(0) } else { Node::List(values.into()) };
    Ok(match (format, &node) {
        (Format::Csv, _) => csv_writer::write(&node, ',', notes)?,
        (Format::Tsv, _) => csv_writer::write(&node, '\t', notes)?,
        (Format::Yaml, _) => yaml_writer::write(&node),
        (Format::Jsonl, Node::List(records)) => records.iter().map(|record| record.to_json(None) + "\n").collect(),
        (Format::Jsonl, record) => record.to_json(None) + "\n",
        _ => node.to_json(Some(0)) + "\n",
    })
}

/// Whether a whole number was too long for 64 bits, and so arrived as a float.
fn has_rounded_number(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.is_f64() && number.as_f64().is_some_and(|number| number.abs() >= 2f64.powi(63)),
        Value::Array(items) => items.iter().any(has_rounded_number),
        Value::Object(entries) => entries.values().any(has_rounded_number),
        _ => false,
    }
}

//! Shows a tool's result: exactly in a pipe, and laid out on a terminal.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::Value;

use crate::cli::terminal::{self, style};
use crate::client::Reply;
use crate::text;

/// A list of plain values this short reads best on one line.
const LONGEST_INLINE_LIST: usize = 72;

pub fn print_text(reply: &Reply) -> Result<()> {
    let text = reply.text();
    let json = serde_json::from_str::<Value>(&text).ok();
    // Only the tool's own data is laid out. A file that happens to hold JSON is shown as it is.
    let data = json.as_ref().filter(|json| reply.structured().is_none_or(|structured| structured == *json));
    match data.and_then(Value::as_object).filter(|fields| !fields.is_empty() && terminal::width().is_some()) {
        Some(_) => terminal::print(outline(data.unwrap_or_default()).join("\n")),
        None if text.is_empty() => Ok(()),
        None => {
            let safe = |piece: &str| match json {
                Some(_) => terminal::printable_json(piece),
                None => text::printable(piece).into_owned(),
            };
            let text = text.split("\r\n").map(safe).collect::<Vec<_>>().join("\r\n");
            if text.ends_with('\n') { terminal::write(text) } else { terminal::print(text) }
        }
    }
}

/// JSON as indented lines, with text unquoted and on its own lines.
fn outline(value: &Value) -> Vec<String> {
    let indented = |lines: Vec<String>, first: &'static str| {
        lines.into_iter().enumerate().map(move |(at, line)| format!("{}{line}", if at == 0 { first } else { "  " }))
    };
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            let field = |(key, value): (&String, &Value)| {
                let key = style(format!("{}:", text::one_line(key))).cyan().to_string();
                match inline(value) {
                    Some(line) => vec![format!("{key} {line}")],
                    None => [key].into_iter().chain(indented(outline(value), "  ")).collect(),
                }
            };
            fields.iter().flat_map(field).collect()
        }
        Value::Array(items) => {
            let lines = |item| inline(item).map_or_else(|| outline(item), |line| vec![line]);
            items.iter().flat_map(|item| indented(lines(item), "- ")).collect()
        }
        Value::String(text) => text.lines().map(|line| text::printable(line).into_owned()).collect(),
        other => vec![other.to_string()],
    }
}

fn inline(value: &Value) -> Option<String> {
    let quiet = |text: &str| Some(style(text).dim().to_string());
    match value {
        Value::Null => quiet("null"),
        Value::String(text) if text.is_empty() => quiet("\"\""),
        Value::String(text) => (!text.contains('\n')).then(|| text::printable(text).into_owned()),
        Value::Object(fields) => fields.is_empty().then(|| "{}".to_owned()),
        Value::Array(items) if items.iter().any(|item| item.is_object() || item.is_array()) => None,
        Value::Array(items) => {
            let line = format!("[{}]", items.iter().map(Value::to_string).collect::<Vec<_>>().join(", "));
            (line.len() <= LONGEST_INLINE_LIST || !items.iter().any(Value::is_string))
                .then(|| terminal::printable_json(&line))
        }
        other => Some(style(other).yellow().to_string()),
    }
}

/// `image/png, 1000×600, 23.4 KiB`
pub fn describe_media(mime_type: &str, base64: &str) -> String {
    let bytes = BASE64.decode(base64).unwrap_or_default();
    let side = |at: usize| Some(u32::from_be_bytes(bytes.get(at..at + 4)?.try_into().ok()?));
    let size = side(16).zip(side(20)).filter(|_| bytes.starts_with(b"\x89PNG"));
    let size = size.map(|(width, height)| format!("{width}×{height}, ")).unwrap_or_default();
    format!("{}, {size}{}", text::one_line(mime_type), bytesize::ByteSize(bytes.len() as u64))
}

/// Saves the first image, sound or binary resource as `path`, and any others as `NAME-2.EXT` and so on.
pub fn save_media(reply: &Reply, path: &Path) -> Result<()> {
    for (index, (mime_type, base64)) in reply.media().enumerate() {
        let path = if index == 0 { path.to_owned() } else { numbered(path, index + 1) };
        let bytes = BASE64.decode(base64).context("the server sent damaged base64")?;
        std::fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
        terminal::status("Saved", format!("{} ({})", path.display(), describe_media(mime_type, base64)));
    }
    Ok(())
}

fn numbered(path: &Path, number: usize) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{number}"));
    path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
}

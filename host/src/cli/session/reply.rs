//! Shows a tool's result: exactly in a pipe, and laid out on a terminal.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use console::measure_text_width;
use serde_json::Value;
use toolcrib_model::text;

use crate::cli::terminal::{self, style};
use crate::client::Reply;

/// Deep nesting overflows the terminal rather than squeeze text below this.
const NARROWEST_PROSE: usize = 30;

pub fn print_text(reply: &Reply) -> Result<()> {
    let text = reply.text();
    let json = serde_json::from_str::<Value>(&text).ok();
    // Only the tool's own data is laid out. A file that happens to hold JSON is shown as it is.
    let is_data = |json: &&Value| reply.structured().is_none_or(|structured| structured == *json) && json.is_object();
    match (json.as_ref().filter(is_data), terminal::width()) {
        (Some(data), Some(width)) => {
            terminal::print(super::rows::lay_out(data, width).unwrap_or_else(|| outline(data, width)).join("\n"))
        }
        _ if text.is_empty() => Ok(()),
        _ => {
            let safe = |piece: &str| match json {
                Some(_) => terminal::printable_json(piece),
                None => text::printable(piece).into_owned(),
            };
            let text = text.split("\r\n").map(safe).collect::<Vec<_>>().join("\r\n");
            if text.ends_with('\n') { terminal::write(text) } else { terminal::print(text) }
        }
    }
}

/// JSON as indented lines, with text unquoted. Prose is wrapped, but text with lines of its own is left alone.
fn outline(value: &Value, width: usize) -> Vec<String> {
    let below = |value, first: &'static str| {
        let lines = outline(value, width.saturating_sub(2).max(NARROWEST_PROSE)).into_iter().enumerate();
        lines.map(move |(at, line)| format!("{}{line}", if at == 0 { first } else { "  " }))
    };
    match (value, inline(value)) {
        (_, Some(line)) if measure_text_width(&line) <= width || !line.contains(' ') => vec![line],
        (Value::Object(fields), _) => {
            let field = |(key, value): (&String, _)| {
                let key = style(format!("{}:", text::one_line(key))).cyan().to_string();
                match inline(value).map(|line| (format!("{key} {line}"), line.contains(' '))) {
                    Some((line, breaks)) if measure_text_width(&line) <= width || !breaks => vec![line],
                    _ => [key].into_iter().chain(below(value, "  ")).collect(),
                }
            };
            fields.iter().flat_map(field).collect()
        }
        (Value::Array(items), line) if line.is_none() || items.iter().any(Value::is_string) => {
            items.iter().flat_map(|item| below(item, "- ")).collect()
        }
        (_, Some(line)) => terminal::wrap(&line, width),
        (text, None) => text.as_str().unwrap_or_default().lines().map(|line| text::printable(line).into()).collect(),
    }
}

/// A value that can be written on one line, however long.
fn inline(value: &Value) -> Option<String> {
    let quiet = |text: &str| Some(style(text).dim().to_string());
    match value {
        Value::Null => quiet("null"),
        Value::String(text) if text.is_empty() => quiet("\"\""),
        Value::String(text) => (!text.contains('\n')).then(|| text::printable(text).into_owned()),
        Value::Object(fields) => fields.is_empty().then(|| "{}".to_owned()),
        Value::Array(items) if items.iter().any(|item| item.is_object() || item.is_array()) => None,
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(Value::to_string).collect();
            Some(terminal::printable_json(&format!("[{}]", items.join(", "))))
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

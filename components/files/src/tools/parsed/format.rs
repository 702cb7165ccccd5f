//! Which format to parse a text as.

use std::path::Path;

use crate::Result;
use crate::data::{Format, csv};
use crate::tools::request::Request;

/// The format that the caller named, else the one that the name or the text shows.
pub fn choose(path: &Path, text: &str, request: &Request) -> Result<Format> {
    request.format.or_else(|| Format::of(path)).map_or_else(|| sniff(path, text, request), Ok)
}

fn sniff(path: &Path, text: &str, request: &Request) -> Result<Format> {
    let exported =
        path.extension().is_some_and(|end| ["txt", "dat"].iter().any(|known| end.eq_ignore_ascii_case(known)));
    match text.trim_start().as_bytes() {
        _ if request.delimiter.is_some() || request.header_row.is_some() => Ok(Format::Csv),
        [b'{' | b'[', ..] => Ok(Format::Json),
        [b'-', b'-', b'-', ..] if path.extension().is_none() => Ok(Format::Yaml),
        _ if exported && text.lines().take(2).all(|line| line.contains('\t')) => Ok(Format::Tsv),
        _ => Err(
            "Its name does not tell its format. Set `format` to json, jsonl, yaml, csv or tsv, or leave out `parse`."
                .into(),
        ),
    }
}

pub fn delimiter(text: &str, format: Format, request: &Request) -> Result<u8> {
    let named = match request.delimiter.as_deref().map(str::as_bytes) {
        None => None,
        Some([byte]) if !b"\"\r\n".contains(byte) => Some(*byte),
        Some(_) => return Err("`delimiter` must be one ASCII character, and no quote or line end.".into()),
    };
    Ok(csv::delimiter(text, if format == Format::Tsv { b'\t' } else { b',' }, named))
}

//! Which format to parse a text as.

use std::path::Path;

use toolcrib_extract::data::csv::Dialect;

use crate::Result;
use crate::data::Format;
use crate::tools::request::Request;

/// The format that the caller named, else the one that the name or the text shows.
pub fn choose(path: &Path, text: &str, request: &Request) -> Result<Format> {
    request.format.or_else(|| Format::of(path)).map_or_else(|| sniff(path, text, request), Ok)
}

fn sniff(path: &Path, text: &str, request: &Request) -> Result<Format> {
    let is_named = |extension| path.extension().is_some_and(|end| end.eq_ignore_ascii_case(extension));
    let exported = is_named("txt") || is_named("dat");
    match text.trim_start().as_bytes() {
        _ if request.delimiter.is_some() || request.quoting.is_some() || request.header_row.is_some() => {
            Ok(Format::Csv)
        }
        // Many programs export delimited text under this name.
        _ if is_named("xls") => Ok(Format::Tsv),
        [b'{' | b'[', ..] => Ok(Format::Json),
        [b'-', b'-', b'-', ..] if path.extension().is_none() => Ok(Format::Yaml),
        _ if exported && text.lines().take(2).all(|line| line.contains('\t')) => Ok(Format::Tsv),
        _ => Err(
            "Its name does not tell its format. Set `format` to json, jsonl, yaml, csv or tsv, or leave out `parse`."
                .into(),
        ),
    }
}

pub fn dialect(text: &str, format: Format, request: &Request, notes: &mut Vec<String>) -> Result<Dialect> {
    let named = match request.delimiter.as_deref().map(str::as_bytes) {
        None => None,
        Some([byte]) if !b"\"\r\n".contains(byte) => Some(*byte),
        Some(_) => return Err("`delimiter` must be one ASCII character, and no quote or line end.".into()),
    };
    Ok(Dialect::detect(text, if format == Format::Tsv { b'\t' } else { b',' }, named, request.quoting, notes))
}

//! The half of `read_file` that returns `data`.

use std::borrow::Cow;
use std::path::Path;

use encoding_rs::Encoding;
use serde::Serialize;
use toolcrib_sdk::Output;
use toolcrib_sdk::schemars::{JsonSchema, Schema, SchemaGenerator};

use super::{budget, join_notes, refuse_nested_piece};
use crate::data::node::Node;
use crate::data::page::{self, Rest};
use crate::data::row::Row;
use crate::data::table::Table;
use crate::data::{Format, csv, json, unfence, workbook, yaml};
use crate::disk::File;
use crate::media::{self, Media};
use crate::text::decode::Decoder;
use crate::text::excerpt;
use crate::{MB, Result};

/// The file is held in memory, with what is parsed from it.
const MAX_PARSED_BYTES: u64 = 50 * MB;
const TOO_LARGE: &str = "Read it without `parse`, in pieces.";
const NARROWER: &str = "Pass `start` and `count` to read it in parts.";

pub struct Request {
    pub start: Option<i64>,
    pub count: Option<u64>,
    pub format: Option<Format>,
    pub pointer: Option<String>,
    pub sheet: Option<String>,
    pub header_row: Option<u32>,
    pub delimiter: Option<String>,
    pub encoding: Option<&'static Encoding>,
}

impl Request {
    pub fn implies_parsing(&self) -> bool {
        self.format.is_some() || self.pointer.is_some() || self.header_row.is_some() || self.delimiter.is_some()
    }
}

/// All of a result but the data itself.
#[derive(Default, Serialize)]
struct About {
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    sheet: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sheets: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    columns: Option<Vec<String>>,
    /// The rows, items or keys in the whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_start: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_pointer: Option<String>,
    #[serde(rename = "note", skip_serializing_if = "Vec::is_empty", serialize_with = "as_one_note")]
    notes: Vec<String>,
}

fn as_one_note<S: serde::Serializer>(notes: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    join_notes(notes.iter().map(|note| excerpt(note, 0, 2000))).serialize(serializer)
}

#[derive(Serialize)]
struct Parsed<T> {
    #[serde(flatten)]
    about: About,
    data: T,
}

/// `read_file` publishes no output schema, so this one is never asked for.
impl<T> JsonSchema for Parsed<T> {
    fn schema_name() -> Cow<'static, str> {
        "Parsed".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        true.into()
    }
}

impl<T: Serialize> toolcrib_sdk::Record for Parsed<T> {}

impl About {
    fn with(self, data: impl Serialize) -> Result<Output> {
        Output::structured(&Parsed { about: self, data }).map_err(|error| error.message().into())
    }
}

pub fn read(path: &Path, file: &File, request: &Request) -> Result<Output> {
    let mut about = About { path: path.display().to_string(), ..About::default() };
    let bytes = file.whole(MAX_PARSED_BYTES, TOO_LARGE)?;
    if media::identify(&bytes[..bytes.len().min(16)]) == Some(Media::Zip) {
        let sheet = workbook::read(&bytes, request.sheet.as_deref(), &mut about.notes)?;
        drop(bytes);
        (about.sheet, about.sheets) = (Some(sheet.name), sheet.all_names);
        return table(about, sheet.rows, Node::Null, request);
    }
    let mut text = String::with_capacity(bytes.len());
    let mut decoder = Decoder::new(bytes.chunks(64 * 1024).map(|block| Ok(block.to_vec())), request.encoding);
    decoder.try_for_each(|block| block.map(|block| text.push_str(&block)))?;
    about.notes.extend(decoder.remark());
    drop(bytes);

    let text = unfence(&text);
    if text.trim().is_empty() {
        return Err("It is empty, so there is nothing to parse.".into());
    }
    let format = request.format.or_else(|| Format::of(path)).map_or_else(|| sniff(path, text, request), Ok)?;
    let mut values = match format {
        Format::Json | Format::Jsonl => json::parse(text, &mut about.notes)?,
        Format::Yaml => yaml::parse(text, &mut about.notes)?,
        Format::Xlsx => {
            return Err("It is text, not an xlsx workbook. Set `format`, or read it without `parse`.".into());
        }
        Format::Csv | Format::Tsv => {
            let named = match request.delimiter.as_deref().map(str::as_bytes) {
                None => None,
                Some([byte]) if !b"\"\r\n".contains(byte) => Some(*byte),
                Some(_) => return Err("`delimiter` must be one ASCII character, and no quote or line end.".into()),
            };
            let rows = csv::parse(text, if format == Format::Tsv { b'\t' } else { b',' }, named)?;
            return table(about, rows, Node::Text("".into()), request);
        }
    };
    // One record of JSON Lines is still a list of records, unless the file is really one JSON array.
    let lines = format == Format::Jsonl && !(matches!(values[..], [Node::List(_)]) && text.trim().contains('\n'));
    if values.len() > 1 && !lines {
        about.notes.push(format!("The file holds {} documents, given as a list.", values.len()));
    }
    let root = if lines || values.len() > 1 { Node::List(values.into()) } else { values.pop().unwrap_or_default() };
    document(about, &root, request)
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

fn table<'a>(mut about: About, rows: Vec<Row<'a>>, missing: Node<'a>, request: &Request) -> Result<Output> {
    if request.pointer.is_some() {
        return Err("`pointer` is for JSON and YAML. For a table use `start` and `count`.".into());
    }
    let table = Table::new(rows, request.header_row, missing, &mut about.notes)?;
    let (total, wanted) = (table.rows.len(), page::range(table.rows.len(), request.start, request.count)?);
    let columns: Vec<String> = table.columns.iter().map(|(name, _)| name.clone()).collect();
    let header = page::size_within(&columns, budget())
        .ok_or("Its header is too long for one result. Read it without `parse`.")?;
    let (mut end, _) = page::fitting(wanted.clone(), budget() - header, |index| table.record(index));
    if end < wanted.end {
        refuse_nested_piece(NARROWER)?;
    }
    if end == wanted.start && end < wanted.end {
        // A row is never split, and one that is somewhat over a piece is better than none.
        end += 1;
        page::size_within(&table.record(wanted.start), 4 * budget()).ok_or_else(|| {
            format!("Its row {end} alone is too long for one result. Go on with start={}, or use run_python.", end + 1)
        })?;
    }
    if end < total {
        let (first, next) = (wanted.start + 1, end + 1);
        about
            .notes
            .push(format!("This is rows {first} to {end} of {total}. To continue, call again with start={next}."));
        about.next_start = Some(next);
    }
    (about.columns, about.total) = (Some(columns), Some(total));
    about.with((wanted.start..end).map(|index| table.record(index)).collect::<Vec<_>>())
}

fn document(mut about: About, root: &Node, request: &Request) -> Result<Output> {
    let pointer = request.pointer.as_deref().unwrap_or_default();
    let node = page::select(root, pointer)?;
    let total = node.width().unwrap_or(0);
    let wanted = page::range(total, request.start, request.count)?;
    let mut rest = Vec::new();
    let data = if wanted.len() == total && page::size_within(node, budget()).is_some() {
        Cow::Borrowed(node)
    } else {
        if wanted.len() == total {
            refuse_nested_piece(NARROWER)?;
        }
        Cow::Owned(page::cut(node, pointer, wanted.clone(), budget(), &mut rest)?)
    };
    if rest.first().is_some_and(|rest| rest.pointer != pointer || rest.start <= wanted.end) {
        refuse_nested_piece(NARROWER)?;
    }
    if let Some(digits) = data.inexact_number() {
        about
            .notes
            .push(format!("Numbers that would lose digits, such as {}, are given as strings.", excerpt(digits, 0, 40)));
    }
    if let Some(first) = rest.first() {
        let call = |Rest { pointer, start }: &Rest| match pointer.as_str() {
            "" if rest.len() == 1 => format!("start={start}"),
            _ => format!("pointer={pointer:?} and start={start}"),
        };
        let calls: Vec<String> = rest.iter().map(call).collect();
        about
            .notes
            .push(format!("This is a part. To continue, call again with {}.", calls.join("; after that part, with ")));
        about.next_start = Some(first.start);
        about.next_pointer = Some(first.pointer.clone()).filter(|pointer| !pointer.is_empty());
    }
    about.total = node.width();
    about.with(data)
}

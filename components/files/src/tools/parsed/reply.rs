//! One page of parsed data as a result, with how to get the next.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use serde::Serialize;
use toolcrib_extract::data::{Node, Table};
use toolcrib_sdk::Output;
use toolcrib_sdk::schemars::{JsonSchema, Schema, SchemaGenerator};

use crate::data::page::{self, Rest};
use crate::text::excerpt;
use crate::tools::cursor::{self, Cursor};
use crate::tools::{budget, join_notes, refuse_nested_piece};
use crate::{PIECE_BYTES, Result};

const NARROWER: &str = "Pass `start` and `count` to read it in parts.";

/// Which of the rows, items or keys in memory to return, and where they lie in the file's.
pub struct Selection {
    pub wanted: Range<usize>,
    /// How many of the file's come before those in memory.
    pub before: usize,
    pub total: usize,
}

/// All of a result but the data itself.
#[derive(Default, Serialize)]
pub struct About {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sheets: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    columns: Option<Vec<String>>,
    /// The rows, items or keys in the whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_start: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_pointer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
    #[serde(rename = "note", skip_serializing_if = "Vec::is_empty", serialize_with = "as_one_note")]
    pub notes: Vec<String>,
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
    pub fn new(path: &Path) -> Self {
        Self { path: path.display().to_string(), ..Self::default() }
    }

    fn with(self, data: impl Serialize) -> Result<Output> {
        Output::structured(&Parsed { about: self, data }).map_err(|error| error.message().into())
    }
}

/// `cursor_at` makes a cursor for a row in memory, by its index.
pub fn table(
    mut about: About,
    table: &Table,
    selection: Selection,
    cursor_at: impl Fn(usize) -> Option<Cursor>,
) -> Result<Output> {
    let Selection { wanted, before, total } = selection;
    let columns: Vec<String> = table.columns.iter().map(|(name, _)| name.clone()).collect();
    let header = page::size_within(&columns, PIECE_BYTES.max(budget()))
        .ok_or("Its header is too long for one result. Read it without `parse`.")?;
    let (mut end, _) = page::fitting(wanted.clone(), budget().saturating_sub(header), |index| table.record(index));
    if end < wanted.end {
        refuse_nested_piece(NARROWER)?;
    }
    if end == wanted.start && end < wanted.end {
        // A row is never split, and one that is somewhat over a piece is better than none.
        end += 1;
        page::size_within(&table.record(wanted.start), 4 * PIECE_BYTES.max(budget())).ok_or_else(|| {
            let row = before + end;
            format!("Its row {row} alone is too long for one result. Go on with start={}, or use run_python.", row + 1)
        })?;
    }
    if before + end < total {
        let (first, last, cursor) = (before + wanted.start + 1, before + end, cursor_at(end));
        about.notes.push(format!(
            "This is rows {first} to {last} of {total}. To continue, call again with start={}{}.",
            last + 1,
            cursor::advice(cursor)
        ));
        (about.next_start, about.next_cursor) = (Some(last + 1), cursor.map(|cursor| cursor.to_string()));
    }
    (about.columns, about.total) = (Some(columns), Some(total));
    about.with((wanted.start..end).map(|index| table.record(index)).collect::<Vec<_>>())
}

/// `node` is the value at `pointer`. `cursor_at` makes a cursor for one of its items or keys, by its index.
pub fn document(
    mut about: About,
    node: &Node,
    pointer: &str,
    selection: Selection,
    cursor_at: impl Fn(usize) -> Option<Cursor>,
) -> Result<Output> {
    let Selection { wanted, before, total } = selection;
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
    let cursor = match &rest[..] {
        [only] if only.pointer == pointer => cursor_at(only.start - 1),
        _ => None,
    };
    rest.iter_mut().filter(|rest| rest.pointer == pointer).for_each(|rest| rest.start += before);
    if let Some(first) = rest.first() {
        about.next_cursor = cursor.map(|cursor| cursor.to_string());
        let call = |Rest { pointer, start }: &Rest| match pointer.as_str() {
            "" if rest.len() == 1 => format!("start={start}"),
            _ => format!("pointer={pointer:?} and start={start}"),
        };
        let calls: Vec<String> = rest.iter().map(call).collect();
        about.notes.push(format!(
            "This is a part. To continue, call again with {}{}.",
            calls.join("; after that part, with "),
            cursor::advice(cursor)
        ));
        about.next_start = Some(first.start);
        about.next_pointer = Some(first.pointer.clone()).filter(|pointer| !pointer.is_empty());
    }
    about.total = node.width().map(|_| total);
    about.with(data)
}

//! Booleans, decimals and arrays, which SQLite lacks and a server sends as text.

use toolcrib_sdk::database::{Rows, Value};
use toolcrib_sdk::{Value as Json, json, serde_json};

use crate::cell::{self, Cell};
use crate::files::number::{self, Number};
use crate::names::comma_list;

/// The server's name for the type of each column. Empty for SQLite.
pub struct Types(Vec<String>);

impl Types {
    pub fn new(names: Vec<String>) -> Self {
        Self(names)
    }

    /// Makes numbers of decimals and JSON text of arrays, so that a page is measured as it will be sent. Gives a note
    /// on the decimals that stay strings.
    pub fn prepare(&self, found: &mut Rows) -> Option<String> {
        let mut inexact = Vec::new();
        for (at, kind) in self.0.iter().enumerate() {
            for value in found.rows.iter_mut().map(|row| &mut row[at]) {
                let Value::Text(text) = value else { continue };
                if let Some(element) = kind.strip_suffix("[]") {
                    *text = array(text, element).to_string();
                } else if kind == "numeric" {
                    *value = numeric(text);
                    inexact.extend((value.as_str().is_some() && inexact.last() != Some(&at)).then_some(at));
                }
            }
        }
        let names: Vec<_> = inexact.into_iter().map(|at| found.columns[at].clone()).collect();
        (!names.is_empty()).then(|| {
            format!("Decimals that JSON cannot carry exactly were sent as strings in: {}.", comma_list(&names))
        })
    }

    /// Gives booleans and arrays their JSON types, once the page has been cut.
    pub fn restore(&self, rows: &mut [Vec<Cell>]) {
        for (cell, kind) in rows.iter_mut().flat_map(|row| row.iter_mut().zip(&self.0)) {
            match &*cell {
                Cell::Text(text) if kind == "bool" => *cell = Cell::Boolean(text == "t"),
                Cell::Text(text) if kind.ends_with("[]") => {
                    if let Ok(items) = serde_json::from_str(text) {
                        *cell = Cell::Array(items);
                    }
                }
                _ => {}
            }
        }
    }
}

fn numeric(text: &str) -> Value {
    match number::plain(text) {
        Some(Number::Integer(integer)) => integer.into(),
        Some(Number::Real(real)) => real.into(),
        None => text.into(),
    }
}

fn element(text: &str, kind: &str) -> Json {
    let hex = |digits: &str| {
        let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
        (0..digits.len()).step_by(2).map(byte).collect::<Option<Vec<u8>>>()
    };
    json!(cell::whole(match kind {
        "bool" => return Json::Bool(text == "t"),
        "int2" | "int4" | "int8" | "oid" | "numeric" => numeric(text),
        "float4" | "float8" => text.parse().map_or_else(|_| text.into(), Value::Real),
        "bytea" => text.strip_prefix(r"\x").and_then(hex).map_or_else(|| text.into(), Value::Blob),
        _ => text.into(),
    }))
}

/// PostgreSQL's text for an array, such as `{{1,NULL},{"a \"b\"",c}}`. Bounds before it, as in `[0:1]={…}`, are dropped.
fn array(text: &str, kind: &str) -> Json {
    let delimiter = if kind == "box" { ';' } else { ',' };
    let (mut letters, mut open) = (text.chars().skip_while(|letter| *letter != '{').peekable(), Vec::new());
    while let Some(letter) = letters.next() {
        let item = match letter {
            '{' => {
                open.push(Vec::new());
                continue;
            }
            _ if letter == delimiter => continue,
            '}' => Json::Array(open.pop().unwrap_or_default()),
            '"' => {
                let unescaped = std::iter::from_fn(|| match letters.next()? {
                    '"' => None,
                    '\\' => letters.next(),
                    other => Some(other),
                });
                element(&unescaped.collect::<String>(), kind)
            }
            first => {
                let rest = std::iter::from_fn(|| letters.next_if(|next| ![delimiter, '}'].contains(next)));
                let word: String = [first].into_iter().chain(rest).collect();
                if word == "NULL" { Json::Null } else { element(&word, kind) }
            }
        };
        match open.last_mut() {
            Some(items) => items.push(item),
            None => return item,
        }
    }
    text.into()
}

/// A JSON list as PostgreSQL's text for an array.
pub fn array_literal(value: &Json) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""));
    match value {
        Json::Array(items) => format!("{{{}}}", items.iter().map(array_literal).collect::<Vec<_>>().join(",")),
        Json::Null => "NULL".into(),
        Json::String(text) => quoted(text),
        other => quoted(&other.to_string()),
    }
}

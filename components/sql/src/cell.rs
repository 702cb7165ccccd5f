//! One SQLite value as JSON that loses nothing in a JavaScript client.

use base64::prelude::{BASE64_STANDARD, Engine};
use toolcrib_sdk::data;
use toolcrib_sdk::database::Value;

/// JavaScript's `Number.MAX_SAFE_INTEGER`.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
/// The most that the keys and length of a [`Labelled`] add to its contents.
pub const LABEL_WIDTH: usize = 80;

#[data]
#[derive(Debug, PartialEq)]
#[serde(untagged)]
pub enum Cell {
    Null,
    Number(#[schemars(with = "f64")] toolcrib_sdk::serde_json::Number),
    Text(String),
    Labelled(Box<Labelled>),
    // Only PostgreSQL has these two.
    Boolean(bool),
    // Its items are any JSON. The MCP Inspector warns of the empty schema that usually says so.
    #[schemars(extend("items" = {"anyOf": [{"type": "string"}, {"not": {"type": "string"}}]}))]
    Array(Vec<toolcrib_sdk::Value>),
}

/// A value that JSON cannot hold, or that was cut.
#[data]
#[derive(Debug, PartialEq)]
pub struct Labelled {
    /// `blob`, `text`, or `invalid_text` for text that is not UTF-8.
    pub r#type: String,
    /// The whole value's length: characters for `text`, otherwise bytes.
    pub length: usize,
    /// The bytes of a blob or of invalid text.
    pub base64: Option<String>,
    /// The text, with U+FFFD for invalid bytes.
    pub text: Option<String>,
    /// Present when this is only the start of the value.
    pub truncated: Option<bool>,
}

/// Whether this is a number that has to travel as a string.
pub fn is_quoted_number(value: &Value) -> bool {
    match value {
        Value::Integer(integer) => integer.unsigned_abs() > MAX_SAFE_INTEGER,
        Value::Real(real) => !real.is_finite(),
        _ => false,
    }
}

pub fn whole(value: Value) -> Cell {
    match value {
        Value::Null => Cell::Null,
        Value::Integer(integer) if is_quoted_number(&value) => Cell::Text(integer.to_string()),
        Value::Integer(integer) => Cell::Number(integer.into()),
        Value::Real(real) => match toolcrib_sdk::serde_json::Number::from_f64(real) {
            Some(number) => Cell::Number(number),
            // The spellings that JavaScript's `Number` and Python's `float` both read.
            None => Cell::Text(real.to_string().replace("inf", "Infinity")),
        },
        Value::Text(text) => Cell::Text(text),
        Value::Blob(bytes) => binary(&bytes, bytes.len(), false),
        Value::RawText(bytes) => binary(&bytes, bytes.len(), true),
    }
}

/// The start of a long value, in about `room` characters, and how much of it that is in the units of
/// SQL's `substr`.
pub fn start(value: Value, room: usize) -> (Cell, usize) {
    let room = room.saturating_sub(LABEL_WIDTH);
    match value {
        Value::Text(text) => {
            let mut used = 0;
            let fits = |letter: &char| {
                used += escaped_width(*letter);
                used <= room
            };
            let start: String = text.chars().take_while(fits).collect();
            let (kept, length) = (start.chars().count(), text.chars().count());
            let label =
                Labelled { r#type: "text".into(), length, base64: None, text: Some(start), truncated: Some(true) };
            (Cell::Labelled(label.into()), kept)
        }
        Value::Blob(bytes) => {
            let kept = (room / 4 * 3).min(bytes.len());
            (binary(&bytes, kept, false), kept)
        }
        Value::RawText(bytes) => {
            // A byte takes up to six characters as text, and less than two more in base64.
            let kept = (room / 8).min(bytes.len());
            (binary(&bytes, kept, true), kept)
        }
        short => (whole(short), 0),
    }
}

fn binary(bytes: &[u8], kept: usize, is_text: bool) -> Cell {
    Cell::Labelled(Box::new(Labelled {
        r#type: if is_text { "invalid_text" } else { "blob" }.into(),
        length: bytes.len(),
        base64: Some(BASE64_STANDARD.encode(&bytes[..kept])),
        text: is_text.then(|| String::from_utf8_lossy(&bytes[..kept]).into_owned()),
        truncated: (kept < bytes.len()).then_some(true),
    }))
}

/// At least the characters that the value and its comma take as JSON, found without encoding it.
pub fn width(value: &Value) -> usize {
    let encoded = |bytes: &[u8]| LABEL_WIDTH + bytes.len().div_ceil(3) * 4;
    match value {
        Value::Text(text) => text_width(text),
        Value::Blob(bytes) => encoded(bytes),
        Value::RawText(bytes) => encoded(bytes) + text_width(&String::from_utf8_lossy(bytes)),
        short => toolcrib_sdk::serde_json::to_string(&whole(short.clone())).map_or(0, |json| json.len() + 1),
    }
}

pub fn text_width(text: &str) -> usize {
    text.chars().map(escaped_width).sum::<usize>() + r#""","#.len()
}

fn escaped_width(letter: char) -> usize {
    match letter {
        '"' | '\\' | '\n' | '\r' | '\t' => 2,
        '\0'..' ' => 6,
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use toolcrib_sdk::json;

    use super::*;

    #[test]
    fn numbers_that_javascript_would_change_become_strings() {
        let integers = [(1 << 53) - 1, 1 << 53, i64::MIN].map(|integer| whole(Value::Integer(integer)));
        assert_eq!(json!(integers), json!([9007199254740991i64, "9007199254740992", "-9223372036854775808"]));
        let reals = [0.1, f64::INFINITY, f64::NEG_INFINITY, f64::NAN].map(|real| whole(Value::Real(real)));
        assert_eq!(json!(reals), json!([0.1, "Infinity", "-Infinity", "NaN"]));
    }

    #[test]
    fn blobs_and_invalid_text_are_labelled_and_encoded() {
        assert_eq!(
            json!(whole(Value::Blob(vec![0, 255, 128]))),
            json!({"type": "blob", "length": 3, "base64": "AP+A"})
        );
        assert_eq!(
            json!(whole(Value::RawText(b"caf\xe9".into()))),
            json!({"type": "invalid_text", "length": 4, "base64": "Y2Fm6Q==", "text": "caf\u{fffd}"})
        );
    }
}

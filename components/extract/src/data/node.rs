//! Parsed data. Unlike `serde_json::Value` it keeps every digit of a number, and it borrows from
//! the file's text, which makes it several times smaller.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::{Serialize, Serializer};

/// Beyond this a JavaScript client silently rounds a whole number.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Node<'a> {
    #[default]
    Null,
    Bool(bool),
    /// As JSON spells it.
    Number(Cow<'a, str>),
    /// From a workbook, which stores nothing more exact.
    Float(f64),
    Text(Cow<'a, str>),
    List(Box<[Node<'a>]>),
    Map(Box<[Entry<'a>]>),
}

pub type Entry<'a> = (Cow<'a, str>, Node<'a>);

impl<'a> Node<'a> {
    /// A map in which a repeated key has its last value, and the first such key.
    pub fn map(mut entries: Vec<Entry<'a>>) -> (Self, Option<String>) {
        /// Up to here, comparing every pair is quicker than hashing.
        const FEW: usize = 16;
        let repeats = |at: usize| entries[..at].iter().any(|(key, _)| *key == entries[at].0);
        if entries.len() <= FEW && !(0..entries.len()).any(repeats) {
            return (Self::Map(entries.into()), None);
        }
        let mut first = HashMap::with_capacity(entries.len());
        let places: Vec<usize> =
            entries.iter().enumerate().map(|(at, (key, _))| *first.entry(key.as_ref()).or_insert(at)).collect();
        let mut repeated = None;
        for (at, &place) in places.iter().enumerate().filter(|(at, place)| at != *place) {
            repeated.get_or_insert_with(|| entries[at].0.to_string());
            entries[place].1 = std::mem::take(&mut entries[at].1);
        }
        let kept = entries.into_iter().enumerate().filter(|(at, _)| places[*at] == *at);
        (Self::Map(kept.map(|(_, entry)| entry).collect()), repeated)
    }

    /// A copy that shares this value's text.
    pub fn borrowed(&self) -> Node<'_> {
        if let Self::Text(text) = self { Node::Text(text.as_ref().into()) } else { self.clone() }
    }

    /// The number of items or keys; none for a single value.
    pub fn width(&self) -> Option<usize> {
        match self {
            Self::List(items) => Some(items.len()),
            Self::Map(entries) => Some(entries.len()),
            _ => None,
        }
    }

    pub fn child(&self, index: usize) -> Option<&Self> {
        match self {
            Self::List(items) => items.get(index),
            Self::Map(entries) => entries.get(index).map(|(_, value)| value),
            _ => None,
        }
    }

    /// The first number that a client gets as a string.
    pub fn inexact_number(&self) -> Option<&str> {
        match self {
            Self::Number(digits) => as_double(digits).is_none().then_some(digits),
            _ => (0..self.width()?).find_map(|index| self.child(index)?.inexact_number()),
        }
    }

    /// The value as a cell or a key shows it.
    pub fn to_text(&self) -> Cow<'_, str> {
        match self {
            Self::Null => "".into(),
            Self::Number(text) | Self::Text(text) => text.as_ref().into(),
            other => other.to_json(None).into(),
        }
    }

    /// JSON text with numbers as they were spelled: on one line, or indented from the given level.
    pub fn to_json(&self, level: Option<usize>) -> String {
        let inner = level.map(|level| level + 1);
        let join = |open: char, parts: Vec<String>, close: char| match level {
            Some(level) if !parts.is_empty() => {
                let indent = "  ".repeat(level);
                format!("{open}\n{indent}  {}\n{indent}{close}", parts.join(&format!(",\n{indent}  ")))
            }
            _ => format!("{open}{}{close}", parts.join(",")),
        };
        match self {
            Self::Number(digits) => digits.to_string(),
            Self::List(items) => join('[', items.iter().map(|item| item.to_json(inner)).collect(), ']'),
            Self::Map(entries) => {
                let colon = if level.is_some() { ": " } else { ":" };
                join('{', entries.iter().map(|(key, value)| quote(key) + colon + &value.to_json(inner)).collect(), '}')
            }
            single => serde_json::to_string(single).expect("a single value is JSON"),
        }
    }
}

pub fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("a string is JSON")
}

/// The number, if a double holds all that its digits say.
fn as_double(spelling: &str) -> Option<f64> {
    /// Any decimal this short survives a double.
    const SAFE_DIGITS: usize = 15;
    let number: f64 = spelling.parse().ok()?;
    if !spelling.contains(['.', 'e', 'E']) {
        return (number.abs() <= MAX_SAFE_INTEGER as f64).then_some(number);
    }
    let significant = |text: &str| {
        let digits: String =
            text.chars().take_while(|c| !matches!(c, 'e' | 'E')).filter(char::is_ascii_digit).collect();
        digits.trim_matches('0').to_owned()
    };
    if number.is_normal() && spelling.len() <= SAFE_DIGITS {
        return Some(number);
    }
    let digits = significant(spelling);
    // Programs print doubles in the shortest form, or with all 17 digits.
    let printed = |text: String| significant(&text) == digits;
    (number.is_finite() && (printed(format!("{number:e}")) || printed(format!("{number:.16e}")))).then_some(number)
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Number(digits) => match (as_double(digits), digits.parse::<i64>()) {
                (Some(_), Ok(whole)) => serializer.serialize_i64(whole),
                (Some(number), Err(_)) => serializer.serialize_f64(number),
                (None, _) => serializer.serialize_str(digits),
            },
            Self::Float(number) if number.fract() == 0.0 && number.abs() <= MAX_SAFE_INTEGER as f64 => {
                serializer.serialize_i64(*number as i64)
            }
            Self::Float(number) => serializer.serialize_f64(*number),
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(entries) => serializer.collect_map(entries.iter().map(|(key, value)| (key, value))),
        }
    }
}

/// Any JSON document, for property tests.
#[cfg(test)]
pub fn arbitrary() -> impl proptest::strategy::Strategy<Value = serde_json::Value> {
    use proptest::prelude::*;
    use serde_json::Value;
    let text = || "[a-c0-9 :#\\-\"'\\\\/~,\\[{&*!|>%@`<=?.\n\r\t\u{0}\u{7f}\u{85}\u{a0}\u{2028}\u{feff}é😀]{0,6}|no|null|1e3|<<";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        any::<i16>().prop_map(|eighths| Value::from(f64::from(eighths) / 8.0)),
        text().prop_map(Value::from),
        "[a \n]{0,8}".prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 30, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_that_a_double_would_round_become_strings() {
        let sent = |digits: &str| serde_json::to_string(&Node::Number(digits.into())).unwrap();
        for exact in ["9007199254740991", "-12", "0.1", "0.0", "0.30000000000000004", "1e+300"] {
            assert_eq!(sent(exact), exact);
        }
        assert_eq!(sent("0.10000000000000001"), "0.1");
        for rounded in
            ["9007199254740993", "-123456789012345678901234567890", "1e400", "1e-400", "3.14159265358979323846"]
        {
            assert_eq!(sent(rounded), format!("\"{rounded}\""));
        }
    }
}

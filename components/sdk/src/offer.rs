//! What resources and prompts share: MCP gives them their arguments as text.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Result;
use crate::completion::Completer;
use crate::definition::{input_schema, unwrap_lines};

/// Arguments by name.
pub type Texts = BTreeMap<String, String>;

pub struct Offer {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub schema: fn() -> Value,
    pub completers: &'static [(&'static str, Completer)],
}

impl Offer {
    pub(crate) fn describe(&self) -> Value {
        json!({"name": self.name, "title": self.title, "description": unwrap_lines(self.description)})
    }
}

/// Reads each text as the type of its parameter.
pub fn parse_texts<T: DeserializeOwned + JsonSchema>(texts: Texts) -> Result<T> {
    let schema = input_schema::<T>();
    let mut arguments = serde_json::Map::new();
    for (name, text) in texts {
        let value = match type_of(&schema["properties"][&name]) {
            Some(kind @ ("integer" | "number" | "boolean" | "array" | "object")) => serde_json::from_str(&text)
                .map_err(|_| format!("Invalid arguments: `{name}` must be a JSON {kind}, not `{text}`."))?,
            _ => Value::String(text),
        };
        arguments.insert(name, value);
    }
    Ok(serde_json::from_value(arguments.into()).map_err(|error| format!("Invalid arguments: {error}"))?)
}

/// A schema's type, leaving aside that it may be null.
pub(crate) fn type_of(schema: &Value) -> Option<&str> {
    match &schema["type"] {
        Value::Array(kinds) => kinds.iter().filter_map(Value::as_str).find(|kind| *kind != "null"),
        kind => kind.as_str(),
    }
}

/// The texts that an enum's schema allows, each with its variant's doc comment. Empty for other schemas.
pub(crate) fn choices(schema: &Value) -> Vec<(&str, Option<&str>)> {
    let items = |key| schema[key].as_array().into_iter().flatten();
    let own = schema["const"].as_str().map(|text| (text, schema["description"].as_str()));
    let plain = items("enum").filter_map(|text| Some((text.as_str()?, None)));
    own.into_iter().chain(plain).chain(items("oneOf").chain(items("anyOf")).flat_map(choices)).collect()
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    struct Arguments {
        title: String,
        year: Option<u32>,
    }

    fn parse(title: &str, year: &str) -> Result<Arguments> {
        parse_texts([("title".into(), title.into()), ("year".into(), year.into())].into())
    }

    #[test]
    fn a_text_is_read_as_its_parameters_type() {
        assert_eq!(parse("1984", "1949"), Ok(Arguments { title: "1984".into(), year: Some(1949) }));
        assert!(parse("1984", "soon").unwrap_err().message().contains("`year` must be a JSON integer"));
    }
}

//! What resources and prompts share: MCP gives them their arguments as text.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Result;
use crate::completion::Completer;
use crate::schema::{Texts, input_schema, type_of, unwrap_lines};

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

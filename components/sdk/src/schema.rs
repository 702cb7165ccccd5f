//! JSON Schemas made from Rust types, and the arguments that they describe.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Result;

/// A type that serialises as a JSON object. [`data`](crate::data) implements it for structs.
pub trait Record: serde::Serialize + JsonSchema {}

/// Arguments by name.
pub type Texts = BTreeMap<String, String>;

pub fn parse_arguments<T: DeserializeOwned>(json: &str) -> Result<T> {
    Ok(serde_json::from_str(json).map_err(|error| format!("Invalid arguments: {error}"))?)
}

pub fn input_schema<T: JsonSchema>() -> Value {
    schema::<T>(SchemaSettings::draft2020_12().for_deserialize())
}

pub fn output_schema<T: JsonSchema>() -> Value {
    schema::<T>(SchemaSettings::draft2020_12().for_serialize())
}

fn schema<T: JsonSchema>(mut settings: SchemaSettings) -> Value {
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    // The title would be the Rust type's name, which means nothing to a caller.
    schema.remove("title");
    let mut schema = schema.to_value();
    unwrap_descriptions(&mut schema);
    schema
}

fn unwrap_descriptions(schema: &mut Value) {
    match schema {
        Value::Object(object) => {
            for (key, value) in object {
                match value {
                    Value::String(text) if key == "description" => *text = unwrap_lines(text),
                    other => unwrap_descriptions(other),
                }
            }
        }
        Value::Array(items) => items.iter_mut().for_each(unwrap_descriptions),
        _ => {}
    }
}

/// Joins the lines that a doc comment was wrapped into, keeping paragraphs and lists.
pub fn unwrap_lines(text: &str) -> String {
    let paragraphs = text.split("\n\n").map(|paragraph| {
        let mut joined = String::new();
        for line in paragraph.lines().map(str::trim) {
            if !joined.is_empty() {
                joined.push(if line.starts_with("- ") { '\n' } else { ' ' });
            }
            joined.push_str(line);
        }
        joined
    });
    paragraphs.collect::<Vec<_>>().join("\n\n")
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
    use super::unwrap_lines;

    #[test]
    fn wrapped_lines_join_but_paragraphs_and_lists_stay() {
        assert_eq!(unwrap_lines("One\ntwo.\n\nThree:\n- a\n  b\n- c"), "One two.\n\nThree:\n- a b\n- c");
    }
}

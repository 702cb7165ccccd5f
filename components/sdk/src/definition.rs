//! What the macros expand to. Not for direct use.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use crate::offer::{Offer, parse_texts};
pub use crate::prompt::Prompt;
pub use crate::resource::Resource;
use crate::{Output, Result};

/// Ties a definition to the type that a macro names after its function.
pub trait Defines<T> {
    const DEFINITION: T;
}

pub struct Tool {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub read_only: bool,
    pub destructive: bool,
    pub idempotent: bool,
    pub open_world: bool,
    pub input_schema: fn() -> Value,
    pub output_schema: fn() -> Option<Value>,
    pub run: fn(&str) -> Result<Output>,
}

impl Tool {
    pub fn describe(&self) -> Value {
        let mut tool = json!({
            "name": self.name,
            "title": self.title,
            "description": unwrap_lines(self.description),
            "inputSchema": (self.input_schema)(),
            "annotations": {
                "readOnlyHint": self.read_only,
                "destructiveHint": self.destructive,
                "idempotentHint": self.idempotent,
                "openWorldHint": self.open_world,
            },
        });
        if let Some(schema) = (self.output_schema)() {
            tool["outputSchema"] = schema;
        }
        tool
    }
}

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

#[cfg(test)]
mod tests {
    use super::unwrap_lines;

    #[test]
    fn wrapped_lines_join_but_paragraphs_and_lists_stay() {
        assert_eq!(unwrap_lines("One\ntwo.\n\nThree:\n- a\n  b\n- c"), "One two.\n\nThree:\n- a b\n- c");
    }
}

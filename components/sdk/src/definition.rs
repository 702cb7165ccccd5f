//! What the macros expand to. Not for direct use.

use serde_json::{Value, json};

pub use crate::offer::{Offer, parse_texts};
pub use crate::prompt::Prompt;
pub use crate::resource::Resource;
pub use crate::schema::{input_schema, output_schema, parse_arguments, unwrap_lines};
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

//! What a server offers and returns.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolcrib_model::{Object, Schema, Side};

#[derive(Default)]
pub struct ToolList {
    pub tools: Vec<Tool>,
    /// Components whose tools are missing from the list, because they are still being compiled.
    pub pending: Vec<String>,
}

/// A tool, as MCP lists it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    #[serde(flatten)]
    listed: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    pub uri: String,
    pub mime_type: Option<String>,
    pub size: Option<u64>,
}

/// A tool's result, as MCP carries it.
#[derive(Serialize)]
pub struct Reply(pub(super) Value);

pub enum Block<'a> {
    Text(&'a str),
    /// An image, a sound or a binary resource.
    Media {
        mime_type: &'a str,
        base64: &'a str,
    },
    Link(&'a str),
}

impl ToolList {
    pub fn find(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }
}

impl Tool {
    pub fn title(&self) -> Option<&str> {
        self.listed["title"].as_str()
    }

    pub fn description(&self) -> &str {
        self.listed["description"].as_str().unwrap_or_default()
    }

    /// Only toolcrib's server says this.
    pub fn component(&self) -> Option<&str> {
        self.listed["_meta"]["toolcrib/component"].as_str()
    }

    /// What its component is granted, a phrase each.
    pub fn reach(&self) -> Vec<&str> {
        self.listed["_meta"]["toolcrib/reach"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    }

    pub fn hint(&self, name: &str) -> Option<bool> {
        self.listed["annotations"][name].as_bool()
    }

    /// MCP's defaults: a tool that says nothing about itself may destroy things.
    pub fn is_destructive(&self) -> bool {
        self.hint("readOnlyHint") != Some(true) && self.hint("destructiveHint") != Some(false)
    }

    /// Free of references and of whatever else a model's API refuses, whichever server wrote it.
    pub fn input_schema(&self) -> Value {
        portable(&self.listed["inputSchema"]).unwrap_or_else(|| json!({"type": "object", "properties": {}}))
    }

    pub fn output_schema(&self) -> Option<Value> {
        portable(&self.listed["outputSchema"])
    }
}

fn portable(written: &Value) -> Option<Value> {
    Some(Object::clone(&Schema::new(written.as_object()?, Side::Input).ok()?.listed()).into())
}

impl Reply {
    pub fn is_error(&self) -> bool {
        self.0["isError"] == true
    }

    /// Only toolcrib's server says this.
    pub fn is_denied(&self) -> bool {
        self.0["_meta"]["toolcrib/denied"] == true
    }

    pub fn structured(&self) -> Option<&Value> {
        self.0.get("structuredContent")
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block<'_>> {
        self.0["content"].as_array().into_iter().flatten().filter_map(|block| {
            let block = block.get("resource").unwrap_or(block);
            let mime_type = block["mimeType"].as_str().unwrap_or("application/octet-stream");
            let media = block["data"].as_str().or(block["blob"].as_str());
            let media = media.map(|base64| Block::Media { mime_type, base64 });
            block["text"].as_str().map(Block::Text).or(media).or(block["uri"].as_str().map(Block::Link))
        })
    }

    /// Its text and links, or its structured content if it has neither.
    pub fn text(&self) -> String {
        let texts = self.blocks().filter_map(|block| match block {
            Block::Text(text) | Block::Link(text) => Some(text),
            Block::Media { .. } => None,
        });
        match (texts.collect::<Vec<_>>().join("\n"), self.structured()) {
            (text, Some(structured)) if text.is_empty() => structured.to_string(),
            (text, _) => text,
        }
    }

    /// The MIME type and the base64 of each image, sound or binary resource.
    pub fn media(&self) -> impl Iterator<Item = (&str, &str)> {
        self.blocks().filter_map(|block| match block {
            Block::Media { mime_type, base64 } => Some((mime_type, base64)),
            _ => None,
        })
    }
}

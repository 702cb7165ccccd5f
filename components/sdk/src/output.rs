//! What a tool can return.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::bindings::toolcrib::tool::types::{self, Content, Media};
use crate::resource::{Contents, Link};
use crate::schema::{Record, output_schema};
use crate::{Error, Result};

/// A tool's return type: a [`data`](crate::data) struct, a string, number, boolean or list
/// (sent under `result`), a [`WithText`], an [`Output`], or a `Result` of one of them.
pub trait Reply {
    /// The tool's output schema, if this type always yields structured content.
    fn schema() -> Option<Value>;
    /// Converts the value for the host.
    fn into_output(self) -> Result<Output>;
}

/// A result built block by block. A tool that returns it has no output schema, which is
/// what a tool that may return an image needs.
#[derive(Debug, PartialEq)]
pub struct Output(pub(crate) types::Output);

impl Default for Output {
    fn default() -> Self {
        Self(types::Output { content: Vec::new(), structured: None })
    }
}

impl Output {
    /// A result with no blocks yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A result whose structured content is `record`. With no blocks, it is also the text.
    pub fn structured(record: &impl Record) -> Result<Self> {
        Ok(Self::from_json(serde_json::to_string(record)?))
    }

    fn from_json(object: String) -> Self {
        Self(types::Output { content: Vec::new(), structured: Some(object) })
    }

    /// Adds text.
    pub fn text(self, text: impl Into<String>) -> Self {
        self.with(Content::Text(text.into()))
    }

    /// Adds a picture.
    pub fn image(self, mime_type: impl Into<String>, data: Vec<u8>) -> Self {
        self.with(Content::Image(Media { mime_type: mime_type.into(), data }))
    }

    /// Adds a sound.
    pub fn audio(self, mime_type: impl Into<String>, data: Vec<u8>) -> Self {
        self.with(Content::Audio(Media { mime_type: mime_type.into(), data }))
    }

    /// Adds a resource, whole.
    pub fn resource(self, uri: &str, contents: Contents) -> Self {
        self.block(&json!({"type": "resource", "resource": contents.at(uri, None)}))
    }

    /// Adds a link to a resource, for the client to read if it wants to.
    pub fn link(self, link: Link) -> Self {
        let mut block = link.0;
        block["type"] = "resource_link".into();
        self.block(&block)
    }

    /// Adds any other MCP content block.
    pub fn block(self, block: &Value) -> Self {
        self.with(Content::Other(block.to_string()))
    }

    fn with(mut self, block: Content) -> Self {
        self.0.content.push(block);
        self
    }

    /// The structured content, if there is any.
    pub fn data(&self) -> Option<Value> {
        serde_json::from_str(self.0.structured.as_deref()?).ok()
    }

    /// The text blocks.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.content.iter().filter_map(|block| match block {
            Content::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self::new().text(text)
    }
}

impl From<&str> for Output {
    fn from(text: &str) -> Self {
        Self::new().text(text)
    }
}

/// A record with text of your own in place of its JSON. Clients show one or the other,
/// so each must be complete.
#[derive(Debug, PartialEq)]
pub struct WithText<T>(pub T, pub String);

impl Reply for Output {
    fn schema() -> Option<Value> {
        None
    }

    fn into_output(self) -> Result<Output> {
        Ok(self)
    }
}

impl<T: Record> Reply for T {
    fn schema() -> Option<Value> {
        Some(output_schema::<T>())
    }

    fn into_output(self) -> Result<Output> {
        Output::structured(&self)
    }
}

impl<T: Record> Reply for WithText<T> {
    fn schema() -> Option<Value> {
        T::schema()
    }

    fn into_output(self) -> Result<Output> {
        Ok(Output::structured(&self.0)?.text(self.1))
    }
}

impl<T: Reply, E: Into<Error>> Reply for Result<T, E> {
    fn schema() -> Option<Value> {
        T::schema()
    }

    fn into_output(self) -> Result<Output> {
        self.map_err(Into::into)?.into_output()
    }
}

impl Reply for () {
    fn schema() -> Option<Value> {
        None
    }

    fn into_output(self) -> Result<Output> {
        Ok(Output::new().text("Done."))
    }
}

/// MCP's structured content is an object, so other values go under `result`.
fn wrapped_schema<T: JsonSchema>() -> Option<Value> {
    Some(json!({"type": "object", "properties": {"result": output_schema::<T>()}, "required": ["result"]}))
}

fn wrap(value: &impl Serialize) -> Result<Output> {
    Ok(Output::from_json(format!(r#"{{"result":{}}}"#, serde_json::to_string(value)?)))
}

impl<T: Serialize + JsonSchema> Reply for Vec<T> {
    fn schema() -> Option<Value> {
        wrapped_schema::<Self>()
    }

    fn into_output(self) -> Result<Output> {
        wrap(&self)
    }
}

macro_rules! scalar_replies {
    ($($kind:ty),*) => {$(
        impl Reply for $kind {
            fn schema() -> Option<Value> {
                wrapped_schema::<Self>()
            }

            fn into_output(self) -> Result<Output> {
                Ok(wrap(&self)?.text(self.to_string()))
            }
        }
    )*};
}

scalar_replies!(String, &'static str, bool, i32, i64, u32, u64, usize, f64);

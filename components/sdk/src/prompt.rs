//! Prompts: messages that a user picks from a menu to start a task.
//!
//! ```ignore
//! /// Asks for a review of some code.
//! #[prompt]
//! fn review(code: String, focus: Option<String>) -> String {
//!     format!("Review this for {}:\n{code}", focus.as_deref().unwrap_or("bugs"))
//! }
//!
//! component! { prompts: [review] }
//! ```

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::bindings::toolcrib::tool::types::{Content, Media};
use crate::offer::Offer;
use crate::schema::{Texts, parse_arguments};
use crate::{Error, Output, Result};

/// A conversation. Each turn is a text, or an [`Output`] with pictures, sounds and resources.
#[derive(Debug, Default, PartialEq)]
pub struct Messages(pub(crate) Vec<Value>);

impl Messages {
    /// A conversation with no turns yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a turn of the user's.
    pub fn user(self, content: impl Into<Output>) -> Self {
        self.turn("user", content.into())
    }

    /// Adds a turn of the model's.
    pub fn assistant(self, content: impl Into<Output>) -> Self {
        self.turn("assistant", content.into())
    }

    /// An MCP message holds one block.
    fn turn(mut self, role: &str, content: Output) -> Self {
        let media = |kind, Media { mime_type, data }| json!({"type": kind, "mimeType": mime_type, "data": BASE64_STANDARD.encode(data)});
        for block in content.0.content {
            let block = match block {
                Content::Text(text) => json!({"type": "text", "text": text}),
                Content::Image(image) => media("image", image),
                Content::Audio(audio) => media("audio", audio),
                Content::Other(json) => serde_json::from_str(&json).unwrap_or_default(),
            };
            self.0.push(json!({"role": role, "content": block}));
        }
        self
    }
}

/// A prompt's return type: [`Messages`], a text or an [`Output`] for one turn of the user's,
/// or a `Result` of one of them.
pub trait IntoMessages {
    /// Converts the value for the host.
    fn into_messages(self) -> Result<Messages>;
}

impl IntoMessages for Messages {
    fn into_messages(self) -> Result<Messages> {
        Ok(self)
    }
}

impl<T: Into<Output>> IntoMessages for T {
    fn into_messages(self) -> Result<Messages> {
        Ok(Messages::new().user(self))
    }
}

impl<T: IntoMessages, E: Into<Error>> IntoMessages for Result<T, E> {
    fn into_messages(self) -> Result<Messages> {
        self.map_err(Into::into)?.into_messages()
    }
}

#[doc(hidden)]
pub struct Prompt {
    pub offer: Offer,
    pub run: fn(Texts) -> Result<Messages>,
}

impl Prompt {
    pub(crate) fn describe(&self) -> Value {
        let schema = (self.offer.schema)();
        let arguments = schema["properties"].as_object().into_iter().flatten().map(|(name, property)| {
            let required = schema["required"].as_array().is_some_and(|names| names.iter().any(|known| known == name));
            let mut argument = json!({"name": name, "required": required});
            if let Some(description) = property.get("description") {
                argument["description"] = description.clone();
            }
            argument
        });
        let mut prompt = self.offer.describe();
        prompt["arguments"] = arguments.collect();
        prompt
    }

    pub(crate) fn get(&self, arguments: &str) -> Result<String> {
        Ok(Value::Array((self.run)(parse_arguments(arguments)?)?.0).to_string())
    }
}

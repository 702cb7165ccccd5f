//! What a resource can return.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Error, Record, Result};

const JSON: Option<&str> = Some("application/json");

/// A resource's text or bytes, with a MIME type of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Contents {
    mime_type: Option<String>,
    body: Body,
}

#[derive(Clone, Debug, PartialEq)]
enum Body {
    Text(String),
    Blob(Vec<u8>),
}

impl Contents {
    /// Text, such as `text/markdown`.
    pub fn text(mime_type: impl Into<String>, text: impl Into<String>) -> Self {
        Self { mime_type: Some(mime_type.into()), body: Body::Text(text.into()) }
    }

    /// Bytes, such as `image/png`.
    pub fn blob(mime_type: impl Into<String>, data: Vec<u8>) -> Self {
        Self { mime_type: Some(mime_type.into()), body: Body::Blob(data) }
    }

    /// As MCP writes the contents of `uri`.
    pub(crate) fn at(self, uri: &str, declared_type: Option<&str>) -> Value {
        let mut contents = json!({"uri": uri});
        if let Some(mime_type) = self.mime_type.as_deref().or(declared_type) {
            contents["mimeType"] = mime_type.into();
        }
        match self.body {
            Body::Text(text) => contents["text"] = text.into(),
            Body::Blob(data) => contents["blob"] = BASE64_STANDARD.encode(data).into(),
        }
        contents
    }
}

/// A resource's return type: a string, bytes, a [`data`](crate::data) struct, a list of those or a
/// [`Value`] (sent as JSON), or [`Contents`]; in an `Option`, where `None` is "not found"; in a `Result`.
pub trait Readable {
    /// The resource's MIME type, unless it declares another.
    const MIME_TYPE: Option<&'static str>;
    /// Converts the value for the host.
    fn into_contents(self) -> Result<Option<Contents>>;
}

fn untyped(body: Body) -> Result<Option<Contents>> {
    Ok(Some(Contents { mime_type: None, body }))
}

fn as_json(value: &impl Serialize) -> Result<Option<Contents>> {
    untyped(Body::Text(serde_json::to_string(value)?))
}

macro_rules! readable {
    ($([$($generics:tt)*] $kind:ty, $mime_type:expr, |$value:ident| $contents:expr;)*) => {$(
        impl<$($generics)*> Readable for $kind {
            const MIME_TYPE: Option<&'static str> = $mime_type;

            fn into_contents(self) -> Result<Option<Contents>> {
                let $value = self;
                $contents
            }
        }
    )*};
}

readable! {
    [] Contents, None, |contents| Ok(Some(contents));
    [] String, Some("text/plain"), |text| untyped(Body::Text(text));
    [] &'static str, Some("text/plain"), |text| untyped(Body::Text(text.into()));
    [] Vec<u8>, Some("application/octet-stream"), |data| untyped(Body::Blob(data));
    [] Value, JSON, |value| as_json(&value);
    [T: Record] T, JSON, |record| as_json(&record);
    [T: Record] Vec<T>, JSON, |records| as_json(&records);
    [T: Readable] Option<T>, T::MIME_TYPE, |found| found.map_or(Ok(None), T::into_contents);
    [T: Readable, E: Into<Error>] Result<T, E>, T::MIME_TYPE, |result| result.map_err(Into::into)?.into_contents();
}

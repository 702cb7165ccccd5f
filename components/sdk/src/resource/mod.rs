//! Resources: data that a client reads by URI. Use the component's name as the scheme.
//!
//! ```ignore
//! /// One note.
//! #[resource(uri = "notes://{name}", mime_type = "text/markdown", list = all_notes)]
//! fn note(name: String) -> Result<Option<String>> {
//!     store::find(&name)
//! }
//!
//! fn all_notes() -> Result<Vec<Link>> {
//!     Ok(store::names()?.iter().map(|name| Link::new(format!("notes://{}", escape(name)), name)).collect())
//! }
//!
//! component! { resources: [note] }
//! ```

mod contents;
mod template;

use serde_json::{Value, json};

pub use self::contents::{Contents, Readable};
pub use self::template::{escape, escape_path};
use crate::Result;
use crate::offer::Offer;
use crate::schema::Texts;

/// Names a resource, in a template's `list` or in a result.
#[derive(Clone, Debug, PartialEq)]
pub struct Link(pub(crate) Value);

impl Link {
    /// Build the URI with [`escape`] or [`escape_path`] around each value.
    pub fn new(uri: impl Into<String>, name: impl Into<String>) -> Self {
        Self(json!({"uri": uri.into(), "name": name.into()}))
    }

    /// A name for people to read.
    pub fn title(self, title: impl Into<String>) -> Self {
        self.with("title", title.into())
    }

    /// What it holds, for a model.
    pub fn description(self, description: impl Into<String>) -> Self {
        self.with("description", description.into())
    }

    /// In a `list`, the default is the template's.
    pub fn mime_type(self, mime_type: impl Into<String>) -> Self {
        self.with("mimeType", mime_type.into())
    }

    /// Its size in bytes.
    pub fn size(self, bytes: u64) -> Self {
        self.with("size", bytes)
    }

    fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0[key] = value.into();
        self
    }
}

#[doc(hidden)]
pub struct Resource {
    pub offer: Offer,
    pub uri: &'static str,
    pub mime_type: Option<&'static str>,
    pub list: Option<fn() -> Result<Vec<Link>>>,
    pub run: fn(Texts) -> Result<Option<Contents>>,
}

impl Resource {
    pub(crate) fn is_template(&self) -> bool {
        self.uri.contains('{')
    }

    pub(crate) fn describe(&self) -> Value {
        let mut described = self.offer.describe();
        described[if self.is_template() { "uriTemplate" } else { "uri" }] = self.uri.into();
        self.typed(described)
    }

    pub(crate) fn instances(&self) -> Result<Vec<Value>> {
        let links = self.list.map(|list| list()).transpose()?;
        Ok(links.into_iter().flatten().map(|link| self.typed(link.0)).collect())
    }

    pub(crate) fn read(&self, uri: &str) -> Result<Option<Value>> {
        let Some(variables) = template::variables(self.uri, uri) else { return Ok(None) };
        Ok((self.run)(variables)?.map(|contents| contents.at(uri, self.mime_type)))
    }

    fn typed(&self, mut resource: Value) -> Value {
        if let (Some(mime_type), None) = (self.mime_type, resource.get("mimeType")) {
            resource["mimeType"] = mime_type.into();
        }
        resource
    }
}

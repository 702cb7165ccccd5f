//! Asking the client: the user's input, the model's words, or the client's roots. Each needs its
//! entry in the `client` grant.
//!
//! No sandbox waits for a person. A question with no answer yet is an error, which `?` passes up;
//! the host gets the answer, and runs the function again from its start. So ask first and act after.
//!
//! ```ignore
//! #[tool(destructive)]
//! fn clear() -> Result<String> {
//!     if !client::confirm("sure", "Delete every note?")? {
//!         return Ok("Nothing was deleted.".into());
//!     }
//!     store::clear()
//! }
//! ```
//!
//! The key tells a call's questions apart. Those asked before the first `?` share one round trip.

mod form;

use std::cell::RefCell;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::bindings::toolcrib::tool::types::Failure;
use crate::context::info;
use crate::prompt::IntoMessages;
use crate::{Error, Record, Result};

thread_local! {
    static UNANSWERED: RefCell<Map<String, Value>> = RefCell::default();
    /// Read from the host's `state` when it is first needed.
    static REMEMBERED: RefCell<Option<Map<String, Value>>> = RefCell::default();
}

pub(crate) fn begin_call() {
    UNANSWERED.take();
    REMEMBERED.take();
}

fn with_remembered<T>(work: impl FnOnce(&mut Map<String, Value>) -> T) -> T {
    let carried = || info().state.as_deref().and_then(|state| serde_json::from_str(state).ok()).unwrap_or_default();
    REMEMBERED.with_borrow_mut(|all| work(all.get_or_insert_with(carried)))
}

/// Something that can be asked of a client.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Feature {
    /// [`ask`] and [`confirm`].
    Input,
    /// [`sample`].
    Sampling,
    /// [`roots`].
    Roots,
}

/// What the user did with a form.
#[derive(Debug, PartialEq)]
pub enum Answer<T> {
    /// Filled it in.
    Given(T),
    /// Said no.
    Declined,
    /// Closed it without choosing.
    Cancelled,
}

impl<T> Answer<T> {
    /// What was filled in, or an error that says that the user did not.
    pub fn required(self) -> Result<T> {
        match self {
            Self::Given(form) => Ok(form),
            Self::Declined => Err("The user declined to answer.".into()),
            Self::Cancelled => Err("The user dismissed the question.".into()),
        }
    }
}

/// A folder that the client is working in. Knowing of it grants no access to it.
#[derive(Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Root {
    /// A `file://` URI.
    pub uri: String,
    /// A name for people to read.
    pub name: Option<String>,
}

/// Whether the operator has granted the feature, and this client has it.
pub fn can(feature: Feature) -> bool {
    let capability = match feature {
        Feature::Input => "elicitation",
        Feature::Sampling => "sampling",
        Feature::Roots => "roots",
    };
    info().client.get(capability).is_some()
}

/// Asks the user to fill in a [`data`](crate::data) struct, whose fields may be strings, numbers,
/// booleans, enums and lists of enums. Never ask for a secret this way.
pub fn ask<T: Record + DeserializeOwned>(key: &str, message: &str) -> Result<Answer<T>> {
    let mut reply = elicit(key, message, &form::of::<T>()?)?;
    match reply["action"].as_str() {
        Some("accept") => {
            let content = reply.get_mut("content").map(Value::take).filter(Value::is_object);
            let form = serde_json::from_value(content.unwrap_or_else(|| json!({})));
            Ok(Answer::Given(form.map_err(|error| format!("The user's answer does not fit the form: {error}"))?))
        }
        Some("decline") => Ok(Answer::Declined),
        _ => Ok(Answer::Cancelled),
    }
}

/// Asks the user to agree. Declining and dismissing are both `false`.
pub fn confirm(key: &str, message: &str) -> Result<bool> {
    Ok(elicit(key, message, &json!({"type": "object", "properties": {}}))?["action"] == "accept")
}

fn elicit(key: &str, message: &str, form: &Value) -> Result<Value> {
    request(key, "elicitation/create", json!({"message": message, "requestedSchema": form}))
}

/// Asks the client's model to answer a text or [`Messages`](crate::prompt::Messages), and returns its words.
pub fn sample(key: &str, prompt: impl IntoMessages, max_tokens: u32) -> Result<String> {
    let params = json!({"messages": prompt.into_messages()?.0, "maxTokens": max_tokens});
    let content = &request(key, "sampling/createMessage", params)?["content"];
    let blocks = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
    Ok(blocks.iter().filter_map(|block| block["text"].as_str()).collect())
}

/// The client's roots.
pub fn roots() -> Result<Vec<Root>> {
    Ok(Vec::deserialize(&request("roots", "roots/list", json!({}))?["roots"])?)
}

/// Any elicitation, sampling or roots request as MCP writes it, and its result likewise.
pub fn request(key: &str, method: &str, params: Value) -> Result<Value> {
    info().answers.get(key).cloned().ok_or_else(|| {
        UNANSWERED.with_borrow_mut(|all| all.insert(key.into(), json!({"method": method, "params": params})));
        Error(Failure::NeedsInput(String::new()))
    })
}

/// Runs `work` the first time, and has its value at hand when the function runs again with answers.
/// The value travels through the client, which can read it and cannot alter it.
pub fn remember<T: Serialize + DeserializeOwned>(key: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    if let Some(known) = with_remembered(|all| all.get(key).cloned()) {
        return Ok(serde_json::from_value(known)?);
    }
    let value = work()?;
    let kept = serde_json::to_value(&value)?;
    with_remembered(|all| all.insert(key.into(), kept));
    Ok(value)
}

/// The JSON of `failure.needs-input`.
pub(crate) fn unanswered() -> String {
    let mut needs = json!({"requests": UNANSWERED.take()});
    let remembered = with_remembered(std::mem::take);
    if !remembered.is_empty() {
        needs["state"] = Value::Object(remembered).to_string().into();
    }
    needs.to_string()
}

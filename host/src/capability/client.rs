//! The `client` grant: asking the MCP client for the user's input, its model's words, or its roots.
//!
//! No sandbox waits for the answer. The component fails with `needs-input`, and is called again.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Access, ClientFeature};
use crate::failure::{Cause, Failure};
use crate::sandbox::Call;

/// Each one may be a dialog in front of a person.
const MOST_QUESTIONS: usize = 16;

/// It travels to the client and back in every round.
const LARGEST_STATE: usize = 64 << 10;

/// What a request's client can do, and what it has said so far.
#[derive(Clone, Default)]
pub struct Client {
    /// Its MCP capabilities.
    pub capabilities: Value,
    pub answers: Map<String, Value>,
    /// The component's own, from the round before.
    pub state: Option<String>,
}

/// The JSON of `needs-input`.
#[derive(Deserialize)]
pub struct Needs {
    pub requests: BTreeMap<String, Value>,
    pub state: Option<String>,
}

impl ClientFeature {
    const ALL: [Self; 3] = [Self::Input, Self::Sampling, Self::Roots];

    /// Its key among a client's capabilities.
    pub fn capability(self) -> &'static str {
        match self {
            Self::Input => "elicitation",
            Self::Sampling => "sampling",
            Self::Roots => "roots",
        }
    }

    pub fn of_request(request: &Value) -> Option<Self> {
        match request["method"].as_str()? {
            "elicitation/create" => Some(Self::Input),
            "sampling/createMessage" => Some(Self::Sampling),
            "roots/list" => Some(Self::Roots),
            _ => None,
        }
    }

    /// An answer does not say what it answers, so this goes by its shape.
    pub fn of_answer(answer: &Value) -> Option<Self> {
        Self::ALL.into_iter().find(|feature| match feature {
            Self::Input => matches!(answer["action"].as_str(), Some("accept" | "decline" | "cancel")),
            Self::Sampling => answer["role"].is_string() && !answer["content"].is_null(),
            Self::Roots => answer["roots"].is_array(),
        })
    }
}

impl Needs {
    pub fn parse(json: &str) -> Result<Self, Failure> {
        let needs: Self = serde_json::from_str(json).map_err(|error| malformed(&error.to_string()))?;
        if !(1..=MOST_QUESTIONS).contains(&needs.requests.len()) {
            return Err(malformed(&format!("it must have from 1 to {MOST_QUESTIONS} requests")));
        }
        if needs.state.as_ref().is_some_and(|state| state.len() > LARGEST_STATE) {
            return Err(malformed(&format!("its state is larger than {} KiB", LARGEST_STATE >> 10)));
        }
        Ok(needs)
    }
}

pub fn malformed(reason: &str) -> Failure {
    Cause::BadResult
        .saying(format!("The component asked the client a bad question, which only its author can fix: {reason}."))
}

/// Whether the call may put these questions to its client.
pub fn permit(call: &Call, needs: &str) -> Result<(), Failure> {
    let limit = call.grants.limits.max_result;
    if needs.len() > limit.bytes() {
        return Err(malformed(&format!("it is larger than {limit}")));
    }
    let mut denied = false;
    for request in Needs::parse(needs)?.requests.values() {
        let feature = ClientFeature::of_request(request)
            .ok_or_else(|| malformed("its method must be elicitation/create, sampling/createMessage or roots/list"))?;
        if !call.grants.client.contains(&feature) {
            call.deny(Access::Client, &feature.to_string());
            denied = true;
        }
    }
    match call.request.client {
        _ if denied => Err(Cause::Denied.saying("The call needs to ask the client, and may not.")),
        Some(_) => Ok(()),
        None => Err(Cause::Unavailable.saying(
            "The call needs to ask the client, which it can do only when the client itself calls the tool, reads the resource or gets the prompt.",
        )),
    }
}

/// Adds to `context.info` as much about the client as the component's grant covers.
pub(super) fn describe(call: &Call, info: &mut Value) {
    let granted = &call.grants.client;
    let Some(client) = call.request.client.as_deref().filter(|_| !granted.is_empty()) else { return };
    let capabilities = granted.iter().map(|feature| feature.capability());
    info["client"] = capabilities.filter_map(|key| Some((key, client.capabilities.get(key)?.clone()))).collect();
    let is_granted = |answer| ClientFeature::of_answer(answer).is_some_and(|feature| granted.contains(&feature));
    let answers = client.answers.iter().filter(|(_, answer)| is_granted(answer));
    info["answers"] = answers.map(|(key, answer)| (key, answer.clone())).collect();
    if let Some(state) = &client.state {
        info["state"] = state.as_str().into();
    }
}

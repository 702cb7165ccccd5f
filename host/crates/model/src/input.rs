//! A component's questions for the MCP client, and the answers.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Cause, Failure};

/// Each one may be a dialog in front of a person.
const MAX_QUESTIONS: usize = 16;

/// It travels to the client and back in every round.
const LARGEST_STATE: usize = 64 << 10;

/// What a request's client can do, and what it has said so far.
#[derive(Clone, Default)]
pub struct ClientState {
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

/// Something that a component may ask of the MCP client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClientFeature {
    Input,
    Sampling,
    Roots,
}

impl fmt::Display for ClientFeature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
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
        let needs: Self = serde_json::from_str(json).map_err(|error| Self::malformed(&error.to_string()))?;
        if !(1..=MAX_QUESTIONS).contains(&needs.requests.len()) {
            return Err(Self::malformed(&format!("it must have from 1 to {MAX_QUESTIONS} requests")));
        }
        if needs.state.as_ref().is_some_and(|state| state.len() > LARGEST_STATE) {
            return Err(Self::malformed(&format!("its state is larger than {} KiB", LARGEST_STATE >> 10)));
        }
        Ok(needs)
    }

    pub fn malformed(reason: &str) -> Failure {
        Cause::BadResult
            .saying(format!("The component asked the client a bad question, which only its author can fix: {reason}."))
    }
}

//! Runs a request whose component may need to ask the client something.
//!
//! The component is called again with every answer so far. A 2025-11-25 client is sent the questions
//! while its request waits; a 2026-07-28 one gets them as the result, and repeats the request.

use std::sync::Arc;

use bytes::Bytes;
use rmcp::model::{ClientCapabilities, InputRequiredResult, InputResponses, ProtocolVersion};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::{Value, json};
use toolcrib_model::{Cause, ClientState, Digest, Failure, Needs};
use toolcrib_runtime::Request;

use super::seal::{RoundState, Seal};
use super::{Files, Server, events, large, questions};

/// rmcp's client gives up after ten requests, without saying why. This leaves room to tell it.
const MAX_ROUNDS: u32 = 8;

/// A `tools/call`, `resources/read` or `prompts/get`.
pub struct Asked<'a> {
    pub method: &'static str,
    /// The name or URI.
    pub subject: &'a str,
    /// JSON text.
    pub arguments: Bytes,
    pub responses: Option<InputResponses>,
    pub state: Option<String>,
}

pub fn as_text(arguments: Option<serde_json::Map<String, Value>>) -> Bytes {
    serde_json::to_vec(&arguments.unwrap_or_default()).expect("it was parsed from JSON").into()
}

/// Why a request has no result, or none yet.
pub enum Unfinished {
    /// The reply to give for now.
    Questions(Box<InputRequiredResult>),
    Failed(Failure),
    /// The client's own error, which is never a tool's result.
    Refused(ErrorData),
}

impl From<Failure> for Unfinished {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<ErrorData> for Unfinished {
    fn from(error: ErrorData) -> Self {
        Self::Refused(error)
    }
}

impl Unfinished {
    /// The reply for a method that has no result that says "error".
    pub fn reply<R: From<InputRequiredResult>>(self) -> Result<R, ErrorData> {
        match self {
            Self::Questions(questions) => Ok((*questions).into()),
            Self::Failed(failure) => Err(protocol_error(failure)),
            Self::Refused(error) => Err(error),
        }
    }
}

pub fn protocol_error(Failure { cause, message }: Failure) -> ErrorData {
    match cause {
        Cause::UnknownTool | Cause::BadArguments => ErrorData::invalid_params(message, None),
        _ => ErrorData::internal_error(message, None),
    }
}

/// `work` gets the arguments, and is run once for each round.
pub async fn converse<T, F>(
    server: &Server,
    context: &RequestContext<RoleServer>,
    asked: Asked<'_>,
    work: impl Fn(Bytes, Request) -> F,
) -> Result<T, Unfinished>
where
    F: Future<Output = Result<T, Failure>>,
{
    let conversation = Conversation { server, context, asked, capabilities: capabilities(context), work };
    let is_new =
        context.protocol_version().is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str());
    let run = |request| async move {
        Ok(if is_new { conversation.one_round(request).await } else { conversation.every_round(request).await })
    };
    events::relaying(server, context, run).await?
}

/// The client's capabilities that a component could use.
fn capabilities(context: &RequestContext<RoleServer>) -> Value {
    let ClientCapabilities { elicitation, sampling, roots, .. } = context.client_capabilities().unwrap_or_default();
    let declared = [("elicitation", json!(elicitation)), ("sampling", json!(sampling)), ("roots", json!(roots))];
    declared.into_iter().filter(|(_, capability)| !capability.is_null()).collect()
}

struct Conversation<'a, W> {
    server: &'a Server,
    context: &'a RequestContext<RoleServer>,
    asked: Asked<'a>,
    capabilities: Value,
    work: W,
}

enum Round<T> {
    Done(T),
    Wants(Needs),
}

impl<T, F, W> Conversation<'_, W>
where
    W: Fn(Bytes, Request) -> F,
    F: Future<Output = Result<T, Failure>>,
{
    /// Runs the component once, and leaves in `carried` what the next round needs.
    async fn round(&self, mut request: Request, carried: &mut RoundState) -> Result<Round<T>, Failure> {
        let (answers, state) = (carried.answers.clone(), carried.state.take());
        request.client = Some(Arc::new(ClientState { capabilities: self.capabilities.clone(), answers, state }));
        let mut needs = match (self.work)(self.asked.arguments.clone(), request).await {
            Err(Failure { cause: Cause::NeedsInput, message }) => Needs::parse(&message)?,
            outcome => return outcome.map(Round::Done),
        };
        if carried.rounds >= MAX_ROUNDS {
            return Err(Cause::BadResult
                .saying(format!("The component was still asking after {MAX_ROUNDS} rounds, and was stopped.")));
        }
        carried.answers.retain(|key, _| !needs.requests.contains_key(key));
        (carried.rounds, carried.state) = (carried.rounds + 1, needs.state.take());
        Ok(Round::Wants(needs))
    }

    async fn every_round(&self, request: Request) -> Result<T, Unfinished> {
        let mut carried = RoundState::default();
        loop {
            let needs = match self.round(request.clone(), &mut carried).await? {
                Round::Done(done) => return Ok(done),
                Round::Wants(needs) => needs,
            };
            if let Some(lacking) = questions::lacking(&needs, &self.capabilities) {
                return Err(Cause::Unavailable.saying(explain_lacking(&lacking)).into());
            }
            carried
                .answers
                .extend(questions::ask(self.context, &self.server.closing, questions::requests(&needs)?).await?);
        }
    }

    async fn one_round(&self, request: Request) -> Result<T, Unfinished> {
        let principal = request.principal.clone();
        let seal = || {
            let Asked { method, subject, arguments, .. } = &self.asked;
            // A client may repeat them with the keys in another order, which only parsing sees through.
            let arguments: Value = match arguments.len() <= large::SMALL {
                true => serde_json::from_slice(arguments).unwrap_or_default(),
                false => Digest::of(arguments).as_str().into(),
            };
            Seal::new(Files::of(&self.server.runtime), json!([method, subject, arguments, principal.token()]))
        };
        let mut carried = match &self.asked.state {
            Some(sealed) => Box::pin(seal()).await?.open(sealed)?,
            None => RoundState::default(),
        };
        // What was answered in an earlier round stands.
        for (key, answer) in self.asked.responses.iter().flatten() {
            carried.answers.entry(key).or_insert_with(|| answer.clone());
        }
        let needs = match self.round(request, &mut carried).await? {
            Round::Done(done) => return Ok(done),
            Round::Wants(needs) => needs,
        };
        if let Some(lacking) = questions::lacking(&needs, &self.capabilities) {
            let message = explain_lacking(&lacking);
            let error =
                ErrorData::missing_required_client_capability(serde_json::from_value(lacking).unwrap_or_default());
            return Err(ErrorData::new(error.code, message, error.data).into());
        }
        let (requests, state) = (questions::requests(&needs)?, Box::pin(seal()).await?.close(&carried));
        Err(Unfinished::Questions(Box::new(InputRequiredResult::new(Some(requests), Some(state)))))
    }
}

fn explain_lacking(capabilities: &Value) -> String {
    format!("The call needs to ask the client, which has not declared the capabilities {capabilities}.")
}

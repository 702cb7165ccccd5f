//! A component's questions as MCP requests, and putting them to a 2025-11-25 client.

use futures::TryFutureExt;
use futures::future::try_join_all;
use rmcp::model::{CancelledNotificationParam, InputRequest, InputRequests, ServerRequest};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::{RoleServer, ServiceError};
use serde_json::{Map, Value, json};
use tokio_util::sync::CancellationToken;
use toolcrib_model::{Cause, ClientFeature, Failure, Needs};

use super::seal::ANSWER_TIME;

/// The capabilities that the questions need and the client has not declared, if any.
pub fn lacking(needs: &Needs, capabilities: &Value) -> Option<Value> {
    let mut lacking = Map::new();
    for request in needs.requests.values() {
        let Some(feature) = ClientFeature::of_request(request) else { continue };
        let (declared, params) = (&capabilities[feature.capability()], &request["params"]);
        let part = match feature {
            ClientFeature::Input if params["mode"] == "url" => Some("url"),
            // A client that names no mode has forms.
            ClientFeature::Input if declared["url"].is_object() => Some("form"),
            ClientFeature::Sampling if !params["tools"].is_null() || !params["toolChoice"].is_null() => Some("tools"),
            _ => None,
        };
        if part.map_or(declared, |part| &declared[part]).is_null() {
            lacking.insert(feature.capability().into(), part.map_or(json!({}), |part| json!({part: {}})));
        }
    }
    (!lacking.is_empty()).then(|| lacking.into())
}

pub fn requests(needs: &Needs) -> Result<InputRequests, Failure> {
    let typed = needs.requests.iter().map(|(key, request)| {
        let mut request = request.clone();
        if let Some(params) = request.get_mut("params").and_then(Value::as_object_mut) {
            // It would have the client's model read the results of other components to this one.
            params.remove("includeContext");
        }
        let invalid = |_| Needs::malformed(&format!("the request `{key}` is not as MCP defines it"));
        Ok((key.clone(), serde_json::from_value(request).map_err(invalid)?))
    });
    typed.collect()
}

/// Sends the requests together, and waits for every answer, or until `closing`.
pub async fn ask(
    context: &RequestContext<RoleServer>,
    closing: &CancellationToken,
    requests: InputRequests,
) -> Result<Map<String, Value>, Failure> {
    let answers =
        requests.into_iter().map(|(key, request)| ask_one(context, closing, request).map_ok(|answer| (key, answer)));
    Ok(try_join_all(answers).await?.into_iter().collect())
}

async fn ask_one(
    context: &RequestContext<RoleServer>,
    closing: &CancellationToken,
    request: InputRequest,
) -> Result<Value, Failure> {
    let request = match request {
        InputRequest::Elicitation(request) => ServerRequest::ElicitRequest(request),
        InputRequest::CreateMessage(request) => ServerRequest::CreateMessageRequest(request),
        InputRequest::ListRoots(request) => ServerRequest::ListRootsRequest(request),
        _ => return Err(Needs::malformed("this client cannot be sent its method")),
    };
    let method = request.method().to_owned();
    let unanswered =
        |reason: String| Cause::Unavailable.saying(format!("The client did not answer `{method}`: {reason}"));
    let failed = |error| match error {
        ServiceError::McpError(error) => unanswered(error.message.into()),
        error => unanswered(error.to_string()),
    };
    let options = PeerRequestOptions::with_timeout(ANSWER_TIME);
    let sent = context.peer.send_cancellable_request(request, options).await.map_err(failed)?;
    let id = sent.id.clone();
    let Some(Some(answer)) = context.ct.run_until_cancelled(closing.run_until_cancelled(sent.await_response())).await
    else {
        // Lets the client close its dialog, if it is still there.
        let _ = context.peer.notify_cancelled(CancelledNotificationParam::new(Some(id), None)).await;
        return Err(Cause::Cancelled.saying("The call was cancelled."));
    };
    let answer = json!(answer.map_err(failed)?);
    match ClientFeature::of_answer(&answer) {
        Some(_) => Ok(answer),
        None => Err(unanswered("its reply is not as MCP defines it.".into())),
    }
}

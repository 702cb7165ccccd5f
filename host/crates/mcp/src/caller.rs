//! Who sent a request, and the ids that should follow it.

use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::service::RequestContext;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use tokio_util::task::task_tracker::TaskTrackerToken;
use toolcrib_runtime::{Protocol, Request};

use crate::Correlation;

/// What the HTTP server has learnt about a request. It travels in the request's extensions.
#[derive(Clone)]
pub struct Caller {
    /// From the headers.
    pub correlation: Correlation,
    /// What the response's header will say.
    pub id: Arc<str>,
    pub principal: toolcrib_model::Principal,
    pub scope: Option<Arc<toolcrib_model::Scope>>,
    /// Fires when the reply can no longer be delivered.
    pub gone: CancellationToken,
    /// Makes a shutdown wait for the handler, which audits its call even if the client has gone.
    pub _in_flight: TaskTrackerToken,
}

/// The runtime's request for one of MCP's.
pub fn request(context: &RequestContext<RoleServer>) -> Request {
    let mut request = Request::new(context.ct.clone());
    request.page_size = context.client_info().and_then(|client| crate::clients::page_size(&client.name));
    let mut correlation = Correlation::read(|key| context.meta.get(key).and_then(Value::as_str));
    let parts = context.extensions.get::<http::request::Parts>();
    let transport = if parts.is_some() { "tcp" } else { "pipe" };
    request.protocol =
        context.protocol_version().map(|version| Protocol { version: version.as_str().into(), transport });
    if let Some(caller) = parts.and_then(|parts| parts.extensions.get::<Caller>()) {
        // The message knows its trace better than the connection does, but the header's id is the one echoed.
        correlation.trace = correlation.trace.or_else(|| caller.correlation.trace.clone());
        correlation.id = caller.correlation.id.clone().or(correlation.id);
        (request.id, request.principal, request.followed) = (Arc::clone(&caller.id), caller.principal.clone(), true);

        request.scope.clone_from(&caller.scope);

        // rmcp does this for protocol version 2026-07-28 alone. It ends the task by cancelling `call` when it replies.
        let (gone, call) = (caller.gone.clone(), context.ct.clone());
        tokio::spawn(async move { call.run_until_cancelled(gone.cancelled()).await.map(|()| call.cancel()) });
    }
    if let Some(id) = correlation.request_id() {
        (request.id, request.trace, request.followed) = (id, correlation.trace, true);
    }
    request
}

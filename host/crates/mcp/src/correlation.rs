//! The ids by which a client finds its request in the log, the audit trail and traces.

use std::collections::HashMap;
use std::sync::Arc;

use opentelemetry::Context;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{SpanContext, TraceContextExt};
use opentelemetry_sdk::propagation::TraceContextPropagator;

/// As a header, and as a key of `_meta`.
pub const REQUEST_ID: &str = "x-request-id";

/// Longer than any id that proxies make, and too short to bloat every record.
const LONGEST_ID: usize = 128;

/// W3C Trace Context asks that this much be passed on.
const LONGEST_TRACE_STATE: usize = 512;

#[derive(Clone, Default)]
pub struct Correlation {
    pub id: Option<Arc<str>>,
    pub trace: Option<SpanContext>,
}

impl Correlation {
    /// Reads headers or `_meta`. A `traceparent` that is not valid is ignored, as its standard says.
    pub fn read<'a>(field: impl Fn(&str) -> Option<&'a str>) -> Self {
        let id = field(REQUEST_ID).map(str::trim).filter(|id| !id.is_empty()).map(sanitised);
        let trace = field("traceparent").map(str::trim).filter(has_full_fields).map(|parent| {
            let state = field("tracestate").filter(|state| state.len() <= LONGEST_TRACE_STATE).unwrap_or_default();
            let fields = [("traceparent", parent), ("tracestate", state)];
            let fields = HashMap::from(fields.map(|(name, value)| (name.to_owned(), value.to_owned())));
            TraceContextPropagator::new().extract_with_context(&Context::new(), &fields).span().span_context().clone()
        });
        Self { id, trace: trace.filter(SpanContext::is_valid) }
    }

    /// The client's own id, or else that of its trace.
    pub fn request_id(&self) -> Option<Arc<str>> {
        self.id.clone().or_else(|| Some(self.trace.as_ref()?.trace_id().to_string().into()))
    }
}

/// The propagator would pad a short id with zeros, and so join a trace that the client never named.
fn has_full_fields(traceparent: &&str) -> bool {
    traceparent.split('-').map(str::len).take(4).eq([2, 32, 16, 2])
}

/// One word that is safe in a header, a log line and a terminal.
fn sanitised(id: &str) -> Arc<str> {
    let safe = |letter: char| if letter.is_ascii_alphanumeric() || "-_.:/+=@".contains(letter) { letter } else { '_' };
    id.chars().take(LONGEST_ID).map(safe).collect::<String>().into()
}

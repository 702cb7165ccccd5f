//! A span and two measurements for each call. They say what its audit record says, and never hold its data.

use opentelemetry::metrics::{Counter, Histogram, Meter};
use opentelemetry::trace::{Span, SpanKind, Status, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue};
use toolcrib_runtime::audit::{Outcome, Record};
use toolcrib_runtime::{CallObserver, Cause, Observer, Protocol, Request};

use super::{METRICS, TRACES};

/// In seconds: from a bare sandbox to well past the default deadline.
const BUCKETS: [f64; 14] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1.0, 2.5, 10.0, 30.0, 120.0];

pub struct Instruments {
    calls: Counter<u64>,
    duration: Histogram<f64>,
    /// The same for clients' requests alone, as OpenTelemetry's conventions for MCP name it.
    operation: Histogram<f64>,
}

impl Instruments {
    pub fn new(meter: &Meter) -> Self {
        let calls = meter.u64_counter("toolcrib.calls").with_unit("{call}").with_description("Calls that have ended");
        let seconds = |name, about| {
            meter.f64_histogram(name).with_unit("s").with_boundaries(BUCKETS.into()).with_description(about).build()
        };
        Self {
            calls: calls.build(),
            duration: seconds("toolcrib.call.duration", "Time in a call, queueing included"),
            operation: seconds("mcp.server.operation.duration", "Time in an MCP request"),
        }
    }
}

pub struct Calls;

impl Observer for Calls {
    fn call_started(&self, name: &str, request: &mut Request) -> Option<CallObserver> {
        let span = CallSpan::start(name, request);
        (span.0.is_some() || METRICS.get().is_some()).then(|| Box::new(|record: &Record| span.end(record)) as _)
    }
}

/// Empty unless traces are exported.
struct CallSpan(Option<Box<opentelemetry_sdk::trace::Span>>);

impl CallSpan {
    /// Makes the new span the request's own, and so the parent of the calls nested in it.
    fn start(name: &str, request: &mut Request) -> Self {
        let Some((_, tracer)) = TRACES.get() else { return Self(None) };
        let title = if name.contains('/') { name.to_owned() } else { format!("tools/call {name}") };
        let mut attributes = operation(name);
        attributes.extend(request.protocol.iter().flat_map(|Protocol { version, transport }| {
            [text("mcp.protocol.version", version), text("network.transport", transport)]
        }));
        let kind = if request.depth == 0 { SpanKind::Server } else { SpanKind::Internal };
        let parent = request.trace.take().map(|parent| Context::new().with_remote_span_context(parent));
        let builder = tracer.span_builder(title).with_kind(kind).with_attributes(attributes);
        let span = builder.start_with_context(tracer, &parent.unwrap_or_default());
        (request.trace, request.followed) = (Some(span.span_context().clone()), true);
        Self(Some(Box::new(span)))
    }

    pub fn end(self, record: &Record) {
        let labels = || {
            let Record { component, tool, outcome, .. } = record;
            [
                text("toolcrib.component", component),
                text("toolcrib.tool", tool),
                text("toolcrib.outcome", &outcome.name()),
            ]
        };
        let failed = !matches!(record.outcome, Outcome::Ok | Outcome::Failed(Cause::NeedsInput));
        let error = failed.then(|| text("error.type", &record.outcome.name()));
        if let Some((_, instruments)) = METRICS.get() {
            let labels = labels();
            instruments.calls.add(1, &labels);
            instruments.duration.record(record.duration_ms / 1000.0, &labels);
            if record.parent.is_none() {
                let labels: Vec<_> = operation(&record.tool).into_iter().chain(error.clone()).collect();
                instruments.operation.record(record.duration_ms / 1000.0, &labels);
            }
        }
        let Some(mut span) = self.0 else { return };
        span.set_attributes(labels());
        span.set_attribute(text("toolcrib.request_id", &record.request_id));
        span.set_attributes(record.token.as_deref().map(|name| text("toolcrib.token", name)));
        if let Some(error) = error {
            span.set_attribute(error);
            span.set_status(Status::error(record.outcome.name()));
        }
        span.end();
    }
}

/// What OpenTelemetry's conventions for MCP call a tool or method. Only a method's name has a slash.
fn operation(name: &str) -> Vec<KeyValue> {
    if name.contains('/') {
        return vec![text("mcp.method.name", name)];
    }
    vec![
        text("mcp.method.name", "tools/call"),
        text("gen_ai.operation.name", "execute_tool"),
        text("gen_ai.tool.name", name),
    ]
}

fn text(key: &'static str, value: &str) -> KeyValue {
    KeyValue::new(key, value.to_owned())
}

//! A span and two measurements for each call. They say what its audit record says, and never hold its data.

use opentelemetry::metrics::{Counter, Histogram, Meter};
use opentelemetry::trace::{Span, SpanKind, Status, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue};
use toolcrib_runtime::audit::{Outcome, Record};
use toolcrib_runtime::{CallObserver, Cause, Observer, Request};

use super::{METRICS, TRACES};

/// In seconds: from a bare sandbox to well past the default deadline.
const BUCKETS: [f64; 14] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1.0, 2.5, 10.0, 30.0, 120.0];

pub struct Instruments {
    calls: Counter<u64>,
    duration: Histogram<f64>,
}

impl Instruments {
    pub fn new(meter: &Meter) -> Self {
        let calls = meter.u64_counter("toolcrib.calls").with_unit("{call}").with_description("Calls that have ended");
        let duration = meter.f64_histogram("toolcrib.call.duration").with_unit("s").with_boundaries(BUCKETS.into());
        Self { calls: calls.build(), duration: duration.with_description("Time in a call, queueing included").build() }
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
        // Named as OpenTelemetry's conventions for MCP have it. Only a method's name has a slash.
        let (title, attributes) = if name.contains('/') {
            (name.to_string(), vec![text("mcp.method.name", name)])
        } else {
            (format!("tools/call {name}"), vec![text("mcp.method.name", "tools/call"), text("gen_ai.tool.name", name)])
        };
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
        if let Some((_, Instruments { calls, duration })) = METRICS.get() {
            let labels = labels();
            calls.add(1, &labels);
            duration.record(record.duration_ms / 1000.0, &labels);
        }
        let Some(mut span) = self.0 else { return };
        span.set_attributes(labels());
        span.set_attribute(text("toolcrib.request_id", &record.request_id));
        span.set_attributes(record.token.as_deref().map(|name| text("toolcrib.token", name)));
        if !matches!(record.outcome, Outcome::Ok | Outcome::Failed(Cause::NeedsInput)) {
            span.set_attribute(text("error.type", &record.outcome.name()));
            span.set_status(Status::error(record.outcome.name()));
        }
        span.end();
    }
}

fn text(key: &'static str, value: &str) -> KeyValue {
    KeyValue::new(key, value.to_owned())
}

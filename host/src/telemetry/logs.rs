//! Copies the server's log to the collector.

use std::fmt::Debug;
use std::time::SystemTime;

use opentelemetry::logs::{AnyValue, LogRecord, Logger, Severity};
use opentelemetry::{SpanId, TraceId};
use opentelemetry_sdk::logs::SdkLogRecord;
use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;

use super::{LOGS, NAME};

pub struct LogLayer;

impl<S: Subscriber> Layer<S> for LogLayer {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let (level, target) = (*event.metadata().level(), event.metadata().target());
        // An exporter's libraries log too, and exporting that could feed itself.
        let Some((_, logger)) = LOGS.get().filter(|_| target.starts_with(NAME)) else { return };
        let mut fields = Fields { record: logger.create_log_record(), trace: None, span: None };
        event.record(&mut fields);
        let Fields { mut record, trace, span } = fields;
        if let Some((trace, span)) = trace.zip(span) {
            record.set_trace_context(trace, span, None);
        }
        record.set_timestamp(SystemTime::now());
        record.set_severity_text(level.as_str());
        record.set_severity_number(match level {
            Level::ERROR => Severity::Error,
            Level::WARN => Severity::Warn,
            Level::INFO => Severity::Info,
            Level::DEBUG => Severity::Debug,
            Level::TRACE => Severity::Trace,
        });
        logger.emit(record);
    }
}

struct Fields {
    record: SdkLogRecord,
    trace: Option<TraceId>,
    span: Option<SpanId>,
}

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        match field.name() {
            "message" => self.record.set_body(value.to_owned().into()),
            "trace_id" => self.trace = TraceId::from_hex(value).ok(),
            "span_id" => self.span = SpanId::from_hex(value).ok(),
            name => self.record.add_attribute(name, value.to_owned()),
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.record.add_attribute(field.name(), value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.record.add_attribute(field.name(), AnyValue::Int(value.try_into().unwrap_or(i64::MAX)));
    }
}

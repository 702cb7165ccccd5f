//! Times a call, and tells the log and the collector how it ended.

use std::time::Instant;

use super::{Request, Task};
use crate::audit::Record;
use crate::logging::about_request;
use crate::telemetry::CallSpan;

pub struct Observation {
    started: Instant,
    span: CallSpan,
}

impl Observation {
    pub fn start(task: &mut Task) -> Self {
        Self { started: Instant::now(), span: CallSpan::start(task) }
    }

    pub fn elapsed_ms(&self) -> f64 {
        self.started.elapsed().as_micros() as f64 / 1000.0
    }

    pub fn end(self, request: &Request, record: &Record) {
        macro_rules! log {
            ($level:ident) => {
                about_request!(
                    $level,
                    request,
                    component = &*record.component,
                    tool = &*record.tool,
                    outcome = record.outcome.name(),
                    duration_ms = record.duration_ms,
                    parent = record.parent.as_deref(),
                    token = record.token.as_deref(),
                    "call"
                )
            };
        }
        // A line costs a fair part of a small call, and a desktop client's log has no use for it.
        if request.followed {
            log!(INFO)
        } else {
            log!(DEBUG)
        }
        self.span.end(record);
    }
}

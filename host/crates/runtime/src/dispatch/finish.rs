//! The end of a call: what the caller is told of a failure, and what the audit trail, log and observers get.

use std::time::Instant;

use toolcrib_capabilities::journal::Report;
use toolcrib_model::{Cause, Failure, text};
use toolcrib_sandbox::{Call, Request, about_request};

use super::{Runtime, Task, changes};
use crate::CallObserver;
use crate::audit::{Outcome, Record};
use crate::catalog::Snapshot;

/// A tool's own error can be as large as its memory. This fits any client.
const LONGEST_ERROR: usize = 80_000;

/// The denials shown to a model. The audit trail has more.
const MAX_DENIALS_SHOWN: usize = 3;

const LONGEST_AUDITED_ARGUMENTS: usize = 2000;

/// When a call began, and who waits to hear how it ends.
pub struct Observation(Instant, Vec<CallObserver>);

/// What a call has left, if it ran.
#[derive(Default)]
pub struct Ending<'a> {
    pub call: Option<&'a Call>,
    /// What became of its changes.
    pub report: Option<Report>,
    /// What the caller is told besides the result.
    pub notes: Vec<String>,
}

impl Task<'_> {
    pub fn record(&self, outcome: Outcome) -> Record<'_> {
        let mut record = Record::new(self.name, &self.request);
        (record.component, record.digest) = ((*self.component.name).into(), self.component.code.digest.as_str().into());
        (record.outcome, record.arguments) = (outcome, self.arguments.as_deref().map(Into::into));
        record
    }
}

impl Runtime {
    pub(super) fn observe(&self, Task { name, request, .. }: &mut Task) -> Observation {
        let observers = self.catalog.loader.observers.iter();
        Observation(Instant::now(), observers.filter_map(|observer| observer.call_started(name, request)).collect())
    }
    /// Records the call. Its notes and denials are added to a failure, or returned beside a result.
    pub(super) fn finish_call<T>(
        &self,
        task: &Task,
        Ending { call, report, mut notes }: Ending,
        Observation(started, observers): Observation,
        outcome: Result<T, Failure>,
    ) -> Result<(T, Option<String>), Failure> {
        let Task { component, request, .. } = task;
        let (denied, more_denied) = call.map(|call| call.denials.take()).unwrap_or_default();
        // The last denials are the likeliest to have caused a failure.
        let explained = || {
            let telling: Vec<_> = denied.iter().filter(|denial| !denial.is_incidental()).collect();
            let last = telling[telling.len().saturating_sub(MAX_DENIALS_SHOWN)..].iter();
            last.map(|denial| denial.explain(&component.name)).collect::<Vec<_>>()
        };
        if outcome.is_ok() && component.description.hides_denials {
            notes.extend(explained());
        }
        let note = (!notes.is_empty()).then(|| notes.join("\n\n"));
        let outcome = outcome.map_err(|mut failure| {
            if failure.cause == Cause::NeedsInput {
                return failure;
            }
            failure.message = text::shorten(&failure.message, LONGEST_ERROR).into_owned();
            failure.message.extend(note.iter().flat_map(|note| ["\n\n", note]));
            for explanation in explained() {
                if !failure.message.contains(&explanation) {
                    failure.message = format!("{}\n\n{explanation}", failure.message);
                }
                if failure.cause == Cause::ToolError {
                    failure.cause = Cause::Denied;
                }
            }
            failure
        });

        let stderr = call.map(|call| call.stderr.text()).unwrap_or_default();
        if !stderr.is_empty() {
            about_request!(INFO, request, component = &*component.name, "stderr: {}", text::one_line(&stderr));
            self.catalog.loader.observers.iter().for_each(|observer| observer.guest_stderr(&stderr));
        }
        let secrets = || component.grants.all.iter().flat_map(|grant| grant.secret_values());
        let mut record =
            task.record(outcome.as_ref().map_or_else(|failure| Outcome::Failed(failure.cause), |_| Outcome::Ok));
        record.duration_ms = started.elapsed().as_micros() as f64 / 1000.0;
        record.denied = denied.into_iter().map(|denial| denial.without(secrets())).collect();
        record.more_denied = (more_denied > 0).then_some(more_denied);
        report.iter().for_each(|report| changes::add_to_record(report, &mut record));
        if task.name != super::background::ROUND
            || outcome.is_err()
            || !record.denied.is_empty()
            || record.change.is_some()
        {
            self.audit.record(&record);
        }
        log(request, &record);
        observers.into_iter().for_each(|observer| observer(&record));
        outcome.map(|done| (done, note))
    }
}

fn log(request: &Request, Record { component, tool, outcome, duration_ms, parent, token, .. }: &Record) {
    let (component, tool, parent, token) = (&**component, &**tool, parent.as_deref(), token.as_deref());
    // A line costs a fair part of a small call, and a desktop client's log has no use for it.
    if request.followed {
        about_request!(INFO, request, component, tool, outcome = outcome.name(), duration_ms, parent, token, "call");
    } else {
        about_request!(DEBUG, request, component, tool, outcome = outcome.name(), duration_ms, parent, token, "call");
    }
}

/// Arguments as the audit trail keeps them, if the operator has asked it to.
pub(super) fn audited_text(served: &Snapshot, arguments: &[u8]) -> Option<String> {
    audited(served, || String::from_utf8_lossy(&arguments[..arguments.len().min(8 * LONGEST_AUDITED_ARGUMENTS)]).into())
}

pub(super) fn audited(served: &Snapshot, arguments: impl FnOnce() -> String) -> Option<String> {
    served.config.audit.arguments.then(|| text::shorten(&arguments(), LONGEST_AUDITED_ARGUMENTS).into_owned())
}

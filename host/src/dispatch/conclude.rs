//! The end of a call: what the caller is told of a failure, and what the audit trail keeps.

use super::observe::Observation;
use super::{Dispatcher, Task};
use crate::audit::{self, Outcome, Record};
use crate::catalog::Snapshot;
use crate::failure::{Cause, Failure};
use crate::logging::about_request;
use crate::sandbox::Call;
use crate::text;

/// A tool's own error can be as large as its memory. This fits any client.
const LONGEST_ERROR: usize = 80_000;

/// The denials shown to a model. The audit trail has more.
const MOST_DENIALS_SHOWN: usize = 3;

const LONGEST_AUDITED_ARGUMENTS: usize = 2000;

impl Dispatcher {
    /// Adds the denials to a failure, and records the call.
    pub(super) fn conclude<T>(
        &self,
        task: &Task,
        call: Option<&Call>,
        observation: Observation,
        outcome: Result<T, Failure>,
    ) -> Result<T, Failure> {
        let Task { component, name, arguments, request } = task;
        let (denied, more_denied) = call.map(|call| call.denials.take()).unwrap_or_default();
        let outcome = outcome.map_err(|mut failure| {
            if failure.cause == Cause::NeedsInput {
                return failure;
            }
            failure.message = text::shorten(&failure.message, LONGEST_ERROR).into_owned();
            // The last denials are the likeliest to have caused the failure.
            let telling: Vec<_> = denied.iter().filter(|denial| !denial.is_incidental()).collect();
            for denial in &telling[telling.len().saturating_sub(MOST_DENIALS_SHOWN)..] {
                let explanation = denial.explain(&component.name);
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
        }
        let record = Record {
            version: audit::VERSION,
            time: audit::now(),
            request_id: (*request.id).into(),
            trace_id: request.trace.as_ref().map(|span| span.trace_id().to_string()),
            component: (*component.name).into(),
            digest: component.code.digest.as_str().into(),
            tool: (*name).into(),
            duration_ms: observation.elapsed_ms(),
            outcome: outcome.as_ref().map_or_else(|failure| Outcome::Failed(failure.cause), |_| Outcome::Ok),
            denied: denied.into_iter().map(|denial| denial.without(&component.grants.env_secrets)).collect(),
            more_denied: (more_denied > 0).then_some(more_denied),
            parent: request.parent.as_deref().map(Into::into),
            token: request.token.as_deref().map(Into::into),
            arguments: arguments.as_deref().map(Into::into),
        };
        self.audit.record(&record);
        observation.end(request, &record);
        outcome
    }
}

/// Arguments as the audit trail keeps them, if the operator has asked it to.
pub(super) fn audited(served: &Snapshot, arguments: impl FnOnce() -> String) -> Option<String> {
    served.config.audit.arguments.then(|| text::shorten(&arguments(), LONGEST_AUDITED_ARGUMENTS).into_owned())
}

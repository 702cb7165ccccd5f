//! What the dispatcher, the sandbox and the capabilities share about one call.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::streams::Captured;
use crate::capability::{Access, Denial, Denials, Grants};
use crate::dispatch::{Dispatcher, Request};
use crate::failure::{Cause, Failure};

pub struct Call {
    pub component: Arc<str>,
    pub grants: Arc<Grants>,
    pub request: Request,
    /// For calling other tools. Absent while a component describes itself.
    pub dispatcher: Option<Arc<Dispatcher>>,
    /// By the request's clock, which can be behind the real one: use `time_left`.
    pub deadline: Instant,
    /// Fires when nobody waits for the result any more.
    pub stop: CancellationToken,
    pub denials: Denials,
    pub stdout: Captured,
    pub stderr: Captured,
}

impl Call {
    /// The call's time starts now.
    pub fn new(
        component: Arc<str>,
        grants: Arc<Grants>,
        request: Request,
        dispatcher: Option<Arc<Dispatcher>>,
    ) -> Arc<Self> {
        let own = request.clock().now() + grants.limits.timeout.0;
        Arc::new(Self {
            deadline: request.deadline.map_or(own, |parent| parent.min(own)),
            stop: request.cancel.child_token(),
            component,
            grants,
            request,
            dispatcher,
            denials: Denials::default(),
            stdout: Captured::default(),
            stderr: Captured::default(),
        })
    }

    /// Records a denial, and returns its explanation.
    pub fn deny(&self, access: Access, target: &str) -> String {
        let denial = Denial::new(access, target);
        let explanation = denial.explain(&self.component);
        self.denials.record(denial);
        explanation
    }

    /// For host code that blocks or loops, which epochs cannot interrupt.
    pub fn check_running(&self) -> io::Result<()> {
        if self.is_over() { Err(io::Error::new(io::ErrorKind::TimedOut, "the call was stopped")) } else { Ok(()) }
    }

    pub fn is_over(&self) -> bool {
        self.stop.is_cancelled() || self.time_left().is_zero()
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(self.request.clock().now())
    }

    async fn out_of_time(&self) {
        while !self.time_left().is_zero() {
            tokio::time::sleep(self.time_left()).await;
        }
    }

    /// Waits for `work`, until the deadline or a cancellation.
    pub async fn bounded<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        tokio::select! {
            biased;
            outcome = work => outcome,
            () = self.stop.cancelled() => Err(self.interruption()),
            () = self.out_of_time() => Err(self.interruption()),
        }
    }

    /// Why a call that is over was stopped.
    pub fn interruption(&self) -> Failure {
        if !self.time_left().is_zero() {
            return Cause::Cancelled.saying("The call was cancelled.");
        }
        let limit = self.grants.limits.timeout;
        self.with_output(
            Cause::TimedOut,
            format!("The tool timed out: it reached its time limit of {limit} and was stopped. Ask for less at once; the operator can raise `timeout`."),
        )
    }

    /// A failure that includes what the guest printed, which is all that is left of its work.
    pub fn with_output(&self, cause: Cause, mut message: String) -> Failure {
        for (name, text) in [("stdout", self.stdout.text()), ("stderr", self.stderr.text())] {
            if !text.is_empty() {
                message.push_str(&format!("\n\nIts {name}:\n{}", text.trim_start_matches('\n')));
            }
        }
        cause.saying(message)
    }
}

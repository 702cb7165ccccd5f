//! What the runtime, the sandbox and the capabilities share about one call.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use toolcrib_model::{Access, Cause, Denial, Denials, Failure, ToolOutput};

use crate::captured::Captured;
use crate::{Grants, KeptInstance, MAX_DEPTH, Request};

/// All the nested calls that one request may make.
const MAX_NESTED_CALLS: u32 = 1000;

/// How a component's call to another tool gets back to dispatch.
pub trait ToolCaller: Send + Sync {
    fn serves(&self, tool: &str, request: &Request) -> bool;

    /// `arguments` is JSON text.
    fn call(
        self: Arc<Self>,
        tool: String,
        arguments: String,
        request: Request,
    ) -> BoxFuture<'static, Result<ToolOutput, Failure>>;
}

pub struct Call {
    pub component: Arc<str>,
    pub grants: Arc<Grants>,
    pub request: Request,
    /// Absent while a component describes itself.
    pub tools: Option<Weak<dyn ToolCaller>>,
    /// By the request's clock, which can be behind the real one: use `time_left`.
    pub deadline: Instant,
    /// Fires when nobody waits for the result any more.
    pub stop: CancellationToken,
    /// Whether its instance ended without returning.
    pub trapped: AtomicBool,
    /// Set if its instance is to outlast it. Holds the earlier call's instance until this one runs, and its own afterwards.
    pub kept: OnceLock<Mutex<Option<KeptInstance>>>,
    pub denials: Denials,
    pub stdout: Captured,
    pub stderr: Captured,
}

/// The call that an instance is serving now, for a stream that it may keep open from one call to the next.
#[derive(Clone)]
pub struct CurrentCall(pub(crate) Arc<Mutex<Arc<Call>>>);

impl CurrentCall {
    pub fn get(&self) -> Arc<Call> {
        Arc::clone(&self.0.lock())
    }
}

impl Call {
    /// The call's time starts now.
    pub fn new(
        component: Arc<str>,
        grants: Arc<Grants>,
        request: Request,
        tools: Option<Weak<dyn ToolCaller>>,
    ) -> Arc<Self> {
        let own = request.clock().now() + grants.limits.timeout.0;
        Arc::new(Self {
            deadline: request.deadline.map_or(own, |parent| parent.min(own)),
            stop: request.cancel.child_token(),
            component,
            grants,
            request,
            tools,
            trapped: AtomicBool::new(false),
            kept: OnceLock::new(),
            denials: Denials::default(),
            stdout: Captured::default(),
            stderr: Captured::default(),
        })
    }

    /// The request for a call that this one makes.
    pub fn nested_request(&self) -> Result<Request, Failure> {
        let forbid = |what: String| Err(Cause::Denied.saying(self.deny(Access::FORBIDDEN, &what)));
        if self.request.depth >= MAX_DEPTH {
            return forbid(format!("nest tool calls to a depth of more than {MAX_DEPTH}"));
        }
        if self.request.count_nested_call() >= MAX_NESTED_CALLS {
            return forbid(format!(
                "make more than {MAX_NESTED_CALLS} nested tool calls for one request; do more in each call"
            ));
        }
        let mut nested = self.request.clone();
        (nested.cancel, nested.client, nested.depth) = (self.stop.clone(), None, nested.depth + 1);
        (nested.parent, nested.deadline) = (Some(Arc::clone(&self.component)), Some(self.deadline));
        Ok(nested)
    }

    /// Records a denial, and returns its explanation.
    pub fn deny(&self, access: impl Into<Access>, target: &str) -> String {
        let denial = Denial::new(access, target);
        let explanation = denial.explain(&self.component);
        self.denials.record(denial);
        explanation
    }

    /// For host code that blocks or loops, which epochs cannot interrupt.
    pub fn check_running(&self) -> io::Result<()> {
        if self.is_over() { Err(io::Error::new(io::ErrorKind::TimedOut, "the call was stopped")) } else { Ok(()) }
    }

    /// Comes before work that may block or take long: a call that has waited once runs on a thread of its own.
    pub async fn leave_shared_thread(&self) {
        tokio::task::yield_now().await;
    }

    pub fn is_over(&self) -> bool {
        self.stop.is_cancelled() || self.grants.revoked.is_cancelled() || self.time_left().is_zero()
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
            () = self.grants.revoked.cancelled() => Err(self.interruption()),
            () = self.out_of_time() => Err(self.interruption()),
        }
    }

    /// Why a call that is over was stopped.
    pub fn interruption(&self) -> Failure {
        if self.grants.revoked.is_cancelled() {
            return Cause::Cancelled
                .saying("The call was stopped, because the operator changed what the tool may reach.");
        }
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

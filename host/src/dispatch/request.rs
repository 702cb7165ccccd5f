//! Who is asking, and how to reach them during the call.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use opentelemetry::trace::SpanContext;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::clock::Clock;
use super::{Backlog, Correlation};
use crate::capability::Access;
use crate::capability::client::Client;
use crate::failure::{Cause, Failure};
use crate::sandbox::Call;
use crate::sandbox::wit::context::Level;

/// How many components may be stacked below the one that a client called.
pub const DEEPEST: u32 = 3;

/// All the nested calls that one request may make.
const MOST_NESTED_CALLS: u32 = 1000;

#[derive(Clone)]
pub struct Request {
    /// Follows the call, and those nested in it, through the log and the audit trail.
    pub id: Arc<str>,
    /// The call's own span if traces are exported, or else the client's.
    pub trace: Option<SpanContext>,
    /// Somebody knows its id or its trace, and may look for it in the log.
    pub followed: bool,
    /// The name of the bearer token that the client used.
    pub token: Option<Arc<str>>,
    pub cancel: CancellationToken,
    /// Present if the client wants progress or logs.
    pub events: Option<mpsc::Sender<Event>>,
    /// Present if replies share one stream, where they would pile up unread.
    pub backlog: Option<Backlog>,
    /// Present if the component may ask the client something.
    pub client: Option<Arc<Client>>,
    /// For a nested call: the component that made it, its deadline, and how far down it is.
    pub parent: Option<Arc<str>>,
    pub deadline: Option<Instant>,
    pub depth: u32,
    shared: Arc<Shared>,
}

/// What a client's call has in common with all those nested in it.
#[derive(Default)]
struct Shared {
    clock: Clock,
    nested_calls: AtomicU32,
}

/// News from a call in progress.
pub enum Event {
    Progress { done: f64, total: Option<f64>, message: Option<String> },
    Log { level: Level, component: String, message: String },
}

impl Default for Request {
    fn default() -> Self {
        Self::new(CancellationToken::new())
    }
}

impl Request {
    pub fn new(cancel: CancellationToken) -> Self {
        Self {
            id: new_id(),
            trace: None,
            followed: false,
            token: None,
            cancel,
            events: None,
            backlog: None,
            client: None,
            parent: None,
            deadline: None,
            depth: 0,
            shared: Arc::default(),
        }
    }

    /// Takes on the ids that the client sent.
    pub fn follow(&mut self, correlation: Correlation) {
        if let Some(id) = correlation.request_id() {
            (self.id, self.trace, self.followed) = (id, correlation.trace, true);
        }
    }

    /// The request for a call that `parent` makes.
    pub(super) fn nested(parent: &Call) -> Result<Self, Failure> {
        let request = &parent.request;
        let forbid = |what: String| Err(Cause::Denied.saying(parent.deny(Access::Forbidden, &what)));
        if request.depth >= DEEPEST {
            return forbid(format!("nest tool calls to a depth of more than {DEEPEST}"));
        }
        if request.shared.nested_calls.fetch_add(1, Ordering::Relaxed) >= MOST_NESTED_CALLS {
            return forbid(format!(
                "make more than {MOST_NESTED_CALLS} nested tool calls for one request; do more in each call"
            ));
        }
        Ok(Self {
            cancel: parent.stop.clone(),
            client: None,
            parent: Some(Arc::clone(&parent.component)),
            deadline: Some(parent.deadline),
            depth: request.depth + 1,
            ..request.clone()
        })
    }

    /// What the deadlines of this call, and of those above and below it, are read against.
    pub fn clock(&self) -> &Clock {
        &self.shared.clock
    }

    /// Waits for a first compile, which is the host's work and counts against no deadline.
    pub(super) async fn uncharged<T>(&self, compile: impl Future<Output = T>) -> Result<T, Failure> {
        let compiled = self.clock().stopped_for(self.cancel.run_until_cancelled(compile)).await;
        compiled.ok_or_else(|| Cause::Cancelled.saying("The call was cancelled."))
    }

    /// Passes an event on, or drops it if the client is behind.
    pub fn report(&self, event: Event) {
        if let Some(events) = &self.events {
            let _ = events.try_send(event);
        }
    }
}

/// Unique among servers, without a system call for each request.
pub fn new_id() -> Arc<str> {
    static SERVER: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(std::process::id()));
    static COUNT: AtomicU64 = AtomicU64::new(0);
    format!("{:016x}", SERVER.wrapping_add(COUNT.fetch_add(1, Ordering::Relaxed))).into()
}

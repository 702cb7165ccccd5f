//! Who is asking, and how to reach them during the call.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use opentelemetry::trace::SpanContext;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use toolcrib_model::{Cause, ClientState, Failure, Level, Principal, Scope};

use crate::clock::Clock;
use crate::{Backlog, ServerMemory};

/// How many components may be stacked below the one that a client called.
pub const MAX_DEPTH: u32 = 3;

#[derive(Clone)]
pub struct Request {
    /// Follows the call, and those nested in it, through the log and the audit trail.
    pub id: Arc<str>,
    /// The call's own span if traces are exported, or else the client's.
    pub trace: Option<SpanContext>,
    /// How it arrived, for its span.
    pub protocol: Option<Protocol>,
    /// The client knows its id or its trace, so each call is worth a line in the log.
    pub followed: bool,
    /// No client waits for it, so heavy work runs at low priority.
    pub background: bool,
    pub principal: Principal,
    /// Present if the principal may use less than everything.
    pub scope: Option<Arc<Scope>>,
    pub cancel: CancellationToken,
    /// Present if the client wants progress or logs.
    pub events: Option<mpsc::Sender<Event>>,
    /// Present if replies share one stream, where they would pile up unread.
    pub backlog: Option<Backlog>,
    /// Present if the component may ask the client something.
    pub client: Option<Arc<ClientState>>,
    /// The most that the client takes in one tool result, in bytes of JSON. The config's `page_size` is the default.
    pub page_size: Option<usize>,
    /// For a nested call: the component that made it, its deadline, and how far down it is.
    pub parent: Option<Arc<str>>,
    pub deadline: Option<Instant>,
    pub depth: u32,
    /// The budget that its instances draw on. The runtime sets it.
    pub memory: Option<ServerMemory>,
    /// What records its changes, and those of its nested calls. The runtime sets it, and capabilities know its type.
    pub recorder: Option<Arc<dyn Any + Send + Sync>>,
    shared: Arc<Shared>,
}

/// How a request reached the server.
#[derive(Clone)]
pub struct Protocol {
    /// MCP's, such as `2025-11-25`.
    pub version: String,
    /// `pipe` or `tcp`.
    pub transport: &'static str,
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
            protocol: None,
            followed: false,
            background: false,
            principal: Principal::Local,
            scope: None,
            cancel,
            events: None,
            backlog: None,
            client: None,
            page_size: None,
            parent: None,
            deadline: None,
            depth: 0,
            memory: None,
            recorder: None,
            shared: Arc::default(),
        }
    }

    /// Returns how many nested calls the client's request had made before this one.
    pub(crate) fn count_nested_call(&self) -> u32 {
        self.shared.nested_calls.fetch_add(1, Ordering::Relaxed)
    }

    /// What the deadlines of this call, and of those above and below it, are read against.
    pub fn clock(&self) -> &Clock {
        &self.shared.clock
    }

    /// Waits for a first compile, which is the host's work and counts against no deadline.
    pub async fn wait_for_compile<T>(&self, compile: impl Future<Output = T>) -> Result<T, Failure> {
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

/// A random id, made without a system call.
pub fn new_id() -> Arc<str> {
    format!("{:016x}", std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ())).into()
}

/// Logs an event with the ids of the request that it is about.
#[macro_export]
macro_rules! about_request {
    ($level:ident, $request:expr, $($event:tt)+) => {
        tracing::event!(
            tracing::Level::$level,
            request_id = &*$request.id,
            trace_id = $request.trace.as_ref().map(|span| span.trace_id().to_string()),
            span_id = $request.trace.as_ref().map(|span| span.span_id().to_string()),
            $($event)+
        )
    };
}

//! Finds out when resources change. Components do not report changes, so the host reads each resource again.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::broadcast::{self, error::RecvError};
use tokio_util::sync::CancellationToken;
use toolcrib_model::{Cause, Digest};
use toolcrib_sandbox::Request;

use super::Runtime;
use crate::catalog::Component;

/// A burst of calls makes one notice.
const SETTLING: Duration = Duration::from_millis(100);

/// Other servers and programs change things unseen, so a resource is also read again after a
/// pause, which doubles for as long as it stays the same.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// A listener that falls further behind assumes that it missed something.
const BACKLOG: usize = 64;

/// Announces the components whose resources a call may have changed.
#[derive(Clone)]
pub struct ChangeFeed(broadcast::Sender<Arc<Component>>);

/// Hears of calls that may have changed a component's resources.
pub struct ChangeListener {
    reports: broadcast::Receiver<Arc<Component>>,
    /// A wanted report has arrived, and `next` has not yet returned for it.
    pending: bool,
}

impl Default for ChangeFeed {
    fn default() -> Self {
        Self(broadcast::Sender::new(BACKLOG))
    }
}

impl ChangeFeed {
    pub(super) fn report(&self, component: &Arc<Component>) {
        if !component.schemes.is_empty() {
            // Usually nobody is listening.
            let _ = self.0.send(Arc::clone(component));
        }
    }
}

impl Runtime {
    /// Hears of the calls that end from now on.
    pub fn change_listener(&self) -> ChangeListener {
        ChangeListener { reports: self.change_feed.0.subscribe(), pending: false }
    }
}

impl ChangeListener {
    /// Waits for a report about a component that is `wanted`. Dropping the wait loses none.
    pub async fn next(&mut self, wanted: impl Fn(&Component) -> bool) {
        while !self.pending {
            self.pending = match self.reports.recv().await {
                Ok(component) => wanted(&component),
                Err(RecvError::Lagged(_)) => true,
                Err(RecvError::Closed) => std::future::pending().await,
            };
        }
        tokio::time::sleep(SETTLING).await;
        *self = Self { reports: self.reports.resubscribe(), pending: false };
    }
}

/// One client's subscription to one resource.
pub struct Subscription {
    runtime: Arc<Runtime>,
    /// The resource.
    pub uri: String,
    subscriber: Request,
    changes: ChangeListener,
    /// What the last read gave. `None` if it could not be told.
    seen: Option<Digest>,
}

impl Subscription {
    /// Reads the resource as it is now. The watch lasts until `end`.
    pub async fn start(runtime: Arc<Runtime>, uri: String, mut subscriber: Request, end: CancellationToken) -> Self {
        subscriber.cancel = end;
        let mut watch = Self { changes: runtime.change_listener(), runtime, uri, subscriber, seen: None };
        let seen = watch.read().await;
        // After a call meanwhile, this may not be what the client last saw.
        watch.seen = seen.filter(|_| watch.changes.reports.is_empty());
        watch
    }

    /// Waits until the resource reads differently. False once the watch has ended.
    pub async fn changed(&mut self) -> bool {
        let mut pause = FIRST_PAUSE;
        loop {
            let owns = |component: &Component| component.schemes.inward(&self.uri).is_some();
            let reason_to_look = tokio::time::timeout(pause, self.changes.next(owns));
            if self.subscriber.cancel.run_until_cancelled(reason_to_look).await.is_none() {
                return false;
            }
            let now = self.read().await;
            if now.is_some() && now != self.seen {
                self.seen = now;
                return true;
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    async fn read(&self) -> Option<Digest> {
        let mut request = Request::new(self.subscriber.cancel.clone());
        (request.id, request.principal) = (Arc::clone(&self.subscriber.id), self.subscriber.principal.clone());
        request.scope.clone_from(&self.subscriber.scope);
        match self.runtime.read_for::<Value>("resources/subscribe", &self.uri, request).await {
            Ok(contents) => Some(Digest::of(Value::from(contents).to_string().as_bytes())),
            // The read did not run to its end, so whether the resource changed is unknown.
            Err(failure) if matches!(failure.cause, Cause::Busy | Cause::TimedOut | Cause::Cancelled) => None,
            Err(_) => Some(Digest::of(b"unreadable")),
        }
    }
}

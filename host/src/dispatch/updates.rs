//! Notices that resources have changed. Components do not say so: the host looks.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::broadcast::{self, error::RecvError};
use tokio_util::sync::CancellationToken;

use super::{Dispatcher, Request};
use crate::catalog::{Component, Digest};
use crate::failure::Cause;

/// A burst of calls makes one notice.
const SETTLING: Duration = Duration::from_millis(100);

/// Other servers and programs change things unseen, so a resource is also read again after a
/// pause, which doubles for as long as it stays the same.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// A listener that falls further behind assumes that it missed something.
const BACKLOG: usize = 64;

/// Announces the components whose resources a call may have changed.
pub struct Activity(broadcast::Sender<Arc<Component>>);

pub struct Stirrings {
    reports: broadcast::Receiver<Arc<Component>>,
    /// Heard, and not yet passed on.
    stirred: bool,
}

impl Default for Activity {
    fn default() -> Self {
        Self(broadcast::Sender::new(BACKLOG))
    }
}

impl Activity {
    pub(super) fn report(&self, component: &Arc<Component>) {
        if !component.schemes.is_empty() {
            // Usually nobody is listening.
            let _ = self.0.send(Arc::clone(component));
        }
    }

    pub fn listen(&self) -> Stirrings {
        Stirrings { reports: self.0.subscribe(), stirred: false }
    }
}

impl Stirrings {
    /// Waits for a report about a component that is `wanted`. Dropping the wait loses none.
    pub async fn next(&mut self, wanted: impl Fn(&Component) -> bool) {
        while !self.stirred {
            self.stirred = match self.reports.recv().await {
                Ok(component) => wanted(&component),
                Err(RecvError::Lagged(_)) => true,
                Err(RecvError::Closed) => std::future::pending().await,
            };
        }
        tokio::time::sleep(SETTLING).await;
        *self = Self { reports: self.reports.resubscribe(), stirred: false };
    }
}

/// One client's subscription to one resource.
pub struct Watch {
    dispatcher: Arc<Dispatcher>,
    pub uri: String,
    subscriber: Request,
    stirrings: Stirrings,
    /// What the last read gave. `None` if it could not be told.
    seen: Option<Digest>,
}

impl Watch {
    /// Reads the resource as it is now. The watch lasts until `end`.
    pub async fn start(
        dispatcher: Arc<Dispatcher>,
        uri: String,
        mut subscriber: Request,
        end: CancellationToken,
    ) -> Self {
        subscriber.cancel = end;
        let mut watch = Self { stirrings: dispatcher.activity.listen(), dispatcher, uri, subscriber, seen: None };
        let seen = watch.read().await;
        // After a call meanwhile, this may not be what the client last saw.
        watch.seen = seen.filter(|_| watch.stirrings.reports.is_empty());
        watch
    }

    /// Waits until the resource reads differently. False once the watch has ended.
    pub async fn changed(&mut self) -> bool {
        let mut pause = FIRST_PAUSE;
        loop {
            let owns = |component: &Component| component.schemes.inward(&self.uri).is_some();
            let reason_to_look = tokio::time::timeout(pause, self.stirrings.next(owns));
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
        (request.id, request.token) = (Arc::clone(&self.subscriber.id), self.subscriber.token.clone());
        match self.dispatcher.read_for::<Value>("resources/subscribe", &self.uri, request).await {
            Ok(contents) => Some(Digest::of(Value::from(contents).to_string().as_bytes())),
            // These say nothing about the resource.
            Err(failure) if matches!(failure.cause, Cause::Busy | Cause::TimedOut | Cause::Cancelled) => None,
            Err(_) => Some(Digest::of(b"unreadable")),
        }
    }
}

//! Tells clients when lists and resources change: 2025-11-25 ones directly, 2026-07-28 ones on their subscription.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::future::join_all;
use parking_lot::Mutex;
use rmcp::model::{ResourceUpdatedNotificationParam, SubscriptionFilter};
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{ErrorData, Peer, RoleServer};
use tokio::sync::watch;
use tokio_util::sync::DropGuard;
use toolcrib_runtime::{ChangeListener, Component, Scope, Snapshot, Subscription};

use super::{Server, caller, input, resources};

/// For one session or one `subscriptions/listen`. Each is a sandbox that runs now and then.
const MAX_SUBSCRIPTIONS: usize = 64;

/// What a 2025-11-25 session wants to hear about.
#[derive(Default)]
pub struct Interests {
    /// Only a client that has a list of resources is told that a call may have changed it.
    listed_resources: Arc<AtomicBool>,
    /// A client may say more than once that it is initialised.
    is_told: AtomicBool,
    subscriptions: Mutex<HashMap<String, DropGuard>>,
}

impl Interests {
    pub fn note_resources_listed(&self) {
        self.listed_resources.store(true, Ordering::Relaxed);
    }

    pub fn unsubscribe(&self, uri: &str) {
        self.subscriptions.lock().remove(uri);
    }
}

#[derive(Clone, Copy)]
enum List {
    Tools,
    Prompts,
    Resources,
}

struct Changes {
    snapshots: watch::Receiver<Arc<Snapshot>>,
    scope: Option<Arc<Scope>>,
    seen: Arc<Snapshot>,
    calls: ChangeListener,
}

impl Changes {
    fn new(server: &Server) -> Self {
        let mut snapshots = server.runtime.catalog().subscribe();
        let whole = Arc::clone(&snapshots.borrow_and_update());
        Self {
            snapshots,
            scope: server.scope.clone(),
            seen: whole.seen_by(server.scope.as_ref()),
            calls: server.runtime.change_listener(),
        }
    }

    /// Waits for something to happen, and says which lists it changed. `None` when nothing more will.
    async fn next(&mut self, follows_resources: impl Fn() -> bool) -> Option<Vec<List>> {
        let is_seen = |called: &Component| {
            self.seen.resource_owners().any(|own| (&own.name, &own.space) == (&called.name, &called.space))
        };
        let listed = self
            .calls
            .next(|called| called.description.offers.lists_resources && follows_resources() && is_seen(called));
        tokio::select! {
            changed = self.snapshots.changed() => changed.ok()?,
            () = listed => return Some(Vec::from_iter(follows_resources().then_some(List::Resources))),
        }
        let whole = Arc::clone(&self.snapshots.borrow_and_update());
        let before = std::mem::replace(&mut self.seen, whole.seen_by(self.scope.as_ref()));
        let lists = [
            (List::Tools, self.seen.lists_the_same_as(&before)),
            (List::Prompts, self.seen.has_the_same_prompts_as(&before)),
            (List::Resources, self.seen.has_the_same_resources_as(&before)),
        ];
        Some(lists.into_iter().filter(|(_, same)| !same).map(|(list, _)| list).collect())
    }
}

pub fn tell_peer(server: &Server, peer: Peer<RoleServer>) {
    if server.interests.is_told.swap(true, Ordering::Relaxed) {
        return;
    }
    let (mut changes, listed) = (Changes::new(server), Arc::clone(&server.interests.listed_resources));
    tokio::spawn(server.closing.clone().run_until_cancelled_owned(async move {
        while let Some(lists) = changes.next(|| listed.load(Ordering::Relaxed)).await {
            for list in lists {
                match list {
                    List::Tools => peer.notify_tool_list_changed().await.ok()?,
                    List::Prompts => peer.notify_prompt_list_changed().await.ok()?,
                    List::Resources => peer.notify_resource_list_changed().await.ok()?,
                }
            }
        }
        Some(())
    }));
}

/// The resource need not exist yet, but some component must own its scheme.
pub async fn subscribe(server: &Server, uri: String, context: RequestContext<RoleServer>) -> Result<(), ErrorData> {
    let request = caller::request(&context);
    let served = server.runtime.snapshot_with(&request, |served| served.owner_of(&uri).is_some()).await;
    if served.map_err(input::protocol_error)?.owner_of(&uri).is_none() {
        return Err(resources::not_found(server, &uri));
    }
    let end = server.closing.child_token();
    {
        let mut subscriptions = server.interests.subscriptions.lock();
        if subscriptions.contains_key(&uri) {
            return Ok(());
        }
        if subscriptions.len() >= MAX_SUBSCRIPTIONS {
            let advice = format!("A session may have {MAX_SUBSCRIPTIONS} subscriptions. Unsubscribe from one first.");
            return Err(ErrorData::invalid_params(advice, None));
        }
        subscriptions.insert(uri.clone(), end.clone().drop_guard());
    }
    let mut watch = Subscription::start(Arc::clone(&server.runtime), uri, request, end).await;
    tokio::spawn(async move {
        while watch.changed().await
            && context.peer.notify_resource_updated(ResourceUpdatedNotificationParam::new(&watch.uri)).await.is_ok()
        {
        }
    });
    Ok(())
}

/// The part of a 2026-07-28 subscription that will be served. The client is told which.
pub fn accept(server: &Server, requested: &SubscriptionFilter) -> SubscriptionFilter {
    let (mut accepted, served) = (requested.clone(), server.served());
    if let Some(uris) = &mut accepted.resource_subscriptions {
        uris.retain(|uri| served.owner_of(uri).is_some() || !served.pending.is_empty());
        uris.sort();
        uris.dedup();
        uris.truncate(MAX_SUBSCRIPTIONS);
    }
    accepted
}

/// The sink refuses what the client did not subscribe to, so its errors are ignored.
pub async fn tell_subscriber(server: &Server, subscription: &SubscriptionContext) {
    let (mut changes, sink, end) = (Changes::new(server), subscription.sink(), server.closing.child_token());
    let lists = async {
        while let Some(lists) = changes.next(|| subscription.accepted().resources_list_changed == Some(true)).await {
            for list in lists {
                let _ = match list {
                    List::Tools => sink.notify_tool_list_changed().await,
                    List::Prompts => sink.notify_prompt_list_changed().await,
                    List::Resources => sink.notify_resource_list_changed().await,
                };
            }
        }
    };
    let until_the_end = async {
        tokio::select! {
            () = lists => {}
            () = subscription.cancelled() => {}
            () = end.cancelled() => {}
        }
        end.cancel();
    };
    let request = caller::request(subscription.request_context());
    let uris: BTreeSet<_> = subscription.accepted().resource_subscriptions.iter().flatten().collect();
    let follow = |uri| {
        let started = Subscription::start(Arc::clone(&server.runtime), uri, request.clone(), end.clone());
        async move {
            let mut watch = started.await;
            while watch.changed().await {
                let _ = sink.notify_resource_updated(&watch.uri).await;
            }
        }
    };
    let watches = join_all(uris.into_iter().cloned().map(follow));
    tokio::join!(until_the_end, watches);
}

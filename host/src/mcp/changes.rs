//! Tells clients when the lists change: old-era ones directly, new-era ones on their subscription.

use std::sync::Arc;

use rmcp::service::SubscriptionContext;
use rmcp::{Peer, RoleServer};
use tokio::sync::watch;

use super::Server;
use crate::catalog::Snapshot;

struct Changes {
    snapshots: watch::Receiver<Arc<Snapshot>>,
    seen: Arc<Snapshot>,
}

impl Changes {
    fn new(server: &Server) -> Self {
        let mut snapshots = server.dispatcher.catalog().subscribe();
        let seen = Arc::clone(&snapshots.borrow_and_update());
        Self { snapshots, seen }
    }

    /// Waits for a change that clients can see. False when there will be no more.
    async fn next(&mut self) -> bool {
        while self.snapshots.changed().await.is_ok() {
            let before = std::mem::replace(&mut self.seen, Arc::clone(&self.snapshots.borrow_and_update()));
            if !self.seen.lists_the_same_as(&before) {
                return true;
            }
        }
        false
    }
}

pub fn tell_peer(server: &Server, peer: Peer<RoleServer>) {
    let mut changes = Changes::new(server);
    tokio::spawn(server.closing.clone().run_until_cancelled_owned(async move {
        while changes.next().await && peer.notify_tool_list_changed().await.is_ok() {}
    }));
}

pub async fn tell_subscriber(server: &Server, subscription: &SubscriptionContext) {
    let mut changes = Changes::new(server);
    let tell = async {
        while changes.next().await {
            // The sink refuses what the client did not subscribe to.
            let _ = subscription.sink().notify_tool_list_changed().await;
        }
    };
    tokio::select! {
        () = tell => {}
        () = subscription.cancelled() => {}
        () = server.closing.cancelled() => {}
    }
}

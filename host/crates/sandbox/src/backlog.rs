//! How far behind a client is with reading its replies.

use tokio::sync::watch;

/// With more than this unread, the client's further requests wait, and so do its queued calls.
const MAX_UNREAD: usize = 16 << 20;

/// Counts bytes. Clones share the count.
#[derive(Clone, Default)]
pub struct Backlog(watch::Sender<usize>);

impl Backlog {
    pub fn add(&self, bytes: usize) {
        // Waiters only want the count to fall, so an increase does not wake them.
        self.0.send_if_modified(|unread| {
            *unread += bytes;
            false
        });
    }

    pub fn remove(&self, bytes: usize) {
        self.0.send_modify(|unread| *unread -= bytes);
    }

    pub async fn until_there_is_room(&self) {
        self.until_at_most(MAX_UNREAD).await;
    }

    pub async fn until_empty(&self) {
        self.until_at_most(0).await;
    }

    async fn until_at_most(&self, bytes: usize) {
        if *self.0.borrow() > bytes {
            let _ = self.0.subscribe().wait_for(|unread| *unread <= bytes).await;
        }
    }
}

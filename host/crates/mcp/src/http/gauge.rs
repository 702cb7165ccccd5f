//! Counts what is in use. Unlike a semaphore's, its limit can follow the config.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Default)]
pub struct Gauge(Arc<AtomicUsize>);

/// Given back when dropped.
pub struct Share {
    total: Arc<AtomicUsize>,
    amount: usize,
}

impl Gauge {
    /// A share of nothing, so far.
    pub fn share(&self) -> Share {
        Share { total: Arc::clone(&self.0), amount: 0 }
    }

    pub fn take_one(&self, limit: usize) -> Option<Share> {
        let mut share = self.share();
        share.grow(1, limit).then_some(share)
    }
}

impl Share {
    /// False if `more` takes the total past `limit`; the share should then be dropped.
    pub fn grow(&mut self, more: usize, limit: usize) -> bool {
        self.amount += more;
        self.total.fetch_add(more, Ordering::Relaxed) + more <= limit
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.total.fetch_sub(self.amount, Ordering::Relaxed);
    }
}

//! Counts what is in use. Unlike a semaphore's, its limit can follow the config.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Clones share the count.
#[derive(Clone, Default)]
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

    pub fn total(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    pub fn take_one(&self, limit: usize) -> Option<Share> {
        let mut share = self.share();
        share.grow(1, limit).then_some(share)
    }
}

impl Share {
    /// False, with nothing taken, if `more` would take the total past `limit`.
    pub fn grow(&mut self, more: usize, limit: usize) -> bool {
        let add = |total: usize| total.checked_add(more).filter(|total| *total <= limit);
        let fits = self.total.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).is_ok();
        self.amount += if fits { more } else { 0 };
        fits
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.total.fetch_sub(self.amount, Ordering::Relaxed);
    }
}

//! How much one call may write.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use toolcrib_model::Access;
use toolcrib_sandbox::Call;

pub const QUOTA: Access =
    Access { name: "quota", key: None, reason: Some("reached its `write_quota` of {} for one call") };

/// What a new file or folder costs, so that empty ones cannot use up the disk: one block.
pub const ENTRY_COST: u64 = 4096;

/// The bytes written so far. Clones share the count.
#[derive(Clone, Default)]
pub struct Quota(Arc<AtomicU64>);

impl Quota {
    pub fn reset(&self) {
        self.0.store(0, Ordering::Relaxed);
    }

    /// Counts `bytes` more, or records the denial and explains it.
    pub fn spend(&self, bytes: u64, call: &Call) -> Result<(), String> {
        let limit = call.grants.limits.write_quota;
        let add = |spent: u64| spent.checked_add(bytes).filter(|total| *total <= limit.0);
        let spent = self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
        spent.map(drop).map_err(|_| call.deny(QUOTA, &limit.to_string()))
    }
}

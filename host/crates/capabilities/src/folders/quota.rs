//! How much one call may write.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use toolcrib_model::Access;
use toolcrib_sandbox::Call;
use wasmtime_wasi::p2::{DynOutputStream, OutputStream, Pollable, StreamError, StreamResult};

pub const QUOTA: Access =
    Access { name: "quota", key: None, reason: Some("reached its `write_quota` of {} for one call") };

/// What a new file or folder costs, so that empty ones cannot use up the disk: one block.
pub const ENTRY_COST: u64 = 4096;

/// The bytes written so far. Clones share the count.
#[derive(Clone, Default)]
pub struct Quota(Arc<AtomicU64>);

impl Quota {
    /// Counts `bytes` more, or records the denial and explains it.
    pub fn spend(&self, bytes: u64, call: &Call) -> Result<(), String> {
        let limit = call.grants.limits.write_quota;
        let add = |spent: u64| spent.checked_add(bytes).filter(|total| *total <= limit.0);
        let spent = self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
        spent.map(drop).map_err(|_| call.deny(QUOTA, &limit.to_string()))
    }
}

/// A file's output stream that draws on the quota.
pub struct Metered {
    pub stream: DynOutputStream,
    pub quota: Quota,
    pub call: Arc<Call>,
}

impl Metered {
    fn spend(&self, bytes: &Bytes) -> StreamResult<()> {
        let full =
            |reason| StreamError::LastOperationFailed(io::Error::new(io::ErrorKind::PermissionDenied, reason).into());
        self.quota.spend(bytes.len() as u64, &self.call).map_err(full)
    }
}

#[async_trait::async_trait]
impl Pollable for Metered {
    async fn ready(&mut self) {
        self.stream.ready().await;
    }
}

#[async_trait::async_trait]
impl OutputStream for Metered {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.spend(&bytes)?;
        self.stream.write(bytes)
    }

    async fn blocking_write_and_flush(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.spend(&bytes)?;
        self.stream.blocking_write_and_flush(bytes).await
    }

    fn flush(&mut self) -> StreamResult<()> {
        self.stream.flush()
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        self.stream.check_write()
    }

    async fn cancel(&mut self) {
        self.stream.cancel().await;
    }
}

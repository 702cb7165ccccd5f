//! A file's output stream, which draws on the quota and writes inside the journal.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use futures::FutureExt;
use parking_lot::Mutex;
use toolcrib_model::Access;
use toolcrib_sandbox::CurrentCall;
use wasmtime_wasi::p2::{DynOutputStream, OutputStream, Pollable, StreamError, StreamResult};

use super::access;
use super::quota::Quota;
use crate::journal::{Edit, Tracked};
use crate::user_files::Forbidden;

pub struct FileOutput {
    pub stream: DynOutputStream,
    /// Shared with the instance's `Usage`, which carries it from one call to the next.
    pub path: Arc<Mutex<Tracked>>,
    /// Where the next bytes go.
    pub edit: Edit,
    pub quota: Quota,
    pub call: CurrentCall,
}

#[async_trait::async_trait]
impl Pollable for FileOutput {
    async fn ready(&mut self) {}
}

#[async_trait::async_trait]
impl OutputStream for FileOutput {
    /// Has written when it returns. A write left to another thread could land after its call was rolled back.
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let failed = |error: io::Error| StreamError::LastOperationFailed(error.into());
        let denied = |reason| failed(io::Error::new(io::ErrorKind::PermissionDenied, reason));
        let (length, call) = (bytes.len() as u64, self.call.get());
        self.quota.spend(length, &call).map_err(denied)?;
        let write =
            || self.stream.blocking_write_and_flush(bytes).now_or_never().ok_or(io::ErrorKind::WouldBlock.into());
        let written = access::edit(&call, self.path.lock().now(&call), self.edit, write);
        written.map_err(|error| match Forbidden::of(&error) {
            Some(what) => denied(call.deny(Access::FORBIDDEN, what)),
            None => failed(error),
        })??;
        if let Edit::WriteAt(offset) = &mut self.edit {
            *offset = offset.saturating_add(length);
        }
        Ok(())
    }

    async fn blocking_write_and_flush(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.write(bytes)
    }

    fn flush(&mut self) -> StreamResult<()> {
        self.stream.flush()
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        self.stream.check_write()
    }
}

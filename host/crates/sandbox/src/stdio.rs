//! A guest's stdout and stderr. They are never inherited, since the server's stdout is the protocol.

use bytes::Bytes;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

use crate::captured::Captured;
use crate::{Call, CurrentCall};

/// The trap for a guest that wrote more than `max_log`.
#[derive(Debug, thiserror::Error)]
#[error("too much output")]
pub struct Flood;

#[derive(Clone)]
pub struct Stream {
    pub call: CurrentCall,
    pub into: fn(&Call) -> &Captured,
}

impl IsTerminal for Stream {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Stream {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    /// Only WASI 0.3 asks for this, and it is not linked.
    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        Box::new(tokio::io::sink())
    }
}

#[async_trait::async_trait]
impl Pollable for Stream {
    async fn ready(&mut self) {}
}

impl OutputStream for Stream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let call = self.call.get();
        (self.into)(&call).push(&bytes);
        if call.stdout.total() + call.stderr.total() > call.grants.limits.max_log.bytes() {
            return Err(StreamError::Trap(Flood.into()));
        }
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(1 << 20)
    }
}

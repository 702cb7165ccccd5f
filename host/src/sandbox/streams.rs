//! A guest's stdout and stderr. They are never inherited, since the server's stdout is the protocol.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

use super::Call;

/// Kept from each end of a stream: the start says what ran, and the end how it stopped.
const KEPT: usize = 16 << 10;

/// What a guest has written to one stream.
#[derive(Default)]
pub struct Captured(Mutex<Ends>);

#[derive(Default)]
struct Ends {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: usize,
}

/// The trap for a guest that wrote more than `max_log`.
#[derive(Debug, thiserror::Error)]
#[error("too much output")]
pub struct Flood;

impl Captured {
    fn push(&self, bytes: &[u8]) {
        let mut ends = self.0.lock();
        ends.total += bytes.len();
        let (first, rest) = bytes.split_at(bytes.len().min(KEPT - ends.head.len()));
        ends.head.extend_from_slice(first);
        ends.tail.extend(&rest[rest.len().saturating_sub(KEPT)..]);
        let excess = ends.tail.len().saturating_sub(KEPT);
        ends.tail.drain(..excess);
    }

    fn total(&self) -> usize {
        self.0.lock().total
    }

    pub fn text(&self) -> String {
        let ends = self.0.lock();
        let mut bytes = ends.head.clone();
        let dropped = ends.total - ends.head.len() - ends.tail.len();
        if dropped > 0 {
            bytes.extend(format!("\n[{dropped} bytes left out]\n").bytes());
        }
        bytes.extend(&ends.tail);
        String::from_utf8_lossy(&bytes).trim_end().to_owned()
    }
}

#[derive(Clone)]
pub struct Stream {
    pub call: Arc<Call>,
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
        (self.into)(&self.call).push(&bytes);
        if self.call.stdout.total() + self.call.stderr.total() > self.call.grants.limits.max_log.bytes() {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_are_kept_and_the_middle_is_counted() {
        let captured = Captured::default();
        captured.push(b"start");
        captured.push(&vec![b'.'; 3 * KEPT]);
        captured.push(b"end");
        let text = captured.text();
        assert!(text.starts_with("start.") && text.ends_with(".end"));
        assert!(text.contains(&format!("[{} bytes left out]", KEPT + 8)));
    }
}

//! Splits input into lines of bounded length.

use bytes::{Bytes, BytesMut};
use tokio::io::AsyncReadExt;

use super::pipes::Input;

/// The same as other MCP servers accept.
pub const LONGEST: usize = 16 << 20;

/// Kept from each end of a longer line, to find the request's id in.
const KEPT: usize = 512;

const READ_SIZE: usize = 16 << 10;

pub enum Line {
    Whole(Bytes),
    TooLong { start: Vec<u8>, end: Vec<u8> },
}

pub struct Lines {
    input: Input,
    buffer: BytesMut,
    /// How much of the buffer is known to hold no line end.
    searched: usize,
    /// The start of a line that is being discarded.
    discarding: Option<Vec<u8>>,
}

impl Lines {
    pub fn new(input: Input) -> Self {
        Self { input, buffer: BytesMut::new(), searched: 0, discarding: None }
    }

    /// The next line, including a last one with no line end. Safe to cancel.
    pub async fn next(&mut self) -> Option<Line> {
        loop {
            if let Some(end) = memchr::memchr(b'\n', &self.buffer[self.searched..]) {
                return Some(self.take(self.searched + end + 1));
            }
            if self.buffer.len() > LONGEST {
                self.discarding.get_or_insert_with(|| self.buffer[..KEPT].to_vec());
                self.buffer = BytesMut::from(&self.buffer[self.buffer.len() - KEPT..]);
            }
            self.searched = self.buffer.len();
            self.buffer.reserve(READ_SIZE);
            if !matches!(self.input.read_buf(&mut self.buffer).await, Ok(1..)) {
                return (!self.buffer.is_empty()).then(|| self.take(self.buffer.len()));
            }
        }
    }

    fn take(&mut self, length: usize) -> Line {
        let line = self.buffer.split_to(length).freeze();
        self.searched = 0;
        if length > 16 * READ_SIZE {
            // Otherwise one large request would keep its memory for good.
            self.buffer = BytesMut::from(&self.buffer[..]);
        }
        match self.discarding.take().or_else(|| (length > LONGEST).then(|| line[..KEPT].to_vec())) {
            Some(start) => Line::TooLong { start, end: line[length.saturating_sub(KEPT)..].to_vec() },
            None => Line::Whole(line),
        }
    }
}

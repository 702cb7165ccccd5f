//! Request bodies, read within bounds, and response bodies that hold on to what their request took.

use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::{Bytes, BytesMut};
use http_body::{Body, Frame, SizeHint};
use http_body_util::BodyExt;
use hyper::body::Incoming;

use super::gauge::Share;
use super::refusal::Refusal;
use crate::config::HttpConfig;

/// For all requests in flight together. Otherwise the bound would be `max_body` times `max_connections`.
const MOST_BUFFERED: usize = 256 << 20;

/// A body this small is read even when that is spent, so that large requests cannot starve ordinary ones.
const SMALL: usize = 64 << 10;

/// Reads a whole body, and adds its size to `buffered`.
pub async fn read(mut body: Incoming, buffered: &mut Share, config: &HttpConfig) -> Result<Bytes, Refusal> {
    let limit = config.max_body;
    if body.size_hint().lower() > limit.0 {
        return Err(Refusal::TooLarge(limit));
    }
    let read = async {
        let mut whole = BytesMut::new();
        while let Some(frame) = body.frame().await {
            let piece = frame.map_err(|_| Refusal::BrokenBody)?.into_data().unwrap_or_default();
            let size = whole.len() + piece.len();
            if size > limit.bytes() {
                return Err(Refusal::TooLarge(limit));
            }
            if size > SMALL && !buffered.grow(piece.len(), MOST_BUFFERED.max(limit.bytes())) {
                return Err(Refusal::Busy("large requests"));
            }
            whole.extend_from_slice(&piece);
        }
        Ok(whole.freeze())
    };
    tokio::time::timeout(config.read_timeout.0, read).await.unwrap_or(Err(Refusal::TooSlow(config.read_timeout)))
}

/// A body that keeps `held` until it has been sent, or its client has gone.
pub fn holding(body: axum::body::Body, held: impl Send + Unpin + 'static) -> axum::body::Body {
    axum::body::Body::new(Holding { body, _held: held })
}

struct Holding<T> {
    body: axum::body::Body,
    _held: T,
}

impl<T: Unpin> Body for Holding<T> {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        Pin::new(&mut self.body).poll_frame(task)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

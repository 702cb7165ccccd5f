//! Reads a request's body within its limits of size and time, and the server's limit on all bodies.

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use toolcrib_model::HttpConfig;

use super::rejection::Rejection;
use toolcrib_model::Share;

/// For all requests in flight together. Otherwise the bound would be `max_body` times `max_connections`.
const MAX_BUFFERED: usize = 256 << 20;

/// A body this small is read even when that is spent, so that large requests cannot starve ordinary ones.
const SMALL: usize = 64 << 10;

/// Reads a whole body, and adds its size to `buffered`.
pub async fn read(body: Body, buffered: &mut Share, config: &HttpConfig) -> Result<Bytes, Rejection> {
    let limit = config.max_body;
    if body.size_hint().lower() > limit.0 {
        return Err(Rejection::TooLarge(limit));
    }
    let read = async {
        let (mut body, mut whole) = (Limited::new(body, limit.bytes()), Vec::new());
        while let Some(frame) = body.frame().await {
            let piece = match frame {
                Ok(frame) => frame.into_data().unwrap_or_default(),
                Err(error) if error.is::<LengthLimitError>() => return Err(Rejection::TooLarge(limit)),
                Err(_) => return Err(Rejection::BrokenBody),
            };
            whole.extend_from_slice(&piece);
            if whole.len() > SMALL && !buffered.grow(piece.len(), MAX_BUFFERED.max(limit.bytes())) {
                return Err(Rejection::Busy("large requests"));
            }
        }
        Ok(whole.into())
    };
    tokio::time::timeout(config.read_timeout.0, read).await.unwrap_or(Err(Rejection::TooSlow(config.read_timeout)))
}

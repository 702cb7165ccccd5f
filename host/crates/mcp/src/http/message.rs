//! The little that is read of a message before rmcp reads all of it.

use std::borrow::Cow;

use bytes::Bytes;
use serde::Deserialize;
use serde_json::Value;

/// True when in doubt, so that no odd spelling starts a session that is not counted.
pub fn may_be_initialize(body: &[u8]) -> bool {
    !body.is_empty() && method(body).is_none_or(|method| method == "initialize")
}

/// Some clients send `"arguments": null`, which rmcp refuses. As on stdio, it counts as absent.
pub fn without_null_params(body: Bytes) -> Bytes {
    let mended = || {
        memchr::memmem::find(&body, b"null")?;
        method(&body).filter(|method| method == "tools/call")?;
        let mut message: Value = serde_json::from_slice(&body).ok()?;
        let params = message.get_mut("params")?.as_object_mut()?;
        let before = params.len();
        params.retain(|_, value| !value.is_null());
        (params.len() < before).then(|| message.to_string().into())
    };
    mended().unwrap_or(body)
}

fn method(body: &[u8]) -> Option<Cow<'_, str>> {
    #[derive(Deserialize)]
    struct Message<'a> {
        #[serde(borrow)]
        method: Cow<'a, str>,
    }
    serde_json::from_slice(body).ok().map(|Message { method }| method)
}

//! Reads one line as a JSON-RPC message, or words the refusal.

use rmcp::model::{CallToolRequest, ClientJsonRpcMessage, ClientRequest, ErrorCode, RequestId};
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Value, json};

use super::lines::{LONGEST, Line};
use crate::large::{self, LargeArguments};

/// The error is the reply to send, if the line deserves one.
pub type Parsed = Result<ClientJsonRpcMessage, Option<Value>>;

pub fn parse(line: &Line) -> Parsed {
    let bytes = match line {
        Line::Whole(bytes) => bytes.slice_ref(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii()),
        Line::TooLong { start, end } => {
            let reason = format!("The message is too large: the limit is {} MiB.", LONGEST >> 20);
            return Err(refusal(leading_id(start).or_else(|| trailing_id(end)), ErrorCode::INVALID_REQUEST, &reason));
        }
    };
    if bytes.len() <= large::SMALL {
        return parse_whole(&bytes, None);
    }
    match large::split(bytes.clone()) {
        Some((rest, arguments)) => parse_whole(&rest, arguments),
        None => Err(refusal(leading_id(&bytes), ErrorCode::PARSE_ERROR, large::TOO_MANY_VALUES)),
    }
}

/// The message, if the line is a ping.
pub fn ping(line: &Line) -> Option<ClientJsonRpcMessage> {
    let is_small = matches!(line, Line::Whole(bytes) if bytes.len() <= large::SMALL);
    is_small.then(|| parse(line))?.ok().filter(|message| {
        matches!(message, ClientJsonRpcMessage::Request(it) if matches!(it.request, ClientRequest::PingRequest(_)))
    })
}

fn parse_whole(bytes: &[u8], arguments: Option<LargeArguments>) -> Parsed {
    if bytes.is_empty() {
        return Err(None);
    }
    let mut message: Value = serde_json::from_slice(bytes).map_err(|error| {
        let reason = error.to_string().replace("recursion limit exceeded", "it is nested more than 128 levels deep");
        refusal(leading_id(bytes), ErrorCode::PARSE_ERROR, &format!("The message is not valid JSON: {reason}"))
    })?;

    let id = message.get("id").and_then(|id| RequestId::deserialize(id).ok());
    if let (Some(id), true) = (&id, message["method"] == "tools/call" && message["jsonrpc"] == "2.0") {
        if let Some(params) = message.get_mut("params").and_then(Value::as_object_mut) {
            params.retain(|_, value| !value.is_null());
        }
        // Going by the method is much quicker than letting rmcp try each kind of request in turn.
        return match serde_json::from_value::<CallToolRequest>(message) {
            Ok(mut call) => {
                arguments.into_iter().for_each(|arguments| _ = call.extensions.insert(arguments));
                Ok(ClientJsonRpcMessage::request(ClientRequest::CallToolRequest(call), id.clone()))
            }
            Err(error) => {
                let reason = format!("tools/call takes a `name` and an object of `arguments`: {error}");
                Err(refusal(Some(id.clone()), ErrorCode::INVALID_PARAMS, &reason))
            }
        };
    }
    let is_notification = message["method"].is_string() && message.get("id").is_none();
    let is_reply = message.get("result").or(message.get("error")).is_some();
    let reason = if message.is_array() {
        "Batches are not supported."
    } else {
        "The message is not a valid JSON-RPC 2.0 request."
    };
    serde_json::from_value(message)
        .map_err(|_| refusal(id, ErrorCode::INVALID_REQUEST, reason).filter(|_| !is_notification && !is_reply))
}

fn refusal(id: Option<RequestId>, code: ErrorCode, message: &str) -> Option<Value> {
    Some(
        json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": toolcrib_model::text::shorten(message, 400)}}),
    )
}

/// The id, if the text is an object that is sound up to it. A client can then fail that one request.
fn leading_id(bytes: &[u8]) -> Option<RequestId> {
    struct Finder<'a>(&'a mut Option<RequestId>);

    impl<'de> Visitor<'de> for Finder<'_> {
        type Value = ();

        fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
            while let Some(key) = map.next_key::<String>()? {
                if key == "id" { *self.0 = map.next_value()? } else { map.next_value::<IgnoredAny>().map(drop)? }
            }
            Ok(())
        }
    }

    let mut id = None;
    let _ = serde_json::Deserializer::from_slice(bytes).deserialize_map(Finder(&mut id));
    id
}

/// The id, if it is the object's last member, which is where the TypeScript SDK puts it.
fn trailing_id(end: &[u8]) -> Option<RequestId> {
    let start = memchr::memmem::rfind(end, br#""id":"#)? + 5;
    serde_json::from_slice(end[start..].trim_ascii().strip_suffix(b"}")?).ok()
}

//! Large messages. Parsed, one can take forty times its size, so a tool's arguments are lifted out as text and left
//! to the call, and whatever else is too heavy is refused.

use bytes::Bytes;
use serde::Deserialize;
use serde_json::value::RawValue;
use toolcrib_model::json::tree_size;

/// Up to this size, parsing all of a message takes a millisecond or two.
pub const SMALL: usize = 64 << 10;

/// What the rest of a message may take when parsed, beyond its own length.
const MAX_OVERHEAD: usize = 4 << 20;

pub const TOO_MANY_VALUES: &str = "The message holds too many values, or is nested too deeply.";

/// A tool's arguments, on their way around rmcp.
#[derive(Clone)]
pub struct LargeArguments(pub Bytes);

/// The message with an empty object in place of its arguments, and those. `None` if the rest is too heavy.
/// This reads all of the message, so it should not run on the server's own thread.
pub fn split(message: Bytes) -> Option<(Bytes, Option<LargeArguments>)> {
    #[derive(Deserialize)]
    struct Call<'a> {
        method: String,
        #[serde(borrow)]
        params: Params<'a>,
    }
    #[derive(Deserialize)]
    struct Params<'a> {
        #[serde(borrow)]
        arguments: &'a RawValue,
    }

    let call = serde_json::from_slice::<Call>(&message).ok().filter(|call| call.method == "tools/call");
    let arguments = call.map(|call| call.params.arguments.get().as_bytes()).filter(|text| text.starts_with(b"{"));
    let (rest, arguments) = match arguments {
        Some(text) => {
            let start = text.as_ptr().addr() - message.as_ptr().addr();
            let rest = [&message[..start], b"{}", &message[start + text.len()..]].concat();
            (rest.into(), Some(LargeArguments(message.slice_ref(text))))
        }
        None => (message.clone(), None),
    };
    (tree_size(&rest) <= rest.len() + MAX_OVERHEAD).then_some((rest, arguments))
}

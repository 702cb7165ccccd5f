//! Parses and checks a tool's arguments. When that could take long or much memory, it is part of the call.

use serde_json::Value;
use toolcrib_model::{Cause, Failure, Size, json};
use toolcrib_sandbox::Call;

use crate::catalog::Tool;

/// Of the call's memory limit, the parsed arguments may take this many tenths. Two copies of their text come on top.
const TENTHS_OF_MEMORY: usize = 4;

/// Whether checking them at once, before the call is queued, holds nobody up.
pub fn are_quick_to_check(tool: &Tool, text: &[u8]) -> bool {
    tool.schemas().is_ok_and(|schemas| schemas.input.is_quick_for(text.len()))
}

/// The arguments as the guest gets them. `reserve` is asked for memory before any is added by mending.
pub fn check(tool: &Tool, text: &[u8], reserve: &mut dyn FnMut(usize) -> bool) -> Result<String, Failure> {
    let name = &tool.name;
    let unreadable = |error| Cause::BadArguments.saying(format!("The arguments for `{name}` are not JSON: {error}"));
    let mut arguments: Value = serde_json::from_slice(text).map_err(unreadable)?;
    let accepted = tool.schemas().and_then(|schemas| schemas.input.accept(&mut arguments, reserve));
    accepted.map_err(|errors| Cause::BadArguments.saying(format!("Invalid arguments for `{name}`:\n{errors}")))?;
    let mut checked = Vec::with_capacity(text.len());
    serde_json::to_writer(&mut checked, &arguments).expect("it was parsed from JSON");
    Ok(String::from_utf8(checked).expect("JSON is UTF-8"))
}

/// The same, on the call's own thread and within its memory and the server's.
pub async fn check_within(call: &Call, tool: &Tool, text: &[u8]) -> Result<String, Failure> {
    call.leave_shared_thread().await;
    let _turn = tool.component.queue.checking.acquire().await;
    let limit = call.grants.limits.memory;
    let (mut left, mut held, mut refusal) = (limit.bytes() / 10 * TENTHS_OF_MEMORY, Vec::new(), None);
    let mut reserve = |bytes: usize| {
        let too_large = || {
            Cause::BadArguments.saying(format!(
                "The arguments for `{}` hold too many values: parsed, they would take about {} of the call's memory \
                 limit of {limit}. Send less at once, or write the data to a file; the operator can raise `memory`.",
                tool.name,
                Size(bytes as u64)
            ))
        };
        let taken = left.checked_sub(bytes).ok_or_else(too_large).and_then(|rest| {
            // Small mendings are many, and are not worth a share each.
            let server = call.request.memory.as_ref().filter(|_| bytes >= 64 << 10);
            held.extend(server.map(|server| server.take(bytes)).transpose()?);
            left = rest;
            Ok(())
        });
        taken.map_err(|failure| refusal = Some(failure)).is_ok() && !call.is_over()
    };
    let checked = reserve(json::tree_size(text)).then(|| check(tool, text, &mut reserve));
    match (checked, refusal) {
        (Some(Ok(checked)), _) => Ok(checked),
        _ if call.is_over() => Err(call.interruption()),
        (_, Some(failure)) | (Some(Err(failure)), None) => Err(failure),
        (None, None) => Err(call.interruption()),
    }
}

//! Sizing one page of a long answer, so that the whole result fits the client.

use std::cell::Cell;

use crate::bindings::toolcrib::tool::types::Content;
use crate::{Output, Result, context};

/// The JSON-RPC message around a result, and the keys of one block. Both are above what the host allows for them.
const ENVELOPE: usize = 400;
const BLOCK_OVERHEAD: usize = 50;
/// A page that still does not fit has a part that cannot shrink, and is left for the host to cut.
const MAX_TRIES: usize = 6;
/// Holds any character, so that paging always advances.
const LEAST_ROOM: usize = 200;

thread_local! {
    /// The least that this run was given.
    static GIVEN: Cell<Option<usize>> = const { Cell::new(None) };
    /// Set once a run has not fitted.
    static REDUCED: Cell<Option<usize>> = const { Cell::new(None) };
}

/// How many characters of text or data to put in this result: `usual`, or fewer for a client that takes less.
///
/// What JSON's escapes add is known only afterwards. If the result turns out too large, a `read_only` tool is run
/// again, and this then returns less.
pub fn room(usual: usize) -> usize {
    let Some(size) = context::page_size() else { return usual };
    // A result holds its data twice: as text, and as structured content.
    let room = usual.min(REDUCED.get().unwrap_or(size * 2 / 5));
    GIVEN.set(Some(GIVEN.get().map_or(room, |earlier| earlier.min(room))));
    room
}

/// Runs a tool, and again with less [`room`] while that can make its result fit.
pub(crate) fn fitted(may_repeat: bool, run: impl Fn() -> Result<Output>) -> Result<Output> {
    REDUCED.set(None);
    GIVEN.set(None);
    let mut output = run()?;
    let mut size_before = usize::MAX;
    for _ in 1..MAX_TRIES {
        let Some(given) = GIVEN.take().filter(|given| may_repeat && *given > LEAST_ROOM) else { break };
        let (size, limit) = (sent_size(&output), context::page_size().unwrap_or(usize::MAX).saturating_sub(ENVELOPE));
        if size <= limit {
            break;
        }
        // A last page does not fill its room, so taking a little of that away leaves it as large as it was.
        let share = if size < size_before { 0.95 * limit as f64 / size as f64 } else { 0.5 };
        REDUCED.set(Some(LEAST_ROOM.max((given as f64 * share) as usize)));
        size_before = size;
        output = run()?;
    }
    Ok(output)
}

/// Pictures and sounds do not count: clients hand them to the model apart from the text.
fn sent_size(output: &Output) -> usize {
    let quoted = |text: &str| serde_json::to_string(text).map_or(0, |json| json.len() + BLOCK_OVERHEAD);
    let structured = output.0.structured.as_deref().unwrap_or_default();
    let blocks = output.0.content.iter().map(|block| match block {
        Content::Text(text) => quoted(text),
        Content::Other(json) => json.len(),
        Content::Image(_) | Content::Audio(_) => 0,
    });
    let added_by_host = if output.texts().next().is_none() { quoted(structured) } else { 0 };
    blocks.sum::<usize>() + structured.len() + added_by_host
}

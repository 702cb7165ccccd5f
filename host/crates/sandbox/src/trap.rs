//! Says why an instance stopped, in words that its caller and its author can act on.

use std::collections::BTreeSet;

use toolcrib_model::{Cause, Failure, text};
use wasmtime::component::ResourceTableError;
use wasmtime::{Trap, WasmBacktrace};
use wasmtime_wasi::I32Exit;

use super::State;
use super::memory::Exceeded;
use super::stdio::Flood;

pub fn explain(state: &State, error: &wasmtime::Error) -> Failure {
    let (call, limits) = (&state.call, &state.call.grants.limits);
    let trap = error.downcast_ref::<Trap>();
    let root = error.root_cause().to_string();
    if trap == Some(&Trap::Interrupt) {
        return call.interruption();
    }
    // An instance that cannot even be made fails with no guest code on the stack.
    let failed_to_allocate = match trap {
        Some(trap) => *trap != Trap::StackOverflow && blames_memory(state, &call.stderr.text()),
        None => state.memory.exceeded.is_some() && !error.is::<WasmBacktrace>(),
    };
    let (cause, message) = if error.is::<Flood>() {
        let limit = limits.max_log;
        (
            Cause::Flooded,
            format!(
                "The tool flooded its output: it wrote more than its limit of {limit} to stdout and stderr, and was stopped."
            ),
        )
    } else if failed_to_allocate {
        let Failure { cause, message } = out_of_memory(state);
        (cause, message)
    } else if trap == Some(&Trap::StackOverflow) || (trap == Some(&Trap::MemoryOutOfBounds) && is_recursing(error)) {
        (Cause::Trapped, "The tool crashed with a stack overflow: it recursed too deeply.".to_owned())
    } else if let Some(I32Exit(status)) = error.downcast_ref() {
        (Cause::Trapped, format!("The tool exited with status {status} instead of returning a result."))
    } else if matches!(error.downcast_ref(), Some(ResourceTableError::Full)) {
        (
            Cause::Trapped,
            "The tool was stopped for holding too many files, streams or requests open at once.".to_owned(),
        )
    } else if format!("{:?}", error.root_cause()) == "HostcallFuelExhausted" {
        // Wasmtime does not export this error's type, so its name has to stand in for a downcast.
        (
            Cause::BadResult,
            "The tool's result, or other data that it passed out of its sandbox, is too large. Ask for less."
                .to_owned(),
        )
    } else if trap == Some(&Trap::UnreachableCodeReached) && !call.stderr.text().is_empty() {
        // A guest panics or aborts by printing its reason and then executing `unreachable`.
        (Cause::Trapped, "The tool crashed with a panic.".to_owned())
    } else {
        let earlier = state.memory.exceeded.map(|_| format!(" Earlier, it was refused more than {}.", limits.memory));
        (Cause::Trapped, format!("The tool crashed: {}.{}", text::shorten(&root, 300), earlier.unwrap_or_default()))
    };
    call.with_output(cause, message)
}

/// Whether a guest that was refused memory failed for that reason. It may have recovered, and only its words can tell.
pub fn blames_memory(state: &State, its_words: &str) -> bool {
    let is_full = state.memory.used() > state.call.grants.limits.memory.bytes() / 2;
    let mentions = |word| its_words.to_ascii_lowercase().contains(word);
    match state.memory.exceeded {
        None => false,
        Some(exceeded) if its_words.is_empty() => is_full || exceeded == Exceeded::Server,
        Some(_) => mentions("memory") || mentions("alloc"),
    }
}

pub fn out_of_memory(state: &State) -> Failure {
    if let (Some(Exceeded::Server), Some(server)) = (state.memory.exceeded, &state.call.request.memory) {
        return server.spent();
    }
    let limit = state.call.grants.limits.memory;
    Cause::OutOfMemory.saying(format!(
        "The tool ran out of memory: it reached its memory limit of {limit}. Ask for less at once; the operator can raise `memory`."
    ))
}

/// Rust and C guests overflow their stack by running off the end of memory. The innermost frames then repeat.
fn is_recursing(error: &wasmtime::Error) -> bool {
    let frames = error.downcast_ref::<WasmBacktrace>().map(WasmBacktrace::frames).unwrap_or_default();
    frames.len() > 2 * frames.iter().map(|frame| frame.func_index()).collect::<BTreeSet<_>>().len()
}

//! Says why an instance stopped, in words that its caller and its author can act on.

use std::collections::BTreeSet;

use toolcrib_model::{Cause, Failure, text};
use wasmtime::component::ResourceTableError;
use wasmtime::{Trap, WasmBacktrace};
use wasmtime_wasi::I32Exit;

use super::State;
use super::stdio::Flood;

pub fn explain(state: &State, error: &wasmtime::Error) -> Failure {
    let (call, limits) = (&state.call, &state.call.grants.limits);
    let trap = error.downcast_ref::<Trap>();
    let root = error.root_cause().to_string();
    if trap == Some(&Trap::Interrupt) {
        return call.interruption();
    }
    let (cause, message) = if error.is::<Flood>() {
        let limit = limits.max_log;
        (
            Cause::Flooded,
            format!(
                "The tool flooded its output: it wrote more than its limit of {limit} to stdout and stderr, and was stopped."
            ),
        )
    } else if state.memory.exceeded {
        (Cause::OutOfMemory, out_of_memory(state))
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
        (Cause::Trapped, format!("The tool crashed: {}.", text::shorten(&root, 300)))
    };
    call.with_output(cause, message)
}

pub fn out_of_memory(state: &State) -> String {
    let limit = state.call.grants.limits.memory;
    format!(
        "The tool ran out of memory: it reached its memory limit of {limit}. Ask for less at once; the operator can raise `memory`."
    )
}

/// Rust and C guests overflow their stack by running off the end of memory. The innermost frames then repeat.
fn is_recursing(error: &wasmtime::Error) -> bool {
    let frames = error.downcast_ref::<WasmBacktrace>().map(WasmBacktrace::frames).unwrap_or_default();
    frames.len() > 2 * frames.iter().map(|frame| frame.func_index()).collect::<BTreeSet<_>>().len()
}

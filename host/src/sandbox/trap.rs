//! Says why an instance stopped, in words that its caller and its author can act on.

use std::collections::BTreeSet;

use wasmtime::component::ResourceTableError;
use wasmtime::{Trap, WasmBacktrace};
use wasmtime_wasi::I32Exit;

use super::State;
use super::streams::Flood;
use crate::failure::{Cause, Failure};
use crate::text;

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
    } else if trap == Some(&Trap::StackOverflow)
        || (trap == Some(&Trap::MemoryOutOfBounds) && (is_below_zero(error) || is_recursing(error)))
    {
        (Cause::Trapped, "The tool crashed with a stack overflow: it recursed too deeply.".to_owned())
    } else if let Some(I32Exit(status)) = error.downcast_ref() {
        (Cause::Trapped, format!("The tool exited with status {status} instead of returning a result."))
    } else if matches!(error.downcast_ref(), Some(ResourceTableError::Full)) {
        (
            Cause::Trapped,
            "The tool was stopped for holding too many files, streams or requests open at once.".to_owned(),
        )
    } else if root.contains("fuel") {
        // Wasmtime does not export this error's type.
        (
            Cause::BadResult,
            "The tool's result, or other data that it passed out of its sandbox, is too large. Ask for less."
                .to_owned(),
        )
    } else if call.stderr.text().contains("panicked at") {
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

/// Rust and C guests keep a stack at the bottom of memory, so overflowing it wraps around to the top.
fn is_below_zero(error: &wasmtime::Error) -> bool {
    let text = format!("{error:#}");
    let address = text.split_once("at wasm address 0x").and_then(|(_, rest)| rest.split(' ').next());
    address.and_then(|digits| u64::from_str_radix(digits, 16).ok()).is_some_and(|address| address >= 0xf000_0000)
}

/// A bulk copy that overflows that stack reports no address, but the innermost frames repeat.
fn is_recursing(error: &wasmtime::Error) -> bool {
    let frames = error.downcast_ref::<WasmBacktrace>().map(WasmBacktrace::frames).unwrap_or_default();
    frames.len() > 2 * frames.iter().map(|frame| frame.func_index()).collect::<BTreeSet<_>>().len()
}
